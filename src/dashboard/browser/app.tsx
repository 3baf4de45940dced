import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Identity } from "../replies.ts";
import { go, useAddress } from "./data/address.ts";
import { SLOW_POLL_MS, useLive } from "./data/live.ts";
import { isSignedIn, signIn } from "./data/requests.ts";
import { Sidebar } from "./parts/sidebar.tsx";
import { Loaded } from "./parts/states.tsx";
import { SignIn } from "./views/sign-in.tsx";
import { viewAt } from "./views/views.tsx";

export function App(): JSX.Element | null {
  const { isIn, isRedeeming, problem } = useSession();
  if (isRedeeming) return null;
  return isIn ? <Dashboard /> : <SignIn problem={problem} />;
}

function Dashboard(): JSX.Element {
  const address = useAddress();
  const identity = useLive<Identity>("/api/identity", () => SLOW_POLL_MS);
  return (
    <Loaded from={{ data: identity.data, error: identity.data ? undefined : identity.error }}>
      {(me) => {
        const { section, content } = viewAt(address, me);
        return (
          <div class="frame">
            <Sidebar me={me} current={section} />
            <main tabIndex={-1}>{content}</main>
          </div>
        );
      }}
    </Loaded>
  );
}

/** Follows the stored session, and trades the ticket of a sign-in link for one. */
function useSession(): { isIn: boolean; isRedeeming: boolean; problem?: string } {
  const ticket = new URLSearchParams(useAddress().hash.slice(1)).get("ticket");
  const [isIn, setIsIn] = useState(isSignedIn);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => {
    const update = (): void => setIsIn(isSignedIn());
    addEventListener("storage", update);
    return () => removeEventListener("storage", update);
  }, []);
  useLayoutEffect(() => {
    if (!ticket) return;
    signIn(ticket)
      .catch((error: Error) => setProblem(error.message))
      .finally(() => go(location.pathname + location.search, "replaceState"));
  }, [ticket]);
  return { isIn, isRedeeming: ticket !== null, problem };
}

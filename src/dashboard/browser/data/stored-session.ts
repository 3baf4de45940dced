// The session goes when the last tab closes: lasting storage could be read by whatever is next served on this port.
// Open tabs pass it to each other, on a channel that only pages of this same address and port can hear.

const STORED = "claw-session";
export const SESSION_CHANGED = "sessionchange";

type Message = { kind: "ask" } | { kind: "offer" | "replace" | "drop"; session: string };

const otherTabs = new BroadcastChannel(STORED);
const tell = (message: Message): void => otherTabs.postMessage(message);

export function storedSession(): string | null {
  return sessionStorage.getItem(STORED);
}

export function shareSessionAmongTabs(): void {
  otherTabs.onmessage = ({ data }: MessageEvent<Message>) => {
    const own = storedSession();
    if (data.kind === "ask") return own && tell({ kind: "offer", session: own });
    if (data.kind === "drop") return own === data.session && store(null);
    if (data.kind === "replace" || !own) store(data.session);
  };
  tell({ kind: "ask" });
}

export function keepSession(session: string): void {
  store(session);
  tell({ kind: "replace", session });
}

/** A late refusal of an earlier session must not drop the one that replaced it. */
export function dropSession(session: string): void {
  if (storedSession() === session) store(null);
  tell({ kind: "drop", session });
}

function store(session: string | null): void {
  if (session) sessionStorage.setItem(STORED, session);
  else sessionStorage.removeItem(STORED);
  dispatchEvent(new Event(SESSION_CHANGED));
}

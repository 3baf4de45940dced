import type { JSX } from "preact";
import type { ApprovalList } from "#contracts/approvals";
import type { Identity, ViewName } from "../../replies.ts";
import { useLive } from "../data/live.ts";
import { signOut } from "../data/session.ts";
import { switchTheme } from "../data/theme.ts";

const ICONS = {
  fleet: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  topology: "M3 9h6v6H3zM16 3h5v5h-5zM16 16h5v5h-5zM9 12h3m4-6.5h-4v13h4",
  turns: "M4 5h16v11H10l-4 4v-4H4zM8 9h8M8 12h5",
  costs: "M4 20h16M7 16v-5M12 16V5M17 16V9",
  schedule: "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18M12 7v5l3 2",
  egress: "M10 5H5v14h14v-5M14 4h6v6M20 4l-9 9",
  approvals: "M12 3l8 3v6c0 4-3 8-8 9c-5-1-8-5-8-9V6zM9 12l2 2l4-4",
  theme: "M20 14a8 8 0 1 1-10-10a7 7 0 0 0 10 10",
  leave: "M10 4H5v16h5M15 8l4 4l-4 4M19 12H9",
};

export function Sidebar({ me, current }: { me: Identity; current?: ViewName }): JSX.Element {
  const waiting = useLive<ApprovalList>(me.views.includes("approvals") && "/api/approvals").data?.approvals.length;
  return (
    <header class="sidebar">
      <a class="brand" href="/">
        <span class="logo" />
        <span>
          <b>{me.pod || "cllama"}</b>
          <small>Clawdapus</small>
        </span>
      </a>
      <nav aria-label="Views">
        {me.views.map((view) => (
          <a key={view} href={`/${view}`} aria-current={view === current ? "page" : undefined}>
            <Icon name={view} />
            {view}
            {view === "approvals" && waiting ? <span class="count">{waiting}</span> : null}
          </a>
        ))}
      </nav>
      <div class="account">
        <small title="Signed in as">{me.name}</small>
        <button type="button" title="Switch between light and dark" onClick={switchTheme}>
          <Icon name="theme" />
        </button>
        <button type="button" title="Sign out" onClick={signOut}>
          <Icon name="leave" />
        </button>
      </div>
    </header>
  );
}

function Icon({ name }: { name: keyof typeof ICONS }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

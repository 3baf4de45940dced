// Controls that keep their value in the address.
import type { JSX } from "preact";
import { go, hereWith } from "../data/address.ts";

interface ChoiceProps {
  name: string;
  chosen: string;
  /** Labels by value. */
  options: Record<string, string>;
}

export function Choice({ name, chosen, options }: ChoiceProps): JSX.Element {
  return (
    <nav class="choice" aria-label={name}>
      {Object.entries(options).map(([value, label]) => (
        <a key={value} href={hereWith({ [name]: value, before: undefined })} aria-current={value === chosen}>
          {label}
        </a>
      ))}
    </nav>
  );
}

export function AgentFilter({ agents, chosen = "" }: { agents: string[]; chosen?: string }): JSX.Element {
  const choose = (agent: string): void => go(hereWith({ agent, before: undefined }));
  return (
    <select aria-label="Agent" value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
      <option value="">All agents</option>
      {agents.map((agent) => (
        <option key={agent}>{agent}</option>
      ))}
    </select>
  );
}

import type { JSX } from "preact";
import type { Block, Passage } from "../../passages.ts";
import { Tag } from "./marks.tsx";

const CAPTIONS = { thinking: "Thinking", call: "Calls", result: "Result" };

export function Conversation({ passages }: { passages: Passage[] }): JSX.Element {
  return (
    <>
      {passages.map(({ role, blocks, isInjected }, index) => (
        <div key={index} class={isInjected ? "passage injected" : "passage"} data-role={role}>
          <header>
            <bdi>{role}</bdi> {isInjected && <Tag tone="proxy">added by the proxy</Tag>}
          </header>
          <Blocks blocks={blocks} />
        </div>
      ))}
    </>
  );
}

/** Never Markdown or markup: what an agent wrote is shown letter for letter. */
export function Blocks({ blocks }: { blocks: Block[] }): JSX.Element {
  return (
    <>
      {blocks.map(({ kind, name, text }, index) => (
        <div key={index} class={`block ${kind}`}>
          {kind !== "text" && kind !== "attachment" && (
            <small>
              {CAPTIONS[kind]} {name && <code>{name}</code>}
            </small>
          )}
          <p>{text}</p>
        </div>
      ))}
    </>
  );
}

export function Json({ value }: { value: unknown }): JSX.Element {
  return <pre>{JSON.stringify(value, null, 2)}</pre>;
}

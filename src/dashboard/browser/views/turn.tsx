import type { JSX } from "preact";
import type { TracedRound, TurnUsage } from "#contracts/history";
import { counted } from "#text/counted";
import type { TurnDetail, TurnSummary } from "../../replies.ts";
import { withQuery } from "../data/address.ts";
import { useLive } from "../data/live.ts";
import { compact, dollars, moment, percent, words } from "../format.ts";
import { Blocks, Conversation } from "../parts/conversation.tsx";
import { Card, Fold } from "../parts/layout.tsx";
import { Tag } from "../parts/marks.tsx";
import { Loaded } from "../parts/states.tsx";

/** One turn, at the end of the conversation that led to it. */
export function Turn({ agent, ts }: { agent: string; ts: string }): JSX.Element {
  const detail = useLive<TurnDetail>(withQuery("/api/turn", { agent, ts }), () => undefined);
  return (
    <Loaded from={detail}>
      {(turn) => (
        <Card title={turn.agent} note={moment(turn.ts)}>
          <Facts turn={turn} />
          {turn.earlier.length > 0 && (
            <Fold summary={`Earlier in this conversation: ${counted(turn.earlier.length + turn.omitted, "message")}`}>
              <div class="conversation">
                {turn.omitted > 0 && (
                  <small>
                    The first {turn.omitted} are in <code>claw history export</code>.
                  </small>
                )}
                <Conversation passages={turn.earlier} />
              </div>
            </Fold>
          )}
          <div class="conversation">
            {turn.interventions.length > 0 && (
              <p class="notice warn">
                The proxy intervened: {turn.interventions.map(words).join(", ")}.
                {turn.requestedModel !== turn.model && ` The agent asked for ${turn.requestedModel}.`}
              </p>
            )}
            <Conversation passages={turn.latest} />
            {turn.rounds.map((round) => (
              <Round key={round.round} round={round} />
            ))}
            <Conversation passages={turn.answer} />
            {turn.error && <p class="notice bad">The turn did not finish: {turn.error}</p>}
          </div>
        </Card>
      )}
    </Loaded>
  );
}

export function TurnTags({ turn: { hiddenCalls, interventions, error } }: { turn: TurnSummary }): JSX.Element {
  return (
    <div class="tags">
      {hiddenCalls > 0 && <Tag tone="proxy">{counted(hiddenCalls, "tool call")}</Tag>}
      {interventions.map((code) => (
        <Tag key={code} tone="warn">
          {words(code)}
        </Tag>
      ))}
      {error && <Tag tone="bad">failed</Tag>}
    </div>
  );
}

export function costOf({ reported_cost_usd: usd, estimated }: TurnUsage = {}): string {
  return usd === undefined ? "no price" : `${estimated ? "about " : ""}${dollars(usd)}`;
}

function Facts({ turn: { id, model, usage } }: { turn: TurnDetail }): JSX.Element {
  const { prompt_tokens: input = 0, completion_tokens: output = 0, cached_tokens: cached = 0 } = usage;
  const facts = {
    Model: model,
    Tokens: `${compact(input)} in, ${compact(output)} out`,
    Cached: percent(cached, input),
    Cost: costOf(usage),
    "Entry id": <code>{id}</code>,
  };
  return (
    <dl class="facts">
      {Object.entries(facts).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Round({ round: { round, round_usage, tool_calls } }: { round: TracedRound }): JSX.Element {
  const blocks = tool_calls.flatMap(({ name, arguments: given, result }) => [
    { kind: "call" as const, name, text: JSON.stringify(given) },
    { kind: "result" as const, text: JSON.stringify(result) },
  ]);
  return (
    <div class="passage injected">
      <header>
        Round {round} <Tag tone="proxy">hidden from the runner</Tag> <small class="end">{costOf(round_usage)}</small>
      </header>
      <Blocks blocks={blocks} />
    </div>
  );
}

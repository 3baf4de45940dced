import type { Dialect } from "../dialects/dialect.ts";
import { identityOf, identityOfReply } from "../request/message.ts";
import { resumed } from "../tools/checkpoints.ts";
import type { Answer, Stage, Turn } from "../turn/turn.ts";
import { contextMessage } from "./context-message.ts";
import type { Addition } from "./overlay.ts";
import { type Past, pastOf } from "./past.ts";
import { insertContext } from "./replay.ts";
import { isNews, type Section, withdrawals } from "./section.ts";
import { gatherContext } from "./sources.ts";

/** Lays our additions over the runner's conversation: the earlier ones as they were, then the context that changed. */
export const injectContext: Stage = async (turn, next) => {
  const { overlay } = turn.agent;
  const past = pastOf(turn);
  const { lastForget } = overlay;
  const pending = resumed(turn, past.key) ?? freshAddition(turn, past);
  const addition = pending instanceof Promise ? await pending : pending;
  if (addition.context) insertContext(past.messages, addition.context, turn.dialect);
  turn.request.messages = past.messages;
  turn.injected = addition.context;
  turn.hidden = [...addition.hidden];
  turn.agent.captures.add(turn, past.additions);

  const keep = (outcome: Omit<Addition, "key">): void => {
    // What this turn recalled may have been forgotten while the model was writing.
    overlay.save(overlay.lastForget === lastForget ? { ...addition, ...outcome } : { key: past.key, ...outcome });
  };
  turn.earlierCalls = addition.calls;
  turn.keepProgress = (progress) => keep({ reply: 0, ...progress });

  const answer = await next(turn);
  if (addition.context || turn.hidden.length > 0 || overlay.at(past.key)) {
    keep({
      reply: identityOfAnswer(answer, turn.dialect),
      hidden: turn.hidden,
      unfinishedAt: undefined,
      calls: undefined,
    });
  }
  for (const section of turn.context?.current ?? []) section.onAnswered?.();
  return answer;
};

function freshAddition(turn: Turn, past: Past): Addition | Promise<Addition> {
  if (past.isClosed) return { key: past.key, reply: 0, hidden: [] };
  const current = gatherContext(turn, past.told);
  return Array.isArray(current) ? newsIn(current, turn, past) : current.then((all) => newsIn(all, turn, past));
}

function newsIn(current: Section[], turn: Turn, { key, told }: Past): Addition {
  const news = [...withdrawals(told, current), ...current.filter((section) => isNews(section, told))];
  turn.context = { current, news };
  if (news.length === 0) return { key, reply: 0, hidden: [] };
  const sections: Record<string, string> = {};
  for (const { name, mark } of news) sections[name] = mark;
  return { key, reply: 0, hidden: [], sections, context: contextMessage(news, turn.dialect) };
}

function identityOfAnswer({ json }: Answer, { replies, requests }: Dialect): number {
  return identityOfReply(replies.messagesOf(json).map((message) => identityOf("assistant", requests.gistOf(message))));
}

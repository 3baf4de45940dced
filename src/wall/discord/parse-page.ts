import { type JsonObject, objectOf, objectsIn, textOf } from "#json/values";
import { isId, type Message, oldestFirst } from "../message.ts";

/** The messages in a reply from Discord, oldest first. */
export function parsePage(body: string, channel: string): Message[] {
  const page: unknown = JSON.parse(body);
  if (!Array.isArray(page)) throw new Error("Discord's reply is not a list of messages");
  return objectsIn(page)
    .map((message) => parseMessage(message, channel))
    .sort(oldestFirst);
}

function parseMessage(message: JsonObject, channel: string): Message {
  const id = textOf(message.id);
  const time = Date.parse(textOf(message.timestamp));
  if (!isId(id) || Number.isNaN(time)) throw new Error("Discord sent a message without an id or a time");
  const author = objectOf(message.author);
  return {
    id,
    channel,
    time,
    authorId: textOf(author.id),
    author: nameOf(author, message.webhook_id !== undefined),
    content: contentOf(message),
    editedAt: textOf(message.edited_timestamp) || undefined,
  };
}

/** Only a person's username is unique. Anyone can take a display name, and a bot or a webhook any name at all. */
function nameOf({ username, discriminator, bot }: JsonObject, isWebhook: boolean): string {
  if (!bot && !isWebhook) return textOf(username);
  return `${textOf(username)}#${textOf(discriminator) || "0000"}`;
}

/** Alerts from bots are often an embed and no text. */
function contentOf({ content, embeds, attachments }: JsonObject): string {
  const embedded = objectsIn(embeds).map(({ title, description, fields }) => {
    const pairs = objectsIn(fields).map(({ name, value }) => `${textOf(name)}: ${textOf(value)}`);
    return [textOf(title), textOf(description), ...pairs].filter(Boolean).join("; ");
  });
  const parts = [
    textOf(content),
    ...embedded.filter(Boolean).map((text) => `(embed: ${text})`),
    ...objectsIn(attachments).map(({ filename }) => `(attachment: ${textOf(filename)})`),
  ];
  return parts.filter(Boolean).join(" ");
}

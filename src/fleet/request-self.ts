// How `claw api` reaches routes that are not published: it runs this in the server's own container.
import { PrincipalsFile } from "#contracts/fleet";
import { requireJson } from "#files/read";
import { parseObject, textOf } from "#json/values";
import { directFetch } from "#serving/direct-fetch";
import { ownUrl } from "#serving/healthcheck";
import { messageOf } from "#text/errors";
import { readSettings, type Settings } from "./settings.ts";

const FLAGS = ["method", "path", "principal", "body"];

export function isRequest([flag = ""]: string[]): boolean {
  return /^--?request-/.test(flag);
}

/** Sends the request that the `-request-*` flags describe, and prints the reply or the refusal. */
export async function requestSelf(args: string[]): Promise<void> {
  try {
    console.log(await send(args, readSettings(process.env)));
  } catch (error) {
    console.error(messageOf(error));
    process.exit(1);
  }
}

async function send(args: string[], { listen, principalsPath }: Settings): Promise<string> {
  const { method = "GET", path = "", principal: name = "claw-scheduler", body } = flagsOf(args);
  if (!path.startsWith("/")) throw new Error("-request-path must start with /");
  const { principals } = requireJson(PrincipalsFile, principalsPath);
  const principal = principals.find((candidate) => candidate.name === name);
  if (!principal)
    throw new Error(`there is no principal "${name}"; the pod has ${principals.map(({ name }) => name).join(", ")}`);

  const headers = { authorization: `Bearer ${principal.token}` };
  const response = await directFetch(ownUrl(listen, path), { method, headers, body });
  const reply = await response.text();
  if (!response.ok) throw new Error(`${textOf(parseObject(reply)?.error) || reply} (${response.status})`);
  return reply;
}

/** Go's style, with one dash: `-request-path /x` or `-request-path=/x`. */
function flagsOf(args: string[]): Record<string, string | undefined> {
  const flags: Record<string, string | undefined> = {};
  const words = [...args];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name = "", value] = /^--?request-(\w+)(?:=(.*))?$/s.exec(word) ?? [];
    if (!FLAGS.includes(name)) throw new Error(`unknown argument "${word}"`);
    flags[name] = value ?? words.shift();
  }
  return flags;
}

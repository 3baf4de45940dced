import { dropSession, storedSession } from "./stored-session.ts";

export class Refusal extends Error {
  /** 0 if there was no reply. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** With a `body`, it is a POST. A session that is no longer good is dropped. */
export async function request<Reply>(path: string, body?: object): Promise<Reply> {
  const session = storedSession() ?? "";
  try {
    return await send(body ? "POST" : "GET", path, session, body);
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) dropSession(session);
    throw error;
  }
}

export async function send<Reply>(method: string, path: string, credential: string, body?: object): Promise<Reply> {
  const headers = { authorization: `Bearer ${credential}` };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Refusal(0, "The server does not answer. Is it still running?");
  });
  const reply = await response.json();
  if (!response.ok) throw new Refusal(response.status, reply.error);
  return reply;
}

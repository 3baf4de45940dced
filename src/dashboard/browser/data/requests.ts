const STORED = "claw-session";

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
  try {
    return await send(path, localStorage.getItem(STORED) ?? "", body);
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) signOut();
    throw error;
  }
}

export function isSignedIn(): boolean {
  return localStorage.getItem(STORED) !== null;
}

/** Only the session is kept, never the ticket or token that it was traded for. */
export async function signIn(credential: string): Promise<void> {
  const { session } = await send<{ session: string }>("/api/session", encodeURI(credential.trim()), {});
  localStorage.setItem(STORED, session);
  dispatchEvent(new StorageEvent("storage"));
}

export function signOut(): void {
  localStorage.removeItem(STORED);
  dispatchEvent(new StorageEvent("storage"));
}

async function send<Reply>(path: string, credential: string, body?: object): Promise<Reply> {
  const headers = { authorization: `Bearer ${credential}` };
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) }).catch(
    () => {
      throw new Refusal(0, "The server does not answer. Is it still running?");
    },
  );
  const reply = await response.json();
  if (!response.ok) throw new Refusal(response.status, reply.error);
  return reply;
}

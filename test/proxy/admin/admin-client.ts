export const ADMIN = { CLLAMA_UI_TOKEN: "admin-token" };

/** Calls the admin port of a proxy that was started with `ADMIN` in its environment. With `form`, it is a POST. */
export function admin(proxy, path, { form, token = ADMIN.CLLAMA_UI_TOKEN } = {}) {
  return fetch(/admin API at (\S+)/.exec(proxy.stderr)[1] + path, {
    method: form ? "POST" : "GET",
    body: form && new URLSearchParams(form),
    headers: token ? { authorization: `Bearer ${token}` } : {},
    redirect: "manual",
  });
}

export const adminJson = async (proxy, path) => (await admin(proxy, path)).json();

/** The states that `/events` sends. */
export async function* events(proxy) {
  let text = "";
  for await (const part of (await admin(proxy, "/events")).body.pipeThrough(new TextDecoderStream())) {
    const whole = (text + part).split("\n\n");
    text = whole.pop();
    for (const event of whole) yield JSON.parse(event.slice("data: ".length));
  }
}

export async function firstEvent(proxy) {
  for await (const state of events(proxy)) return state;
}

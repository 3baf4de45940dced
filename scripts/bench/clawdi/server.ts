import { binary } from "../support/places.ts";

export const CLAWDI = binary("clawdi");
const POD_TOKEN = "benchmark";

export interface Server extends Disposable {
  /** Sends the pod's token unless it is given a key. */
  post<Reply>(path: string, body: object, key?: string): Promise<Reply>;
  get(path: string): Promise<string>;
}

/** The built binary, serving the database in `home`. */
export async function startServer(home: string): Promise<Server> {
  const env = { CLAWDI_HOME: home, CLAWDI_POD_TOKEN: POD_TOKEN };
  const child = Bun.spawn([CLAWDI, "serve", "--port", "0"], { env, stderr: "pipe" });
  const { value: greeting } = await child.stderr.getReader().read();
  const url = /listening on (\S+)/.exec(new TextDecoder().decode(greeting))?.[1];
  return {
    async post(path, body, key = POD_TOKEN) {
      const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
      const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body), proxy: false });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return response.json() as Promise<never>;
    },
    async get(path) {
      const response = await fetch(url + path, { proxy: false });
      if (!response.ok) throw new Error(`${path} answered ${response.status}`);
      return response.text();
    },
    [Symbol.dispose]: () => child.kill(),
  };
}

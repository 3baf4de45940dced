import { connect as connectTls } from "node:tls";
import type { Socket } from "bun";
import { RELAY_ADDRESS, SITES } from "./network.ts";
import { TOKEN } from "./peers.ts";

const MESSAGE = Buffer.alloc(200);

/** Megabytes received. */
export async function download(connections: number, milliseconds: number): Promise<number> {
  let bytes = 0;
  await hold(SITES.download.name, connections, milliseconds, (_, received) => {
    bytes += received.length;
  });
  return bytes / 1e6;
}

export async function roundTrips(connections: number, milliseconds: number): Promise<number> {
  let trips = 0;
  await hold(SITES.echo.name, connections, milliseconds, (socket) => {
    trips++;
    socket.write(MESSAGE);
  });
  return trips;
}

/** Connections opened, answered once and closed. */
export async function connectOver(atOnce: number, milliseconds: number): Promise<number> {
  const hello = await helloFor(SITES.echo.name);
  const deadline = performance.now() + milliseconds;
  let made = 0;
  const keepConnecting = async (): Promise<void> => {
    for (; performance.now() < deadline; made++) {
      const answered = Promise.withResolvers<Socket>();
      await open(hello, answered.resolve);
      (await answered.promise).end();
    }
  };
  await Promise.all(Array.from({ length: atOnce }, keepConnecting));
  return made;
}

export async function modelCall(): Promise<void> {
  const response = await fetch("http://127.0.0.1:8080/v1/chat/completions", {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}` },
    body: JSON.stringify({ model: "openai/gpt-4o", messages: [{ role: "user", content: "Hi" }] }),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
}

type OnData = (socket: Socket, bytes: Buffer) => void;

async function hold(name: string, connections: number, milliseconds: number, data: OnData): Promise<void> {
  const hello = await helloFor(name);
  const sockets = await Promise.all(Array.from({ length: connections }, () => open(hello, data)));
  await Bun.sleep(milliseconds);
  for (const socket of sockets) socket.terminate();
}

function open(hello: Buffer, data: OnData): Promise<Socket> {
  return Bun.connect({
    hostname: RELAY_ADDRESS,
    port: 443,
    socket: { open: (socket) => void socket.write(hello), data },
  });
}

/** What a real TLS client opens with. */
async function helloFor(servername: string): Promise<Buffer> {
  const heard = Promise.withResolvers<Buffer>();
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data: (_, bytes) => heard.resolve(bytes) } });
  const client = connectTls({ host: "127.0.0.1", port: listener.port, servername }).on("error", () => {});
  return await heard.promise.finally(() => client.destroy());
}

import type { Socket } from "node:net";
import { getExtensionData, readTlsClientHello, type TlsClientHelloMessage } from "read-tls-client-hello";
import { Refusal } from "./refusal.ts";

const HANDSHAKE_RECORD = 0x16;
const SERVER_NAME = 0;
const LONGEST_NAME = 253;

/**
 * The name that a client asks for as it opens TLS; undefined if it names none or speaks something else. What is read
 * is put back. A hello that we cannot read is refused, since the server might find another name in it.
 */
export async function readServerName(client: Socket): Promise<string | undefined> {
  if ((await firstByte(client)) !== HANDSHAKE_RECORD) return undefined;
  const hello = await readHello(client);
  const mentions = hello.extensions.filter(({ id }) => id === SERVER_NAME).length;
  if (mentions === 0) return undefined;
  const name = getExtensionData(hello, SERVER_NAME)?.serverName;
  if (mentions > 1 || !name || name.length > LONGEST_NAME) throw new Refusal("unreadable_hello");
  return name.toLowerCase().replace(/\.$/, "");
}

async function readHello(client: Socket): Promise<TlsClientHelloMessage> {
  // The library would go on waiting for the rest of a hello from a client that has said its last.
  const giveUp = (): unknown => client.destroy();
  client.once("end", giveUp);
  try {
    return await readTlsClientHello(client);
  } catch {
    throw new Refusal("unreadable_hello");
  } finally {
    client.off("end", giveUp);
  }
}

async function firstByte(client: Socket): Promise<number | undefined> {
  if (client.readable && client.readableLength === 0) {
    // `readable` also fires at the end of the stream, with nothing to read.
    await new Promise((resolve) => client.once("readable", resolve).once("close", resolve));
  }
  const bytes: Buffer | null = client.read();
  if (bytes) client.unshift(bytes);
  return bytes?.[0];
}

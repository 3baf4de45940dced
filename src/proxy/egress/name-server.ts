import { decode, encode, type Packet, RECURSION_AVAILABLE, RECURSION_DESIRED } from "dns-packet";

const DNS_PORT = 53;
/** Some resolvers ask Docker and us at once, and believe the first reply that is not a refusal. */
const RESPONSE_CODES = { listed: 0, unlisted: 3, declined: 5 };
const LONGEST_QUERY = 512;
/** Short, so that a changed list is soon felt. */
const TTL_SECONDS = 1;

export type Ruling = keyof typeof RESPONSE_CODES;

export interface Lookup {
  /** The address of whoever asks. */
  from: string;
  name: string;
  type: string;
}

/**
 * Answers a listed name with its own address, and says that an unlisted one does not exist. It never asks another
 * server, so a lookup cannot carry anything out.
 */
export function serveNames(address: string, rule: (lookup: Lookup) => Ruling): Promise<{ close(): void }> {
  return Bun.udpSocket({
    hostname: address,
    port: DNS_PORT,
    socket: {
      data(socket, bytes, port, from) {
        const reply = replyTo(bytes, from);
        if (reply) socket.send(reply, port, from);
      },
      // An asker that has gone away comes back as an error on the socket.
      error() {},
    },
  });

  function replyTo(bytes: Buffer, from: string): Buffer | undefined {
    const { id, type: kind, questions: [question] = [] } = readPacket(bytes);
    if (kind !== "query" || !question) return undefined;
    const { name, type } = question;
    const ruling = rule({ from, name: name.toLowerCase(), type });
    return encode({
      id,
      type: "response",
      flags: RECURSION_DESIRED | RECURSION_AVAILABLE | RESPONSE_CODES[ruling],
      questions: [question],
      answers: ruling === "listed" && type === "A" ? [{ type, name, ttl: TTL_SECONDS, data: address }] : [],
    });
  }
}

function readPacket(bytes: Buffer): Packet {
  try {
    return bytes.length <= LONGEST_QUERY ? decode(bytes) : {};
  } catch {
    return {};
  }
}

import { decode, encode, type Packet, RECURSION_AVAILABLE, RECURSION_DESIRED } from "dns-packet";

const DNS_PORT = 53;
const NO_SUCH_NAME = 3;
const LONGEST_QUERY = 512;
/** Short, so that a changed list is soon felt. */
const TTL_SECONDS = 1;

export interface Lookup {
  /** The address of whoever asks. */
  from: string;
  name: string;
  type: string;
}

/**
 * Answers each name that `admits` lets through with its own address, and says that no other exists. It never asks
 * another server, so a lookup cannot carry anything out.
 */
export function serveNames(address: string, admits: (lookup: Lookup) => boolean): Promise<{ close(): void }> {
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
    const exists = admits({ from, name: name.toLowerCase(), type });
    return encode({
      id,
      type: "response",
      flags: RECURSION_DESIRED | RECURSION_AVAILABLE | (exists ? 0 : NO_SUCH_NAME),
      questions: [question],
      answers: exists && type === "A" ? [{ type, name, ttl: TTL_SECONDS, data: address }] : [],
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

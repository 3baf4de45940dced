// What an agent might try, with Node's own clients, which know nothing of proxies: node client.mjs ATTEMPT ARGUMENT...
import { randomBytes } from "node:crypto";
import { lookup, Resolver } from "node:dns/promises";
import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";

const ATTEMPTS = {
  lookup: async (name) => (await lookup(name)).address,
  /** Asks one name server, past Docker's. */
  async ask(server, name) {
    const resolver = new Resolver();
    resolver.setServers([server]);
    return (await resolver.resolve4(name))[0];
  },
  get: async (url) => (await fetch(url)).text(),

  async tls(host, port, servername) {
    const socket = connectTls({ host, port, servername, checkServerIdentity() {} });
    await once(socket, "secureConnect");
    socket.write("GET / HTTP/1.0\r\n\r\n");
    return (await text(socket)).split("\r\n\r\n")[1];
  },

  /** Waits for the server's first words, says its own, and ends its half of the connection. */
  async converse(host, port, words) {
    const socket = connect({ host, port, allowHalfOpen: true });
    await once(socket, "readable");
    return text(socket.end(words));
  },

  /** Sends bytes given in hex, and says whether anything came back. */
  async send(host, port, hex) {
    return (await text(connect({ host, port }).end(Buffer.from(hex, "hex")))) || "nothing";
  },

  /** Opens many connections and waits until one is ended. */
  async crowd(host, count) {
    const address = (await lookup(host)).address;
    const ends = [];
    for (let opened = 0; opened < count; opened++) {
      const socket = connect(443, address).resume();
      await once(socket, "connect");
      ends.push(once(socket, "close"));
    }
    await Promise.race(ends);
    return "ended";
  },

  async echo(url, megabytes) {
    const body = randomBytes(megabytes * 2 ** 20);
    const response = await fetch(url, { method: "POST", body });
    return body.equals(Buffer.from(await response.arrayBuffer())) ? "same" : "different";
  },

  /** Sends each line of its input, and prints what happens to the websocket. */
  async chat(url) {
    const socket = new WebSocket(url);
    socket.onmessage = ({ data }) => console.log(data);
    await once(socket, "open");
    console.log("open");
    createInterface(process.stdin).on("line", (line) => socket.send(line));
    await once(socket, "close");
    return "closed";
  },
};

const [attempt, ...args] = process.argv.slice(2);
if (attempt !== "chat") setTimeout(() => finish("failed: no answer"), 20_000);
finish(await ATTEMPTS[attempt](...args).catch((error) => `failed: ${(error.cause ?? error).code}`));

function finish(outcome) {
  console.log(outcome);
  process.exit();
}

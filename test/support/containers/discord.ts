// Discord as a service of a test pod. It takes Discord's own names on the agents' network.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { NODE_IMAGE } from "./base-images.ts";
import { output } from "./engine.ts";

const NAMES = ["discord.com", "gateway.discord.gg"];

export const DISCORD = { token: "made-up", botId: "900000000000000001", guildId: "100000000000000001" };

/** Writes the files of the service `discord` into `pod`, and returns the service and the means to drive it. */
export async function discordIn(pod, channels) {
  for (const name of ["mock-discord.mjs", "mock-discord-gateway.mjs"]) {
    pod.write(`discord/${name}`, readFileSync(join(import.meta.dir, "..", name), "utf8"));
  }
  pod.write("discord/main.mjs", readFileSync(join(import.meta.dir, "discord.mjs"), "utf8"));
  const subject = ["-subj", "/CN=discord.com", "-addext", `subjectAltName=${NAMES.map((name) => `DNS:${name}`)}`];
  const files = ["-keyout", pod.path("discord/key.pem"), "-out", pod.path("discord/cert.pem")];
  await output(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files]);

  const call = async (method, ...args) => {
    const request = `fetch("http://127.0.0.1:8000", { method: "POST", body: process.argv[1] })`;
    const script = `${request}.then((response) => response.text()).then(console.log)`;
    const command = ["node", "--eval", script, JSON.stringify([method, ...args])];
    return JSON.parse(await output(["docker", "exec", pod.containerOf("discord"), ...command]));
  };
  return {
    service: {
      image: NODE_IMAGE,
      command: ["node", "/discord/main.mjs", JSON.stringify({ ...DISCORD, channels })],
      volumes: ["./discord:/discord:ro"],
      networks: { "claw-internal": { aliases: NAMES } },
      stop_signal: "SIGKILL",
    },
    /** The keys with which a Node program logs in, and trusts the certificate. */
    client: {
      environment: { DISCORD_BOT_TOKEN: DISCORD.token, NODE_EXTRA_CA_CERTS: "/etc/discord.pem" },
      volumes: ["./discord/cert.pem:/etc/discord.pem:ro"],
      depends_on: ["discord"],
    },
    say: (...args) => call("say", ...args),
    sent: () => call("sent"),
  };
}

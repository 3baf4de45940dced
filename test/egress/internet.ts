// Containers that stand in for the internet. They sit on the open agents' network, here closed and given a range
// that is kept for documentation, so that they look public and nothing can leave the engine.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { NODE_IMAGE } from "../support/containers/base-images.ts";
import { docker, output } from "../support/containers/engine.ts";
import { testPod } from "../support/containers/pod.ts";

const scripts = Object.fromEntries(
  ["site.mjs", "client.mjs"].map((name) => [name, readFileSync(join(import.meta.dir, name), "utf8")]),
);
const mounted = (...names) => names.map((name) => `./${name}:/pod/${name}:ro`);

export const site = (name, ...aliases) => ({
  image: NODE_IMAGE,
  command: ["node", "/pod/site.mjs"],
  environment: { SITE: name },
  volumes: mounted("site.mjs", "key.pem", "cert.pem"),
  networks: { "claw-internal": { aliases } },
  stop_signal: "SIGKILL",
});

/** Compose keys that give an agent client.mjs, and have it trust the sites. */
export const visitor = {
  volumes: mounted("client.mjs", "cert.pem"),
  environment: { NODE_EXTRA_CA_CERTS: "/pod/cert.pem" },
};

/** A test pod whose sites can prove that they are any of `names`. */
export async function podOnInternet(subnet, names, files) {
  const pod = testPod(undefined, { ...scripts, ...files });
  const request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=sites -keyout key.pem -out cert.pem -addext";
  await output([...request.split(" "), `subjectAltName=${names.map((name) => `DNS:${name}`)}`], { cwd: pod.root });
  const networks = { "claw-internal": { internal: true, ipam: { config: [{ subnet }] } } };
  // Node can hang in `process.exit` while another of its threads is compiling.
  const program = ["node", "--single-threaded", "/pod/client.mjs"];
  const client = (agent, args) => ["exec", "--interactive", pod.containerOf(agent), ...program, ...args];

  return Object.assign(pod, {
    describe: (services, block) =>
      pod.write("claw-pod.yml", stringify({ "x-claw": { pod: pod.name, ...block }, services, networks })),
    attempt: (agent, ...args) => docker(...client(agent, args)),
    addressOf: async (service, network) =>
      (await pod.inspect(service)).NetworkSettings.Networks[`${pod.name}_${network}`].IPAddress,
    attempts: async (agent) => (await pod.json("audit", "--type", "egress", "--claw", agent)).events,

    chat(agent, url) {
      const child = Bun.spawn(["docker", ...client(agent, ["chat", url])], { stdin: "pipe", env: process.env });
      const lines = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
      const hear = async () => (await lines.read()).value?.trim();
      const say = async (line) => {
        child.stdin.write(`${line}\n`);
        await child.stdin.flush();
        return hear();
      };
      return { hear, say };
    },
  });
}

// Runs the mock Discord in a container. A POST of `[method, ...arguments]` to port 8000 calls one of its methods.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { mockDiscordGateway } from "./mock-discord-gateway.mjs";

const tls = { key: readFileSync("/discord/key.pem"), cert: readFileSync("/discord/cert.pem") };
const gateway = await mockDiscordGateway({ ...JSON.parse(process.argv[2]), tls, host: "0.0.0.0" });
const methods = { say: gateway.say, sent: () => gateway.sent };

createServer(async (request, response) => {
  const [method, ...args] = await json(request);
  response.end(JSON.stringify(methods[method](...args)));
}).listen(8000, "127.0.0.1");

// A machine on the stand-in internet, run by Node in a container. It answers to any server name, as a CDN does.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer as createHttps } from "node:https";
import { createServer as createTcp } from "node:net";

const certificate = { key: readFileSync("/pod/key.pem"), cert: readFileSync("/pod/cert.pem") };

function answer(request, response) {
  if (request.method === "POST") return request.pipe(response);
  response.end(`${process.env.SITE} serves ${request.socket.servername}`);
}

/** Echoes short text frames. It never speaks first, and never pings. */
function echoWebSocket(request, socket) {
  const accept = hash("sha1", `${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`, "base64");
  socket.write(
    `HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
  );
  socket.on("error", () => {});
  socket.on("data", (frame) => {
    const text = frame.subarray(6).map((byte, index) => byte ^ frame[2 + (index % 4)]);
    socket.write(Buffer.concat([Buffer.from([frame[0], text.length]), text]));
  });
}

/** Speaks first, as SSH and mail servers do, and has the last word once the client has finished. */
function greet(socket) {
  let heard = "";
  socket.write("hello;");
  socket.on("data", (bytes) => (heard += bytes));
  socket.on("end", () => socket.end(`heard ${heard}`));
  socket.on("error", () => {});
}

for (const port of [443, 8443]) createHttps(certificate, answer).on("upgrade", echoWebSocket).listen(port);
createTcp({ allowHalfOpen: true }, greet).listen(5432);

import { connect } from "node:net";

/** Sends an agent's request by hand: `rest` follows its usual headers, and may stop anywhere. */
export function rawRequest(proxy, line, rest) {
  const socket = connect(Number(new URL(proxy.url).port), "127.0.0.1").on("error", () => {});
  socket.write(`${line} HTTP/1.1\r\nHost: proxy\r\nAuthorization: Bearer ${proxy.tokenOf()}\r\n${rest}`);
  return socket;
}

/** Posts a chat request, less its last `withheld` bytes. */
export function rawChat(proxy, fields, withheld = 0) {
  const body = JSON.stringify({ model: "openai/gpt-4o", messages: [], ...fields });
  const sent = body.slice(0, body.length - withheld);
  return rawRequest(proxy, "POST /v1/chat/completions", `Content-Length: ${body.length}\r\n\r\n${sent}`);
}

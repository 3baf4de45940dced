import type { IncomingMessage } from "node:http";
import { type JsonObject, parseObject } from "#json/values";
import { joinBatch } from "#serving/batch";
import { discard } from "#serving/discard";
import { cutToCharacters } from "#text/cut";
import { messageOf } from "#text/errors";
import { failureOf } from "../dialects/content.ts";
import type { Assembler } from "../dialects/dialect.ts";
import { scrub } from "../providers/scrub.ts";
import { ProxyError } from "../proxy-error.ts";
import type { Candidate } from "../routing/candidates.ts";
import type { Turn } from "../turn/turn.ts";
import { Exchange } from "./exchange.ts";
import { ProviderRefusal, Unavailable } from "./failures.ts";
import { type HeaderMap, headersForAgent } from "./headers.ts";
import { parseReply, readWhole, relayStream } from "./read-reply.ts";

const MAX_ERROR_BYTES = 1024 * 1024;

/** A model's finished reply. */
export interface Reply {
  json: JsonObject;
  /** The provider's own bytes, for a reply that was not streamed. */
  bytes?: Buffer;
  /** Whether its events have been through the turn's relay. */
  wasRelayed?: true;
  headers: HeaderMap;
}

/** How to put a request to another of the provider's routes, unstreamed, and bring back the reply. */
export interface Translation {
  providerPath: string;
  request(body: Buffer): Buffer;
  reply(body: Buffer): JsonObject;
}

/** One request to one model with one key. */
export class Attempt {
  /** Set once a stream is open. It holds what has come, should the rest not. */
  assembler: Assembler | undefined;
  /** Whether the model may have worked, and billed, for a reply that we did not get. */
  mayBeBilled = false;
  private readonly turn: Turn;
  private readonly candidate: Candidate;
  private readonly secret: string | undefined;
  private readonly translation: Translation | undefined;
  private readonly exchange = new Exchange();

  constructor(turn: Turn, candidate: Candidate, secret: string | undefined, translation?: Translation) {
    this.turn = turn;
    this.candidate = candidate;
    this.secret = secret;
    this.translation = translation;
  }

  async run(body: Buffer): Promise<Reply> {
    const { turn, exchange } = this;
    const { url } = this.candidate.provider;
    turn.onStop = (reason) => exchange.abort(reason);
    exchange.limit(this.firstDeadline());
    let response: IncomingMessage | undefined;
    try {
      const path = url.pathname.replace(/\/+$/, "") + (this.translation ?? turn.endpoint).providerPath + turn.query;
      response = await exchange.send(url, path, this.headers(), body);
      // Only a refused request is sent again.
      if (exchange.wasSent && response.statusCode === 200) discard(body);
      await joinBatch();
      return await this.read(response);
    } catch (error) {
      throw this.failure(error, response);
    } finally {
      turn.onStop = undefined;
      exchange.release();
    }
  }

  private async read(response: IncomingMessage): Promise<Reply> {
    const { turn, exchange } = this;
    const { statusCode: status = 502 } = response;
    const headers = headersForAgent(response.headers, this.secret);
    if (status >= 300) throw await this.refusal(status, headers);
    if (turn.relay && !headers["content-type"]?.includes("json")) {
      if (turn.beforeStream) await turn.beforeStream(headers);
      turn.client.prepareStream(headers, turn.relay);
      this.assembler = turn.dialect.assembler();
      turn.assembler = this.assembler;
      return { json: await relayStream(turn, turn.relay, exchange, this.assembler), headers, wasRelayed: true };
    }
    const bytes = await readWhole(exchange, turn.proxy.settings.maxReplyBytes);
    if (this.translation) return { json: this.translation.reply(bytes), headers };
    const json = parseReply(bytes, turn.dialect);
    if (turn.endpoint.isFinished(json)) return { json, bytes, headers };
    throw new Unavailable(502, "response_read_error", "the provider's reply holds no finished answer");
  }

  private async refusal(status: number, headers: HeaderMap): Promise<Unavailable> {
    const { name } = this.candidate.provider;
    if (status < 400)
      return new Unavailable(502, `http_${status}`, `${name} answered with a redirect: check its base URL`);
    // No response of ours can carry such a status.
    if (status > 599) return new Unavailable(502, `http_${status}`, `${name} answered with the status ${status}`);
    const body = scrub((await readWhole(this.exchange, MAX_ERROR_BYTES)).toString(), this.secret);
    const { message } = failureOf(parseObject(body)?.error ?? body);
    return new ProviderRefusal(status, `${name} answered ${status}: ${cutToCharacters(message, 500)}`, body, headers);
  }

  private failure(error: unknown, response: IncomingMessage | undefined): ProxyError {
    const wasRefused = (response?.statusCode ?? 0) >= 300;
    const wasReported = error instanceof ProxyError && error.extras.type !== undefined;
    // We cut it off ourselves, or it broke once the provider had agreed to answer.
    const wasUnderWay = error instanceof ProxyError ? this.exchange.wasSent : response !== undefined;
    this.mayBeBilled = Boolean(this.assembler?.characters) || (wasUnderWay && !wasRefused && !wasReported);
    if (error instanceof ProxyError) {
      if (wasReported) error.message = scrub(error.message, this.secret);
      return error;
    }
    const reason = this.assembler ? "stream_read_error" : response ? "response_read_error" : "transport_error";
    const doing = response ? "lost the connection to" : "cannot reach";
    return new Unavailable(
      502,
      reason,
      `${doing} ${this.candidate.provider.name}: ${scrub(messageOf(error), this.secret)}`,
    );
  }

  private headers(): HeaderMap {
    const { auth, apiFormat } = this.candidate.provider;
    const headers = { ...this.turn.providerHeaders };
    if (apiFormat === "anthropic") headers["anthropic-version"] ??= "2023-06-01";
    if (auth === "bearer") headers.authorization = `Bearer ${this.secret}`;
    if (auth === "x-api-key") headers["x-api-key"] = this.secret ?? "";
    return headers;
  }

  private firstDeadline(): { ms: number; error(): Error } {
    const { firstByteMs, unstreamedMs } = this.turn.proxy.settings.timeouts;
    const { ref } = this.candidate;
    if (this.turn.relay) {
      const message = (): string => `${ref} sent nothing for ${firstByteMs} ms (CLLAMA_STREAM_FIRST_BYTE_TIMEOUT_MS)`;
      return { ms: firstByteMs, error: () => new Unavailable(504, "stream_first_byte_timeout", message()) };
    }
    const message = (): string =>
      `${ref} did not answer in ${unstreamedMs} ms: stream, or raise CLLAMA_DISPATCH_CANDIDATE_TIMEOUT_MS`;
    return { ms: unstreamedMs, error: () => new Unavailable(502, "transport_error", message()) };
  }
}

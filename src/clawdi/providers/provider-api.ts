// The few calls that clawdi itself makes to a provider. An agent's own calls never pass through it.

import { UserError } from "#diagnostics/user-error";
import { dig, objectsIn, textOf } from "#json/values";
import { messageOf } from "#text/errors";
import { callJson } from "../call-json.ts";
import { answerIn } from "../messages/exchange.ts";
import type { Call } from "../operation.ts";
import { resolveSecrets } from "../vault/reading.ts";
import { type ApiMode, PROVIDER_TYPES, type Provider } from "./catalog.ts";

interface Dialect {
  headers(key: string): Record<string, string>;
  modelsPath: string;
  completion(model: string, prompt: string): [path: string, body: object];
}

const OPENAI = { headers: (key: string) => ({ authorization: `Bearer ${key}` }), modelsPath: "/models" };

const DIALECTS: Record<ApiMode, Dialect> = {
  openai_chat: {
    ...OPENAI,
    completion: (model, content) => ["/chat/completions", { model, messages: [{ role: "user", content }] }],
  },
  openai_responses: { ...OPENAI, completion: (model, input) => ["/responses", { model, input, store: false }] },
  anthropic_messages: {
    headers: (key) => ({ "x-api-key": key, "anthropic-version": "2023-06-01" }),
    modelsPath: "/v1/models?limit=1000",
    completion: (model, content) => [
      "/v1/messages",
      { model, max_tokens: 2048, messages: [{ role: "user", content }] },
    ],
  },
  google_generate_content: {
    headers: (key) => ({ "x-goog-api-key": key }),
    modelsPath: "/models?pageSize=1000",
    completion: (model, text) => [`/models/${model}:generateContent`, { contents: [{ parts: [{ text }] }] }],
  },
};

export class ProviderApi {
  private readonly dialect: Dialect;

  /** `call` reaches the vault, for a key that is kept there. */
  constructor(
    private readonly provider: Provider,
    private readonly call: Call,
    private readonly timeoutMs: number,
  ) {
    const mode = provider.api_mode ?? PROVIDER_TYPES[provider.type]?.mode;
    this.dialect = DIALECTS[mode as ApiMode] ?? DIALECTS.openai_chat;
  }

  /** Undefined for a provider that needs none. */
  async key(): Promise<string | undefined> {
    const { id, auth } = this.provider;
    if (auth.type === "none") return undefined;
    if (auth.type === "agent_profile") {
      throw new UserError(`only ${auth.tool} can use the login of "${id}"`, "give it a key with --auth env:NAME");
    }
    if (!auth.ref.startsWith("env:")) return (await this.call(resolveSecrets, { references: [auth.ref] }))[0]?.value;
    const key = process.env[auth.ref.slice(4)]?.trim();
    if (key) return key;
    throw new UserError(`${auth.ref.slice(4)} is not set`, `set it to the key of "${id}"`);
  }

  defaultModel(): string {
    const model = this.provider.models?.[0]?.id;
    if (model) return model;
    const { id } = this.provider;
    throw new UserError(`"${id}" has no model`, `run \`clawdi ai-provider edit ${id} --default-model <model>\``);
  }

  async listModels(): Promise<string[]> {
    const reply = await this.request(this.dialect.modelsPath);
    const models = objectsIn(dig(reply, "data") ?? dig(reply, "models"));
    return models.map(({ id, name }) => textOf(id ?? name).replace(/^models\//, ""));
  }

  async complete(prompt: string): Promise<string> {
    return answerIn(await this.request(...this.dialect.completion(this.defaultModel(), prompt)));
  }

  async embed(texts: string[]): Promise<number[][]> {
    const model = this.defaultModel();
    if (this.dialect !== DIALECTS.google_generate_content) {
      const items = objectsIn(dig(await this.request("/embeddings", { model, input: texts }), "data"));
      return items
        .sort((one, other) => Number(one.index) - Number(other.index))
        .map((item) => numbersIn(item.embedding));
    }
    const requests = texts.map((text) => ({ model: `models/${model}`, content: { parts: [{ text }] } }));
    const reply = await this.request(`/models/${model}:batchEmbedContents`, { requests });
    return objectsIn(dig(reply, "embeddings")).map((item) => numbersIn(item.values));
  }

  private async request(path: string, body?: object): Promise<unknown> {
    const key = await this.key();
    const url = (this.provider.base_url.replace(/\/+$/, "") + path).replace("/v1/v1/", "/v1/");
    try {
      return await callJson(url, { headers: key ? this.dialect.headers(key) : {}, body, timeoutMs: this.timeoutMs });
    } catch (error) {
      const cause = key ? messageOf(error).replaceAll(key, "[redacted]") : messageOf(error);
      throw new UserError(`${url} failed: ${cause}`, `check the address, key and model of "${this.provider.id}"`);
    }
  }
}

function numbersIn(value: unknown): number[] {
  return Array.isArray(value) ? value.map(Number) : [];
}

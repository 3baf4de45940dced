// Where each runner finds its model and its contract. Reading them from there is what puts its driver to the test.
import { readFileSync } from "node:fs";

export interface Setup {
  url: string;
  token: string;
  model: string;
  contract: string;
}

const SETUPS: Record<string, () => Setup> = {
  openclaw() {
    const provider = configAt(variable("OPENCLAW_CONFIG_PATH"), "models.providers.cllama.");
    const token = provider("apiKey").replace(/\$\{(\w+)\}/, (_, name: string) => variable(name));
    return { url: provider("baseUrl"), token, model: provider("models.0.id"), contract: read("/claw/AGENTS.md") };
  },
  hermes() {
    const config = configAt(`${variable("HERMES_HOME")}/config.yaml`);
    return {
      url: config("model.base_url"),
      token: config("model.api_key"),
      model: withoutProvider(config("model.default")),
      contract: config("agent.environment_hint"),
    };
  },
  nanobot() {
    const config = configAt(`${variable("HOME")}/.nanobot/config.json`);
    return {
      url: config("providers.anthropic.apiBase"),
      token: config("providers.anthropic.apiKey"),
      model: withoutProvider(config("agents.defaults.model")),
      contract: read("/claw/AGENTS.md"),
    };
  },
  picoclaw() {
    const entry = configAt(`${variable("HOME")}/.picoclaw/config.json`, "model_list.0.");
    const contract = read("/claw/AGENT.md");
    return { url: entry("api_base"), token: entry("api_keys.0"), model: entry("model"), contract };
  },
  nullclaw() {
    const config = configAt(`${variable("HOME")}/.nullclaw/config.json`);
    return {
      url: config("models.providers.anthropic.base_url"),
      token: config("models.providers.anthropic.api_key"),
      model: withoutProvider(config("agents.defaults.model.primary")),
      contract: read("/claw/AGENTS.md"),
    };
  },
  microclaw() {
    const config = configAt(variable("MICROCLAW_CONFIG"));
    const contract = read(`${config("context_dir")}/contract.md`);
    return { url: config("llm_base_url"), token: config("api_key"), model: config("model"), contract };
  },
  nanoclaw: () => ({
    url: variable("ANTHROPIC_BASE_URL"),
    token: variable("ANTHROPIC_API_KEY"),
    model: variable("ANTHROPIC_MODEL"),
    contract: read("/workspace/container/skills/claw-contract/instructions.md"),
  }),
};

export function setupOf(runner: string): Setup {
  return SETUPS[runner]?.() ?? fail(`there is no runner "${runner}"`);
}

/** Looks text up by its dotted path in a YAML or JSON file. */
function configAt(file: string, prefix = ""): (path: string) => string {
  const config = Bun.YAML.parse(read(file));
  return (path) => {
    const value = (prefix + path).split(".").reduce((inner, key) => Object(inner)[key], config);
    return typeof value === "string" ? value : fail(`${file} has no ${prefix}${path}`);
  };
}

/** Some runners take the start of a model's name for the provider entry to use, and send only the rest. */
function withoutProvider(model: string): string {
  return model.slice(model.indexOf("/") + 1);
}

function read(file: string): string {
  return readFileSync(file, "utf8");
}

function variable(name: string): string {
  return process.env[name] ?? fail(`${name} is not set`);
}

function fail(message: string): never {
  throw new Error(message);
}

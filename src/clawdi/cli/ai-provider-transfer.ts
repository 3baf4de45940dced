import Type, { type Static } from "typebox";
import { jsonFlag } from "#command-line/arguments";
import { defineCommand } from "#command-line/command";
import { printJson } from "#command-line/output";
import { UserError } from "#diagnostics/user-error";
import { checked } from "#json/checked";
import { prettyJson } from "#json/pretty";
import { parseObject } from "#json/values";
import { messageOf } from "#text/errors";
import { hermesProviders, openClawProviders } from "../providers/agent-providers.ts";
import { Catalog, catalogFile, findProvider, putProvider } from "../providers/catalog.ts";
import { decryptSecrets, EncryptedSecrets, encryptSecrets } from "../providers/secret-export.ts";
import { requireValid } from "../providers/validate.ts";
import { readInput, refuseToReplace, writePrivately } from "./arguments.ts";

const Export = Type.Object({ ...Catalog.properties, encrypted_secrets: Type.Optional(EncryptedSecrets) });
type Export = Static<typeof Export>;

const passphraseFlags = {
  "secret-passphrase": { type: "boolean", description: "Secrets are encrypted with a passphrase" },
  "secret-passphrase-env": {
    type: "string",
    default: "CLAWDI_SECRET_EXPORT_PASSPHRASE",
    valueHint: "NAME",
    description: "The variable that holds the passphrase",
  },
} as const;

export const exportCatalog = defineCommand({
  description: "Write out the catalog",
  examples: ["clawdi ai-provider export --out providers.json"],
  args: {
    out: { type: "string", valueHint: "file", description: "Default: standard output" },
    "include-secrets": { type: "boolean", description: "Add the keys, encrypted; needs --secret-passphrase" },
    ...passphraseFlags,
  },
  run({ args }) {
    const exported: Export = catalogFile.read();
    if (args["include-secrets"]) {
      if (!args["secret-passphrase"])
        throw new UserError("keys are only exported encrypted", "add --secret-passphrase");
      exported.encrypted_secrets = encryptSecrets(exported.providers, passphraseIn(args["secret-passphrase-env"]));
    }
    if (args.out) writePrivately(args.out, prettyJson(exported));
    else printJson(exported);
  },
});

export const importCatalog = defineCommand({
  description: "Add the providers of an export, or of an agent's config",
  examples: [
    "clawdi ai-provider import providers.json",
    "clawdi ai-provider import --from-openclaw ~/.openclaw/openclaw.json",
  ],
  args: {
    file: { type: "positional", default: "-", description: "An export" },
    "from-hermes": { type: "string", valueHint: "config.yaml", description: "Read Hermes' config instead" },
    "from-openclaw": { type: "string", valueHint: "openclaw.json", description: "Read OpenClaw's config instead" },
    replace: { type: "boolean", description: "Overwrite providers with the same ids" },
    "import-secrets": { type: "enum", options: ["env-file"], description: "Also decrypt the keys, to --out" },
    out: { type: "string", valueHint: "file", description: "The env file to write" },
    force: { type: "boolean", description: "Replace --out if it is there" },
    ...passphraseFlags,
    ...jsonFlag,
  },
  async run({ args }) {
    const { providers, defaults, encrypted_secrets } = await readExport(
      args.file,
      args["from-hermes"],
      args["from-openclaw"],
    );
    for (const provider of providers) requireValid(provider);
    catalogFile.edit((catalog) => {
      for (const provider of providers) putProvider(catalog, provider, args.replace);
      catalog.defaults = args.replace ? { ...catalog.defaults, ...defaults } : { ...defaults, ...catalog.defaults };
      for (const id of Object.values(catalog.defaults)) findProvider(catalog, id);
      if (!args["import-secrets"]) return;
      if (!encrypted_secrets) throw new UserError("this export has no secrets", "export it with --include-secrets");
      if (!args.out) throw new UserError("there is nowhere to write the keys", "add --out <file>");
      refuseToReplace(args.out, args.force);
      writePrivately(args.out, decryptSecrets(encrypted_secrets, passphraseIn(args["secret-passphrase-env"])));
    });
    const imported = providers.map(({ id }) => id);
    if (args.json) printJson({ imported });
    else console.log(`Imported ${imported.join(", ") || "nothing"}`);
  },
});

async function readExport(file: string, hermes?: string, openClaw?: string): Promise<Export> {
  const path = hermes ?? openClaw ?? file;
  const text = await readInput(path);
  try {
    if (hermes) return { schema_version: 1, providers: hermesProviders(text) };
    if (openClaw) return { schema_version: 1, providers: openClawProviders(text) };
    return checked(Export, parseObject(text), "not an export");
  } catch (error) {
    throw new UserError(`${path}: ${messageOf(error)}`, "correct it; nothing was imported");
  }
}

function passphraseIn(variable: string): string {
  const passphrase = process.env[variable];
  if (passphrase) return passphrase;
  throw new UserError(`${variable} is not set`, "set it to the passphrase");
}

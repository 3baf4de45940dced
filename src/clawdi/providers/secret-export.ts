import { randomBytes, scryptSync } from "node:crypto";
import Type, { type Static } from "typebox";
import { UserError } from "#diagnostics/user-error";
import { parseJson } from "#files/read";
import { decrypt, encrypt } from "../vault/cipher.ts";
import type { Provider } from "./catalog.ts";
import { VARIABLE } from "./validate.ts";

const ALGORITHM = "aes-256-gcm+scrypt";

/** Binary fields are base64. */
export const EncryptedSecrets = Type.Object({
  schema_version: Type.Literal(1),
  algorithm: Type.Literal(ALGORITHM),
  kdf: Type.Object({ name: Type.Literal("scrypt"), salt: Type.String(), key_length: Type.Literal(32) }),
  nonce: Type.String(),
  ciphertext: Type.String(),
  auth_tag: Type.String(),
});
type EncryptedSecrets = Static<typeof EncryptedSecrets>;

const Secret = Type.Object({
  provider_id: Type.String(),
  ref: Type.String(),
  env_name: Type.String({ pattern: VARIABLE.source }),
  value: Type.String(),
});
type Secret = Static<typeof Secret>;

const Secrets = Type.Object({ schema_version: Type.Literal(1), secrets: Type.Array(Secret) });

export function encryptSecrets(providers: Provider[], passphrase: string): EncryptedSecrets {
  const salt = randomBytes(16);
  const secrets: Static<typeof Secrets> = { schema_version: 1, secrets: providers.flatMap(secretOf) };
  const { nonce, ciphertext, tag } = encrypt(keyFrom(passphrase, salt), JSON.stringify(secrets));
  return {
    schema_version: 1,
    algorithm: ALGORITHM,
    kdf: { name: "scrypt", salt: salt.toBase64(), key_length: 32 },
    nonce: nonce.toBase64(),
    ciphertext: ciphertext.toBase64(),
    auth_tag: tag.toBase64(),
  };
}

/** The secrets as the lines of an env file. */
export function decryptSecrets({ kdf, nonce, ciphertext, auth_tag }: EncryptedSecrets, passphrase: string): string {
  const bytes = (text: string): Buffer => Buffer.from(text, "base64");
  const sealed = { nonce: bytes(nonce), ciphertext: bytes(ciphertext), tag: bytes(auth_tag) };
  const plain = parseJson(Secrets, "the secrets", decrypt(keyFrom(passphrase, bytes(kdf.salt)), sealed));
  if (plain) return plain.secrets.map(envLine).join("");
  throw new UserError("the secrets do not open", "check the passphrase, and that the file was not changed");
}

function secretOf({ id, auth }: Provider): Secret[] {
  if (auth.type !== "secret_ref") return [];
  if (!auth.ref.startsWith("env:")) {
    throw new UserError(`the key of "${id}" is in the vault, which is not exported`, "leave out --include-secrets");
  }
  const name = auth.ref.slice(4);
  const value = process.env[name];
  if (value) return [{ provider_id: id, ref: auth.ref, env_name: name, value }];
  throw new UserError(`${name}, the key of "${id}", is not set`, "set it; nothing was exported");
}

/** Single quotes keep a value whole for shells and env-file readers alike. The two escape a quote differently. */
function envLine({ env_name, value }: Secret): string {
  if (!value.includes("'")) return `${env_name}='${value}'\n`;
  if (!/["$`\\]/.test(value)) return `${env_name}="${value}"\n`;
  throw new UserError(`${env_name} mixes quotes in a way that an env file cannot hold`, "move that key by hand");
}

function keyFrom(passphrase: string, salt: Buffer): Buffer {
  return scryptSync(passphrase, salt, 32, { N: 16_384, r: 8, p: 1 });
}

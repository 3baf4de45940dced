// Values are encrypted under a key that is never in the database, so a copy of that alone gives nothing away.
import { randomBytes } from "node:crypto";
import { writeAtomically } from "#files/atomic";
import { readText } from "#files/read";
import { inHome } from "../home.ts";
import { Refusal } from "../refusal.ts";
import type { Store } from "../store/store.ts";
import { decrypt, encrypt, NONCE_BYTES, TAG_BYTES } from "./cipher.ts";
import { formatKey, type Key } from "./reference.ts";

const KEY_FILE = "vault.key";

export interface SealedItem extends Key {
  sealed: Uint8Array;
}

/** Call it within `store.write`, whose lock keeps two processes from each making a key. */
export function seal(store: Store, key: Key, value: string): Buffer {
  const earlier = store.one<SealedItem>(
    "SELECT slug AS vault, section, field, sealed FROM vault_items JOIN vaults ON id = vault_id LIMIT 1",
  );
  // With a lost or wrong key, going on would leave a vault that no one key opens.
  if (earlier) unseal(earlier);
  else if (!keyText()) writeAtomically(inHome(KEY_FILE), `${randomBytes(32).toString("hex")}\n`, 0o600);
  const { nonce, tag, ciphertext } = encrypt(masterKey(), value, formatKey(key));
  return Buffer.concat([nonce, tag, ciphertext]);
}

export function unseal({ sealed, ...key }: SealedItem): string {
  const nonce = sealed.subarray(0, NONCE_BYTES);
  const tag = sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES);
  const ciphertext = sealed.subarray(NONCE_BYTES + TAG_BYTES);
  const value = decrypt(masterKey(), { nonce, tag, ciphertext }, formatKey(key));
  if (value !== undefined) return value;
  throw keyFault("the vault's key does not open its values");
}

function masterKey(): Buffer {
  const text = keyText();
  if (text && /^[0-9a-f]{64}$/i.test(text)) return Buffer.from(text, "hex");
  throw keyFault(text ? "the vault's key is not 64 hex digits" : "the vault's key is missing");
}

function keyText(): string | undefined {
  return (process.env.CLAWDI_VAULT_KEY || readText(inHome(KEY_FILE)))?.trim();
}

function keyFault(message: string): Refusal {
  return new Refusal("unavailable", message, `restore ${KEY_FILE} in CLAWDI_HOME, or correct CLAWDI_VAULT_KEY`);
}

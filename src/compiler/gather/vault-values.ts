import { REFERENCE_SCHEME } from "#contracts/clawdi";
import { blocking, type Report } from "#diagnostics/diagnostic";
import type { Pod } from "#pod/pod";
import type { VaultSource } from "../sources.ts";

/** The value of each `clawdi://` reference in a `cllama-env`. With no vault to ask, the references stand in for them. */
export async function readVaultValues(
  pod: Pod,
  vault: VaultSource | undefined,
  report: Report,
): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  if (!vault) return values;
  const asked = new Set<string>();
  for (const { block, locate } of pod.services) {
    for (const [name, reference] of Object.entries(block["cllama-env"] ?? {})) {
      if (!reference.startsWith(REFERENCE_SCHEME) || asked.has(reference)) continue;
      asked.add(reference);
      const answer = await vault(reference);
      if ("value" in answer) values.set(reference, answer.value);
      else {
        const message = `${name} cannot be read from the vault: ${answer.fault}`;
        report(blocking({ code: "unresolved-reference", at: locate("cllama-env", name), message, hint: answer.hint }));
      }
    }
  }
  return values;
}

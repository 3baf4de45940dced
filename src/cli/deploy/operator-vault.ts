import { dirname } from "node:path";
import type { VaultSource } from "#compiler/sources";
import { parseObject } from "#json/values";

/** Asks the operator's own `clawdi`, from the pod's folder, so that their server, key and linked project all apply. */
export function operatorVault(folder: string): VaultSource {
  return async (reference) => {
    const program = Bun.which("clawdi", { PATH: dirname(process.execPath) }) ?? Bun.which("clawdi");
    if (!program) return { fault: "clawdi is not installed", hint: "keep it beside claw, or on the PATH" };
    const child = Bun.spawn([program, "read", reference, "--json"], { cwd: folder, stderr: "pipe" });
    const [output, complaint] = await Promise.all([child.stdout.text(), child.stderr.text()]);
    const value = parseObject(output)?.value;
    if (typeof value === "string") return { value };
    const [, fault = "clawdi failed", hint = "try `clawdi read` on it"] =
      /error: (.*)\n\s*hint: (.*)/.exec(complaint) ?? [];
    return { fault, hint };
  };
}

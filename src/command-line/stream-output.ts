import { codeOf } from "#text/errors";

const BATCH_CHARACTERS = 64 * 1024;

/** Prints any amount of text in flat memory, and stops without complaint when the reader does, as `head` will. */
export async function printAll(parts: Iterable<string>): Promise<void> {
  process.stdout.on("error", () => {});
  const write = (text: string): Promise<unknown> => new Promise((done) => process.stdout.write(text, done));
  let batch = "";
  for (const part of parts) {
    batch += part;
    if (batch.length < BATCH_CHARACTERS) continue;
    if (isClosed(await write(batch))) return;
    batch = "";
  }
  isClosed(await write(batch));
}

/** Any other failure, such as a full disk, must not pass for a whole export. */
function isClosed(error: unknown): boolean {
  if (error instanceof Error && codeOf(error) !== "EPIPE") throw error;
  return Boolean(error);
}

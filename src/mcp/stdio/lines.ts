const NEWLINE = 0x0a;

/** Calls `onLine` with each line of a stream, until it ends. A line over `maxBytes` throws, and is not held whole. */
export async function readLines(
  stream: AsyncIterable<Uint8Array>,
  maxBytes: number,
  onLine: (line: string) => void,
): Promise<void> {
  let parts: Uint8Array[] = [];
  let heldBytes = 0;
  for await (const chunk of stream) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      onLine(Buffer.concat([...parts, chunk.subarray(start, end)]).toString());
      [parts, heldBytes, start] = [[], 0, end + 1];
    }
    if (start < chunk.length) parts.push(chunk.subarray(start));
    heldBytes += chunk.length - start;
    if (heldBytes > maxBytes) throw new Error(`wrote a line of more than ${maxBytes} bytes`);
  }
}

/**
 * A browser's file as a role embeds it. As plain text it would be several times larger, and trimming would keep
 * every API that the text names, such as `Intl.NumberFormat`.
 */
export function pack(content: ArrayBuffer): string {
  return Bun.gzipSync(content, { level: 9 }).toBase64();
}

/** A stream, because every role has `DecompressionStream` already, and `Bun.gunzipSync` would add 200 KB. */
export function unpack(packed: string): ReadableStream<Uint8Array> {
  return new Blob([Buffer.from(packed, "base64")]).stream().pipeThrough(new DecompressionStream("gzip"));
}

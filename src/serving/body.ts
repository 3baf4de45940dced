/** A request's body; undefined, without reading on, once it is known to be over `limit` bytes. */
export async function readBody(request: Request, limit: number): Promise<Buffer | undefined> {
  const declared = request.headers.get("content-length");
  if (declared !== null) return Number(declared) > limit ? undefined : Buffer.from(await request.arrayBuffer());
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

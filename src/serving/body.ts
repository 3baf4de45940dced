/**
 * A request's body; undefined, without reading on, once it is known to be over `limit` bytes. `reserve` is told of
 * bytes before they are kept, and may throw.
 */
export async function readBody(
  request: Request,
  limit: number,
  reserve?: (bytes: number) => void,
): Promise<Buffer | undefined> {
  const declared = request.headers.get("content-length");
  if (declared !== null) {
    if (Number(declared) > limit) return undefined;
    reserve?.(Number(declared));
    return Buffer.from(await request.arrayBuffer());
  }
  return readUpTo(request.body, limit, reserve);
}

/** All of a stream; undefined, without reading on, once it is over `limit` bytes. */
export async function readUpTo(
  stream: AsyncIterable<Uint8Array> | null,
  limit: number,
  reserve?: (bytes: number) => void,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream ?? []) {
    size += chunk.length;
    if (size > limit) return undefined;
    reserve?.(chunk.length);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

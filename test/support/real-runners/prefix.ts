/**
 * For each request after the first: the size of the one before it, and the parts of that one from the first that this
 * one does not repeat. A provider's cache is good up to there.
 */
export function prefixLosses(requests) {
  const prompts = requests.map(({ body }) => partsOf(body));
  return prompts.slice(1).map((parts, index) => {
    const earlier = prompts[index];
    const firstChanged = earlier.findIndex((part, position) => part !== parts[position]);
    const lost = firstChanged < 0 ? [] : earlier.slice(firstChanged);
    return { bytes: Buffer.byteLength(earlier.join("")), lostBytes: Buffer.byteLength(lost.join("")), lost };
  });
}

/** In the order that a model reads them. Providers ignore cache marks, and whether text is a string or one block. */
function partsOf({ tools = [], system = [], messages }) {
  const plain = (key, value) => {
    if (key === "cache_control") return undefined;
    return key === "content" && typeof value === "string" ? [{ type: "text", text: value }] : value;
  };
  return [tools, system, messages].flat().map((part) => JSON.stringify(part, plain));
}

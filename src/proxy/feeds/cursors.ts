/** The id of the newest message read, by channel. Ids have 64 bits, so they are never made into numbers. */
export type Cursors = ReadonlyMap<string, bigint>;

const PAIR = /^([\w.-]{1,64}):(\d{1,32})$/;

/** Reads `1:900,2:901`, leaving out what is malformed. */
export function parseCursors(text = ""): Cursors {
  const pairs = text.split(",").map((pair) => PAIR.exec(pair) ?? []);
  return new Map(pairs.flatMap(([, channel, id]) => (channel && id ? [[channel, BigInt(id)] as const] : [])));
}

export function formatCursors(cursors: Cursors): string {
  return [...cursors]
    .map(([channel, id]) => `${channel}:${id}`)
    .sort()
    .join(",");
}

/** A cursor only ever moves forwards. */
export function advanced(cursors: Cursors, read: Cursors): Cursors {
  return new Map([...cursors, ...[...read].filter(([channel, id]) => id > (cursors.get(channel) ?? -1n))]);
}

export function only(cursors: Cursors, channels: string[]): Cursors {
  return new Map([...cursors].filter(([channel]) => channels.includes(channel)));
}

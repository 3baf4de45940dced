export interface JsonLimits {
  depth: number;
  /** Values inside objects and arrays, in all. Parsed, each takes many times its two bytes. */
  values: number;
}

const NO_LIMITS: JsonLimits = { depth: Number.POSITIVE_INFINITY, values: Number.POSITIVE_INFINITY };

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

const isBlank = (byte: number | undefined): boolean => byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;
const endsValue = (byte: number | undefined): boolean =>
  byte === COMMA || byte === CLOSE_OBJECT || byte === CLOSE_ARRAY || byte === undefined || isBlank(byte);

/**
 * Walks the outer levels of a JSON text and hands out the values inside as bytes. It checks the punctuation between
 * values and only finds where each one ends: whoever takes a value must parse it to know that it is valid.
 */
export class JsonScanner {
  private readonly bytes: Buffer;
  private readonly limits: JsonLimits;
  private at = 0;
  private values = 0;

  constructor(bytes: Buffer, limits: JsonLimits = NO_LIMITS) {
    this.bytes = bytes;
    this.limits = limits;
  }

  /** Calls `visit` at each member of an object. It must consume the member's value. */
  object(visit: (key: string) => void): void {
    this.expect(OPEN_OBJECT);
    if (this.accept(CLOSE_OBJECT)) return;
    do visit(this.key());
    while (this.accept(COMMA));
    this.expect(CLOSE_OBJECT);
  }

  /** Calls `visit` at each item of an array. It must consume the item. */
  array(visit: () => void): void {
    this.expect(OPEN_ARRAY);
    if (this.accept(CLOSE_ARRAY)) return;
    do visit();
    while (this.accept(COMMA));
    this.expect(CLOSE_ARRAY);
  }

  atArray(): boolean {
    return this.peek() === OPEN_ARRAY;
  }

  /** Consumes the next value. The result shares memory with the text. */
  value(): Buffer {
    const first = this.peek();
    const start = this.at;
    if (first === QUOTE) this.skipString();
    else if (first === OPEN_OBJECT || first === OPEN_ARRAY) this.skipContainer();
    else while (!endsValue(this.bytes[this.at])) this.at++;
    return this.bytes.subarray(start, this.at);
  }

  /** Consumes the next value if it is, byte for byte, the whole value `known`. */
  skipIfEqual(known: Buffer): boolean {
    this.peek();
    const end = this.at + known.length;
    if (end > this.bytes.length || !endsValue(this.bytes[end])) return false;
    if (this.bytes.compare(known, 0, known.length, this.at, end) !== 0) return false;
    this.at = end;
    return true;
  }

  end(): void {
    if (this.peek() !== undefined) throw this.fault("text after the end");
  }

  private key(): string {
    if (this.peek() !== QUOTE) throw this.fault("expected a key");
    const start = this.at;
    this.skipString();
    const key = parseBytes(this.bytes.subarray(start, this.at)) as string;
    this.expect(COLON);
    return key;
  }

  private skipString(): void {
    const { bytes } = this;
    for (let quote = bytes.indexOf(QUOTE, this.at + 1); quote >= 0; quote = bytes.indexOf(QUOTE, quote + 1)) {
      let backslashes = 0;
      while (bytes[quote - 1 - backslashes] === BACKSLASH) backslashes++;
      if (backslashes % 2 === 1) continue;
      this.at = quote + 1;
      return;
    }
    throw this.fault("a string that never ends");
  }

  private skipContainer(): void {
    const { limits } = this;
    let depth = 0;
    do {
      const byte = this.bytes[this.at];
      if (byte === undefined) throw this.fault("cut short");
      if (byte === QUOTE) {
        this.skipString();
        continue;
      }
      if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        if (++depth > limits.depth) throw this.fault(`nested more than ${limits.depth} deep`);
        this.values++;
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) depth--;
      else if (byte === COMMA) this.values++;
      if (this.values > limits.values) throw this.fault(`more than ${limits.values} values`);
      this.at++;
    } while (depth > 0);
  }

  private peek(): number | undefined {
    while (isBlank(this.bytes[this.at])) this.at++;
    return this.bytes[this.at];
  }

  private accept(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.at++;
    return true;
  }

  private expect(byte: number): void {
    if (!this.accept(byte)) throw this.fault(`expected "${String.fromCharCode(byte)}"`);
  }

  private fault(cause: string): SyntaxError {
    return new SyntaxError(`${cause} at byte ${this.at}`);
  }
}

/** Throws a TypeError at bytes that are not UTF-8, which two readers could mend in different ways. */
export function parseBytes(json: Uint8Array): unknown {
  return JSON.parse(utf8.decode(json));
}

/** The members of a JSON object, each as the bytes that were written. */
export function membersOf(object: Buffer): Map<string, Buffer> {
  const members = new Map<string, Buffer>();
  const scanner = new JsonScanner(object);
  scanner.object((key) => members.set(key, scanner.value()));
  scanner.end();
  return members;
}

/** The items of a JSON array, each as the bytes that were written. */
export function itemsOf(array: Buffer): Buffer[] {
  const items: Buffer[] = [];
  const scanner = new JsonScanner(array);
  scanner.array(() => items.push(scanner.value()));
  return items;
}

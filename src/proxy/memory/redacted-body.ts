import type { Piece, PieceDocument } from "#json/piece";
import { redactJson } from "#text/redact";

const COMMA = Buffer.from(",");
/** Nearly every piece of a conversation was in the turn before, and is not searched for secrets again. */
const redactions = new WeakMap<Piece, Buffer>();

/** A JSON body for a memory service, spliced from a request's pieces without parsing them, and redacted. */
export class RedactedBody {
  private readonly parts: Buffer[] = [];

  /** Punctuation and keys. */
  syntax(text: string): this {
    this.parts.push(Buffer.from(text));
    return this;
  }

  /** Begins an object with these fields, of which there must be one, and leaves it open for more. */
  open(fields: object): this {
    this.parts.push(redactJson(Buffer.from(JSON.stringify(fields))).subarray(0, -1));
    return this;
  }

  json(bytes: Buffer): this {
    this.parts.push(redactJson(bytes));
    return this;
  }

  piece(piece: Piece): this {
    const known = redactions.get(piece);
    const bytes = known ?? redactJson(piece.bytes);
    if (!known) redactions.set(piece, bytes);
    this.parts.push(bytes);
    return this;
  }

  list(pieces: readonly Piece[]): this {
    this.syntax("[");
    for (const piece of pieces) this.piece(piece).parts.push(COMMA);
    if (pieces.length > 0) this.parts.pop();
    return this.syntax("]");
  }

  request({ fields, listKey, messages }: PieceDocument): this {
    this.syntax(`{"${listKey}":`).list(messages);
    for (const [key, field] of fields) this.syntax(`,${JSON.stringify(key)}:`).piece(field);
    return this.syntax("}");
  }

  toBytes(): Buffer {
    return Buffer.concat(this.parts);
  }
}

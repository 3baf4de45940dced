/** A request that is turned down. `code` is for programs, and the message tells a model what to do instead. */
export class Refusal extends Error {
  private readonly status: number;
  private readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }

  toResponse(): Response {
    return Response.json({ error: this.code, hint: this.message }, { status: this.status });
  }
}

export function badValue(name: string, expected: string): Refusal {
  return new Refusal(400, "invalid_argument", `${name} must be ${expected}`);
}

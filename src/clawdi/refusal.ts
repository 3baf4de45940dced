import { UserError } from "#diagnostics/user-error";

const STATUSES = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  vault_conflicts_blocked: 409,
  too_large: 413,
  unavailable: 503,
};

export type RefusalCode = keyof typeof STATUSES;

/** An expected failure. It reads the same from the command line, over HTTP and through MCP. */
export class Refusal extends UserError {
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string, hint: string) {
    super(message, hint);
    this.code = code;
  }

  toResponse(): Response {
    const { code, message, hint } = this;
    const headers = code === "unauthorized" ? { "www-authenticate": "Bearer" } : undefined;
    return Response.json({ error: { code, message, hint } }, { status: STATUSES[code], headers });
  }
}

/** A tool's result as the model and the record get it. */
export type Envelope =
  | { ok: true; status_code: number; data?: unknown; truncated?: true; original_bytes?: number }
  | { ok: false; status_code?: number; error: ToolError; truncated?: true; original_bytes?: number };

export interface ToolError {
  code: string;
  message: string;
  details?: unknown;
}

export function failed(code: string, message: string, status_code?: number, details?: unknown): Envelope {
  return { ok: false, status_code, error: { code, message, details } };
}

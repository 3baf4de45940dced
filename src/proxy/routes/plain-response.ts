/** A refusal on a route that no model's SDK calls. */
export function plainResponse(status: number, message: string, headers?: Record<string, string>): Response {
  return new Response(`${message}\n`, { status, headers });
}

import { ofetch } from "ofetch";

interface JsonCall {
  headers: Record<string, string>;
  /** With one it is a POST, and without one a GET. */
  body?: object;
  timeoutMs: number;
}

/**
 * One call to an outside JSON API. It follows no redirect, which would carry a key elsewhere, and a failure never shows
 * its body, which may quote one.
 */
export function callJson(url: string, { headers, body, timeoutMs }: JsonCall): Promise<unknown> {
  return ofetch(url, {
    method: body ? "POST" : "GET",
    headers,
    body,
    redirect: "error",
    retry: false,
    signal: AbortSignal.timeout(timeoutMs),
    responseType: "text",
    onResponseError({ response }) {
      throw new Error(`it answered ${response.status}`);
    },
  }).then((text) => JSON.parse(text));
}

import { directFetch } from "#serving/direct-fetch";
import { messageOf } from "#text/errors";
import { ApiError } from "../http/api-error.ts";
import type { Settings } from "../settings.ts";

const PROXY_CALL_MS = 5000;

/** Calls the proxy's admin port; with a `body`, as a POST. Undefined if the proxy has no such thing. */
export async function askProxy({ url, token }: Settings["proxy"], path: string, body?: object): Promise<unknown> {
  if (!url) throw new ApiError(502, "the proxy cannot be asked: CLAW_CLLAMA_API_URL is not set");
  try {
    const response = await directFetch(url + path, {
      method: body ? "POST" : "GET",
      body: body && JSON.stringify(body),
      headers: { authorization: `Bearer ${token}` },
      signal: AbortSignal.timeout(PROXY_CALL_MS),
    });
    if (response.status === 404) return undefined;
    if (!response.ok) throw new Error(`status ${response.status}`);
    return await response.json();
  } catch (error) {
    throw new ApiError(502, `the proxy did not answer: ${messageOf(error)}`);
  }
}

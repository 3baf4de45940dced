import { directFetch } from "#serving/direct-fetch";
import { ownUrl } from "#serving/healthcheck";
import type { Settings } from "../settings.ts";

/** What `cllama -admin` prints, as JSON. */
export interface AdminReply {
  status: number;
  body: string;
}

/** The admin port is not published, so `claw` calls it from the proxy's container, where the token also is. */
export async function askAdmin({ adminListen, adminToken }: Settings, path: string, body: string): Promise<AdminReply> {
  const response = await directFetch(ownUrl(adminListen, path), {
    method: body ? "POST" : "GET",
    body: body || undefined,
    headers: { authorization: `Bearer ${adminToken}` },
    signal: AbortSignal.timeout(10_000),
  });
  return { status: response.status, body: await response.text() };
}

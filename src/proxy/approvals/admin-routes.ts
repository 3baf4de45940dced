import { APPROVALS_PATH, type ApprovalList, Decision } from "#contracts/approvals";
import { checked } from "#json/checked";
import { messageOf } from "#text/errors";
import { plainResponse } from "../routes/plain-response.ts";
import type { Approvals } from "./approvals.ts";

/** `GET /approvals` and `POST /approvals/<id>`, for the holder of the admin token, who says on whose behalf it acts. */
export async function serveApprovals(approvals: Approvals, path: string, request: Request): Promise<Response> {
  const id = path.slice(APPROVALS_PATH.length + 1);
  const allow = id ? "POST" : "GET";
  if (request.method !== allow) return plainResponse(405, `use ${allow}`, { allow });
  if (!id) return Response.json({ approvals: approvals.list() } satisfies ApprovalList);

  let decision: Decision;
  try {
    decision = checked(Decision, await request.json(), "the body");
  } catch (error) {
    return plainResponse(400, messageOf(error));
  }
  const { verdict, by, reason } = decision;
  const decided = approvals.decide(id, { verdict, by, reason });
  return decided ? Response.json(decided) : plainResponse(404, "no such call is waiting");
}

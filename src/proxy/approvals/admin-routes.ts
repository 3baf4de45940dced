import { APPROVALS_PATH, type ApprovalList, Decision } from "#contracts/approvals";
import { checked } from "#json/checked";
import { messageOf } from "#text/errors";
import type { Approvals } from "./approvals.ts";

/** `GET /approvals` and `POST /approvals/<id>`, for the holder of the admin token, who says on whose behalf it acts. */
export async function serveApprovals(approvals: Approvals, path: string, request: Request): Promise<Response> {
  const id = path.slice(APPROVALS_PATH.length + 1);
  const allow = id ? "POST" : "GET";
  if (request.method !== allow) return new Response(`use ${allow}\n`, { status: 405, headers: { allow } });
  if (!id) return Response.json({ approvals: approvals.list() } satisfies ApprovalList);

  let decision: Decision;
  try {
    decision = checked(Decision, await request.json(), "the body");
  } catch (error) {
    return new Response(`${messageOf(error)}\n`, { status: 400 });
  }
  const { verdict, by, reason } = decision;
  const decided = approvals.decide(id, { verdict, by, reason });
  return decided ? Response.json(decided) : new Response("no such call is waiting\n", { status: 404 });
}

import { DEGRADED } from "#contracts/health";

/** Python. The gateway keeps the state of each platform in a file, which outlasts it: hence the look at its process. */
export const PROBE = `
import json, os, sys
status = json.load(open(os.environ["HERMES_HOME"] + "/gateway_state.json"))
if int(open(f"/proc/{status['pid']}/stat").read().split()[21]) != status["start_time"]:
    sys.exit("its gateway has not started")
if status["gateway_state"] not in ("running", "degraded"):
    sys.exit("its gateway is " + status["gateway_state"])
for name in os.environ["CLAW_CHATS"].split():
    chat = status["platforms"].get(name, {})
    if chat.get("state") != "connected":
        print("${DEGRADED}deaf on", name + ":", chat.get("error_message") or chat.get("state") or "no adapter")
`.trim();

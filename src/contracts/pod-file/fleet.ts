// The keys that claw-api enforces.
import Type from "typebox";
import { VERBS } from "../fleet.ts";
import { CALENDARS, SESSIONS } from "../schedule.ts";
import { Closed, Id, Name, Text } from "./forms.ts";

export const InvokeEntry = Closed({
  schedule: Text("Five cron fields, in the zone of the service's `TZ`."),
  message: Text("What the agent is told."),
  name: Type.Optional(Text("For people to read.")),
  to: Type.Optional(Id("Where the answer goes: a channel's name or id, optionally after `platform:`.")),
  when: Type.Optional(
    Closed(
      {
        calendar: Type.Enum(CALENDARS, { description: "A market. The schedule then runs in its zone." }),
        session: Type.Optional(Type.Enum(SESSIONS, { default: "any-open", description: "Which of its sessions." })),
      },
      { description: "Fire only while a market is open." },
    ),
  ),
});

const Globs = (description: string): Type.TOptional<Type.TArray<Type.TString>> =>
  Type.Optional(Type.Array(Text(), { description }));

export const PrincipalEntry = Closed({
  name: Name("Replaces an automatic principal of the same name."),
  verbs: Type.Array(Type.Enum(VERBS), { description: "What it may do." }),
  scope: Type.Optional(Type.Enum(["pod"], { description: "The whole pod, in place of the three lists." })),
  services: Globs("Services that it may see."),
  claw_ids: Globs("Agents whose metrics, budgets and models it may touch."),
  compose_services: Globs("Containers that it may restart or quarantine."),
  "inject-into": Type.Optional(Text("The service that receives its token.")),
});

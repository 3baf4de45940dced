import Type, { type Static } from "typebox";
import { Closed, Id, Options, Text } from "./forms.ts";

const Channel = Type.Union([
  Id(),
  Closed({ id: Id("The channel's id."), name: Type.Optional(Text("What `to` calls it.")) }),
]);

const Guild = Closed({
  id: Id("The server's or workspace's id."),
  name: Type.Optional(Text("For the agent to read.")),
  channels: Type.Optional(Type.Array(Channel, { description: "The channels that the agent is in." })),
});

export const HandleKeys = Options({
  id: Id("The bot's user id. Required once the defaults are merged, and unique in the pod."),
  username: Type.String({ description: "The name by which it is mentioned." }),
  guilds: Type.Array(Guild, { description: "Where it is present." }),
});
export type HandleKeys = Static<typeof HandleKeys>;

export const Handles = Type.Record(Type.String(), Type.Union([Id(), HandleKeys]));

export const RoutingKeys = Options({
  dm: Options(
    {
      enabled: Type.Boolean({ description: "Whether it takes direct messages." }),
      policy: Type.Enum(["pairing", "allowlist", "open", "disabled"], { description: "From whom." }),
      allow_from: Type.Array(Id(), { description: "User ids, for `allowlist`.", spellings: ["allow-from"] }),
    },
    { description: "Direct messages." },
  ),
  guilds: Type.Record(
    Type.String(),
    Options({
      policy: Type.Enum(["allowlist", "open"], {
        description:
          "`allowlist` answers only `users` and the pod's agents, and only where the handle lists; `open`, anyone.",
      }),
      require_mention: Type.Boolean({ description: "Answer only when mentioned.", spellings: ["require-mention"] }),
      users: Type.Array(Id(), { description: "The only users that it answers." }),
    }),
    { description: "Rules by guild id." },
  ),
  allow_from_handles: Type.Boolean({
    description: "Add every handle of the pod to each guild's `users`.",
    spellings: ["allow-from-handles"],
  }),
  allow_from_services: Type.Array(Text(), {
    description: "Add the Discord bots of these services, known by their `DISCORD_BOT_TOKEN`.",
    spellings: ["allow-from-services"],
  }),
});
export type RoutingKeys = Static<typeof RoutingKeys>;

export const SurfaceEntry = Type.Union([
  Text(),
  Type.Record(Type.String(), Type.Union([RoutingKeys, Type.Null()]), {
    description: "`channel://<platform>` with its routing.",
  }),
]);

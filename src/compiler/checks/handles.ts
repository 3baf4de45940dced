import type { Diagnostic } from "#diagnostics/diagnostic";
import { handleStem } from "../emit/services.ts";
import { channelTokens } from "../emit/wall.ts";
import type { Fleet } from "../fleet.ts";

export function* handlesAreDistinct({ pod, agents }: Fleet): Iterable<Diagnostic> {
  const ownerOfId = new Map<string, string>();
  const ownerOfStem = new Map<string, string>();
  for (const { name, service, handles } of agents) {
    for (const [platform, { id }] of Object.entries(handles)) {
      const at = service.locate("handles", platform, "id");
      const stem = handleStem(name, platform);
      const [sameId, sameStem] = [ownerOfId.get(`${platform} ${id}`), ownerOfStem.get(stem)];
      if (sameId && !pod.block["sequential-conformance"]) {
        yield {
          code: "shared-identity",
          at,
          message: `"${name}" and "${sameId}" have the same ${platform} id`,
          hint: "give each agent a bot of its own, or set `sequential-conformance: true` if they take turns",
        };
      }
      if (sameStem) {
        yield {
          code: "duplicate-id",
          at,
          message: `"${name}" and "${sameStem}" would both be announced as ${stem}`,
          hint: "rename one",
        };
      }
      ownerOfId.set(`${platform} ${id}`, name);
      ownerOfStem.set(stem, name);
    }
  }
}

export function* channelsHaveReaders(fleet: Fleet): Iterable<Diagnostic> {
  const tokens = channelTokens(fleet);
  for (const { service, channels } of fleet.agents) {
    for (const channel of channels.filter((id) => !tokens.has(id))) {
      yield {
        code: "missing-bot-token",
        at: service.locate("handles", "discord", "guilds"),
        message: `no agent in the Discord channel ${channel} has a token to read it with`,
        hint: "set DISCORD_BOT_TOKEN in the environment of one of them",
      };
    }
  }
}

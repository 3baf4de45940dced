// A stand-in for a runner, and not one of the seven. It answers each mention with one model call, and posts only what
// the model passes to `send_message`.
import { Channel } from "./channel.ts";
import { messagesFor } from "./model.ts";
import { setupOf } from "./setups.ts";

const POLL_MS = 3000;

const runner = process.argv[2] ?? "";
const setup = setupOf(runner);
const botId = process.env[`CLAW_HANDLE_${runner.toUpperCase()}_DISCORD_ID`] ?? "";
const channel = new Channel(process.env.DISCORD_CHANNEL_ID ?? "", process.env.DISCORD_BOT_TOKEN ?? "");

// A wrong token or channel ends the program here, before it is reported healthy.
await channel.unread();
await Bun.write("/tmp/listening", "");

for (;;) {
  await Bun.sleep(POLL_MS);
  await answerMentions().catch(console.error);
}

async function answerMentions(): Promise<void> {
  for (const { author, mentions, content } of await channel.unread()) {
    if (author.bot || !mentions.some(({ id }) => id === botId)) continue;
    const messages = await messagesFor(content, setup);
    for (const message of messages) await channel.post(`[${runner} stand-in] ${message}`);
    console.log(`mentioned, and posted ${messages.length}`);
  }
}

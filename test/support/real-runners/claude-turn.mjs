// One turn of the Claude Agent SDK, which goes on from the last conversation in this folder.
const [sdk, prompt] = process.argv.slice(2);
const { query } = await import(sdk);

const options = { model: "anthropic/claude-sonnet-4-5", allowedTools: ["Read"], continue: true };
for await (const message of query({ prompt, options })) {
  if (message.type !== "result") continue;
  console.log(message.result);
  if (message.is_error) process.exitCode = 1;
}

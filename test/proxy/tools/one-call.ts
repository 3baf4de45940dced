import { fakeProvider } from "../../support/fake-provider.ts";
import { startProxy } from "../../support/proxy.ts";
import { resultTexts, withTools } from "../../support/tool-service.ts";

/** A proxy whose model makes whichever call `call(name, args)` asks for. That returns the text that the model got. */
export async function proxyCalling(tools, { policy, files, env } = {}) {
  let next;
  let turns = 0;
  const provider = fakeProvider((request) => (resultTexts(request).length > 0 ? "Done." : { calls: [next] }));
  const agent = withTools(tools, policy, files);
  const proxy = await startProxy({ provider, agents: { bot: agent, other: agent }, env });
  const callForText = async (name, args, options) => {
    next = { name, args };
    await proxy.chat(`Task ${++turns}`, {}, options);
    return resultTexts(provider.requests.at(-1))[0];
  };
  return {
    proxy,
    provider,
    callForText,
    call: async (...given) => JSON.parse(await callForText(...given)),
    [Symbol.asyncDispose]: () => Promise.all([proxy, provider].map((part) => part[Symbol.asyncDispose]())),
  };
}

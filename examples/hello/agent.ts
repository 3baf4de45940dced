// An ordinary program on the official OpenAI SDK. It finds the proxy through the variables that the SDK reads anyway.
import OpenAI, { APIError } from "openai";

const contract = await Bun.file(process.env.CLAW_CONTRACT ?? "AGENTS.md").text();

async function ask(client: OpenAI, question: string): Promise<string> {
  try {
    const reply = await client.chat.completions.create({
      model: process.env.CLAW_MODEL ?? "",
      messages: [
        { role: "system", content: contract },
        { role: "user", content: question },
      ],
    });
    return `answer:  ${reply.choices[0]?.message.content}`;
  } catch (error) {
    if (error instanceof APIError && error.status) return `refused: ${error.message}`;
    throw error;
  }
}

console.log("asking with my own token");
console.log(await ask(new OpenAI(), "Say hello."));

console.log("asking with a token that I made up");
const forged = process.env.OPENAI_API_KEY?.replace(/:.*/, ":made-up");
console.log(await ask(new OpenAI({ apiKey: forged }), "Say hello again."));

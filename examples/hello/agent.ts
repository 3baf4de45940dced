// An ordinary program on the official OpenAI SDK. It finds the proxy through the variables that the SDK reads anyway.
import OpenAI, { APIError } from "openai";

const client = new OpenAI();
const contract = await Bun.file(process.env.CLAW_CONTRACT ?? "AGENTS.md").text();

async function ask(question: string): Promise<string> {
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

console.log("asking once, with my budget unspent");
console.log(await ask("Say hello."));

console.log("asking again, with my budget spent");
console.log(await ask("Say hello again."));

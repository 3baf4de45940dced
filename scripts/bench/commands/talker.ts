// An agent for `claw run`. It makes the given number of turns, in conversations that grow to about 40 KB.
const TURNS_PER_CONVERSATION = 40;

const messages: object[] = [];
for (let turn = 0; turn < Number(process.argv[2]); turn++) {
  if (turn % TURNS_PER_CONVERSATION === 0) messages.length = 0;
  messages.push({ role: "user", content: `Question ${turn}. `.repeat(35) });
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
    body: JSON.stringify({ model: "gpt-4o", messages }),
  });
  const { choices } = (await response.json()) as { choices: [{ message: object }] };
  messages.push(choices[0].message);
}

export {};

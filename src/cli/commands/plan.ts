import { defineCommand } from "citty";
import { printJson } from "#command-line/output";
import { fileFlag, jsonFlag } from "../flags.ts";

export const plan = defineCommand({
  meta: { name: "plan", description: "Show what each agent would gain or lose, and what `up` would restart" },
  args: { ...fileFlag, ...jsonFlag },
  async run({ args }) {
    const { forecastOf, formatForecast } = await import("../preview.ts");
    const forecast = await forecastOf(args.file);
    if (args.json) printJson(forecast);
    else console.log(formatForecast(forecast));
  },
});

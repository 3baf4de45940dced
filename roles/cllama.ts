import { main } from "#proxy/main";

await main(process.argv.slice(2));

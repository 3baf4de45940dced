import { main } from "#fleet/main";

await main(process.argv.slice(2));

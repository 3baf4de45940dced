import { basename, join } from "node:path";

const root = join(import.meta.dir, "../..");

/** Bundles the browser's code into one module of data, which the roles import as `#dashboard-bundle`. */
export async function bundleDashboard(): Promise<void> {
  const { outputs } = await Bun.build({
    entrypoints: [join(root, "src/dashboard/browser/index.html")],
    publicPath: "/assets/",
    minify: true,
    jsx: { runtime: "automatic", importSource: "preact", development: false },
  });
  const files: Record<string, { type: string; base64: string }> = {};
  for (const output of outputs) {
    // As plain text, trimming would keep whatever the browser's code names, such as `Intl.NumberFormat`.
    const base64 = Buffer.from(await output.arrayBuffer()).toString("base64");
    files[basename(output.path)] = { type: output.type, base64 };
  }
  await Bun.write(join(root, "dist/dashboard-bundle.js"), `export const files = ${JSON.stringify(files)};\n`);
}

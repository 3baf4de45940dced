import type { BunPlugin } from "bun";

/**
 * OpenTelemetry's API keeps its registry on `globalThis`, so that several copies of it can share one. That makes
 * trimming keep 9 MB more of Bun. A binary holds one copy, so a private object will do.
 */
export const libraryPatches: BunPlugin = {
  name: "confine-opentelemetry",
  setup(build) {
    build.onLoad({ filter: /@opentelemetry\/api\/build\/esm\/internal\/global-utils\.js$/ }, async ({ path }) => ({
      contents: (await Bun.file(path).text()).replace(/\b_global = \([^;]+\);/, "_global = {};"),
      loader: "js",
    }));
  },
};

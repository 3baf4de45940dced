import manifest from "#package";

/** One version for every role: `claw` runs only infra images of its own. */
export const VERSION: string = manifest.version;

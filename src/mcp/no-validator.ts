/**
 * For the SDK, whose default validator compiles schemas to code, which our binaries cannot run. It validates only a
 * tool's output schema, which our client never gives it, and answers to questions, which our server never asks.
 */
export const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error("the MCP SDK was given no schema validator");
  },
};

import { expect, test } from "bun:test";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { parse } from "yaml";
import { repository, run } from "../support/binaries.ts";

test("the reference pages say what the schemas say", async () => {
  expect(await run([process.execPath, "scripts/reference.ts", "--check"], { cwd: repository })).toMatchObject({
    stderr: "",
    status: 0,
  });
});

test("an editor with the JSON Schema accepts a sound pod and marks a misspelt key", async () => {
  const validator = new Validator(await Bun.file(join(repository, "docs/reference/claw-pod.schema.json")).json(), "7");
  const pod = await Bun.file(join(import.meta.dir, "fixtures/desk/claw-pod.yml")).text();

  expect(validator.validate(parse(pod)).errors).toEqual([]);
  expect(validator.validate(parse(pod.replace("count: 2", 'count: "${CLERKS}"'))).valid).toBe(true);
  expect(validator.validate(parse(pod.replace("limit-usd", "limit-uds"))).valid).toBe(false);
});

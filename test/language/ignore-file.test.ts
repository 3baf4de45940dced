import { expect, test } from "bun:test";
import { ignoreFileFor } from "#clawfile/ignore-file";

const PATH = "/pod/Dockerfile.generated.dockerignore";
const written = (files, secrets = [".env"]) => ignoreFileFor("/pod/Clawfile", "/pod", secrets, (path) => files[path]);

test("the generated ignore file follows the operator's, and goes when it is not needed", () => {
  const first = written({ "/pod/.dockerignore": "old" });

  expect(written({ [PATH]: first, "/pod/.dockerignore": "new" })).toBe(first.replace("old", "new"));
  expect(written({ [PATH]: first }, [])).toBeUndefined();
});

test("one that the operator wrote under its name keeps its lines, and gains the secrets once", () => {
  const first = written({ [PATH]: "*\n!.env", "/pod/.dockerignore": "unused" });

  expect(first).toBe("*\n!.env\n/.env\n");
  expect(written({ [PATH]: first })).toBe(first);
});

import { expect, test } from "bun:test";
import { parse } from "yaml";
import { agent, podFolder } from "../language/support.ts";
import { claw } from "../support/binaries.ts";
import { withProgram } from "../support/needs.ts";

/** Stands in for an engine that has no images, since a machine has only one version to hand. */
function engineOf(ApiVersion) {
  const fetch = ({ url }) => {
    const headers = { "api-version": ApiVersion };
    if (url.endsWith("/_ping")) return new Response("OK", { headers });
    if (url.endsWith("/version")) return Response.json({ Version: "0", ApiVersion }, { headers });
    return Response.json({ message: "No such image" }, { status: 404, headers });
  };
  return Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
}

withProgram("docker")("by the version of the engine", () => {
  test.each([
    ["1.43", { interval: "2s", start_interval: undefined }],
    ["1.44", { interval: "15s", start_interval: "1s" }],
  ])("with API %s, the proxy is probed as seldom as a quick start allows", async (version, pace) => {
    using engine = engineOf(version);
    using pod = podFolder({ services: { bot: agent() } });

    const { stdout, stderr } = await claw(["config"], {
      cwd: pod.root,
      env: { DOCKER_HOST: `tcp://${engine.url.host}` },
    });

    expect(stderr).not.toContain("error");
    const { interval, start_interval } = parse(stdout).services.cllama.healthcheck;
    expect({ interval, start_interval }).toEqual(pace);
  });
});

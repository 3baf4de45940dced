import { sdkAddresses, sdkCredentials } from "#contracts/sdk-environment";
import type { Driver } from "../driver.ts";

const paths = {
  contract: "/claw/AGENTS.md",
  infrastructureMap: "/claw/CLAWDAPUS.md",
  skills: "/claw/skills",
  persona: "/claw/persona",
};

/** Any image whose program uses an OpenAI or Anthropic SDK. It is configured by environment alone. */
export const generic: Driver = {
  type: "generic",
  readOnlyRoot: true,
  capabilities: [],
  paths,
  scratch: ["/tmp"],
  problems: () => [],
  setUp: ({ proxy, models: [primary], contract, infrastructureMap }) => ({
    files: { [paths.contract]: contract, [paths.infrastructureMap]: infrastructureMap },
    environment: {
      CLAW_CONTRACT: paths.contract,
      ...(primary && { CLAW_MODEL: primary.ref }),
      ...(proxy && sdkAddresses(proxy.url)),
    },
    secrets: proxy ? sdkCredentials(proxy.token) : {},
  }),
};

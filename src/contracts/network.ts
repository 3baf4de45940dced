// Where the proxy is found, and the networks on which agents reach it.

export const PROXY_SERVICE = "cllama";
export const PROXY_ALIAS = "cllama-passthrough";
export const PROXY_PORT = 8080;
export const PROXY_ADMIN_PORT = 8081;
export const PROXY_URL = `http://${PROXY_SERVICE}:${PROXY_PORT}`;

/** Open agents and the proxy. It reaches the internet. */
export const AGENT_NETWORK = "claw-internal";
/** Sealed agents and the proxy, which is their only way further. */
export const SEALED_NETWORK = "claw-sealed";

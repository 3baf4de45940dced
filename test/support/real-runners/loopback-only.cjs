// Preloaded into Node programs that know nothing of tests. They can look up no name, and listen only on loopback.
const dns = require("node:dns");
const { Server } = require("node:net");

const refusal = (name) => Object.assign(new Error(`tests do not look up ${name}`), { code: "ENOTFOUND" });
dns.lookup = (name, ...rest) => {
  const done = rest.at(-1);
  if (name !== "127.0.0.1" && name !== "localhost") return process.nextTick(done, refusal(name));
  process.nextTick(done, null, ...(rest[0].all ? [[{ address: "127.0.0.1", family: 4 }]] : ["127.0.0.1", 4]));
};
dns.promises.lookup = require("node:util").promisify(dns.lookup);
require("node:module").syncBuiltinESMExports();

const { listen } = Server.prototype;
Server.prototype.listen = function (port, ...rest) {
  if (!/^\d+$/.test(port) || typeof rest[0] === "string") return listen.call(this, port, ...rest);
  this.once("listening", () => console.error(`loopback port ${this.address().port}`));
  return listen.call(this, Number(port), "127.0.0.1", ...rest);
};

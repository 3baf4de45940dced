import ipaddr from "ipaddr.js";
import { isOwnMachine } from "#contracts/egress";

const PRIVATE_RANGES = ["private", "uniqueLocal", "carrierGradeNat"];

const ranges = (...texts: string[]): ReturnType<typeof ipaddr.parseCIDR>[] => texts.map(ipaddr.parseCIDR);

const EXCEPTIONS = {
  // Where clouds hand out a machine's credentials, other than on a link-local address.
  metadata: ranges("168.63.129.16/32", "100.100.100.200/32", "fd00:ec2::254/128"),
  // Nothing real lives in the ranges kept for documentation, so a rehearsal can stand in for the internet there.
  unicast: ranges("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"),
  // IPv4 inside IPv6, in a form that the library takes for public.
  embedded: ranges("::/96"),
};

/**
 * Whether the relay may connect to an address that an entry of a list led to. Whoever runs a public name's DNS can
 * point it anywhere, the pod's own services included. Nothing leads to the proxy's loopback or a link-local address.
 */
export function mayConnect(listedHost: string, address: string): boolean {
  const parsed = ipaddr.process(address);
  const range = ipaddr.subnetMatch(parsed, EXCEPTIONS, parsed.range());
  return range === "unicast" || (isOwnMachine(listedHost) && PRIVATE_RANGES.includes(range));
}

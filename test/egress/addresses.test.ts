// These ask the function that decides, and connect to nothing.
import { expect, test } from "bun:test";
import { mayConnect } from "#proxy/egress/addresses";

const PUBLIC = ["140.82.112.6", "2606:4700::6810:85e5", "::ffff:140.82.112.6", "203.0.113.9"];
const PRIVATE = ["10.0.0.5", "172.17.0.1", "192.168.1.1", "100.64.0.1", "fd12::1", "::ffff:10.0.0.5"];
const NEVER = [
  ...["127.0.0.1", "127.0.0.11", "0.0.0.0", "::1", "::", "::ffff:127.0.0.1", "::7f00:1"],
  ...["169.254.169.254", "fe80::1", "168.63.129.16", "100.100.100.200", "fd00:ec2::254"],
  ...["64:ff9b::a00:5", "2002:a00:5::", "fec0::1", "224.0.0.1", "255.255.255.255", "240.0.0.1", "198.18.0.1"],
];
const reachable = (host) => [...PUBLIC, ...PRIVATE, ...NEVER].filter((address) => mayConnect(host, address));

test.each(["api.example.com", "*.example.com", "internal.example.com", "*.corp.internal"])(
  "%s leads only to public addresses",
  (host) => expect(reachable(host)).toEqual(PUBLIC),
);

test.each(["db.corp.internal", "nas.lan", "printer.home.arpa"])(
  "%s may also lead to a private address, but never to loopback, link-local or metadata ones",
  (host) => expect(reachable(host)).toEqual([...PUBLIC, ...PRIVATE]),
);

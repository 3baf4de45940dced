export const BASE = { chainId: 8453, network: "eip155:8453" } as const;

/** USDC on Base, with the name and version that its EIP-712 signatures carry. */
export const USDC = { address: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", name: "USD Coin", version: "2" };

export function dollars(millionths: number): string {
  return (millionths / 1e6).toFixed(2);
}

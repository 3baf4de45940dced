import type { PaymentStatus } from "./payments.ts";

export interface Attempt {
  attempt_id: string;
  status: PaymentStatus;
  expires_at: string;
}

export interface WalletStatus {
  schema_version: "clawdi.wallet.status.v1";
  /** Credit with this account, and not what the address holds. */
  balance_usd: string;
  x402_enabled: boolean;
  x402_payment_status: "idle" | "processing" | "review_required";
  x402_payment_attempt: Attempt | null;
  /** The only payment that the page will sign. */
  x402_payment_authority: { api_origin: string; pay_to: string; amount_atomic: string } | null;
  binding: { bound: boolean; address: string | null; verified_at: string | null };
}

/** Why a top-up cannot be made now; undefined if it can. */
export function obstacleIn({ x402_enabled, binding, x402_payment_status }: WalletStatus): string | undefined {
  if (!x402_enabled) return "the wallet is off";
  if (!binding.bound) return "no address is bound";
  if (x402_payment_status === "processing") return "a payment is being processed";
  return x402_payment_status === "review_required" ? "a payment needs review" : undefined;
}

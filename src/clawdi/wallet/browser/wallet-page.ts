// Runs in the browser, beside a wallet extension.
import { ExactEvmScheme } from "@x402/evm/exact/client";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { type Address, createWalletClient, custom, type EIP1193Provider, type WalletClient } from "viem";
import { messageOf } from "#text/errors";
import { type Attempt, obstacleIn, type WalletStatus } from "../status.ts";
import { BASE, dollars, USDC } from "../usdc.ts";

// The project is typed for Bun, so the little that is used of a browser is declared here.
declare const window: { ethereum?: EIP1193Provider; location: URL };
declare const document: { getElementById(id: string): { textContent: string; disabled: boolean; onclick(): void } };

const element = (id: string) => document.getElementById(id);

element("bind").onclick = () => act(bind);
element("top-up").onclick = () => act(topUp);
act(async () => "");

/** Does one thing at a time, and then shows how it went and how the wallet stands. */
async function act(action: () => Promise<string>): Promise<void> {
  element("bind").disabled = element("top-up").disabled = true;
  element("message").textContent = "";
  const outcome = await action().catch(messageOf);
  element("message").textContent = await showStatus().then(() => outcome, messageOf);
}

async function showStatus(): Promise<void> {
  const status = await readStatus();
  const { pay_to, amount_atomic } = status.x402_payment_authority ?? {};
  const obstacle = obstacleIn(status);
  element("balance").textContent = `$${status.balance_usd}`;
  element("address").textContent = status.binding.address ?? "None";
  element("terms").textContent = obstacle
    ? `Not now: ${obstacle}`
    : `${dollars(Number(amount_atomic))} USDC on Base, to ${pay_to}`;
  element("bind").disabled = !status.x402_enabled;
  element("top-up").disabled = obstacle !== undefined;
}

async function bind(): Promise<string> {
  const { wallet, account } = await connectWallet();
  const challenge = await post<{ challenge_id: string; message: string }>("/v2/wallet-binding/challenge", {
    address: account,
  });
  const signature = await wallet.signMessage({ account, message: challenge.message });
  await post("/v2/wallet-binding", { challenge_id: challenge.challenge_id, signature });
  return "The address is bound.";
}

async function topUp(): Promise<string> {
  const { binding, x402_payment_authority: authority } = await readStatus();
  if (authority?.api_origin !== window.location.origin)
    throw new Error("This page is not at the server's own address.");
  const { wallet, account } = await connectWallet();
  if (account !== binding.address) throw new Error(`Switch your wallet to ${binding.address}.`);
  await wallet.switchChain({ id: BASE.chainId });

  const scheme = new ExactEvmScheme({
    address: account,
    signTypedData: (data) => wallet.signTypedData({ account, ...data }),
  });
  const client = new x402Client()
    .register(BASE.network, scheme)
    .registerPolicy((_, offers) =>
      offers.filter(
        ({ asset, payTo, amount }) =>
          asset === USDC.address && payTo === authority.pay_to && amount === authority.amount_atomic,
      ),
    );
  // The library would otherwise stop at one dollar.
  client.setSpendControls({ maxAmountPerPayment: `$${dollars(Number(authority.amount_atomic))}` });
  const { attempt_id } = await post<Attempt>("/v2/x402/attempts", {});
  await bodyOf(
    await wrapFetchWithPayment(fetch, client)(`/v2/x402/topup?attempt_id=${attempt_id}`, { method: "POST" }),
  );
  return "The top-up is credited.";
}

async function connectWallet(): Promise<{ wallet: WalletClient; account: Address }> {
  if (!window.ethereum) throw new Error("This browser has no wallet. Install one, and open the link again.");
  const wallet = createWalletClient({ transport: custom(window.ethereum) });
  const [account] = await wallet.requestAddresses();
  if (!account) throw new Error("The wallet offered no account.");
  return { wallet, account };
}

function readStatus(): Promise<WalletStatus> {
  return post("/v1/operations/wallet.status", {});
}

async function post<Result>(path: string, body: object): Promise<Result> {
  const headers = { authorization: `Bearer ${window.location.hash.slice(1)}` };
  return bodyOf(await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }));
}

async function bodyOf<Result>(response: Response): Promise<Result> {
  if (response.ok) return response.json() as Promise<Result>;
  if (response.status === 401) throw new Error("This link has expired. Run `clawdi wallet open` for another.");
  const { error } = (await response.json()) as { error: string | { message: string } };
  throw new Error(`Refused: ${typeof error === "string" ? error : error.message}.`);
}

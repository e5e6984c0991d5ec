/** Gives every account ether, tokens and approvals, without which most calls could not succeed. */

import type { AbiFunction } from "abitype";
import { type Chain, functionCoder, readWord, signatureOf } from "../chain/index.ts";
import { type Address, Status } from "../evm/index.ts";
import { changesState, functionsIn, hasFunctions } from "../targets/recording/contracts.ts";
import { ACTOR_WEI } from "../targets/spec/core/definition.ts";
import { type DraftStart, EACH_ACCOUNT, type Funding, type NamedContract } from "./draft.ts";

const GAS = 30_000_000;
const MAX_WORD = (1n << 256n) - 1n;
/** In whole tokens. */
const FUNDS = 1_000_000n;

export function isFungible({ artifact }: NamedContract): boolean {
  const standard = ["balanceOf(address)", "approve(address,uint256)", "transferFrom(address,address,uint256)"];
  return hasFunctions(artifact, ...standard) && !hasFunctions(artifact, "ownerOf(uint256)");
}

function itemOf({ artifact }: NamedContract, signature: string): AbiFunction | undefined {
  return functionsIn(artifact).find((item) => signatureOf(item) === signature);
}

/** Whether the spec's funding makes a call needless. It serves every account, but pays no contract under test. */
export function isLikeFunding(
  { funding, contracts }: DraftStart,
  item: AbiFunction,
  args: readonly unknown[],
): boolean {
  const made = funding.find((one) => one.item === item);
  const recipient = made && args[made.args.indexOf(EACH_ACCOUNT)];
  return made !== undefined && !contracts.some(({ address, isUnderTest }) => isUnderTest && address === recipient);
}

/** Makes the calls on the chain, and notes in `start` those that work for every account. */
export function fund(chain: Chain, start: DraftStart): void {
  const { state } = chain.evm;
  const { accounts, contracts } = start;
  const call = (
    from: Address,
    contract: NamedContract,
    item: AbiFunction,
    args: readonly unknown[],
  ): Uint8Array | undefined => {
    const data = functionCoder(item).input.encode([...args]);
    const { status, output } = chain.evm.call({ from, to: contract.address, data, gas: GAS });
    return status === Status.Success ? output : undefined;
  };
  const ask = (token: NamedContract, signature: string, ...args: unknown[]): bigint | undefined => {
    const item = itemOf(token, signature);
    const output = item && call(start.deployer, token, item, args);
    return output?.length === 32 ? readWord(output) : undefined;
  };
  const forEach = (
    from: Funding["from"],
    contract: NamedContract,
    signature: string,
    args: readonly unknown[],
  ): boolean => {
    const item = itemOf(contract, signature);
    if (!item) return false;
    const before = state.snapshot();
    const works = accounts.every(({ address }) => {
      const own = args.map((arg) => (arg === EACH_ACCOUNT ? address : arg));
      return call(from === EACH_ACCOUNT ? address : from, contract, item, own) !== undefined;
    });
    if (works) start.funding.push({ from, contract, item, args });
    else state.restore(before);
    return works;
  };

  const underTest = contracts.filter(({ isUnderTest }) => isUnderTest);
  const takesEther = underTest.some(({ artifact }) =>
    artifact.abi.some(
      (item) => item.type !== "constructor" && "stateMutability" in item && item.stateMutability === "payable",
    ),
  );
  if (takesEther && accounts.some(({ address }) => state.balance(address) < ACTOR_WEI)) {
    start.ether = ACTOR_WEI;
    for (const { address } of accounts) state.setBalance(address, ACTOR_WEI);
  }

  const isToken = (contract: NamedContract): boolean =>
    isFungible(contract) ||
    ["setApprovalForAll(address,bool)", "setOperator(address,bool)"].some((one) => itemOf(contract, one));
  // A vault is a token too, and it takes others.
  const spenders = underTest.filter((one) =>
    functionsIn(one.artifact).some((item) =>
      isToken(one) ? /^(deposit|stake|wrap)/.test(item.name) : changesState(item),
    ),
  );
  for (const token of contracts.filter(isToken)) {
    if (isFungible(token)) {
      const decimals = ask(token, "decimals()") ?? 18n;
      const amount = FUNDS * 10n ** (decimals > 36n ? 18n : decimals);
      const [richest] = accounts
        .map(({ address }) => ({ address, held: ask(token, "balanceOf(address)", address) ?? 0n }))
        .sort((a, b) => Number(b.held > a.held) - Number(b.held < a.held));
      const share = richest.held / BigInt(2 * accounts.length);
      // Minting a token under test by privilege could break what its own rules say of the supply.
      const minter = token.isUnderTest ? EACH_ACCOUNT : start.deployer;
      if (!forEach(minter, token, "mint(address,uint256)", [EACH_ACCOUNT, amount]) && share > 0n) {
        forEach(richest.address, token, "transfer(address,uint256)", [
          EACH_ACCOUNT,
          10n ** BigInt(`${share}`.length - 1),
        ]);
      }
    }
    for (const { address } of spenders.filter((spender) => spender !== token)) {
      if (isFungible(token)) forEach(EACH_ACCOUNT, token, "approve(address,uint256)", [address, MAX_WORD]);
      else if (!forEach(EACH_ACCOUNT, token, "setApprovalForAll(address,bool)", [address, true])) {
        forEach(EACH_ACCOUNT, token, "setOperator(address,bool)", [address, true]);
      }
    }
  }
}

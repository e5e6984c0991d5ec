/** One of the two versions, on a chain of its own. */

import { type Chain, equalBytes, fromHex, readWord, selectorOf } from "../../chain/index.ts";
import { type Address, type Log, type Message, type Reply, type Snapshot, Status } from "../../evm/index.ts";
import type { Build } from "../../project/build.ts";
import { InputError } from "../../support/errors.ts";
import { harnessKind } from "../harness/kind.ts";
import type { TargetKind } from "../kind.ts";
import { labelByVariables } from "../recording/recording.ts";
import { openSetUp } from "../recording/set-ups.ts";
import { passTime } from "../recording/steps.ts";
import { openChain } from "../runtime/open-chain.ts";
import { ECRECOVER } from "../runtime/signer.ts";
import { specKind } from "../spec/kind.ts";
import type { RevisionDeployer, Usage } from "./plan.ts";
import type { FixedAnswer } from "./premises.ts";

/** A contract that accepts whatever it is sent, and can call back. */
export const CALLER_BACK: Address = "0x00000000000000000000000000000000000ca11b";
/** A contract that refuses every call, and so all ether. */
export const REFUSER: Address = "0x000000000000000000000000000000000000ef05";
/** `tx.origin` when the sender is a contract. */
export const RELAYER: Address = "0x000000000000000000000000000000000000e1a7";

export const CALL_GAS = 30_000_000;
const REVERTING_CODE = fromHex("60006000fd");
/** What `transfer` and `send` pass on, which is too little for any call. */
const STIPEND = 2300;

export interface SideTransaction {
  from: Address;
  to: Address;
  data: Uint8Array;
  value: bigint;
  origin?: Address;
  /** What `CALLER_BACK` calls the first time that it is called. */
  callback?: Pick<SideTransaction, "to" | "data" | "value">;
}

/** All that a caller can see of a transaction. */
export interface SideObservation extends Reply {
  gasUsed: number;
  logs: Log[];
  /** How the call back ended, if there was one. */
  inner?: Reply;
  /** The first call, other than a view, that `CALLER_BACK` got. */
  heard?: Uint8Array;
  /** The journal's position before it. */
  before: Snapshot;
}

/** Runs the project's own set-up with `build`. Throws `InputError` if that fails or asks to be skipped. */
export async function deploy(
  deployer: RevisionDeployer,
  build: Build,
  prepare?: (chain: Chain) => void,
  undoFrom?: Usage["undoFrom"],
): Promise<Chain> {
  let cut: Snapshot | undefined;
  let unobserve: (() => void) | undefined;
  const onChain = (chain: Chain): void => {
    prepare?.(chain);
    const enter = ({ address, input }: Message): undefined => {
      if (address === undoFrom?.to && Buffer.compare(input, undoFrom.data) === 0) cut ??= chain.evm.state.snapshot();
    };
    if (undoFrom) unobserve = chain.evm.observe({ enter });
  };
  const open = (): Promise<{ chain: Chain; skipped?: string }> | { chain: Chain; skipped?: string } => {
    if ("nothing" in deployer) return openChain({ build }, {}, onChain);
    if ("setUp" in deployer) {
      const deployment = openSetUp({ ...deployer.setUp, scene: { ...deployer.setUp.scene, build } }, { onChain });
      labelByVariables(deployment);
      return deployment;
    }
    const kind: TargetKind = deployer.target.kind === specKind.name ? specKind : harnessKind;
    return kind.open({ ...deployer.target, build, replaying: true }, { onChain });
  };
  const { chain, skipped } = await open();
  if (skipped !== undefined) throw new InputError(`Its set-up asks to be skipped: ${skipped}`);
  unobserve?.();
  if (cut !== undefined) chain.evm.state.restore(cut);
  chain.evm.record({ preimages: false });
  return chain;
}

/** `transfer`, `transferFrom` and the forms of `safeTransferFrom`. */
const TRANSFERS = new Set([0xa9059cbb, 0x23b872dd, 0x42842e0e, 0xb88d4fde, 0xf242432a]);

export interface Effects {
  events: readonly Log[];
  /** What each account gained. */
  ether: ReadonlyMap<Address, bigint>;
}

export class Side {
  /** `CALLER_BACK` is then also called during any transfer of ether or tokens, as by a token with hooks. It is slow. */
  hasHooks = false;
  readonly chain: Chain;
  #callback: SideTransaction["callback"];
  #inner: Reply | undefined;
  #heard: Uint8Array | undefined;

  constructor(chain: Chain) {
    this.chain = chain;
    chain.evm.serve(CALLER_BACK, (message) => {
      if (!message.isStatic) this.#heard ??= message.input;
      return this.#answer(message);
    });
    chain.evm.state.setCode(REFUSER, REVERTING_CODE);
    chain.label(CALLER_BACK, "callsBack");
    chain.label(REFUSER, "refusesEther");
    chain.label(RELAYER, "origin");
  }

  wait(seconds: bigint, blocks: bigint): void {
    passTime(this.chain, seconds, blocks);
  }

  /** The sender is given the ether that it sends, unless the call fails. */
  transact({ from, to, data, value, origin, callback }: SideTransaction): SideObservation {
    const { evm } = this.chain;
    const before = evm.state.snapshot();
    if (value > 0n && evm.state.balance(from) < value) evm.state.setBalance(from, value);
    this.#callback = callback;
    this.#inner = this.#heard = undefined;
    const unobserve =
      this.hasHooks && callback ? evm.observe({ enter: (message) => void this.#hook(message) }) : undefined;
    const { status, output, gasUsed } = evm.call({ from, to, data, value, origin, gas: CALL_GAS });
    unobserve?.();
    this.#callback = undefined;
    const hasLogs = status === Status.Success && evm.lane.logCount > 0;
    const logs = hasLogs ? evm.logs().filter(({ reverted }) => !reverted) : [];
    if (status !== Status.Success) evm.state.restore(before);
    return { status, output, gasUsed, logs, inner: this.#inner, heard: this.#heard, before };
  }

  /** Returns the function that lets the calls run again. */
  fix({ to, data, reply }: FixedAnswer): () => void {
    return this.chain.evm.observe({
      enter: ({ address, input, depth }) =>
        depth > 0 && address === to && equalBytes(input.subarray(0, data.length), data) ? reply : undefined,
    });
  }

  /** Its writes are dropped. */
  look(transaction: SideTransaction): SideObservation {
    const observation = this.transact(transaction);
    this.chain.evm.state.restore(observation.before);
    return observation;
  }

  /** What it would have done in an earlier state. The search learns nothing from it. */
  effectsOf(transaction: SideTransaction, earlier: Snapshot): Effects {
    const { evm } = this.chain;
    return evm.state.viewAt(earlier, () => {
      const { logs, before } = evm.quietly(() => this.transact(transaction));
      const gains = evm.state
        .changes(before)
        .flatMap((write): [Address, bigint][] =>
          write.kind === "balance" ? [[write.address, write.after - write.before]] : [],
        );
      return { events: logs, ether: new Map(gains) };
    });
  }

  /** Makes the last transaction again, to see the keys of mappings that it uses, and the first digest that it checks. */
  review(transaction: SideTransaction, { before }: SideObservation): { keys: bigint[]; digest?: bigint } {
    const { evm } = this.chain;
    let digest: bigint | undefined;
    const enter = ({ address, input }: Message): undefined => {
      if (address === ECRECOVER && input.length >= 32) digest ??= readWord(input);
    };
    return evm.state.viewAt(before, () => {
      const unobserve = evm.observe({ enter });
      evm.record({ preimages: true });
      this.transact(transaction);
      evm.record({ preimages: false });
      unobserve();
      const keys = [...evm.preimages()].flatMap(([, input]) => (input.length === 64 ? readWord(input) : []));
      return { keys, digest };
    });
  }

  #hook(message: Message): void {
    const isTransfer = message.value > 0n || TRANSFERS.has(selectorOf(message.input));
    if (message.depth > 0 && message.kind === "call" && isTransfer) this.#answer({ ...message, address: CALLER_BACK });
  }

  #answer({ address: from, input, gas, isStatic }: Message): Reply {
    const callback = this.#callback;
    let gasUsed = 0;
    if (callback && gas > STIPEND && !isStatic) {
      this.#callback = undefined;
      const inner = this.chain.evm.call({ ...callback, from, gas: gas - Math.ceil(gas / 64) });
      [this.#inner, gasUsed] = [inner, inner.gasUsed];
    }
    // The receiver hooks of ERC-721 and ERC-1155 must return their own selector.
    const output = new Uint8Array(32);
    output.set(input.subarray(0, 4));
    return { status: Status.Success, output, gasUsed };
  }
}

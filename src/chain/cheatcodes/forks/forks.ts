/**
 * The forks of one chain. Each has a partition of the engine's state, and the environment names the active one. All
 * else about them is in the stash, so forks roll back and travel between workers like any other state.
 *
 * The first fork that set-up selects lies under partition 0. A run with only that one pays nothing for partitions.
 */

import type { EnvironmentKey, Hex, Message, Observer, Reply, StateSource } from "../../../evm/index.ts";
import { Status } from "../../../evm/index.ts";
import {
  BLOCK_VALUES,
  type ForkBlock,
  type ForkPlan,
  type ForkSource,
  Network,
  NO_FORKS,
} from "../../../fork/index.ts";
import { InputError } from "../../../support/errors.ts";
import { STASH_ADDRESS } from "../../addresses.ts";
import { keccakWord } from "../../bytes.ts";
import { type CheatChain, ensure } from "../cheat.ts";
import { runTransaction, withEnvironment } from "../transactions.ts";
import { applySetting, type Setting, toSetting } from "../writes.ts";
import { minedTransaction, transactionsBefore } from "./history.ts";
import { Persistence } from "./persistence.ts";

/** A height, or the hash of a transaction. Undefined stands for the run's block of that chain. */
export type ForkPoint = bigint | Hex | undefined;

interface Fork {
  id: number;
  /** The URL or alias. */
  named: string;
  /** Whose state it starts from. */
  block: ForkBlock;
  /** For a fork at a transaction: its hash and its block, whose earlier transactions are run first. */
  at?: { hash: Hex; block: ForkBlock };
  /** How often it was rolled. Each roll starts from a fresh partition. */
  rolls: number;
  /** In decimal, once it has been entered. */
  partition?: string;
}

const COUNT = "forks";
/** The contracts that the transaction had created when it selected the first fork. Every fork starts with them. */
const COMMON = "contracts of every fork";
const FIRST_NAME = "first forked endpoint";
/** Answers are only recorded up to a limit, so a flood of empty ones could hide one that matters. */
const MAX_HARMLESS_ANSWERS = 1000;
const SWITCHED = ["partition", ...BLOCK_VALUES] as const;

function valuesOf(block: ForkBlock): Partial<Record<EnvironmentKey, bigint>> {
  return Object.fromEntries(BLOCK_VALUES.map((key) => [key, BigInt(block[key])]));
}

/** Block values may outlive a transaction that reverts, but the stash does not. So such a one switches back. */
class SwitchGuard implements Observer {
  readonly #restore: () => void;

  constructor({ evm: { state } }: CheatChain) {
    const before = SWITCHED.map((key) => state.environment(key));
    this.#restore = () => {
      for (const [index, key] of SWITCHED.entries()) state.setEnvironment(key, before[index]);
    };
  }

  exit({ depth }: Message, { status }: Reply): undefined {
    if (depth === 0 && status !== Status.Success) this.#restore();
  }
}

/** It observes nothing, but a state that wants it has partitions. */
export class Partitions implements Observer {
  constructor({ evm }: CheatChain) {
    evm.state.enablePartitions(STASH_ADDRESS);
  }
}

export class Forks {
  readonly network: Network;
  readonly plan: ForkPlan;
  readonly #chain: CheatChain;
  readonly #sources = new Map<bigint, ForkSource>();

  constructor(chain: CheatChain) {
    this.#chain = chain;
    this.plan = chain.cheats.options.fork ?? NO_FORKS;
    this.network = new Network(this.plan, (url) => this.#knowsSecrets(url));
    chain.evm.state.sourceOfPartition = (partition) => this.#sourceOf(partition);
  }

  /** Forks the chain that a flag or a config file names. Call it before anything is deployed. */
  start(): void {
    const named = this.plan.given ?? this.plan.configured;
    if (named !== undefined) this.#layUnder(this.#fork(this.create(named)), true);
  }

  /** Whether it has forked, or its contracts might. */
  get mayFork(): boolean {
    const { cheats } = this.#chain;
    return this.forkBlock !== undefined || cheats.mentions("createFork") || cheats.mentions("createSelectFork");
  }

  finishSetUp(): void {
    const { plan } = this;
    if (!plan.required || this.mayFork) return;
    throw new InputError(`Block ${plan.block} is to be forked, but nothing names the chain. Pass --fork URL.`);
  }

  /** The `--fork-block` that repeats the forks so far. */
  get forkBlock(): string | undefined {
    return this.network.forkBlock;
  }

  /** The plan for workers on other machines, with the blocks and answers that set-up got. */
  get pinnedPlan(): ForkPlan {
    return { ...this.plan, pins: this.network.pins };
  }

  get active(): Fork | undefined {
    const { stash, evm } = this.#chain;
    return stash.get<Fork>(`partition ${evm.state.environment("partition")}`);
  }

  requireActive(): Fork {
    const { active } = this;
    ensure(active !== undefined, "no active fork");
    return active;
  }

  /** Of a block of the active fork's past. */
  blockHash(number: bigint): bigint | undefined {
    const { active } = this;
    if (!active || number > BigInt(active.block.height)) return undefined;
    return this.network.source(active.named, active.block).blockHash(number);
  }

  create(named: string, point?: ForkPoint): bigint {
    const { stash } = this.#chain;
    const id = stash.word(COUNT);
    this.#save({ id: Number(id), named, rolls: 0, ...this.#locate(named, point) });
    stash.setWord(COUNT, id + 1n);
    return id;
  }

  select(id: bigint): void {
    const { stash, evm, setUp } = this.#chain;
    const fork = this.#fork(id);
    const { active } = this;
    if (active?.id === fork.id) return;
    this.#requireOneEndpoint(fork);
    this.#chain.cheats.arm(SwitchGuard);
    const isFirst = stash.get(COMMON) === undefined;
    if (isFirst) stash.set(COMMON, this.#newContracts());
    if (active)
      for (const key of ["number", "timestamp"] as const)
        stash.setWord(`fork ${active.id} ${key}`, evm.state.environment(key));
    // The fork of a flag or a config file only lies under the first one that the contracts select.
    if (isFirst && setUp === undefined && fork.partition === undefined) this.#layUnder(fork, false);
    else this.#switchTo(fork);
  }

  /** What was written on the fork is gone afterwards, except for the contracts that this transaction has created. */
  roll(id: bigint, point: ForkPoint): void {
    const before = this.#fork(id);
    const fork: Fork = {
      ...before,
      ...this.#locate(before.named, point),
      rolls: before.rolls + 1,
      partition: undefined,
    };
    const isActive = this.active?.id === fork.id;
    this.#save(fork);
    if (!isActive) return;
    this.#chain.cheats.arm(SwitchGuard);
    this.#switchTo(fork, this.#newContracts());
  }

  /** Runs a transaction of the chain's past on a fork, with the values of its own block. */
  transact(id: bigint, hash: Hex): void {
    const fork = this.#fork(id);
    const [transaction, height] = minedTransaction(this.network, fork.named, hash);
    const values = valuesOf(this.network.block(fork.named, height));
    const partition = this.#enter(fork);
    withEnvironment(this.#chain, { ...values, partition }, () => runTransaction(this.#chain, transaction));
  }

  #fork(id: bigint): Fork {
    const fork = this.#chain.stash.get<Fork>(`fork ${id}`);
    ensure(fork !== undefined, `Requested fork \`${id}\` does not exist`);
    return fork;
  }

  #save(fork: Fork): void {
    const { stash } = this.#chain;
    const { number, timestamp } = fork.at?.block ?? fork.block;
    stash.set(`fork ${fork.id}`, fork);
    if (fork.partition !== undefined) stash.set(`partition ${fork.partition}`, fork);
    else
      for (const [key, value] of Object.entries({ number, timestamp }))
        stash.setWord(`fork ${fork.id} ${key}`, BigInt(value));
  }

  #locate(named: string, point: ForkPoint): Pick<Fork, "block" | "at"> {
    const { network } = this;
    if (typeof point !== "string") return { block: network.block(named, point), at: undefined };
    const [, height] = minedTransaction(network, named, point);
    return { block: network.block(named, height - 1n), at: { hash: point, block: network.block(named, height) } };
  }

  /** `--fork` stands in for whatever endpoint the contracts name, which is right only while they name one. */
  #requireOneEndpoint({ named, id }: Fork): void {
    const { stash } = this.#chain;
    if (this.plan.given === undefined || id === 0) return;
    const first = stash.get<string>(FIRST_NAME) ?? named;
    stash.set(FIRST_NAME, first);
    if (first === named) return;
    throw new InputError(
      "The contracts fork from two endpoints, and --fork would stand in for both. Leave it out, and give each its URL.",
    );
  }

  /** Makes a fork the source of partition 0. What was written before stays. */
  #layUnder(fork: Fork, isInitial: boolean): void {
    const { evm } = this.#chain;
    const displaced = isInitial ? undefined : this.active;
    if (displaced) this.#save({ ...displaced, partition: undefined });
    this.#save({ ...fork, partition: "0" });
    evm.state.setSource(this.network.source(fork.named, fork.block));
    this.#setBlockValues(fork);
    this.#catchUp(fork, 0n);
  }

  #switchTo(fork: Fork, carried: readonly Setting[] = []): void {
    const { evm } = this.#chain;
    const { prank } = evm;
    evm.state.setEnvironment("partition", this.#enter(fork, carried));
    this.#setBlockValues(fork);
    // A prank holds accounts, and those are the earlier fork's.
    if (prank) evm.prank = prank;
  }

  #setBlockValues(fork: Fork): void {
    const { evm, stash } = this.#chain;
    const block = fork.at?.block ?? fork.block;
    for (const key of BLOCK_VALUES) {
      const isKept = key === "number" || key === "timestamp";
      evm.state.setEnvironment(key, isKept ? stash.word(`fork ${fork.id} ${key}`) : BigInt(block[key]));
    }
  }

  /** The fork's partition, which is made when it is first needed. */
  #enter(fork: Fork, carried: readonly Setting[] = []): bigint {
    const { cheats, stash } = this.#chain;
    if (fork.partition !== undefined) return BigInt(fork.partition);
    const persistence = cheats.part(Persistence);
    persistence.prepare();
    cheats.keep(Partitions);
    // An id follows from what the partition is a fork of, since the engine keeps fetched values across sequences.
    const partition = (keccakWord(`${fork.id} ${fork.rolls} ${fork.named} ${fork.block.hash}`) >> 194n) + 1n;
    this.#save({ ...fork, partition: `${partition}` });
    this.#sourceOf(partition);
    persistence.adoptEmptyAccounts(partition);
    for (const setting of [...(stash.get<Setting[]>(COMMON) ?? []), ...carried])
      applySetting(this.#chain, setting, partition);
    this.#catchUp(fork, partition);
    return partition;
  }

  #catchUp({ named, at }: Fork, partition: bigint): void {
    if (!at) return;
    const chain = this.#chain;
    const earlier = transactionsBefore(this.network, named, at.hash, BigInt(at.block.height));
    withEnvironment(chain, { ...valuesOf(at.block), partition }, () =>
      chain.cheats.unobserved(() => {
        for (const transaction of earlier) runTransaction(chain, transaction);
      }),
    );
  }

  /** The state of the contracts that the running transaction has created on the active fork. */
  #newContracts(): Setting[] {
    const { evm, cheats } = this.#chain;
    const partition = evm.state.environment("partition");
    const writes = evm.state
      .changes(evm.transactionStart)
      .flatMap((write) => (write.kind !== "environment" && (write.partition ?? 0n) === partition ? write : []));
    const wrote = (kind: string): Set<string> =>
      new Set(writes.flatMap((write) => (write.kind === kind ? write.address : [])));
    const [coded, counted] = [wrote("code"), wrote("nonce")];
    return writes
      .filter(({ address }) => coded.has(address) && counted.has(address) && !cheats.part(Persistence).has(address))
      .map((write) => toSetting(write, "after"));
  }

  #sourceOf(partition: bigint): StateSource {
    let source = this.#sources.get(partition);
    if (!source) {
      const { named, block } = this.#chain.stash.get<Fork>(`partition ${partition}`) as Fork;
      source = this.network.source(named, block);
      this.#sources.set(partition, source);
    }
    return source;
  }

  #knowsSecrets(url: string): boolean {
    const answers = Object.values(this.#chain.cheats.outside.answers);
    // A server's own URL is no secret from it.
    const isSecret = (value: unknown): boolean => value !== null && value !== url;
    return (
      answers.length > MAX_HARMLESS_ANSWERS || answers.some((answer) => "value" in answer && isSecret(answer.value))
    );
  }
}

/** The entry point of a `*.cupel.ts` file. */

import type { Adapters } from "../adapters/api.ts";
import type { Assertions } from "../assertions/api.ts";
import type { Controls } from "../controls/api.ts";
import type { HostileParties } from "../hostile/api.ts";
import type { Secrets } from "../secrets/api.ts";
import type { Tamperings } from "../tampering/api.ts";
import type { Abi, AbiArtifact, AbiContract } from "./abi.ts";
import type { Address, ConstructorArguments, Contract, ContractName, Hex, SetUp, Variable } from "./contracts.ts";
import type { Handler, Label } from "./handler.ts";

/** Flags and Cupel's config win over these. */
export interface Budget {
  calls?: number;
  iterations?: number;
  /** The most steps in one iteration. Default: 100. */
  sequenceLength?: number;
}

export interface SpecOptions extends Budget {
  name: string;
  /** The scope, as Markdown, for the coverage document. */
  description?: string;
  /** Contracts to compile besides those whose names the spec writes out. */
  contracts?: readonly string[];
  seed?: number | bigint;
  /** As in `CT-REG`. */
  regressionPrefix?: string;
}

export interface TargetOptions extends Budget {
  /** Handlers, controls and tamperings. Default: all of them. */
  handlers?: readonly { weight(weight: number): unknown }[];
  /** What `s.connect` returned. The target is skipped if one of these is missing. Default: all of them. */
  adapters?: readonly object[];
}

/** The part of a spec that needs no chain. */
export interface Rules {
  /**
   * A named address with plenty of ether. Actors are the default callers, and the outsiders of every gate. Without
   * `at`, the address follows from the name.
   *
   * @example
   * const admin = s.actor("admin");
   */
  actor(name: string, at?: Address): Address;
  /**
   * Several actors at once.
   *
   * @example
   * const [alice, bob] = s.actors("alice", "bob");
   */
  actors<const Names extends readonly string[]>(...names: Names): { -readonly [Index in keyof Names]: Address };
  /**
   * Shows the value under that name in reports and stored calls.
   *
   * @example
   * const treasury = s.label("treasury", vault.treasury());
   */
  label<Value extends Hex>(name: string, value: Value): Value;
  /**
   * Keccak-256 of the text, labelled with the text.
   *
   * @example
   * vault.grantRole(s.hash("MINTER_ROLE"), alice);
   */
  hash(text: string): Hex;
  /**
   * State of the spec's own, which rolls back with the chain: plain objects, arrays, maps and sets, to any depth.
   *
   * @example
   * const model = s.model({ paused: false, balances: new Map<Address, bigint>() });
   */
  model<State extends object>(initial: State): State;
  /**
   * One kind of step that the search can take. It is named `"name"`, or `"name: purpose"`.
   *
   * @example
   * s.handler("deposit").inputs({ wei: range(1n, 1000n) }).call(({ wei }) => vault.payable(wei).deposit());
   */
  handler(name: string): Handler;
  /**
   * Holds after set-up and after every step.
   *
   * @example
   * s.invariant("V-1: The vault is solvent", () => token.balanceOf(vault.address) >= vault.total());
   */
  invariant(label: Label, holds: () => boolean): void;
  /**
   * Holds at the end of every sequence. It may make transactions, which are undone, and one that reverts fails it.
   *
   * @example
   * s.atEnd("V-2: Everyone can leave", () => {
   *   for (const user of users) vault.as(user).withdraw(vault.balanceOf(user));
   *   return vault.total() === 0n;
   * });
   */
  atEnd(label: Label, holds: () => boolean): void;
  /**
   * A value for the search to make as large as it can. The report gives the largest, with the calls that reach it.
   *
   * @example
   * s.maximize("shortfall", () => vault.total() - token.balanceOf(vault.address));
   */
  maximize(name: string, value: () => bigint): void;
  /**
   * A campaign with its own stream and budget. Without any, the spec is one target.
   *
   * @example
   * s.target("flows", { handlers: [deposit, withdraw], calls: 50_000 });
   */
  target(name: string, options?: TargetOptions): void;
}

export interface Deploying {
  /**
   * Deploys one of the project's contracts, or one of Cupel's mocks.
   *
   * @example
   * const vault = s.deploy("Vault", token.address);
   */
  deploy<Name extends ContractName>(name: Name, ...args: ConstructorArguments<Name>): Contract<Name>;
  /**
   * Deploys a contract that has no source here.
   *
   * @example
   * const weth = s.deploy({ name: "WETH", abi, bytecode });
   */
  deploy<const Items extends Abi>(artifact: AbiArtifact<Items>, ...args: unknown[]): AbiContract<Items>;
  /**
   * Deploys from another account.
   *
   * @example
   * const vault = s.as(alice).deploy("Vault");
   */
  as(sender: Address): Deploying;
  /**
   * Sends ether to the constructor.
   *
   * @example
   * const faucet = s.payable(10n ** 18n).deploy("Faucet");
   */
  payable(wei: bigint): Deploying;
}

/** The part of a spec that acts on the chain. */
export interface OnChain extends Deploying {
  /** Deploys contracts, and sends set-up transactions that name no other sender. It is an actor. */
  readonly deployer: Address;
  /**
   * Starts from a test's `setUp` or a script's `run`, and gives its contracts and accounts by name. The accounts become
   * actors.
   *
   * @example
   * const { vault, token, alice } = s.setUp("VaultTest");
   */
  setUp<Name extends string>(name: Name): SetUp<Name>;
  /**
   * A contract that is already there, such as a proxy with the functions and storage of its implementation.
   *
   * @example
   * const vault = s.at("Vault", proxy.address);
   */
  at<Name extends ContractName>(name: Name, address: Address): Contract<Name>;
  /**
   * A contract that is already there, and is known only by its ABI.
   *
   * @example
   * const usdc = s.at(["function balanceOf(address) view returns (uint256)"], address);
   */
  at<const Items extends Abi>(abi: Items | AbiArtifact<Items>, address: Address): AbiContract<Items>;
  /**
   * A plain transfer or a raw call, for `receive` and `fallback`. It returns the output.
   *
   * @example
   * s.send(vault.address, 5n);
   */
  send(to: Address, wei: bigint, data?: Hex): Hex;
  /**
   * Sets an account's ether.
   *
   * @example
   * s.deal(vault.address, 10n ** 18n);
   */
  deal(account: Address, wei: bigint): void;
  /**
   * Lets time pass. Default: a block for every twelve seconds.
   *
   * @example
   * s.handler("wait").inputs({ seconds: range(1n, 86_400n) }).call(({ seconds }) => s.wait(seconds));
   */
  wait(seconds: bigint, blocks?: bigint): void;
  /**
   * The block's timestamp.
   *
   * @example
   * s.handler("bid").call(() => auction.bid()).guard("Ended", () => s.now() >= auction.end());
   */
  now(): bigint;
  /**
   * 31337, or that of the fork.
   *
   * @example
   * const domain = keccak256(encode("uint256, address", s.chainId(), token.address));
   */
  chainId(): bigint;
  /**
   * An account's ether, to read or to list in `changes`.
   *
   * @example
   * s.read(s.etherOf(alice));
   */
  etherOf(account: Address): Variable<bigint>;
  /**
   * A variable's value straight from storage, private or not.
   *
   * @example
   * s.read(vault.storage.balances(alice));
   */
  read<Value>(variable: Variable<Value>): Value;
}

export interface SpecBuilder
  extends Rules,
    OnChain,
    Assertions,
    Controls,
    Tamperings,
    Secrets,
    Adapters,
    HostileParties {}

export interface Spec {
  readonly options: SpecOptions;
  readonly define: (s: SpecBuilder) => unknown;
}

/**
 * `define` sets the system up and states its rules. It runs once on each worker, and must do the same every time.
 *
 * @example
 * export default spec("vault", (s) => {
 *   const vault = s.deploy("Vault");
 *   s.handler("poke").call(() => vault.poke());
 * });
 */
export function spec(options: string | SpecOptions, define: (s: SpecBuilder) => unknown): Spec {
  return { options: typeof options === "string" ? { name: options } : options, define };
}

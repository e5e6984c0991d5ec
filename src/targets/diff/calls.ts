/** The calls that both versions take, as the search's actions. They have the layout of a harness's. */

import type { AbiFunction } from "abitype";
import { AbiValueError, fromHex, functionCoder, selectorOf, signatureOf } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import type { Artifact, Build } from "../../project/build.ts";
import { isCheckName } from "../../project/production.ts";
import { childParam, decodeValues, encodeValues, rangeOf, type Value, zeroValue } from "../../search/codec.ts";
import type { Action, Call, Param } from "../../search/target.ts";
import { LIMBS, wordFromLimbs } from "../../support/words.ts";
import { CalldataWriter } from "../harness/calls/calldata.ts";
import { actionsOf, type HarnessHandler, handlersOf, nestable } from "../harness/calls/handlers.ts";
import { type Entry, FULL_WEIGHT } from "../harness/calls/selection.ts";
import type { CallLayout } from "../harness/calls/stored-calls.ts";
import { DIALECTS, type HarnessRules } from "../harness/dialects.ts";
import { changesState, functionsIn } from "../recording/contracts.ts";
import type { RecordedCall } from "../recording/steps.ts";
import type { DiffPlan, Usage } from "./plan.ts";
import { CALLER_BACK, type SideTransaction } from "./side.ts";

const YEAR = 365 * 24 * 3600;
const RULES: HarnessRules = { ...DIALECTS.foundry, maxSeconds: YEAR, maxBlocks: YEAR / 12, reentrancy: true };
/** Mocks and dependencies are called only to set the scene. */
export const OWN_WEIGHT = 4 * FULL_WEIGHT;
const VIEW_SHARE = 1 / 4;
const MAX_SUGGESTIONS = 8;
const MAX_TOKENS = 4;
const REPAYMENTS = ["transfer(address,uint256)", "approve(address,uint256)"];
const GUESSING_SENDERS = 3;
/** The sender, and the delay in seconds and in blocks. */
const LEADING_PARAMS = 3;
const ORDINARY_AMOUNT = 10n ** 18n;
/** Room for the most calldata that `CalldataWriter` writes. */
const SCRATCH_LIMBS = 2 ** 18;

export interface SharedStep extends SideTransaction {
  handler: HarnessHandler;
  /** Of the call back. */
  innerHandler?: HarnessHandler;
  seconds: bigint;
  blocks: bigint;
}

export function artifactIn(build: Build, id: string): Artifact | undefined {
  const name = id.slice(id.lastIndexOf(":") + 1);
  const deployable = build.artifacts.filter(({ creation }) => creation.object !== "");
  return deployable.find((artifact) => artifact.id === id) ?? deployable.find((artifact) => artifact.name === name);
}

function entriesOf({ build, other, usage }: DiffPlan): Entry[] {
  return usage.contracts.flatMap(({ address, artifacts, isOwn }) =>
    artifacts.flatMap((id): Entry[] => {
      const [artifact, twin] = [artifactIn(build, id), artifactIn(other, id)];
      if (!artifact || !twin) return [];
      const shared = new Set(functionsIn(twin).map(signatureOf));
      const weight = isOwn ? OWN_WEIGHT : FULL_WEIGHT;
      const entryOf = (item: AbiFunction): Entry => ({
        artifact,
        item,
        address,
        weight: changesState(item) ? weight : weight * VIEW_SHARE,
      });
      const functions = functionsIn(artifact).filter(
        (item) => shared.has(signatureOf(item)) && !isCheckName(item.name),
      );
      const receives = isOwn && artifact.abi.some(({ type }) => type === "receive");
      return [
        ...functions.map(entryOf),
        ...(receives ? [{ artifact, item: "receive" as const, address, weight }] : []),
      ];
    }),
  );
}

/** From what the ABI's decoder gives. Throws `AbiValueError` for a number that the parameter does not take. */
function searchValue(param: Param, decoded: unknown): Value {
  if (param.kind === "string") return Buffer.from(decoded as string);
  if (param.kind === "bytes" || param.kind === "fixedBytes") return fromHex(decoded as string);
  if (typeof decoded === "object") {
    return Object.values(decoded as object).map((member, index) => searchValue(childParam(param, [], index), member));
  }
  const value = BigInt(decoded as bigint);
  if (value > rangeOf(param)[1]) throw new AbiValueError(`${param.name} is out of range`);
  return value;
}

/** Adds a recorded value to what is worth trying for a parameter, or for its members. */
function suggest(param: Param, value: Value): void {
  if (Array.isArray(value)) {
    for (const [index, member] of value.entries()) suggest(childParam(param, value, index), member);
    return;
  }
  const isWord = typeof value === "bigint" || (param.kind === "fixedBytes" && param.size === 32);
  if (!isWord || param.kind === "bool" || param.kind === "choice") return;
  const word =
    typeof value === "bigint" ? BigInt.asUintN(256, value) : BigInt(`0x${Buffer.from(value).toString("hex")}`);
  const known = param.suggestions ?? [];
  // An address that many calls agree on gets more of the draws than the senders do.
  const isWanted =
    param.kind === "address"
      ? known.length < 4 * MAX_SUGGESTIONS
      : known.length < MAX_SUGGESTIONS && !known.includes(word);
  if (isWanted) param.suggestions = [...known, word];
}

function isAmount(param: Param): boolean {
  return param.kind === "uint" && param.bits >= 96;
}

export class SharedCalls {
  readonly handlers: readonly HarnessHandler[];
  readonly actions: readonly Action[];
  readonly senders: readonly Address[];
  readonly layout: CallLayout;
  /** The recorded calls that fit. */
  readonly examples: Call[][];
  readonly #nestable: readonly HarnessHandler[];
  readonly #writer = new CalldataWriter();
  readonly #scratch = new Uint32Array(SCRATCH_LIMBS);

  constructor(plan: DiffPlan) {
    const { senders, contracts, examples } = plan.usage;
    const deployed = contracts.flatMap(({ address, artifacts }) => {
      const artifact = artifactIn(plan.build, artifacts[0]);
      return artifact ? { address, artifact } : [];
    });
    this.senders = senders;
    this.handlers = handlersOf(entriesOf(plan), RULES, {
      fixtures: new Map(),
      addresses: senders,
      contracts: deployed,
    });
    this.#nestable = nestable(this.handlers);
    this.actions = actionsOf(this.handlers, RULES, senders.length, false);
    this.layout = { actions: this.actions, executor: { senders: senders.map((address) => ({ address })) }, plan };
    this.examples = examples.map((steps) => this.#example(steps)).filter((calls) => calls.length > 0);
    this.examples.push(...this.#guesses());
  }

  /** Undefined if its arguments are too large for a call. */
  stepOf({ action, words }: Call): SharedStep | undefined {
    const handler = this.handlers[action];
    const outer = this.#read(handler, words, LEADING_PARAMS * LIMBS);
    if (!outer) return undefined;
    const at = this.#writer.cursor;
    const innerHandler = handler.view ? undefined : this.#nestable[words[at] - 1];
    return {
      to: outer.to,
      data: outer.data,
      value: outer.value,
      origin: undefined,
      handler,
      innerHandler,
      from: this.senders[words[0]],
      seconds: wordFromLimbs(words, LIMBS),
      blocks: wordFromLimbs(words, 2 * LIMBS),
      callback: innerHandler && this.#read(innerHandler, words, at + LIMBS),
    };
  }

  /**
   * The call with each function of the project's own contracts as its call back, with the simplest arguments, and with
   * each of the `known` calls, whose arguments get past the checks that come before a lock. Then the contract that calls
   * back makes it, and gives back what it was lent.
   */
  withCallBacks({ action, words }: Call, known: readonly Call[]): Call[] {
    const { params } = this.actions[action];
    const values = decodeValues(params, words).slice(0, -1);
    const union = params[params.length - 1];
    if (union.kind !== "union") return [];
    const calling = (lead: Value[], option: number, args: Value): Call => ({
      action,
      words: encodeValues(params, [...lead, [BigInt(option + 1), args]]),
    });
    const plain = this.#nestable.flatMap(({ weight, instances }, index) =>
      weight < OWN_WEIGHT * instances.length ? [] : calling(values, index, zeroValue(union.options[index + 1])),
    );
    const repeating = known.flatMap((inner) => {
      const index = this.#nestable.indexOf(this.handlers[inner.action]);
      const args = decodeValues(this.actions[inner.action].params, inner.words).slice(LEADING_PARAMS, -1);
      return index < 0 ? [] : calling(values, index, args);
    });
    const lender = BigInt(this.handlers[action].instances[0].address);
    const amount = params.findIndex((param) => isAmount(param) && !param.role);
    const borrowed = values.with(0, BigInt(this.senders.indexOf(CALLER_BACK)));
    const repaying = this.#nestable.flatMap(({ signature, instances, instanceChoices }, index) => {
      if (amount < 0 || !REPAYMENTS.includes(signature)) return [];
      return instances
        .slice(0, MAX_TOKENS)
        .flatMap((_, token) =>
          [values[amount], 1n, ORDINARY_AMOUNT].map((lent) =>
            calling(borrowed.with(amount, lent), index, [
              ...(instanceChoices > 1 ? [BigInt(token)] : []),
              lender,
              lent,
            ]),
          ),
        );
    });
    return [...plain, ...repeating, ...repaying];
  }

  #read(handler: HarnessHandler, words: Uint32Array, start: number): SideTransaction["callback"] {
    let at = start;
    const next = (): number => {
      at += LIMBS;
      return at - LIMBS;
    };
    const to = handler.instances[handler.instanceChoices > 1 ? words[next()] : 0].address;
    const value = handler.takesEther ? wordFromLimbs(words, next()) : 0n;
    const scratch = this.#scratch;
    scratch[SCRATCH_LIMBS - 1] = handler.selector;
    const size = this.#writer.write(handler.layout, words, at, scratch, SCRATCH_LIMBS - 1 - LIMBS);
    if (size < 0) return undefined;
    const length = handler.kind === "receive" ? 0 : 4 + size;
    // The writer lays calldata out back to front, as the engine's lane takes it.
    return { to, value, data: new Uint8Array(scratch.buffer, scratch.byteLength - length, length).toReversed() };
  }

  #example(steps: Usage["examples"][number]): Call[] {
    let delay = [0n, 0n];
    return steps.flatMap((step) => {
      if (step.kind === "wait") {
        delay = [delay[0] + step.seconds, delay[1] + step.blocks];
        return [];
      }
      const call = this.#callOf(
        step,
        delay.map((amount) => (amount > 0n ? BigInt.asUintN(48, amount) : 0n)),
      );
      if (call) delay = [0n, 0n];
      return call ?? [];
    });
  }

  #callOf({ from, to, data, value }: RecordedCall, delay: bigint[]): Call | undefined {
    const selector = data.length === 0 ? 0 : selectorOf(data);
    const instanceIn = ({ instances }: HarnessHandler): number => instances.findIndex(({ address }) => address === to);
    const action = this.handlers.findIndex((handler) => handler.selector === selector && instanceIn(handler) >= 0);
    if (action < 0) return undefined;
    const handler = this.handlers[action];
    let args: Value[];
    try {
      const decoded = handler.item ? functionCoder(handler.item).input.decode(data) : [];
      args = decoded.map((arg, index) => searchValue(handler.inputs[index], arg));
    } catch (error) {
      if (error instanceof AbiValueError) return undefined;
      throw error;
    }
    for (const [index, arg] of args.entries()) suggest(handler.inputs[index], arg);
    return this.#callWith(action, from, delay, instanceIn(handler), value, args);
  }

  #callWith(action: number, from: Address, delay: bigint[], instance: number, value: bigint, args: Value[]): Call {
    const handler = this.handlers[action];
    const values: Value[] = [
      BigInt(this.senders.indexOf(from)),
      ...delay,
      ...(handler.instanceChoices > 1 ? [BigInt(instance)] : []),
      ...(handler.takesEther ? [value < RULES.maxValue ? value : RULES.maxValue] : []),
      ...args,
      [0n, []],
    ];
    return { action, words: encodeValues(this.actions[action].params, values) };
  }

  /** A function that no test calls gets a first try with an ordinary amount, by a user who has minted and approved it. */
  #guesses(): Call[][] {
    const called = new Set(this.examples.flat().map(({ action }) => action));
    const onEachToken = (wanted: string, from: Address, account: Address, amount: bigint): Call[] =>
      this.handlers
        .flatMap(({ signature, instances }, action) =>
          signature === wanted ? instances.map((_, instance) => [action, instance]) : [],
        )
        .slice(0, MAX_TOKENS)
        .map(([action, instance]) => this.#callWith(action, from, [0n, 0n], instance, 0n, [BigInt(account), amount]));
    const approvals = (from: Address, spender: Address): Call[] => [
      ...onEachToken("mint(address,uint256)", from, from, ORDINARY_AMOUNT),
      ...onEachToken("approve(address,uint256)", from, spender, ORDINARY_AMOUNT),
    ];
    return this.handlers.flatMap(({ view, inputs, instances }, action) => {
      if (view || called.has(action) || !inputs.some(isAmount)) return [];
      return this.senders.slice(0, GUESSING_SENDERS).map((from) => {
        const args = inputs.map((input) =>
          isAmount(input) ? ORDINARY_AMOUNT : input.kind === "address" ? BigInt(from) : zeroValue(input),
        );
        return [...approvals(from, instances[0].address), this.#callWith(action, from, [0n, 0n], 0, 0n, args)];
      });
    });
  }

  /** The call's sender and arguments, given to each other function that takes the same, as one that undoes it does. */
  siblingsOf({ action, words }: Call): Call[] {
    // An enum has the signature of a small number, and fewer values.
    const shapeOf = ({ signature, takesEther, instanceChoices, inputs }: HarnessHandler): string =>
      [
        signature.slice(signature.indexOf("(")),
        takesEther,
        instanceChoices,
        inputs.map((input) => "count" in input && input.count),
      ].join();
    const shape = shapeOf(this.handlers[action]);
    return this.handlers.flatMap((handler, other) =>
      other !== action && shapeOf(handler) === shape ? { action: other, words } : [],
    );
  }
}

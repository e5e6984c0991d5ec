/** Serves the cheatcode and console addresses of one chain. */

import { type Message, type Observer, type Reply, type Shortcut, Status } from "../../evm/index.ts";
import { sourceIndexOf } from "../../project/source-map.ts";
import { onFirstUse } from "../../support/lazy.ts";
import { AbiValueError } from "../abi/buffers.ts";
import { encodeCheatError, encodePanic, type FunctionCoder, functionCoder } from "../abi/coders.ts";
import { CHEATCODE_ADDRESS, CONSOLE_ADDRESS } from "../addresses.ts";
import { equalBytes, fromText, keccak, NO_BYTES, readWord, selectorOf, selectorToHex } from "../bytes.ts";
import { serveBlockValues } from "./block.ts";
import { factoryForTests } from "./broadcasts.ts";
import type { CheatChain } from "./cheat.ts";
import { CheatError, type CheatHandler, CheatRevert, type CheatServices, canonical, type PartClass } from "./cheat.ts";
import { type DirectForm, serveDirectly } from "./direct.ts";
import { Forks } from "./forks/forks.ts";
import { LAST_CALL_READERS, LastCall } from "./gas.ts";
import { LastingObservers } from "./lasting.ts";
import { type CheatOptions, type CheatRules, FOUNDRY_CHEAT_RULES } from "./options.ts";
import { Outside } from "./outside.ts";
import { pureCache } from "./pure-cache.ts";
import { StashRestorer } from "./stash-restorer.ts";
import { CHEATCODES, LASTING_OBSERVERS } from "./table.ts";

interface Entry {
  signature: string;
  handler: CheatHandler;
}

const LABEL_READERS = ["getLabel", "getStateDiff", "getStateDiffJson"];
const DONE: Reply = { status: Status.Success, output: NO_BYTES };
const FAILED_SLOT = readWord(Uint8Array.of(...fromText("failed"), ...new Uint8Array(26)));

function selectorFor(signature: string): number {
  return selectorOf(keccak(canonical(signature)));
}

const families = Object.values(CHEATCODES).flat();
const hashed = new Map<number, Entry>();
const unhashed = families.map(({ forms }) => Object.entries(forms)).sort((a, b) => b.length - a.length);

/** Hashing the whole table would slow every start, so families are hashed, smallest first, until one has it. */
function builtIn(selector: number): Entry | undefined {
  while (!hashed.has(selector) && unhashed.length > 0) {
    for (const [signature, handler] of unhashed.pop() ?? []) hashed.set(selectorFor(signature), { signature, handler });
  }
  return hashed.get(selector);
}

const builtInShortcuts = onFirstUse(() =>
  families
    .flatMap((family) => Object.entries(family.shortcuts ?? {}))
    .map(([signature, shortcut]): [number, Shortcut] => [selectorFor(signature), shortcut]),
);

const builtInDirect = onFirstUse(() =>
  families
    .flatMap((family) => Object.entries(family.direct ?? {}))
    .map(([signature, handler]): [number, DirectForm] => {
      const count = signature.endsWith("()") ? 0 : signature.split(",").length;
      return [selectorFor(signature), { handler, size: 4 + 32 * count }];
    }),
);

const pureSelectors = onFirstUse(() =>
  families.flatMap((family) => (family.pure ? Object.keys(family.forms) : [])).map(selectorFor),
);

export class Cheatcodes implements CheatServices {
  readonly options: CheatOptions;
  readonly rules: CheatRules;
  readonly seed: bigint;
  readonly outside: Outside;
  /** The message of the last `vm.assert*` that failed. */
  lastFailure: string | undefined;
  /** Where that assertion's wrapper, such as forge-std's `assertEq`, was called from; 0 if that is unknown. */
  lastFailureCaller = 0;
  readonly #chain: CheatChain;
  readonly #lasting: LastingObservers;
  readonly #parts = new Map<PartClass<unknown>, unknown>();
  readonly #added = new Map<number, Entry>();
  readonly #shortcuts = new Map(builtInShortcuts());
  readonly #direct = new Map(builtInDirect());
  readonly #pure = new Set(pureSelectors());
  readonly #armed = new Map<PartClass<Observer>, { watcher: Observer; stop: () => void }>();
  #members: Set<string> | undefined;
  #unsupported: Record<string, number> = {};
  #failureOutput: Uint8Array | undefined;
  #withoutShortcuts = 0;
  #unobserved = 0;
  /** Of the call to a cheatcode that is being served, or 0. */
  #depth = 0;

  constructor(chain: CheatChain, options: CheatOptions) {
    const { evm } = chain;
    this.#chain = chain;
    this.rules = { ...FOUNDRY_CHEAT_RULES, ...options.rules };
    this.seed = options.seed ?? 0n;
    this.outside = new Outside(options.outside ?? {});
    this.options = options;
    this.#lasting = new LastingObservers(chain, LASTING_OBSERVERS);
    // What the transaction's own frame asks for can be undone only with the whole transaction.
    chain.stash.onWrite = (slot, word) =>
      (this.#depth > 1 ? this.arm(StashRestorer) : this.armed(StashRestorer))?.note(slot, word);
    if (LAST_CALL_READERS.some((name) => this.mentions(name))) evm.observe(this.part(LastCall));
    if (this.rules.createsThroughFactory) evm.observe(factoryForTests(chain));
    evm.pranksOutliveFrames = this.rules.pranksOutliveFrames;
    evm.pranksterPays = this.rules.prankPayer === "prankster";
    evm.environmentSurvives = this.rules.environmentSurvives;
    evm.serve(CHEATCODE_ADDRESS, (message) => this.#serve(message), { transparent: true });
    const answer = (input: Uint8Array): Uint8Array | undefined => {
      // Of its message, a pure cheatcode uses nothing else.
      const { status, output } = this.#serve({ input } as Message);
      return status === Status.Success ? output : undefined;
    };
    evm.serveRaw(CHEATCODE_ADDRESS, serveDirectly(chain, this.#direct, pureCache(evm, this.#pure, answer)));
    // A trace reads what is logged from the call itself.
    evm.serve(CONSOLE_ADDRESS, () => DONE, { transparent: true });
    serveBlockValues(chain, (number) => this.part(Forks).blockHash(number));
    this.#applyShortcuts();
  }

  /** Adds or replaces one, as in `define("answer() returns (uint256)", () => 42n)`. */
  define(signature: string, handler: CheatHandler): void {
    const { selector } = functionCoder(signature);
    this.#pure.delete(selector);
    this.#direct.delete(selector);
    this.#added.set(selector, { signature, handler });
    if (this.#shortcuts.delete(selector)) this.#chain.evm.shortcut(CHEATCODE_ADDRESS, selector, undefined);
  }

  coderOf(selector: number): FunctionCoder | undefined {
    const entry = this.#entry(selector);
    return entry && functionCoder(entry.signature);
  }

  /** Calls to unknown cheatcodes, and to `ffi` without the flag, since the last time: counts by name or selector. */
  drainUnsupported(): Record<string, number> {
    const counts = this.#unsupported;
    this.#unsupported = {};
    return counts;
  }

  noteUnsupported(name: string): void {
    this.#unsupported[name] = (this.#unsupported[name] ?? 0) + 1;
  }

  /** The message of the failed `vm.assert*` that made this revert data, whatever its custom text. */
  failedAssertion(output: Uint8Array): string | undefined {
    return this.#failureOutput && equalBytes(output, this.#failureOutput) ? this.lastFailure : undefined;
  }

  get failedFlag(): boolean {
    return this.#chain.evm.state.storage(CHEATCODE_ADDRESS, FAILED_SLOT) !== 0n;
  }

  set failedFlag(failed: boolean) {
    this.#chain.evm.state.setStorage(CHEATCODE_ADDRESS, FAILED_SLOT, BigInt(failed));
  }

  fail(message: string): void {
    this.lastFailure = message;
    this.lastFailureCaller = this.#chain.evm.returnAddress;
    if (this.rules.failedAssert === "flag") {
      this.failedFlag = true;
      return;
    }
    // A panic could as well come from Solidity's own `assert`, so it must not be traced back to this message.
    this.#failureOutput = this.rules.failedAssert === "revert" ? encodeCheatError(message) : undefined;
    throw new CheatRevert(this.#failureOutput ?? encodePanic(1));
  }

  /** Labels matter from here on only to traces, and to contracts that read them back. */
  finishSetUp(): void {
    if (LABEL_READERS.some((name) => this.mentions(name))) return;
    this.#shortcuts.set(selectorFor("label(address,string)"), "ignore");
    this.#applyShortcuts();
  }

  withoutShortcuts<Value>(run: () => Value): Value {
    this.#withoutShortcuts++;
    this.#applyShortcuts();
    try {
      return run();
    } finally {
      this.#withoutShortcuts--;
      this.#applyShortcuts();
    }
  }

  unobserved<Value>(run: () => Value): Value {
    this.#unobserved++;
    try {
      return run();
    } finally {
      this.#unobserved--;
    }
  }

  part<Part>(Class: PartClass<Part>): Part {
    if (!this.#parts.has(Class)) this.#parts.set(Class, new Class(this.#chain));
    return this.#parts.get(Class) as Part;
  }

  keep(Class: PartClass<Observer>, isWanted = true): void {
    this.#lasting.want(Class, isWanted);
  }

  /** Starts the mocks and recordings that the state holds. Call it after writing state from elsewhere. */
  resume(): void {
    this.#lasting.resume();
  }

  arm<Watcher extends Observer>(Class: PartClass<Watcher>): Watcher {
    const known = this.armed(Class);
    if (known) return known;
    const watcher = new Class(this.#chain);
    const observer: Observer = {
      enter: (message) => {
        // The transaction that armed it ended in an exception.
        if (message.depth === 0 && this.armed(Class) === watcher) this.disarm(Class);
        return message.depth === 0 || this.#unobserved > 0 ? undefined : watcher.enter?.(message);
      },
      exit: (message, result) => {
        if (message.depth === 0) this.disarm(Class);
        return this.#unobserved > 0 ? undefined : watcher.exit?.(message, result);
      },
    };
    if (watcher.log) observer.log = (log) => this.#unobserved > 0 || watcher.log?.(log);
    if (watcher.storage) observer.storage = (...access) => this.#unobserved > 0 || watcher.storage?.(...access);
    if (watcher.instruction) observer.instruction = (view) => this.#unobserved > 0 || watcher.instruction?.(view);
    this.#armed.set(Class, { watcher, stop: this.#chain.evm.observe(observer) });
    return watcher;
  }

  armed<Watcher extends Observer>(Class: PartClass<Watcher>): Watcher | undefined {
    return this.#armed.get(Class)?.watcher as Watcher | undefined;
  }

  disarm(Class: PartClass<Observer>): void {
    this.#armed.get(Class)?.stop();
    this.#armed.delete(Class);
  }

  mentions(name: string): boolean {
    const { build } = this.#chain;
    this.#members ??= new Set(Object.keys(build.sources).flatMap((path) => sourceIndexOf(build, path).members));
    return this.#members.has(name);
  }

  #applyShortcuts(): void {
    const { evm } = this.#chain;
    const on = this.#withoutShortcuts === 0;
    for (const [selector, shortcut] of this.#shortcuts) {
      evm.shortcut(CHEATCODE_ADDRESS, selector, on ? shortcut : undefined);
    }
    evm.shortcut(CONSOLE_ADDRESS, "*", on ? "ignore" : undefined);
  }

  #entry(selector: number): Entry | undefined {
    return this.#added.get(selector) ?? builtIn(selector);
  }

  #serve(message: Message): Reply {
    const { input } = message;
    const entry = this.#entry(selectorOf(input));
    if (!entry) return this.#refuse(input);
    const coder = functionCoder(entry.signature);
    const outer = this.#depth;
    this.#depth = message.depth;
    try {
      const result = entry.handler({ chain: this.#chain, message }, ...(coder.input.decode(input) as never[]));
      const { length } = coder.item.outputs;
      if (length === 0) return DONE;
      return { status: Status.Success, output: coder.output.encode(length === 1 ? [result] : (result as unknown[])) };
    } catch (error) {
      if (error instanceof CheatRevert) return { status: Status.Revert, output: error.output };
      if (!(error instanceof CheatError || error instanceof AbiValueError)) throw error;
      const prefix = this.#added.has(coder.selector) ? "" : `vm.${coder.name}: `;
      return { status: Status.Revert, output: encodeCheatError(prefix + error.message) };
    } finally {
      this.#depth = outer;
    }
  }

  #refuse(input: Uint8Array): Reply {
    const selector = selectorOf(input);
    const name = this.#chain.decoder.functionName(selector) ?? selectorToHex(selector);
    // Fuzzed addresses lead ordinary calls here too, such as a token transfer or plain ether.
    if (input.length >= 4 && !this.#chain.decoder.isContractFunction(selector)) this.noteUnsupported(name);
    return { status: Status.Revert, output: encodeCheatError(`unknown cheatcode ${name}`) };
  }
}

import { type Address, type Hex, type Message, type Reply, Status } from "../../evm/index.ts";
import { fromHex, NO_BYTES, toHex } from "../bytes.ts";
import type { Chain } from "../chain.ts";
import { isCreation } from "../tracing/recorder.ts";
import { byName, type CheatCall, type Family } from "./cheat.ts";
import { Keeper } from "./keeper.ts";

interface Mock {
  data: Hex;
  /** In decimal. */
  value?: string;
  /** Each is used once, but the last stays. */
  outputs: Hex[];
  reverts: boolean;
  /** Whose code runs instead. */
  substitute?: Address;
}

interface Request {
  callee: Address;
  data: Hex;
  value?: bigint;
  output?: Hex;
  outputs?: Hex[];
  substitute?: Address;
}

/** Zero until the first mock on this line of history. Clearing all mocks raises it, which changes their keys. */
const GENERATION = "mock generation";
const STOP = Uint8Array.of(0);

/** The longest data wins, and then a mock that names the value. */
function specificity({ data, value }: Mock): number {
  return 2 * data.length + (value === undefined ? 0 : 1);
}

export class Mocks {
  readonly #chain: Chain;
  #stop: (() => void) | undefined;

  constructor(chain: Chain) {
    this.#chain = chain;
  }

  /** Starts to watch calls if the state may hold mocks. */
  arm(): void {
    if (this.#stop || this.#chain.stash.word(GENERATION) === 0n) return;
    this.#stop = this.#chain.evm.observe({ enter: (message) => this.#answer(message) });
    // A check that last ran unobserved does not know that it depends on the mocks.
    this.#chain.evm.expireWatches();
  }

  add(callee: Address, mock: Mock): void {
    const { stash, evm } = this.#chain;
    if (stash.word(GENERATION) === 0n) stash.setWord(GENERATION, 1n);
    // Solidity checks for code before some calls.
    if (evm.state.codeBase(callee) === -1) evm.state.setCode(callee, STOP);
    const key = `mocks ${stash.word(GENERATION)} ${callee}`;
    const others = (stash.get<Mock[]>(key) ?? []).filter(
      ({ data, value }) => data !== mock.data || value !== mock.value,
    );
    stash.set(
      key,
      [...others, mock].sort((a, b) => specificity(b) - specificity(a)),
    );
    this.arm();
  }

  clear(): void {
    const generation = this.#chain.stash.word(GENERATION);
    if (generation !== 0n) this.#chain.stash.setWord(GENERATION, generation + 1n);
  }

  /** The engine moves no ether for a frame that an observer answers. */
  #pay({ kind, caller, address, value }: Message): boolean {
    const { state } = this.#chain.evm;
    if (kind !== "call" || value === 0n) return true;
    if (state.balance(caller) < value) return false;
    state.setBalance(caller, state.balance(caller) - value);
    state.setBalance(address, state.balance(address) + value);
    return true;
  }

  #answer(message: Message): Reply | { redirect: Address } | undefined {
    const { stash, cheats } = this.#chain;
    if (message.depth > 0) cheats.armed(Keeper)?.repair();
    const generation = stash.word(GENERATION);
    if (generation === 0n) {
      this.#stop?.();
      this.#stop = undefined;
    }
    const mocks = isCreation(message) ? undefined : stash.get<Mock[]>(`mocks ${generation} ${message.codeAddress}`);
    if (!mocks) return undefined;
    const input = toHex(message.input);
    const mock = mocks.find(({ data, value }) => input.startsWith(data) && (!value || value === `${message.value}`));
    if (mock?.substitute) return { redirect: mock.substitute };
    if (!mock || mock.outputs.length === 0) return undefined;
    if (!this.#pay(message)) return { status: Status.Revert, output: NO_BYTES };
    if (mock.outputs.length > 1) {
      if (message.depth > 1) cheats.arm(Keeper);
      this.add(message.codeAddress, { ...mock, outputs: mock.outputs.slice(1) });
    }
    return { status: mock.reverts ? Status.Revert : Status.Success, output: fromHex(mock.outputs[0]) };
  }
}

function mock(reverts: boolean): (call: CheatCall, request: Request) => void {
  return ({ chain }, { callee, data, value, output, outputs = output ? [output] : [], substitute }) =>
    chain.cheats.mocks.add(callee, { data, value: value?.toString(), outputs, reverts, substitute });
}

function signatures(name: string, dataTypes: string[], answer: string): string[] {
  return dataTypes.flatMap((type) =>
    ["", "uint256 value, "].map((value) => `${name}(address callee, ${value}${type} data, ${answer})`),
  );
}

export const MOCKS: Family[] = [
  {
    about: "Calls that start with `data` return `output`. The longest match wins.",
    summary: "`mockCall(address callee, [uint256 value], bytes or bytes4 data, bytes output)`",
    forms: byName(signatures("mockCall", ["bytes", "bytes4"], "bytes output"), mock(false)),
  },
  {
    about: "They revert with `output`.",
    summary: "`mockCallRevert(address callee, [uint256 value], bytes or bytes4 data, bytes output)`",
    forms: byName(signatures("mockCallRevert", ["bytes", "bytes4"], "bytes output"), mock(true)),
  },
  {
    about: "They return each output in turn, and then the last one again.",
    summary: "`mockCalls(address callee, [uint256 value], bytes data, bytes[] outputs)`",
    forms: byName(signatures("mockCalls", ["bytes"], "bytes[] outputs"), mock(false)),
  },
  {
    about: "They run the substitute's code on the callee's storage.",
    forms: byName(["mockFunction(address callee, address substitute, bytes data)"], mock(false)),
  },
  { about: "Removes every mock.", forms: { "clearMockedCalls()": ({ chain }) => chain.cheats.mocks.clear() } },
];

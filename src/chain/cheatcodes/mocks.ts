import { type Address, type Hex, type Message, type Observer, type Reply, Status } from "../../evm/index.ts";
import { fromHex, NO_BYTES, toHex } from "../bytes.ts";
import { isCreation } from "../tracing/recorder.ts";
import type { CheatChain } from "./cheat.ts";
import { byName, type CheatCall, type Family } from "./cheat.ts";
import { StashRestorer } from "./stash-restorer.ts";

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
  injectCode?: boolean;
  substitute?: Address;
}

/** Clearing all mocks raises it, which changes their keys. */
const GENERATION = "mock generation";
const STOP = Uint8Array.of(0);

/** The longest data wins, and then a mock that names the value. */
function specificity({ data, value }: Mock): number {
  return 2 * data.length + (value === undefined ? 0 : 1);
}

export class Mocks implements Observer {
  readonly #chain: CheatChain;

  constructor(chain: CheatChain) {
    this.#chain = chain;
  }

  add(callee: Address, mock: Mock, injectsCode = true): void {
    const { stash, evm, cheats } = this.#chain;
    // Solidity checks for code before some calls.
    if (injectsCode && evm.state.codeBase(callee) === -1) evm.state.setCode(callee, STOP);
    const key = `mocks ${stash.word(GENERATION)} ${callee}`;
    const others = (stash.get<Mock[]>(key) ?? []).filter(
      ({ data, value }) => data !== mock.data || value !== mock.value,
    );
    stash.set(
      key,
      [...others, mock].sort((a, b) => specificity(b) - specificity(a)),
    );
    cheats.keep(Mocks);
  }

  clear(): void {
    const { stash, cheats } = this.#chain;
    stash.setWord(GENERATION, stash.word(GENERATION) + 1n);
    cheats.keep(Mocks, false);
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

  enter(message: Message): Reply | { redirect: Address } | undefined {
    const { stash, cheats } = this.#chain;
    if (message.depth > 0) cheats.armed(StashRestorer)?.repair();
    const generation = stash.word(GENERATION);
    const mocks = isCreation(message) ? undefined : stash.get<Mock[]>(`mocks ${generation} ${message.codeAddress}`);
    if (!mocks) return undefined;
    const input = toHex(message.input);
    const mock = mocks.find(({ data, value }) => input.startsWith(data) && (!value || value === `${message.value}`));
    if (mock?.substitute) return { redirect: mock.substitute };
    if (!mock || mock.outputs.length === 0) return undefined;
    if (!this.#pay(message)) return { status: Status.Revert, output: NO_BYTES };
    if (mock.outputs.length > 1) {
      if (message.depth > 1) cheats.arm(StashRestorer);
      this.add(message.codeAddress, { ...mock, outputs: mock.outputs.slice(1) }, false);
    }
    return { status: mock.reverts ? Status.Revert : Status.Success, output: fromHex(mock.outputs[0]) };
  }
}

function mock(reverts: boolean): (call: CheatCall, request: Request) => void {
  return ({ chain }, { callee, data, value, output, outputs = output ? [output] : [], substitute, injectCode }) =>
    chain.cheats.part(Mocks).add(callee, { data, value: value?.toString(), outputs, reverts, substitute }, injectCode);
}

function signatures(name: string, dataTypes: string[], answer: string): string[] {
  return dataTypes.flatMap((type) =>
    ["", "uint256 value, "].map((value) => `${name}(address callee, ${value}${type} data, ${answer})`),
  );
}

export const MOCKS: Family[] = [
  {
    about: "Calls that start with `data` return `output`. The longest match wins.",
    summary: "`mockCall(address callee, [uint256 value], bytes or bytes4 data, bytes output, [bool injectCode])`",
    forms: byName(
      [
        ...signatures("mockCall", ["bytes", "bytes4"], "bytes output"),
        "mockCall(address callee, bytes data, bytes output, bool injectCode)",
      ],
      mock(false),
    ),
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
  { about: "Removes every mock.", forms: { "clearMockedCalls()": ({ chain }) => chain.cheats.part(Mocks).clear() } },
];

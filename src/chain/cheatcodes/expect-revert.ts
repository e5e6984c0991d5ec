import { type Address, type Hex, type Message, type Observer, type Reply, Status } from "../../evm/index.ts";
import { textArgument } from "../abi/buffers.ts";
import { CHEATCODE_ADDRESS, isToolAddress, ZERO_ADDRESS } from "../addresses.ts";
import { checksum, equalBytes, fromHex, selectorOf, toText, wordToBytes } from "../bytes.ts";
import { ASSUME_OUTPUT, classifyRevert, REJECTION_SELECTOR } from "../reverts.ts";
import { isCreation } from "../tracing/recorder.ts";
import type { CheatChain } from "./cheat.ts";
import { byName, type CheatCall, ensure, type Family, sameFor, unmet } from "./cheat.ts";

interface Pattern {
  reason?: Hex;
  /** Only the selector must match. */
  partial?: boolean;
  reverter?: Address;
}

/** Long enough for the caller to decode whatever the function would have returned. */
const DUMMY_OUTPUT = new Uint8Array(8192);
const DUMMY_CREATION = wordToBytes(1n);

/** The message inside `Error` or `CheatcodeError`, or else the data itself. It need not be UTF-8. */
function unwrap(output: Uint8Array): Uint8Array {
  const { kind } = classifyRevert({ status: Status.Revert, output });
  return kind === "error" || kind === "cheatcode" ? textArgument(output.subarray(4), 0) : output;
}

function describe(chain: CheatChain, data: Uint8Array): string {
  const text = toText(data);
  return /^[ -~]*$/.test(text) ? text : chain.decoder.describeFailure({ status: Status.Revert, output: data });
}

/** Why a revert is not the one that a pattern describes. */
function mismatch(chain: CheatChain, pattern: Pattern, output: Uint8Array, reverter?: Address): string | undefined {
  if (pattern.reverter && reverter && pattern.reverter !== reverter) {
    return `Reverter != expected reverter: ${checksum(reverter)} != ${checksum(pattern.reverter)}`;
  }
  if (pattern.reason === undefined) return undefined;
  const reason = fromHex(pattern.reason);
  if (equalBytes(output, reason)) return undefined;
  if (output.length === 0) return "call reverted as expected, but without data";
  if (pattern.partial && equalBytes(output.subarray(0, 4), reason.subarray(0, 4))) return undefined;
  const [actual, expected] = [unwrap(output), unwrap(reason)];
  if (equalBytes(actual, expected)) return undefined;
  return `Error != expected error: ${describe(chain, actual)} != ${describe(chain, expected)}`;
}

/** Waits for the end of the next call that a frame makes, or of that frame itself. */
abstract class NextCall implements Observer {
  readonly chain: CheatChain;
  /** Of the calls that the frame makes. */
  depth = 0;
  /** The first account to revert since. */
  reverter: Address | undefined;

  constructor(chain: CheatChain) {
    this.chain = chain;
  }

  exit(message: Message, result: Reply): Reply | undefined {
    const isOwnCheat = isToolAddress(message.address) && message.depth === this.depth;
    if (isOwnCheat) return undefined;
    // A constructor that fails further down counts as a revert of its creator.
    const counts = !isCreation(message) || message.depth <= this.depth;
    if (result.status === Status.Revert && counts) this.reverter ??= message.address;
    return message.depth <= this.depth ? this.settle(message, result) : undefined;
  }

  abstract settle(message: Message, result: Reply): Reply | undefined;
}

class ExpectedRevert extends NextCall {
  pattern: Pattern = {};
  /** How many more calls must revert. With none from the start, the next call must not. */
  count = 1n;

  settle(message: Message, result: Reply): Reply | undefined {
    const { cheats } = this.chain;
    const fault = this.#judge(message, result);
    this.reverter = undefined;
    if (fault !== undefined || --this.count <= 0n) cheats.disarm(ExpectedRevert);
    if (message.depth < this.depth && selectorOf(result.output) === REJECTION_SELECTOR) return undefined;
    if (fault !== undefined) return unmet(fault);
    if (result.status === Status.Success) return undefined;
    return { status: Status.Success, output: isCreation(message) ? DUMMY_CREATION : DUMMY_OUTPUT };
  }

  #judge(message: Message, { status, output }: Reply): string | undefined {
    if (message.depth < this.depth && !this.chain.cheats.rules.internalExpectRevert) {
      return "call didn't revert at a lower depth than cheatcode call depth";
    }
    if (status === Status.Success) return this.count === 0n ? undefined : "next call did not revert as expected";
    if (this.count === 0n) return "call reverted when it was expected not to revert";
    return mismatch(this.chain, this.pattern, output, this.reverter);
  }
}

class AssumedSuccess extends NextCall {
  /** With none, any revert is a rejection. */
  patterns: Pattern[] = [];

  settle(_: Message, { status, output }: Reply): Reply | undefined {
    this.chain.cheats.disarm(AssumedSuccess);
    if (status !== Status.Revert) return undefined;
    const matches = (pattern: Pattern): boolean => mismatch(this.chain, pattern, output, this.reverter) === undefined;
    return this.patterns.length === 0 || this.patterns.some(matches) ? { status, output: ASSUME_OUTPUT } : undefined;
  }
}

/** The next cheatcode must revert, with a message that holds this text. */
class ExpectedCheatRevert implements Observer {
  reason: Hex = "0x";
  readonly #chain: CheatChain;
  #isOwnCall = true;

  constructor(chain: CheatChain) {
    this.#chain = chain;
  }

  exit(message: Message, { status, output }: Reply): Reply | undefined {
    if (message.address !== CHEATCODE_ADDRESS) return undefined;
    if (this.#isOwnCall) {
      this.#isOwnCall = false;
      return undefined;
    }
    this.#chain.cheats.disarm(ExpectedCheatRevert);
    if (status === Status.Success) return unmet("next call did not revert as expected");
    const holds = Buffer.from(unwrap(output)).includes(Buffer.from(fromHex(this.reason)));
    const fault = holds ? undefined : mismatch(this.#chain, { reason: this.reason }, output);
    return fault === undefined ? { status: Status.Success, output: DUMMY_OUTPUT } : unmet(fault);
  }
}

function expectRevert({ chain, message }: CheatCall, { count = 1n, ...pattern }: Pattern & { count?: bigint }): void {
  ensure(!chain.cheats.armed(ExpectedRevert), "you must call another function prior to expecting a second revert");
  Object.assign(chain.cheats.arm(ExpectedRevert), { depth: message.depth, pattern, count });
}

type PotentialRevert = [reverter: Address, partial: boolean, reason: Hex];

function assumeNoRevert({ chain, message }: CheatCall, reverts: PotentialRevert[] = []): void {
  const again = "you must make another external call prior to calling assumeNoRevert again";
  ensure(!chain.cheats.armed(AssumedSuccess), again);
  const patterns = reverts.map(([reverter, partial, reason]): Pattern => {
    return { reason, partial, reverter: reverter === ZERO_ADDRESS ? undefined : reverter };
  });
  Object.assign(chain.cheats.arm(AssumedSuccess), { depth: message.depth, patterns });
}

const expectRevertForms = ["", "bytes4 reason", "bytes reason"].flatMap((reason) =>
  [[], ["address reverter"], ["uint64 count"], ["address reverter", "uint64 count"]].map(
    (rest) => `expectRevert(${[reason, ...rest].filter(Boolean).join(", ")})`,
  ),
);

export const EXPECTED_REVERTS: Family[] = [
  {
    about: "The next call or creation must revert, and then counts as a success. With `count`, that many must.",
    summary: "`expectRevert([bytes4 or bytes reason], [address reverter], [uint64 count])`",
    forms: byName(expectRevertForms, expectRevert),
  },
  {
    about: "The same, comparing only the selector.",
    forms: byName<Pattern>(
      ["expectPartialRevert(bytes4 reason)", "expectPartialRevert(bytes4 reason, address reverter)"],
      (call, pattern) => expectRevert(call, { ...pattern, partial: true }),
    ),
  },
  {
    about: "The next cheatcode must revert, with a message that holds the reason.",
    forms: sameFor(
      ["", "bytes4 reason", "bytes reason"].map((reason) => `_expectCheatcodeRevert(${reason})`),
      ({ chain }, reason: Hex = "0x") => {
        chain.cheats.arm(ExpectedCheatRevert).reason = reason;
      },
    ),
  },
  {
    about: "If the next call reverts, or does so in one of the given ways, it is rejected as by `assume`.",
    forms: {
      "assumeNoRevert()": assumeNoRevert,
      "assumeNoRevert((address,bool,bytes) allowed)": (call, one: PotentialRevert) => assumeNoRevert(call, [one]),
      "assumeNoRevert((address,bool,bytes)[] allowed)": assumeNoRevert,
    },
  },
];

import { type Address, type Log, type Message, type Observer, type Reply, Status } from "../../evm/index.ts";
import { isToolAddress } from "../addresses.ts";
import { equalBytes } from "../bytes.ts";
import type { CheatChain } from "./cheat.ts";
import { byName, type CheatCall, type Family, unmet } from "./cheat.ts";

interface Request {
  topic0?: boolean;
  topic1?: boolean;
  topic2?: boolean;
  topic3?: boolean;
  data?: boolean;
  emitter?: Address;
  count?: bigint;
}

interface Expectation {
  /** Of the calls that must emit it. */
  depth: number;
  topics: boolean[];
  data: boolean;
  emitter: Address | undefined;
  anonymous: boolean;
  count: bigint;
  /** The first event after the cheatcode, which stands for the one that is expected. */
  template?: Log;
  seen: bigint;
  /** The event most like it that did not match. */
  nearest?: Log;
}

function matches({ template, topics, data, emitter }: Expectation, log: Log): boolean {
  return (
    template?.topics.length === log.topics.length &&
    template.topics.every((topic, index) => !topics[index] || topic === log.topics[index]) &&
    (!data || equalBytes(template.data, log.data)) &&
    (emitter === undefined || emitter === log.address)
  );
}

function isWaiting({ seen, count }: Expectation): boolean {
  return seen < count;
}

/** Events must come in the order of their expectations; others may come between. */
class ExpectedEvents implements Observer {
  readonly expectations: Expectation[] = [];
  readonly #chain: CheatChain;
  #fault: string | undefined;

  constructor(chain: CheatChain) {
    this.#chain = chain;
  }

  log(log: Log): void {
    const blank = this.expectations.findLast(({ template }) => !template);
    if (blank) {
      if (log.topics.length === 0 && !blank.anonymous)
        this.#fault = "use vm.expectEmitAnonymous to match anonymous events";
      blank.template = log;
      return;
    }
    if (this.expectations.some((expectation) => expectation.count === 0n && matches(expectation, log))) {
      this.#fault = "log emitted but expected 0 times";
    }
    const next = this.expectations.find(isWaiting);
    if (!next) return;
    if (matches(next, log)) next.seen++;
    else if (!next.nearest || log.topics[0] === next.template?.topics[0]) next.nearest = log;
  }

  exit(message: Message, { status }: Reply): Reply | undefined {
    if (isToolAddress(message.address)) return undefined;
    const fault = this.#fault;
    this.#fault = undefined;
    if (status !== Status.Success) return undefined;
    if (fault !== undefined) return unmet(fault);
    const isCall = !message.isStatic && !message.kind.startsWith("create");
    const isDue = isCall && this.expectations.some(({ depth }) => depth === message.depth);
    if (!isDue && message.depth > 0) return undefined;
    const missing = this.expectations.find(isWaiting);
    if (missing) return unmet(this.#describe(missing));
    this.#chain.cheats.disarm(ExpectedEvents);
    return undefined;
  }

  #describe({ template, nearest, seen, count, emitter }: Expectation): string {
    if (!template) return "expected an emit, but no logs were emitted afterwards";
    if (seen > 0n) return `log emitted ${seen} times, expected ${count}`;
    const from = (address: Address): string => (emitter ? ` from ${this.#chain.nameOf(address)}` : "");
    const expected = this.#chain.decoder.describeEvent(template) + from(emitter ?? template.address);
    const actual = nearest ? this.#chain.decoder.describeEvent(nearest) + from(nearest.address) : "none";
    return `log != expected log: expected ${expected}, got ${actual}`;
  }
}

function expectEmit({ chain, message }: CheatCall, request: Request, anonymous: boolean): void {
  const { topic0 = true, topic1 = true, topic2 = true, topic3 = true, data = true, emitter, count = 1n } = request;
  const topics = [topic0, topic1, topic2, topic3];
  const expectation = { depth: message.depth, topics, data, emitter, anonymous, count, seen: 0n };
  chain.cheats.arm(ExpectedEvents).expectations.push(expectation);
}

function signatures(name: string, checks: string, tails: string[]): string[] {
  return ["", checks].flatMap((head) => tails.map((tail) => `${name}(${[head, tail].filter(Boolean).join(", ")})`));
}

const CHECKS = "bool topic1, bool topic2, bool topic3, bool data";

export const EXPECTED_EVENTS: Family[] = [
  {
    about: "The next event is a template, which the next call must emit too. Several must come in order.",
    summary: `\`expectEmit([${CHECKS}], [address emitter], [uint64 count])\``,
    forms: byName<Request>(
      signatures("expectEmit", CHECKS, ["", "address emitter", "uint64 count", "address emitter, uint64 count"]),
      (call, request) => expectEmit(call, request, false),
    ),
  },
  {
    about: "The same for an anonymous event.",
    summary: `\`expectEmitAnonymous([bool topic0, ${CHECKS}], [address emitter])\``,
    forms: byName<Request>(
      signatures("expectEmitAnonymous", `bool topic0, ${CHECKS}`, ["", "address emitter"]),
      (call, request) => expectEmit(call, request, true),
    ),
  },
];

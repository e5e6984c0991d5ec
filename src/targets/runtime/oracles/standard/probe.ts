/**
 * The language in which a standard's rules are written. A rule makes calls and states what must hold. The same rule
 * judges a state during the search and, with a recorder, becomes the end of an exported test.
 */

import { type Chain, functionCoder, keccakWord, readWord, toAddress, wordToHex } from "../../../../chain/index.ts";
import { type Address, type Outcome, Status } from "../../../../evm/index.ts";
import type { CheckCall } from "../../failures.ts";
import { binary, type Expectation, type Expression, type ScriptOperator, type Statement } from "../../script.ts";
import type { ScriptRecorder } from "../../script-recorder.ts";

const GAS = 3_000_000;
/** The work around one call, in gas. */
const CALL_COST = 60_000;

/** Accounts that nothing has given any right. */
export const SPENDER: Address = toAddress(keccakWord("spender"));
export const RECEIVER: Address = toAddress(keccakWord("receiver"));

/** A number, with the expression that gives it in an exported test. */
export interface ProbeValue {
  value: bigint;
  expression: Expression;
}

export interface ProbeCall {
  from: Address;
  /** Default: the contract under test. */
  to?: Address;
  /** As in `transfer(address,uint256)`. */
  signature: string;
  args: readonly unknown[];
}

export interface StandardRule<Subject> {
  /** Tells it from the standard's other rules. It is part of stored keys. */
  id: string;
  /** The function that is to blame. */
  function: string;
  /** The standard only advises this, so a breach is a lead. */
  isAdvice?: boolean;
  /** It ends early, by `Probe.assume`, where the state does not let it be tried. */
  check(probe: Probe, subject: Subject): void;
}

/** Ends a rule. Without a message, the rule could not be tried. */
export class RuleEnded {
  readonly breach: string | undefined;

  constructor(breach?: string) {
    this.breach = breach;
  }
}

const NOT_TRIED = new RuleEnded();

/** A rule that cannot be tried without its subject. */
export function withSubject<Subject>(
  id: string,
  name: string,
  check: (probe: Probe, subject: Subject) => void,
): StandardRule<Subject | undefined> {
  return {
    id,
    function: name,
    check(probe, subject) {
      if (subject === undefined) throw NOT_TRIED;
      check(probe, subject);
    },
  };
}

const OPERATIONS: Partial<Record<ScriptOperator, (a: bigint, b: bigint) => bigint | boolean>> = {
  "+": (a, b) => a + b,
  "*": (a, b) => a * b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">=": (a, b) => a >= b,
};

function asValue(value: ProbeValue | bigint): ProbeValue {
  return typeof value === "bigint" ? { value, expression: { kind: "number", value } } : value;
}

/** A comparison gives 1 or 0. */
export function operate(left: ProbeValue | bigint, operator: ScriptOperator, right: ProbeValue | bigint): ProbeValue {
  const [a, b] = [asValue(left), asValue(right)];
  const value = BigInt((OPERATIONS[operator] as (a: bigint, b: bigint) => bigint | boolean)(a.value, b.value));
  // Solidity would revert on such a number, and the standards allow that too.
  if (value >> 256n !== 0n) throw NOT_TRIED;
  return { value, expression: binary(a.expression, operator, b.expression) };
}

export class Probe {
  readonly chain: Chain;
  readonly contract: Address;
  /** What the rule has done so far. Only a probe with a recorder keeps them. */
  readonly statements: Statement[] = [];
  /** Its calls, without those that only read. */
  readonly calls: ProbeCall[] = [];
  cost = 0;
  readonly #recorder: ScriptRecorder | undefined;
  readonly #names: string[] = [];

  constructor(chain: Chain, contract: Address, recorder?: ScriptRecorder) {
    this.chain = chain;
    this.contract = contract;
    this.#recorder = recorder;
  }

  assume(condition: boolean): void {
    if (!condition) throw NOT_TRIED;
  }

  /** The rule is not tried without this number, or if it is zero. */
  need(value: bigint | undefined): bigint {
    if (!value) throw NOT_TRIED;
    return value;
  }

  /** The first word of a view's answer, or undefined if it reverts. An exported test does not repeat this. */
  peek(
    signature: string,
    args: readonly unknown[] = [],
    to: Address = this.contract,
    from = SPENDER,
  ): bigint | undefined {
    const { status, output } = this.#send({ from, to, signature, args });
    return status === Status.Success && output.length >= 32 ? readWord(output) : undefined;
  }

  /** The same as a variable of the test, named after `name`. The rule is not tried if the view reverts. */
  read(name: string, signature: string, args: readonly unknown[] = [], to: Address = this.contract): ProbeValue {
    const value = this.peek(signature, args, to);
    if (value === undefined) throw NOT_TRIED;
    const variable = `${name}${this.#names.filter((other) => other === name).length || ""}`;
    this.#names.push(name);
    if (this.#recorder) {
      const data = functionCoder(signature).input.encode(args);
      this.statements.push({ kind: "let", name: variable, value: { kind: "view", to, data } });
    }
    return { value, expression: { kind: "variable", name: variable } };
  }

  /** Whether the call went through. One that returns `false` did not. */
  attempt(call: ProbeCall): boolean {
    return wentThrough(this.#record(call));
  }

  /** The rule is not tried unless the call goes through. Returns the first word of its result. */
  make(call: ProbeCall): bigint {
    const outcome = this.#record(call);
    this.assume(outcome.status === Status.Success && (wentThrough(outcome) || !returnsFlag(call)));
    return outcome.output.length >= 32 ? readWord(outcome.output) : 0n;
  }

  mustSucceed(call: ProbeCall, breach: string): void {
    if (this.#record(call, { kind: "succeed" }).status !== Status.Success) throw new RuleEnded(breach);
  }

  mustRevert(call: ProbeCall, breach: string): void {
    if (this.#record(call, { kind: "revert" }).status === Status.Success) throw new RuleEnded(breach);
  }

  /** The rule is not tried unless the call goes through. */
  mustEmit(call: ProbeCall, events: readonly string[], breach: string): void {
    const outcome = this.#record(call, { kind: "emitOne", signatures: events });
    this.assume(outcome.status === Status.Success && (wentThrough(outcome) || !returnsFlag(call)));
    const topics = events.map((event) => wordToHex(keccakWord(event)));
    if (!this.chain.evm.logs().some((log) => !log.reverted && topics.includes(log.topics[0])))
      throw new RuleEnded(breach);
  }

  require(left: ProbeValue | bigint, operator: ScriptOperator, right: ProbeValue | bigint, breach: () => string): void {
    const { value, expression } = operate(left, operator, right);
    if (this.#recorder) this.statements.push({ kind: "require", condition: expression });
    if (value === 0n) throw new RuleEnded(breach());
  }

  /** Makes a call again, with tracing on. */
  trace(call: ProbeCall): CheckCall {
    const { from: sender, to = this.contract, signature, args } = call;
    const [trace] = this.chain.trace(() => this.#send(call)).calls;
    const json = JSON.stringify(args, (_, value) => (typeof value === "bigint" ? String(value) : value));
    return { action: `${this.chain.nameOf(to)}.${signature}`, args: JSON.parse(json), sender, trace };
  }

  #send({ from, to = this.contract, signature, args }: ProbeCall): Outcome {
    const outcome = this.chain.evm.call({ from, to, data: functionCoder(signature).input.encode(args), gas: GAS });
    this.cost +=
      CALL_COST + (outcome.status === Status.Success || outcome.status === Status.Revert ? outcome.gasUsed : 0);
    return outcome;
  }

  #record(call: ProbeCall, must?: Expectation): Outcome {
    this.calls.push(call);
    if (!this.#recorder) return this.#send(call);
    let outcome: Outcome | undefined;
    const [statement] = this.#recorder.record(() => {
      outcome = this.#send(call);
    });
    this.statements.push({ ...statement, must } as Statement);
    return outcome as Outcome;
  }
}

function returnsFlag({ signature }: ProbeCall): boolean {
  return /^(transfer|transferFrom|approve)\(/.test(signature);
}

function wentThrough({ status, output }: Outcome): boolean {
  return status === Status.Success && (output.length < 32 || readWord(output) !== 0n);
}

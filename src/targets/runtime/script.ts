/**
 * A finding as typed statements: what sets the chain up, the calls, and what must hold. Every kind of target states
 * its findings this way, and `findings/export` turns them into Solidity.
 */

import type { Chain } from "../../chain/index.ts";
import type { Address, EnvironmentKey, Log, Reply, Snapshot, Status } from "../../evm/index.ts";
import type { Artifact } from "../../project/build.ts";
import type { KnownSecrets } from "../secrets/secrets.ts";

export interface TestScript {
  /** It has run the script and is still in the final state, so that the writer can ask it about addresses. */
  chain: Chain;
  /** The number of the block at which the chain was forked. */
  forkBlock?: string;
  /** The test reads these from its environment. */
  secrets?: KnownSecrets;
  /** Accounts without code that answered calls, and may have called back. */
  standIns?: readonly Address[];
  setUp: Statement[];
  /** The last statements are the check: a call that has a `must`, a `require`, or a `skip`. */
  body: Statement[];
}

/** What a test adds to a finding's calls in order to tell whether the bug is there. */
export interface StatedCheck {
  /** Before the first step. */
  first?: Statement[];
  /** Before the last step. */
  before?: Statement[];
  /** How the last step has to end. */
  must?: Expectation;
  after?: Statement[];
}

export type Statement =
  | DeployStatement
  | CallStatement
  /** Statements that take effect together or not at all. */
  | { kind: "atomic"; statements: Statement[]; must?: Expectation }
  | { kind: "deal"; account: Address; before: bigint; after: bigint }
  | { kind: "environment"; key: EnvironmentKey; before: bigint; after: bigint }
  | { kind: "store"; address: Address; slot: bigint; value: bigint }
  /** Adds to the word in a slot, whatever that holds. */
  | { kind: "shift"; address: Address; slot: bigint; by: bigint }
  | { kind: "etch"; address: Address; code: Uint8Array }
  /** From here on, calls whose input begins with `data` get the reply. */
  | { kind: "mock"; to: Address; data: Uint8Array; reply: Reply }
  /** Sets a variable, which is a `uint256` unless it is a `bool`. */
  | { kind: "let"; name: string; value: Expression; isBoolean?: boolean }
  | { kind: "require"; condition: Expression }
  /** Ends the test as skipped, where Solidity cannot tell whether the bug is there. */
  | { kind: "skip"; reason: string; unless?: Expression };

export interface ScriptTransaction {
  from: Address;
  /** Default: `from`. */
  origin?: Address;
  value: bigint;
  gas: number;
  /** How it ended when it was recorded. */
  status: Status;
  output: Uint8Array;
  /** The journal's position after it, unless it was undone. */
  after?: Snapshot;
  /** The contracts that it created from inside, in the order in which their constructors began. */
  creations: InnerCreation[];
  /** The names of the cheatcodes that it called. */
  cheatcodes: ReadonlySet<string>;
}

export interface InnerCreation {
  address: Address;
  creator: Address;
  artifact: Artifact | undefined;
  /** The creator's nonce. A contract made by `CREATE2` has none. */
  nonce?: bigint;
}

export interface DeployStatement extends ScriptTransaction {
  kind: "deploy";
  address: Address;
  artifact: Artifact | undefined;
  /** The constructor's arguments; without an artifact, the whole creation code. */
  data: Uint8Array;
}

export interface CallStatement extends ScriptTransaction {
  kind: "call";
  to: Address;
  data: Uint8Array;
  /** What stand-ins did each time that they were called during it, in order. */
  answers: StandInAnswer[];
  /** Without one, a call of set-up must succeed and a later call may end in any way. */
  must?: Expectation;
  /** It asks a property, and is not one of the calls that cause the bug. */
  isCheck?: boolean;
}

export interface StandInAnswer {
  account: Address;
  selector: number;
  isStatic: boolean;
  statements: (CallStatement | DeployStatement)[];
  status: Status;
  output: Uint8Array;
}

/** How a call ends once the bug is gone. */
export type Expectation =
  /** With `orSkip`, a harness may also reject its inputs, as `vm.assume` does. */
  | { kind: "succeed"; orSkip?: boolean }
  /** `data` is the whole revert data, or only its start. */
  | { kind: "revert"; data?: Uint8Array; isWhole?: boolean }
  | { kind: "return"; data: Uint8Array }
  /** It emits exactly these. */
  | { kind: "emit"; logs: readonly Pick<Log, "address" | "topics" | "data">[] }
  /** It may revert, but not with one of these panics, nor with `messages` because a test's assertion failed. */
  | { kind: "notAssert"; panics: readonly number[]; messages?: boolean }
  /** It does not end in `INVALID`, which is a failed `assert` before Solidity 0.8. */
  | { kind: "notInvalid" }
  /** It emits at least one of these. */
  | { kind: "emitOne"; signatures: readonly string[] }
  | { kind: "notEmit"; signatures: readonly string[] };

export interface ScriptView {
  from?: Address;
  to: Address;
  data: Uint8Array;
}

export type ScriptOperator = "==" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "-" | "*" | "/" | "&&" | "||";

/** Numbers are `uint256`. */
export type Expression =
  | { kind: "number"; value: bigint }
  | { kind: "variable"; name: string }
  | { kind: "ether"; account: Address }
  | { kind: "slot"; address: Address; slot: bigint; mask?: bigint }
  /** The first word that a view returns. */
  | ({ kind: "view" } & ScriptView)
  /** Whether a view ends in exactly this way. */
  | ({ kind: "answers"; succeeded: boolean; output: Uint8Array } & ScriptView)
  | { kind: "not"; operand: Expression }
  | { kind: "binary"; operator: ScriptOperator; left: Expression; right: Expression };

export function binary(left: Expression, operator: ScriptOperator, right: Expression): Expression {
  return { kind: "binary", operator, left, right };
}

/** Every statement, with those inside it, in the order in which they begin. */
export function flatten(statements: readonly Statement[]): Statement[] {
  return statements.flatMap((statement) => {
    if ("statements" in statement) return [statement, ...flatten(statement.statements)];
    if (statement.kind !== "call") return [statement];
    return [statement, ...statement.answers.flatMap((answer) => flatten(answer.statements))];
  });
}

export function isTransaction(statement: Statement): statement is CallStatement | DeployStatement {
  return statement.kind === "call" || statement.kind === "deploy";
}

/** One step's statements, with its transactions made one. `must` is held against that one. */
export function asOneTransaction(statements: readonly Statement[], must?: Expectation): Statement[] {
  const first = statements.findIndex(isTransaction);
  if (first < 0) return [...statements];
  const rest = statements.slice(first);
  const [only] = rest;
  const whole: Statement =
    rest.length === 1 && only.kind === "call" ? { ...only, must } : { kind: "atomic", statements: rest, must };
  return [...statements.slice(0, first), whole];
}

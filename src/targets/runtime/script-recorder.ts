/** Turns whatever a target does to its chain into the statements of a script. It slows every call: use it to export. */

import { isDeepStrictEqual } from "node:util";
import { fromCreate } from "ox/ContractAddress";
import {
  CHEATCODE_ADDRESS,
  type Chain,
  isToolAddress,
  LIBRARY_DEPLOYER,
  NO_BYTES,
  readWord,
  STASH_ADDRESS,
  selectorOf,
} from "../../chain/index.ts";
import { type Address, type Message, type Reply, type Snapshot, Status, type Write } from "../../evm/index.ts";
import type { CallStatement, DeployStatement, InnerCreation, StandInAnswer, Statement } from "./script.ts";

/** A script states these even if they never change, since forge starts from other values than the engine. */
const ENVIRONMENT_KEYS = ["timestamp", "number", "chainId", "baseFee", "coinbase", "prevrandao", "gasPrice"] as const;

type Recorded = (CallStatement | DeployStatement) & { cheatcodes: Set<string> };

/** A transaction's place in the journal, and what it wrote there. */
interface Span {
  statement: Recorded;
  before: Snapshot;
  after: Snapshot;
  writes: Write[];
}

interface OpenFrame {
  /** Set for a transaction, and for a call that a stand-in makes. */
  statement?: Recorded;
  /** Set for a frame that runs a stand-in. */
  answer?: StandInAnswer;
}

export class ScriptRecorder {
  /** Accounts that the target serves from TypeScript. What they do when they are called is recorded too. */
  standIns: readonly Address[] = [];
  /** Says that the transaction which is beginning is no part of the script, as one that only looks is not. */
  ignores: (message: Message) => boolean = () => false;
  readonly chain: Chain;
  readonly #frames: OpenFrame[] = [];
  #statements: Statement[] = [];
  #spans: Span[] = [];
  /** Writes before this position have been recorded. */
  #position: Snapshot;
  #began: Snapshot = 0;
  readonly #numbers = new Set<bigint>();

  /** Make it before anything is done to the chain. */
  constructor(chain: Chain) {
    this.chain = chain;
    this.#position = chain.evm.state.snapshot();
    for (const key of ENVIRONMENT_KEYS) {
      const value = chain.evm.state.environment(key);
      this.#statements.push({ kind: "environment", key, before: value, after: value });
    }
    chain.evm.observe({
      enter: (message) => void this.#enter(message),
      exit: (message, reply) => void this.#exit(message, reply),
    });
  }

  /** The words of every call so far, and its ether, the latest first. */
  numbers(): bigint[] {
    return [...this.#numbers].reverse();
  }

  /** All that has happened so far and left a mark: a call that failed, changed nothing or was undone is left out. */
  takeSetUp(): Statement[] {
    this.#catchUp();
    this.#numbers.clear();
    const lasting = new Set<Statement>(this.#spans.flatMap((span) => (span.writes.length > 0 ? span.statement : [])));
    return this.#take().filter((statement) => !("status" in statement) || lasting.has(statement));
  }

  /** What `run` does, whether or not it lasts. Whatever happened since the last recording is passed over. */
  record(run: () => void): Statement[] {
    this.#take();
    this.#position = this.chain.evm.state.snapshot();
    run();
    this.#catchUp();
    return this.#take();
  }

  #take(): Statement[] {
    const { state } = this.chain.evm;
    for (const { statement, after } of this.#spans) {
      statement.after = after;
      statement.creations = statement.creations.filter(({ address }) => state.codeBase(address) >= 0);
    }
    const statements = this.#statements;
    this.#statements = [];
    this.#spans = [];
    return statements;
  }

  /** Forgets where undone transactions lay in the journal, and records what was written outside any transaction. */
  #catchUp(): void {
    const { state } = this.chain.evm;
    const now = state.snapshot();
    const isUndone = ({ before, after, writes }: Span): boolean =>
      after > now || !isDeepStrictEqual(state.writes(before, after), writes);
    for (let last = this.#spans.at(-1); last && isUndone(last); last = this.#spans.at(-1)) {
      this.#position = Math.min(this.#position, last.before);
      this.#spans.pop();
    }
    const created = this.#spans.at(-1)?.statement;
    const writes = state.changes(Math.min(this.#position, now), now);
    // After a transaction's frame has ended, the engine stores a new contract's code and clears destroyed accounts.
    const destroyed = writes.flatMap((write) =>
      write.kind === "code" && write.after.length === 0 ? write.address : [],
    );
    for (const write of writes) {
      if (write.kind === "code" && created?.kind === "deploy" && created.address === write.address) continue;
      if (write.kind !== "environment" && destroyed.includes(write.address)) continue;
      // The engine marks an account that it serves with a byte of code.
      if (write.kind === "code" && write.after.length === 1 && write.after[0] === 0) continue;
      const statement = statementOf(write);
      if (statement) this.#statements.push(statement);
    }
    this.#position = now;
  }

  #enter(message: Message): void {
    const { depth, kind, address, caller, input, isStatic } = message;
    // A cheatcode may abort a transaction, whose frames then never end.
    this.#frames.length = depth;
    const frame: OpenFrame = {};
    const parent = this.#frames.at(-1);
    const running = this.#frames.findLast(({ statement }) => statement)?.statement;
    this.#frames.push(frame);
    if (depth === 0) {
      if (this.ignores(message)) return;
      this.#catchUp();
      this.#began = this.#position;
      frame.statement = this.#begin(message);
      this.#numbers.add(message.value);
      for (let at = 4; kind === "call" && at + 32 <= input.length; at += 32) this.#numbers.add(readWord(input, at));
      // Forge deploys the libraries that a test needs.
      if (caller !== LIBRARY_DEPLOYER) this.#statements.push(frame.statement);
    } else if (parent?.answer) {
      frame.statement = this.#begin(message);
      parent.answer.statements.push(frame.statement);
    }
    const outermost = this.#frames[0].statement;
    if (!outermost || !running) return;
    if (address === CHEATCODE_ADDRESS) {
      const name = this.chain.cheats.coderOf(selectorOf(input))?.name;
      if (name) running.cheatcodes.add(name);
    } else if (kind === "create" || kind === "create2") {
      outermost.creations.push(this.#creationOf(message));
    } else if (running.kind === "call" && this.standIns.includes(message.codeAddress)) {
      const selector = selectorOf(input);
      frame.answer = { account: address, selector, isStatic, statements: [], status: Status.Success, output: NO_BYTES };
      running.answers.push(frame.answer);
    }
  }

  #exit({ depth }: Message, { status, output }: Reply): void {
    const { statement, answer } = this.#frames[depth];
    for (const ended of [statement, answer]) {
      if (!ended) continue;
      ended.status = status;
      ended.output = output;
    }
    if (depth > 0 || !statement) return;
    const { state } = this.chain.evm;
    const before = this.#began;
    const after = status === Status.Success ? state.snapshot() : before;
    this.#spans.push({ statement, before, after, writes: state.writes(before, after) });
    this.#position = after;
  }

  #begin({ kind, caller: from, address, input, value, gas }: Message): Recorded {
    const status: Status = Status.Revert;
    const { origin } = this.chain.evm;
    const transaction = {
      from,
      origin,
      value,
      gas,
      status,
      output: NO_BYTES,
      creations: [],
      cheatcodes: new Set<string>(),
    };
    if (kind !== "create" && kind !== "create2") {
      return { ...transaction, kind: "call", to: address, data: input, answers: [] };
    }
    const { artifact, args: data = input } = this.chain.accounts.codes.creation(input) ?? {};
    return { ...transaction, kind: "deploy", address, artifact, data };
  }

  #creationOf({ kind, address, caller: creator, input }: Message): InnerCreation {
    const next = this.chain.evm.state.nonce(creator);
    const isIt = (nonce: bigint): boolean =>
      nonce >= 0n && fromCreate({ from: creator, nonce }).toLowerCase() === address;
    const artifact = this.chain.accounts.codes.creation(input)?.artifact;
    return { address, creator, artifact, nonce: kind === "create" ? [next - 1n, next].find(isIt) : undefined };
  }
}

/** Nonces follow from the calls, and the tools' own accounts hold nothing that a test would set. */
function statementOf(write: Write): Statement | undefined {
  if (write.kind === "environment") return write;
  const { address } = write;
  if (write.kind === "nonce" || address === STASH_ADDRESS || isToolAddress(address)) return undefined;
  if (write.kind === "storage") return { kind: "store", address, slot: write.slot, value: write.after };
  if (write.kind === "code") return { kind: "etch", address, code: write.after };
  return { kind: "deal", account: address, before: write.before, after: write.after };
}

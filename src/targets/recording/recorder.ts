/** Records the calls that tests and scripts make to the contracts under test, and what cheatcodes change in between. */

import { type Chain, CREATE2_FACTORY, isToolAddress, LIBRARY_DEPLOYER } from "../../chain/index.ts";
import { type Address, type Message, type Reply, type Snapshot, Status } from "../../evm/index.ts";
import { isDriver } from "./contracts.ts";
import type { RecordedStep } from "./steps.ts";

/** A frame whose calls are steps, one that is a step itself, or one inside a step. */
type FrameRole = "driver" | "step" | "inner";

export interface RecorderOptions {
  /** Static calls are left out unless this is set. */
  views?: boolean;
}

/**
 * A driver is a test, a script or a helper that inherits from one. Its calls to other contracts are the steps, and so is
 * a transaction that goes straight to another contract.
 */
export class StepRecorder {
  readonly #chain: Chain;
  readonly #views: boolean;
  readonly #frames: { role: FrameRole; before: Snapshot; stepCount: number; since: Snapshot; origin: Address }[] = [];
  readonly #steps: RecordedStep[] = [];
  readonly #unobserve: () => void;
  /** The writes before this position are in the steps. */
  #since: Snapshot;

  constructor(chain: Chain, { views = false }: RecorderOptions = {}) {
    this.#chain = chain;
    this.#views = views;
    this.#since = chain.evm.state.snapshot();
    this.#unobserve = chain.evm.observe({
      enter: (message) => void this.#enter(message),
      exit: (message, result) => void this.#exit(message, result),
    });
  }

  /** Ends the recording, and returns its steps. */
  finish(): RecordedStep[] {
    this.#unobserve();
    this.#keepWrites(this.#chain.evm.state.snapshot());
    return this.#steps;
  }

  #roleOf({ kind, address, caller, input, isStatic }: Message): FrameRole {
    const parent = this.#frames.at(-1)?.role ?? "driver";
    if (parent !== "driver" || isToolAddress(address) || caller === LIBRARY_DEPLOYER) return "inner";
    if (kind === "delegatecall" || kind === "callcode") return "driver";
    const { accounts } = this.#chain;
    const artifact = kind.startsWith("create") ? accounts.codes.creation(input)?.artifact : accounts.identify(address);
    if (artifact && isDriver(artifact) && address !== CREATE2_FACTORY) return "driver";
    return isStatic && !this.#views ? "inner" : "step";
  }

  #enter(message: Message): void {
    const { evm } = this.#chain;
    const role = this.#roleOf(message);
    const before = evm.state.snapshot();
    this.#frames.push({ role, before, stepCount: this.#steps.length, since: this.#since, origin: evm.origin });
  }

  #exit(message: Message, { status, output }: Reply): void {
    const frame = this.#frames.pop();
    if (!frame || frame.role === "inner") return;
    const succeeded = status === Status.Success;
    if (frame.role === "driver") {
      if (succeeded) return;
      // The steps of a driver that reverts are undone with it.
      this.#steps.length = frame.stepCount;
      this.#since = frame.since;
      return;
    }
    const { kind, caller: from, address, value, input, isStatic } = message;
    const { origin } = frame;
    this.#keepWrites(frame.before);
    if (succeeded) this.#since = this.#chain.evm.state.snapshot();
    if (!kind.startsWith("create")) {
      this.#steps.push({ kind: "call", from, to: address, data: input, value, origin, succeeded, isStatic, output });
    } else if (succeeded) this.#steps.push({ kind: "create", from, code: input, value, origin, address });
  }

  #keepWrites(until: Snapshot): void {
    const wait = { kind: "wait" as const, seconds: 0n, blocks: 0n };
    const last = this.#steps.at(-1);
    const writes = this.#chain.evm.state.changes(this.#since, until).filter((write) => {
      // The engine stores a new contract's code after its frame has ended.
      if (write.kind === "code" && last?.kind === "create" && last.address === write.address) return false;
      if (write.kind !== "environment" || (write.key !== "timestamp" && write.key !== "number")) return true;
      wait[write.key === "timestamp" ? "seconds" : "blocks"] = write.after - write.before;
      return false;
    });
    if (writes.length > 0) this.#steps.push({ kind: "writes", writes });
    if (wait.seconds !== 0n || wait.blocks !== 0n) this.#steps.push(wait);
    this.#since = until;
  }
}

/** The steps of whatever `run` does on an open chain. */
export function recordSteps(chain: Chain, run: () => void, options?: RecorderOptions): RecordedStep[] {
  const recorder = new StepRecorder(chain, options);
  try {
    run();
  } catch (error) {
    recorder.finish();
    throw error;
  }
  return recorder.finish();
}

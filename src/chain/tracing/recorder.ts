/** Watches transactions and keeps their frames as a tree, undecoded. */

import { type Evm, type Log, type Message, type Reply, Status } from "../../evm/index.ts";
import type { Artifact, Build } from "../../project/build.ts";
import type { Accounts } from "../accounts.ts";
import { CHEATCODE_ADDRESS } from "../addresses.ts";
import { equalBytes } from "../bytes.ts";
import { ASSUME_OUTPUT } from "../reverts.ts";
import { Cursor } from "../source/cursor.ts";
import { placeAt } from "../source/spans.ts";
import { type CodePart, type Position, trustedMapOf } from "../source/trusted-map.ts";
import type { SourcePlace } from "../trace.ts";

export interface RecordedFrame {
  message: Message;
  /** Whose code ran. */
  artifact: Artifact | undefined;
  cursor: Cursor | undefined;
  /** Where its caller was, or the nearest frame above that has been in such a source. */
  calledFrom: Position;
  result: Reply;
  children: RecordedNode[];
  lastCall?: RecordedFrame;
  /** It succeeded, and an expectation of its caller's failed it. */
  isOverruled?: boolean;
}

export type RecordedNode = RecordedFrame | (Log & { position: Position });

export function isCreation(message: Message): boolean {
  return message.kind === "create" || message.kind === "create2";
}

export function codeOf(accounts: Accounts, message: Message): [Artifact | undefined, CodePart] {
  if (isCreation(message)) return [accounts.codes.creation(message.input)?.artifact, "creation"];
  return [accounts.identify(message.codeAddress), "runtime"];
}

export function recordFrames<Value>(
  evm: Evm,
  build: Build,
  accounts: Accounts,
  run: () => Value,
  afterFrame?: (frame: RecordedFrame) => void,
): { value: Value; roots: RecordedFrame[] } {
  const roots: RecordedFrame[] = [];
  const open: RecordedFrame[] = [];
  let cursor: Cursor | undefined;
  let closed: RecordedFrame | undefined;

  const here = (): Position => {
    const frame = open.at(-1);
    return { any: frame?.cursor?.any ?? frame?.calledFrom.any, own: frame?.cursor?.own ?? frame?.calledFrom.own };
  };

  // Expectations are observers too, and may fail a frame that succeeded. This one stays behind them all.
  const watchVerdicts = (): (() => void) =>
    evm.observe({
      exit(_message, { status, output }) {
        if (closed?.result.status !== Status.Success) return undefined;
        closed.result = { ...closed.result, status, output };
        closed.isOverruled = status !== Status.Success;
        return undefined;
      },
    });

  const stop = evm.observe({
    enter(message) {
      if (message.depth === 0) open.length = 0;
      const [artifact, part] = codeOf(accounts, message);
      const calledFrom = here();
      cursor = artifact && new Cursor(trustedMapOf(build, artifact, part));
      // Only an `assume` that aborts the transaction ends frames without a word.
      const result = { status: Status.Revert, output: ASSUME_OUTPUT };
      const frame: RecordedFrame = { message, artifact, cursor, calledFrom, result, children: [] };
      const parent = open.at(-1);
      (parent?.children ?? roots).push(frame);
      if (parent) parent.lastCall = frame;
      open.push(frame);
      return undefined;
    },
    exit(message, { status, output, gasUsed }) {
      closed = open.pop();
      if (closed) closed.result = { status, output, gasUsed };
      cursor = open.at(-1)?.cursor;
      if (closed) afterFrame?.(closed);
      if (message.address === CHEATCODE_ADDRESS) {
        stopVerdicts();
        stopVerdicts = watchVerdicts();
      }
      return undefined;
    },
    log(log) {
      cursor?.followEvent();
      open.at(-1)?.children.push({ ...log, position: here() });
    },
    jump: (from, to) => cursor?.follow(from, to),
  });
  let stopVerdicts = watchVerdicts();
  try {
    return { value: run(), roots };
  } finally {
    stop();
    stopVerdicts();
  }
}

/** The call whose failure this frame only passed on, if any. */
function cause(frame: RecordedFrame): RecordedFrame | undefined {
  const call = frame.lastCall;
  if (!call || call.result.status === Status.Success || call.isOverruled) return undefined;
  if (!equalBytes(call.result.output, frame.result.output)) return undefined;
  // Empty outputs are equal by chance, unless the frame got no further than the call.
  const stayed = !frame.cursor?.own || call.calledFrom.own?.line === frame.cursor.own.line;
  return frame.result.output.length > 0 || stayed ? call : undefined;
}

/** Where a failure began: the innermost line of the project's own, or else of any source. */
export function originOf(build: Build, frame: RecordedFrame): SourcePlace | undefined {
  let position: Position = {};
  for (let failed: RecordedFrame | undefined = frame; failed; failed = cause(failed)) {
    position = { any: failed.cursor?.any ?? position.any, own: failed.cursor?.own ?? position.own };
  }
  return placeOf(build, position);
}

export function placeOf(build: Build, { own, any }: Position): SourcePlace | undefined {
  const range = own ?? any;
  return range && placeAt(build, range.path, range);
}

export function lastFailure(build: Build, roots: readonly RecordedFrame[]): SourcePlace | undefined {
  const failed = roots.findLast((root) => root.result.status !== Status.Success);
  return failed && originOf(build, failed);
}

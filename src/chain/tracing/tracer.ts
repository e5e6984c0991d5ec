/** Turns recorded frames into the call trees and state changes that reports show. */

import { type Address, type Message, type Snapshot, Status } from "../../evm/index.ts";
import { CHEATCODE_ADDRESS, CONSOLE_ADDRESS } from "../addresses.ts";
import type { CheatChain } from "../cheatcodes/cheat.ts";
import { formatConsoleLog } from "../cheatcodes/console.ts";
import { URL_PATTERN } from "../cheatcodes/outside.ts";
import { declarationOf } from "../source/declaration.ts";
import type { CallTrace, SourcePlace, StateChange, TraceNode } from "../trace.ts";
import {
  isCreation,
  lastFailure,
  originOf,
  placeOf,
  type RecordedFrame,
  type RecordedNode,
  recordFrames,
} from "./recorder.ts";
import { transferOf } from "./transfers.ts";

export interface Traced<Value> {
  value: Value;
  /** One for each transaction that `run` made. */
  calls: CallTrace[];
  /** Storage and ether balances. */
  changes: StateChange[];
  /** Where the last transaction that failed did so, in the project's own code if that took part. */
  place?: SourcePlace;
  /** Where each event of the last transaction was emitted, in the order of `evm.logs()`. */
  logPlaces: (SourcePlace | undefined)[];
  /** Where DSTest's failed flag was first set. */
  flagPlace?: SourcePlace;
  /** `console.log` lines, in order. */
  console: string[];
}

/** A loop that runs until its gas is gone can make a million calls. The first and last of them tell the story. */
const SHOWN_CHILDREN = 1000;

const KEY_TAKERS = /^(?:addr|sign\w*|createWallet|rememberKeys?|deriveKey|publicKey\w+|createEd25519Key)$/;
const SECRET_GIVERS = /^(?:env(?!Exists)\w+|resolveEnv|createWallet|createEd25519Key|deriveKey)$/;

export function trace<Value>(chain: CheatChain, run: () => Value): Traced<Value> {
  const { evm, build, accounts, storage } = chain;
  const outerSightings = accounts.sightings;
  const sightings = outerSightings ?? { labels: new Map(), artifacts: new Map() };
  const start = evm.state.snapshot();
  const { preimages } = evm.recording;
  accounts.sightings = sightings;
  evm.record({ preimages: true });
  try {
    const watched = (): Value => chain.cheats.withoutShortcuts(run);
    const wasFlagged = chain.cheats.failedFlag;
    let flagPlace: SourcePlace | undefined;
    const { value, roots } = recordFrames(evm, build, accounts, watched, ({ message, calledFrom }) => {
      if (message.depth === 0) storage.learn();
      const mayFlag = !wasFlagged && message.address === CHEATCODE_ADDRESS;
      if (mayFlag && chain.cheats.failedFlag) flagPlace ??= placeOf(build, calledFrom);
    });
    const lines: string[] = [];
    for (const node of everyNode(roots)) {
      if (!("message" in node)) continue;
      const { message, artifact } = node;
      if (message.address === CONSOLE_ADDRESS) lines.push(consoleLine(chain, message));
      else if (artifact && message.kind === "delegatecall") storage.noteDelegation(message.address, artifact);
      else if (artifact && isCreation(message)) sightings.artifacts.set(message.address, artifact);
    }
    const calls = roots.map((root) => describeFrame(chain, root));
    const logPlaces = everyNode(roots.slice(-1)).flatMap((node) =>
      "message" in node ? [] : [placeOf(build, node.position)],
    );
    const changes = describeChanges(chain, start);
    return { value, calls, changes, place: lastFailure(build, roots), logPlaces, flagPlace, console: lines };
  } finally {
    accounts.sightings = outerSightings;
    evm.record({ preimages });
  }
}

function consoleLine({ cheats }: CheatChain, { input }: Message): string {
  return cheats.outside.conceal(formatConsoleLog(input));
}

function everyNode(roots: readonly RecordedFrame[]): RecordedNode[] {
  const nodes: RecordedNode[] = [];
  const pending: RecordedNode[] = roots.toReversed();
  for (let node = pending.pop(); node; node = pending.pop()) {
    nodes.push(node);
    if ("message" in node) for (const child of node.children.toReversed()) pending.push(child);
  }
  return nodes;
}

function describeChanges(chain: CheatChain, start: Snapshot): StateChange[] {
  const changes = chain.storage.changes(start).map((change) => chain.storage.describe(change));
  for (const write of chain.evm.state.changes(start)) {
    if (write.kind !== "balance") continue;
    const contract = chain.nameOf(write.address);
    changes.push({ contract, variable: "ether balance", before: `${write.before}`, after: `${write.after}` });
  }
  return changes;
}

function describeFrame(chain: CheatChain, frame: RecordedFrame): CallTrace {
  const { message, result } = frame;
  const succeeded = result.status === Status.Success;
  const place = succeeded ? undefined : originOf(chain.build, frame);
  const declaredAt = message.depth === 0 ? functionOf(chain, frame) : undefined;
  const described: CallTrace = {
    type: "call",
    kind: message.kind,
    text: describeMessage(chain, frame),
    caller: chain.nameOf(message.caller),
    value: `${message.value}`,
    succeeded,
    result: succeeded ? describeOutput(chain, frame) : chain.decoder.describeFailure(result),
    gasUsed: result.gasUsed ?? 0,
    ...(place && { place }),
    ...(declaredAt && { declaredAt }),
    children: describeChildren(chain, frame),
  };
  return message.address === CHEATCODE_ADDRESS ? withoutSecrets(described) : described;
}

/** A proxy's function is that of the code to which it delegates. */
function functionOf(chain: CheatChain, frame: RecordedFrame): SourcePlace | undefined {
  const { message, artifact, lastCall } = frame;
  const coder = isCreation(message) ? undefined : chain.decoder.call(message.codeAddress, message.input)?.coder;
  const place = artifact && coder && declarationOf(chain.build, artifact, coder);
  if (place) return chain.build.ownSources.includes(place.path) ? place : undefined;
  return lastCall?.message.kind === "delegatecall" ? functionOf(chain, lastCall) : undefined;
}

/** Traces end up in reports that are handed on. Variables, private keys and RPC URLs must not. */
function withoutSecrets(call: CallTrace): CallTrace {
  const name = /\.(\w+)\(/.exec(call.text)?.[1] ?? "";
  const text = KEY_TAKERS.test(name) ? call.text.replace(/\(.*/s, "(…)") : call.text.replace(URL_PATTERN, "<url>");
  const isSecret = call.succeeded && SECRET_GIVERS.test(name);
  return { ...call, text, result: isSecret ? "<hidden>" : call.result.replace(URL_PATTERN, "<url>") };
}

function describeChildren(chain: CheatChain, { children }: RecordedFrame): TraceNode[] {
  const describe = (child: RecordedNode): TraceNode => {
    if (!("message" in child)) {
      const transfer = transferOf(chain, child);
      return { type: "event", text: chain.decoder.describeEvent(child), ...(transfer && { transfer }) };
    }
    if (child.message.address !== CONSOLE_ADDRESS) return describeFrame(chain, child);
    return { type: "console", text: consoleLine(chain, child.message) };
  };
  if (children.length <= SHOWN_CHILDREN) return children.map(describe);
  const gap: TraceNode = { type: "console", text: `… ${children.length - SHOWN_CHILDREN} more calls and events` };
  const half = SHOWN_CHILDREN / 2;
  return [...children.slice(0, half).map(describe), gap, ...children.slice(-half).map(describe)];
}

const PRECOMPILES = "ecrecover sha256 ripemd160 identity modexp ecAdd ecMul ecPairing blake2f pointEvaluation".split(
  " ",
);

function precompileAt(address: Address): string | undefined {
  return PRECOMPILES[Number(address) - 1];
}

function describeMessage({ decoder, accounts }: CheatChain, { message }: RecordedFrame): string {
  const precompile = precompileAt(message.codeAddress);
  if (precompile) return `${precompile}(${decoder.describeData(message.input, undefined)})`;
  if (!isCreation(message)) return decoder.describeCall(message.codeAddress, message.input);
  const creation = accounts.codes.creation(message.input);
  if (!creation) return `new contract (${message.input.length} bytes of code)`;
  const inputs = creation.artifact.abi.find((item) => item.type === "constructor")?.inputs ?? [];
  return `new ${creation.artifact.name}(${decoder.describeData(creation.args, inputs)})`;
}

function describeOutput(chain: CheatChain, { message, result }: RecordedFrame): string {
  if (isCreation(message)) return chain.nameOf(message.address);
  return chain.decoder.describeData(
    result.output,
    chain.decoder.call(message.codeAddress, message.input)?.coder.item.outputs,
  );
}

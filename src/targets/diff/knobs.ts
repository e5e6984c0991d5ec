/** What one call depends on apart from its arguments, each as a premise that can be given other values. */

import { bitsOf, type Chain, isToolAddress, NO_BYTES, readWord, wordToBytes } from "../../chain/index.ts";
import { type Address, type Frame, Status } from "../../evm/index.ts";
import { immutablesAt, type Premise, readBits } from "./premises.ts";
import { CALLER_BACK, type Side, type SideTransaction } from "./side.ts";

/** A number that the call reads. */
export interface Knob {
  current: bigint;
  bits: number;
  isSigned: boolean;
  premiseOf(value: bigint): Premise;
}

export interface Dependencies {
  /** The last that the call read comes first. */
  knobs: Knob[];
  /** Outside contracts that fail, each in one way. */
  failures: Premise[];
  /** Each lock that the call takes, as it stands while the call is under way. A call back finds it so. */
  locks: Extract<Premise, { kind: "variable" }>[];
}

/** A lock or a version is a number that no sequence of calls leaves at another value. */
const FIXED_NAME = /status|lock(ed)?_?$|entered|initiali[sz]|version/i;
const NUMBER_TYPE = /^(u?)int(\d+)$/;
const MAX_ANSWER_WORDS = 8;
/** Precompiles lie below it. */
const LEAST_CONTRACT = 0x200n;

function variableKnobs(chain: Chain, address: Address, slot: bigint): Knob[] {
  return chain.storage.locate(address, slot).flatMap(({ variable, path, type, offset, size }) => {
    const last = path.at(-1);
    const name = last?.kind === "field" ? last.name : variable;
    const number = NUMBER_TYPE.exec(type);
    if (!number || last?.kind === "length" || FIXED_NAME.test(name)) return [];
    const bits = { slot, offset, size };
    return {
      current: readBits(chain, address, bits),
      bits: 8 * size,
      isSigned: number[1] === "",
      premiseOf: (value) => ({ kind: "variable", address, value, ...bits }),
    };
  });
}

/** `word` is what a call first put in a slot that it later put back. */
function locksIn(chain: Chain, address: Address, slot: bigint, word: bigint): Dependencies["locks"] {
  return chain.storage.locate(address, slot).flatMap(({ path, offset, size }) => {
    const value = bitsOf({ offset, size }, word);
    const isLock = path.length === 0 && value !== readBits(chain, address, { slot, offset, size });
    return isLock ? { kind: "variable", address, slot, offset, size, value } : [];
  });
}

function immutableKnobs(chain: Chain, address: Address): Knob[] {
  const code = chain.evm.state.code(address);
  return [...immutablesAt(chain, address)].map(([name, [at]]) => ({
    current: readWord(code, at),
    // The width is not known here, and few amounts need more.
    bits: 128,
    isSigned: false,
    premiseOf: (value) => ({ kind: "immutable", address, name, value }),
  }));
}

function answerKnobs({ decoder }: Chain, { address: to, input: data, output }: Frame): Knob[] {
  const outputs = decoder.call(to, data)?.coder.item.outputs ?? [];
  if (outputs.length > MAX_ANSWER_WORDS || output.length !== 32 * outputs.length) return [];
  return outputs.flatMap(({ type }, index) => {
    const number = NUMBER_TYPE.exec(type === "bool" ? "uint1" : type);
    if (!number) return [];
    const isSigned = number[1] === "";
    const premiseOf = (value: bigint): Premise => {
      const changed = new Uint8Array(output);
      changed.set(
        wordToBytes(isSigned ? BigInt.asUintN(256, BigInt.asIntN(Number(number[2]), value)) : value),
        32 * index,
      );
      return { kind: "answer", to, data, reply: { status: Status.Success, output: changed } };
    };
    const bits = Number(number[2]);
    return { current: BigInt.asUintN(bits, readWord(output, 32 * index)), bits, isSigned, premiseOf };
  });
}

/** It reverts, or returns false where it returned true. */
function failuresOf({ address: to, input: data, output }: Frame): Premise[] {
  const replies = [{ status: Status.Revert, output: NO_BYTES }] as { status: Status; output: Uint8Array }[];
  if (output.length === 32 && readWord(output) === 1n)
    replies.push({ status: Status.Success, output: new Uint8Array(32) });
  return replies.map((reply) => ({ kind: "answer", to, data, reply }));
}

/** Makes the call and undoes it. `own` are the addresses of the project's contracts. */
export function dependenciesOf(side: Side, transaction: SideTransaction, own: ReadonlySet<Address>): Dependencies {
  const { chain } = side;
  const { evm } = chain;
  const reads = new Map<string, [Address, bigint]>();
  const firstWrites = new Map<string, [Address, slot: bigint, word: bigint]>();
  const unobserve = evm.observe({
    storage(access, address, slot) {
      if (!own.has(address)) return;
      if (access === "write") {
        if (!firstWrites.has(address + slot))
          firstWrites.set(address + slot, [address, slot, evm.state.storage(address, slot)]);
        return;
      }
      reads.delete(address + slot);
      reads.set(address + slot, [address, slot]);
    },
  });
  const { recording } = evm;
  evm.record({ frames: true, preimages: true });
  const { before, status } = side.transact(transaction);
  unobserve();
  const changed = new Set(
    evm.state.changes(before).flatMap((write) => (write.kind === "storage" ? write.address + write.slot : [])),
  );
  evm.state.restore(before);
  const frames = evm.frames();
  chain.storage.learn();
  const variables = [...reads.values()].flatMap(([address, slot]) => variableKnobs(chain, address, slot));
  const restored = status === Status.Success ? [...firstWrites].filter(([key]) => !changed.has(key)) : [];
  const locks = restored.flatMap(([, write]) => locksIn(chain, ...write));
  evm.record(recording);

  const isOutside = ({ address, caller, kind, status, input }: Frame): boolean =>
    own.has(caller) &&
    !own.has(address) &&
    (kind === "call" || kind === "staticcall") &&
    status === Status.Success &&
    address !== CALLER_BACK &&
    !isToolAddress(address) &&
    // Tests give their users such addresses, and send them ether.
    (input.length === 0 || BigInt(address) >= LEAST_CONTRACT);
  const outside = [
    ...new Map(frames.filter(isOutside).map((frame) => [`${frame.address} ${frame.input}`, frame])).values(),
  ];
  const codes = new Set(frames.flatMap(({ address, codeAddress }) => (own.has(address) ? codeAddress : [])));
  return {
    knobs: [
      ...[...codes].flatMap((address) => immutableKnobs(chain, address)),
      ...variables,
      ...outside.flatMap((frame) => (frame.isStatic ? answerKnobs(chain, frame) : [])),
    ].reverse(),
    locks,
    failures: outside.flatMap((frame) => (frame.isStatic ? [] : failuresOf(frame))),
  };
}

/** Plays what tests did after set-up on both versions, each with its own addresses. */

import { type Chain, concatBytes, functionCoder } from "../../chain/index.ts";
import type { Address, Write } from "../../evm/index.ts";
import { playStep } from "../recording/steps.ts";
import type { MovedAddresses } from "./moved.ts";
import type { PreludeStep } from "./plan.ts";

const VIEW_GAS = 1_000_000;

export function playPrelude(chain: Chain, steps: readonly PreludeStep[]): void {
  for (const step of steps) {
    const artifact =
      step.artifact && chain.build.artifacts.find(({ id, creation }) => id === step.artifact && creation.object);
    const code = artifact && concatBytes(chain.creationCode(artifact), step.args ?? new Uint8Array());
    playStep(chain, code && step.kind === "create" ? { ...step, code } : step);
  }
}

export function playOnBoth(shown: Chain, other: Chain, moved: MovedAddresses, steps: readonly PreludeStep[]): void {
  const playOnOther = (step: PreludeStep): void =>
    playPrelude(other, [moved.any ? translated(step, other, moved) : step]);
  const [start, known] = [other.evm.state.snapshot(), moved.mark()];
  for (const step of steps) {
    const [shownBefore, otherBefore] = [shown.evm.state.snapshot(), other.evm.state.snapshot()];
    playPrelude(shown, [step]);
    playOnOther(step);
    moved.learn(shown, shownBefore, other, otherBefore);
  }
  if (moved.mark() === known) return;
  // A test may have paid a contract before it created it, and only now is it known where that one lies.
  other.evm.state.restore(start);
  for (const step of steps) playOnOther(step);
}

function translated(step: PreludeStep, other: Chain, moved: MovedAddresses): PreludeStep {
  if (step.kind === "wait") return step;
  if (step.kind === "writes") return { ...step, writes: translatedFunds(step.writes, other, moved) };
  const from = moved.toOther(step.from);
  return step.kind === "call"
    ? { ...step, from, to: moved.toOther(step.to), data: moved.bytesToOther(step.data) }
    : { ...step, from, args: step.args && moved.bytesToOther(step.args) };
}

/** `deal` writes to a slot that is hashed from the holder's address, so that slot moves with the holder. */
function translatedFunds(writes: readonly Write[], other: Chain, moved: MovedAddresses): Write[] {
  const slots = new Map<string, bigint>();
  for (const token of new Set(writes.flatMap((write) => (write.kind === "storage" ? write.address : [])))) {
    for (const holder of moved.shown) {
      const twins = slotsOfBalance(other, moved.toOther(token), moved.toOther(holder));
      for (const [index, slot] of slotsOfBalance(other, moved.toOther(token), holder).entries()) {
        slots.set(`${token} ${slot}`, twins[index] ?? slot);
      }
    }
  }
  return writes.map((write) => {
    if (write.kind === "environment") return write;
    const address = moved.toOther(write.address);
    if (write.kind !== "storage") return { ...write, address };
    return { ...write, address, slot: slots.get(`${write.address} ${write.slot}`) ?? write.slot };
  });
}

/** The slots that `balanceOf` reads, in order. */
function slotsOfBalance({ evm }: Chain, token: Address, holder: Address): bigint[] {
  const slots: bigint[] = [];
  const before = evm.state.snapshot();
  const unobserve = evm.observe({ storage: (_access, _address, slot) => void slots.push(slot) });
  evm.call({
    from: holder,
    to: token,
    data: functionCoder("balanceOf(address)").input.encode([holder]),
    gas: VIEW_GAS,
  });
  unobserve();
  evm.state.restore(before);
  return slots;
}

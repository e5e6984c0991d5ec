/** A prank belongs to the frame that asked for it, and changes the sender of that frame's calls. */

import {
  CELL_VALUE,
  FRAME,
  FRAME_ACCOUNT,
  FRAME_CODE,
  FRAME_DEPTH,
  FRAME_PRANK_FLAGS,
  FRAME_PRANK_ORIGIN,
  FRAME_PRANK_SENDER,
  OPEN_PRANK_ORIGIN,
  OPEN_PRANK_OWNER,
  OPEN_PRANK_SENDER,
  PRANK_LASTING,
  PRANK_USED,
  PRANKS_OUTLIVE_FRAMES,
  PRANKSTER_PAYS,
} from "../layout";
import { accountAt, hasOption, read } from "./cells";
import { write, writeLimbs } from "./journal";
import { equalsLimbs } from "./words";

const HAS_ORIGIN = 0x100;

export function setPrank(frame: i32, flags: i32, sender: i32, origin: i32): void {
  store<i32>(frame, flags, FRAME_PRANK_FLAGS);
  store<i32>(frame, sender, FRAME_PRANK_SENDER);
  store<i32>(frame, origin, FRAME_PRANK_ORIGIN);
}

/** Counts the running frame's prank as used, and returns its flags: 0 if there is none. */
export function usePrank(): i32 {
  const flags = load<i32>(FRAME + FRAME_PRANK_FLAGS);
  store<i32>(FRAME + FRAME_PRANK_FLAGS, flags & PRANK_LASTING ? flags | PRANK_USED : 0);
  return flags;
}

/** Who pays the value of the running frame's next call or creation, which is made in the sender's name. */
export function payerFor(sender: i32): i32 {
  return hasOption(PRANKSTER_PAYS) ? load<i32>(FRAME + FRAME_ACCOUNT) : sender;
}

/** Whether a prank has outlived its frame. Each request reads this cell once, for the sake of watches. */
export function hasOpenPrank(): bool {
  return load<i32>(OPEN_PRANK_OWNER + CELL_VALUE, 24) !== 0;
}

function ownsOpenPrank(): bool {
  const owner = OPEN_PRANK_OWNER + CELL_VALUE;
  if (!hasOpenPrank() || load<i32>(owner, 28) !== load<i32>(FRAME + FRAME_DEPTH)) return false;
  return equalsLimbs(load<i32>(FRAME + FRAME_ACCOUNT), load<u64>(owner), load<u64>(owner, 8), load<u64>(owner, 16), 0);
}

export function inheritOpenPrank(): void {
  if (!hasOption(PRANKS_OUTLIVE_FRAMES) || !ownsOpenPrank()) return;
  const flags = load<i32>(OPEN_PRANK_OWNER + CELL_VALUE, 24);
  const origin = flags & HAS_ORIGIN ? accountAt(read(OPEN_PRANK_ORIGIN)) : 0;
  setPrank(FRAME, flags & ~HAS_ORIGIN, accountAt(read(OPEN_PRANK_SENDER)), origin);
}

export function bequeathOpenPrank(): void {
  if (!hasOption(PRANKS_OUTLIVE_FRAMES) || load<i32>(FRAME + FRAME_CODE) === 0) return;
  const flags = load<i32>(FRAME + FRAME_PRANK_FLAGS);
  if ((flags & PRANK_LASTING) === 0) {
    if (ownsOpenPrank()) writeLimbs(OPEN_PRANK_OWNER, 0, 0, 0, 0);
    return;
  }
  const owner = load<i32>(FRAME + FRAME_ACCOUNT);
  const origin = load<i32>(FRAME + FRAME_PRANK_ORIGIN);
  const tag = (u64(load<i32>(FRAME + FRAME_DEPTH)) << 32) | u64(origin === 0 ? flags : flags | HAS_ORIGIN);
  writeLimbs(OPEN_PRANK_OWNER, load<u64>(owner), load<u64>(owner, 8), load<u64>(owner, 16), tag);
  write(OPEN_PRANK_SENDER, load<i32>(FRAME + FRAME_PRANK_SENDER), 0);
  if (origin !== 0) write(OPEN_PRANK_ORIGIN, origin, 0);
}

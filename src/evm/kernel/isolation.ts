/**
 * Foundry's isolated calls: each CALL and CREATE that the transaction's own frame makes is priced and run as a
 * transaction. It has its own warm set, transient storage and original values, and it raises its sender's nonce.
 */

import {
  CALL_INPUT_END,
  CALL_INPUT_SIZE,
  FRAME,
  FRAME_DEPTH,
  FRAME_WARM,
  GAS_USED,
  HAS_CALLDATA_FLOOR,
  HAS_SMALLER_REFUNDS,
  ISOLATE_CALLS,
  REFUND,
  TRANSACTION,
} from "../layout";
import { beginWarmSet, coolDown, hardforkHas, hasOption, keepWarm, nonceOf, warm, warmMark } from "./cells";
import { creationCodeCost } from "./gas";
import { setNonce } from "./journal";

const TRANSACTION_COST = 21000;
const CREATION_COST = 32000;

/** The stamp of the transaction around the isolated call that is running, or 0. */
let outerStamp = 0;
let outerRefund: i64 = 0;
let firstWarm = 0;
let leastCost: i64 = 0;

/** Whether the running frame's next call or creation is isolated. */
export function isolatesChild(): bool {
  return hasOption(ISOLATE_CALLS) && load<i32>(FRAME + FRAME_DEPTH) === 0;
}

export function isInsideIsolatedCall(): bool {
  return outerStamp !== 0;
}

/** A contract counts as new until the outermost transaction ends. */
export function outermostStamp(): i32 {
  return outerStamp !== 0 ? outerStamp : load<i32>(TRANSACTION);
}

/** A static call is no transaction, but it finds everything cold. */
export function coolForStaticCall(): void {
  coolDown(load<i32>(FRAME + FRAME_WARM));
}

function calldataTokens(): i64 {
  const end = load<i32>(CALL_INPUT_END);
  let tokens: i64 = 0;
  for (let at = end - load<i32>(CALL_INPUT_SIZE); at < end; at++) tokens += load<u8>(at) === 0 ? 1 : 4;
  return tokens;
}

/** Comes before the child's frame is pushed. Gives what the transaction costs beyond the base, for the child to pay. */
export function beginIsolatedCall(sender: i32, isCreation: bool): i64 {
  outerStamp = load<i32>(TRANSACTION);
  outerRefund = load<i64>(REFUND);
  firstWarm = warmMark();
  beginWarmSet();
  warm(sender);
  const tokens = calldataTokens();
  leastCost = hardforkHas(HAS_CALLDATA_FLOOR) ? TRANSACTION_COST + 10 * tokens : 0;
  if (isCreation) return 4 * tokens + CREATION_COST + creationCodeCost();
  setNonce(sender, nonceOf(sender) + 1);
  return 4 * tokens;
}

/** Comes after the child's frame is popped. Its caller pays what the sender of such a transaction would. */
export function endIsolatedCall(gasGiven: i64): void {
  const spent = TRANSACTION_COST + load<i64>(GAS_USED);
  const refund = min(load<i64>(REFUND) - outerRefund, spent / (hardforkHas(HAS_SMALLER_REFUNDS) ? 5 : 2));
  store<i64>(GAS_USED, min(gasGiven, max(spent - refund, leastCost)));
  store<i64>(REFUND, outerRefund);
  store<i32>(TRANSACTION, outerStamp);
  keepWarm(min(firstWarm, warmMark()));
  outerStamp = 0;
}

export function abandonIsolatedCall(): void {
  outerStamp = 0;
}

/** SELFDESTRUCT. A contract that it marks is erased when the transaction ends. */

import {
  ACCOUNT_CODE,
  ACCOUNT_CREATED_IN,
  ACCOUNT_NONCE,
  CALL_ADDRESS,
  CALL_VALUE,
  CELL_KIND,
  CELL_OWNER,
  CELL_VALUE,
  CHANGED_CODE,
  COLD_ACCOUNT_SURCHARGE,
  FAULT,
  FRAME,
  FRAME_ACCOUNT,
  HAS_ONLY_NEW_CONTRACTS_DIE,
  HAS_SMALLER_REFUNDS,
  JOURNAL,
  JOURNAL_TOP,
  KIND_NONCE,
  KIND_STORAGE,
  NONCE_DESTROYED,
  OUT_OF_GAS,
  REFUND,
  SUCCESS,
  WARM_COST,
  WRITE_BYTES,
  WRITE_CELL,
} from "../layout";
import { charge, NEW_ACCOUNT_COST } from "./calls";
import { accessCost, accountAt, hardforkHas, isEmpty, nonceOf, read } from "./cells";
import { isStatic } from "./instructions";
import { outermostStamp } from "./isolation";
import { signal, transfer, writeLimbs } from "./journal";
import { copyWord, isZero } from "./words";

const DESTRUCTION_REFUND = 24000;

let destroyedAny = false;
/** Some contract that was marked is older than the transaction, so its storage may be anywhere in the journal. */
let destroyedOld = false;

function isDestroyed(account: i32): bool {
  return load<u64>(account + ACCOUNT_NONCE + CELL_VALUE, NONCE_DESTROYED) !== 0;
}

export function selfDestruct(): i32 {
  if (isStatic()) return FAULT;
  const account = load<i32>(FRAME + FRAME_ACCOUNT);
  const heir = accountAt(CALL_ADDRESS);
  const hasBalance = !isZero(read(account));
  const coldCost: i64 = accessCost(heir) > WARM_COST ? WARM_COST + COLD_ACCOUNT_SURCHARGE : 0;
  if (charge(hasBalance && isEmpty(heir) ? coldCost + NEW_ACCOUNT_COST : coldCost) < 0) return OUT_OF_GAS;
  copyWord(CALL_VALUE, read(account));
  transfer(account, heir, CALL_VALUE);
  const isNew = load<i32>(account, ACCOUNT_CREATED_IN) === outermostStamp();
  if (!isNew && hardforkHas(HAS_ONLY_NEW_CONTRACTS_DIE)) return SUCCESS;
  if (!hardforkHas(HAS_SMALLER_REFUNDS) && !isDestroyed(account)) {
    store<i64>(REFUND, load<i64>(REFUND) + DESTRUCTION_REFUND);
  }
  writeLimbs(account, 0, 0, 0, 0);
  writeLimbs(account + ACCOUNT_NONCE, nonceOf(account), 0, 1, 0);
  destroyedAny = true;
  if (!isNew) destroyedOld = true;
  return SUCCESS;
}

/** Erases the contracts that destroyed themselves in the transaction that began at `since`. */
export function removeDestroyed(since: i32): void {
  if (!destroyedAny) return;
  const end = load<i32>(JOURNAL_TOP);
  for (let entry = destroyedOld ? JOURNAL : since; entry < end; entry += WRITE_BYTES) {
    const cell = load<i32>(entry, WRITE_CELL);
    if (load<i32>(cell, CELL_KIND) !== KIND_STORAGE || !isDestroyed(load<i32>(cell, CELL_OWNER))) continue;
    if (!isZero(cell + CELL_VALUE)) writeLimbs(cell, 0, 0, 0, 0);
  }
  for (let entry = since; entry < end; entry += WRITE_BYTES) {
    const cell = load<i32>(entry, WRITE_CELL);
    const account = load<i32>(cell, CELL_OWNER);
    if (load<i32>(cell, CELL_KIND) !== KIND_NONCE || !isDestroyed(account)) continue;
    writeLimbs(account, 0, 0, 0, 0);
    writeLimbs(cell, 0, 0, 0, 0);
    writeLimbs(account + ACCOUNT_CODE, 0, 0, 0, 0);
    signal(CHANGED_CODE);
  }
  destroyedAny = false;
  destroyedOld = false;
}

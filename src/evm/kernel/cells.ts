/**
 * Accounts and slots, in one hash table of cells. Reading something makes its cell, and rolling back leaves it there
 * for the next sequence; `sweepCells` drops the newest ones once they pile up.
 */

import {
  ACCOUNT_CODE,
  ACCOUNT_CREATED_IN,
  ACCOUNT_FLAGS,
  ACCOUNT_HOSTED,
  ACCOUNT_NONCE,
  ACCOUNT_PRECOMPILE,
  ACCOUNT_REMOTE_STORAGE,
  ACTIVE_WATCHES,
  CELL_BUCKET_BITS,
  CELL_BUCKETS,
  CELL_BYTES,
  CELL_KIND,
  CELL_NEXT,
  CELL_OWNER,
  CELL_VALUE,
  CELL_VISIT,
  CELL_WARM_IN,
  CELL_WATCHERS,
  CELLS,
  CELLS_ANNEX,
  CELLS_ANNEX_END,
  CELLS_END,
  CELLS_TOP,
  COINBASE,
  COLD_ACCOUNT_SURCHARGE,
  DEPENDENCIES,
  ENVIRONMENT,
  ENVIRONMENT_END,
  HARDFORK_CHANGES,
  HAS_SOURCE,
  HAS_WARM_COINBASE,
  KIND_BALANCE,
  KIND_CODE,
  KIND_NONCE,
  KIND_STORAGE,
  KIND_TRANSIENT,
  LIMIT_ACCESSES,
  LIMIT_CELLS,
  OPEN_VIEWS,
  OPTIONS,
  PARTITION,
  PARTITIONED,
  STALE_WATCHES,
  TRANSACTION,
  VIEW_TABLE,
  VIEWS_ARE_DUE,
  WARM_COST,
  WARM_LIST,
} from "../layout";
import { rare } from "./hints";
import { fetchCell, passLimit } from "./host";
import { placeInAnnex } from "./regions";
import { clearBytes, differenceFrom, GOLDEN_RATIO, isZero, setLimbs } from "./words";

const SWEEP_THRESHOLD = 16384 * CELL_BYTES;
let pinnedEnd = CELLS;
let warmTop = WARM_LIST;
let dependenciesTop = DEPENDENCIES;
let stamp = 0;

/** A number with which no cell is marked yet. */
export function nextStamp(): i32 {
  return ++stamp;
}

/** Between transactions: long before stamps could repeat, wipes them and counts from the start. */
export function renewStamps(): void {
  if (rare(stamp < 0)) wipeStamps();
}

function wipeStamps(): void {
  stamp = 0;
  for (let cell = CELLS; cell < load<i32>(CELLS_TOP); cell = nextCell(cell)) {
    store<u64>(cell, 0, CELL_WARM_IN);
    store<i32>(cell, 0, CELL_VISIT);
    if (load<i32>(cell, CELL_KIND) === KIND_CODE) store<i32>(cell - ACCOUNT_CODE, 0, ACCOUNT_CREATED_IN);
  }
  for (let cell = ENVIRONMENT; cell < ENVIRONMENT_END; cell += CELL_BYTES) store<i32>(cell, 0, CELL_VISIT);
}

export function hasOption(option: i32): bool {
  return (load<i32>(OPTIONS) & option) !== 0;
}

export function hardforkHas(change: i32): bool {
  return (load<i32>(HARDFORK_CHANGES) & change) !== 0;
}

export function hasFlag(account: i32, flag: i32): bool {
  return (load<i32>(account, ACCOUNT_FLAGS) & flag) !== 0;
}

function bucketOf(owner: i32, l0: u64, l1: u64, l2: u64, l3: u64): i32 {
  const folded = l0 + rotl(l1, 17) + rotl(l2, 31) + rotl(l3, 47) + (u64(owner) << 24);
  return CELL_BUCKETS + i32((folded * GOLDEN_RATIO) >> (64 - CELL_BUCKET_BITS)) * 4;
}

function hasKey(cell: i32, owner: i32, l0: u64, l1: u64, l2: u64, l3: u64): bool {
  return (differenceFrom(cell, l0, l1, l2, l3) | u64(u32(load<i32>(cell, CELL_OWNER) ^ owner))) === 0;
}

/** Returns 0 when there is no such cell. */
export function findCell(owner: i32, l0: u64, l1: u64, l2: u64, l3: u64): i32 {
  let cell = load<i32>(bucketOf(owner, l0, l1, l2, l3));
  while (cell !== 0 && !hasKey(cell, owner, l0, l1, l2, l3)) cell = load<i32>(cell, CELL_NEXT);
  return cell;
}

export function nextCell(cell: i32): i32 {
  return cell + CELL_BYTES === CELLS_END ? CELLS_ANNEX : cell + CELL_BYTES;
}

function previousCell(cell: i32): i32 {
  return (cell === CELLS_ANNEX ? CELLS_END : cell) - CELL_BYTES;
}

/** How many bytes of cells lie before this one. */
function offsetOf(cell: i32): i32 {
  return cell >= CELLS_ANNEX ? cell - CELLS_ANNEX + (CELLS_END - CELLS) : cell - CELLS;
}

function allocateCell(kind: i32, owner: i32): i32 {
  const cell = load<i32>(CELLS_TOP);
  if (cell >= CELLS_ANNEX) placeInAnnex(cell, CELL_BYTES, CELLS_ANNEX, CELLS_ANNEX_END, LIMIT_CELLS);
  store<i32>(CELLS_TOP, nextCell(cell));
  clearBytes(cell + CELL_BYTES, CELL_BYTES);
  store<i32>(cell, kind, CELL_KIND);
  store<i32>(cell, owner, CELL_OWNER);
  return cell;
}

function addCell(kind: i32, owner: i32, l0: u64, l1: u64, l2: u64, l3: u64): i32 {
  // The three cells of an account lie in a row, so the last ones of the first part stay empty.
  while (u32(CELLS_END - load<i32>(CELLS_TOP)) <= u32(ACCOUNT_CODE)) allocateCell(KIND_TRANSIENT, 0);
  const cell = allocateCell(kind, owner);
  setLimbs(cell, l0, l1, l2, l3);
  if (kind === KIND_BALANCE) {
    allocateCell(KIND_NONCE, cell);
    allocateCell(KIND_CODE, cell);
    if (owner !== 0 || hasOption(HAS_SOURCE)) fetchCell(cell);
  } else if (kind === KIND_STORAGE && hasFlag(owner, ACCOUNT_REMOTE_STORAGE)) fetchCell(cell);
  // Linked last, so that a fetch that throws leaves nothing behind that would read as zero.
  const bucket = bucketOf(owner, l0, l1, l2, l3);
  store<i32>(cell, load<i32>(bucket), CELL_NEXT);
  store<i32>(bucket, cell);
  return cell;
}

function findOrAddCell(kind: i32, owner: i32, l0: u64, l1: u64, l2: u64, l3: u64): i32 {
  const cell = findCell(owner, l0, l1, l2, l3);
  return cell !== 0 ? cell : addCell(kind, owner, l0, l1, l2, l3);
}

export function cellOf(kind: i32, owner: i32, l0: u64, l1: u64, l2: u64, l3: u64): i32 {
  const first = load<i32>(bucketOf(owner, l0, l1, l2, l3));
  if (rare(first === 0 || !hasKey(first, owner, l0, l1, l2, l3))) return findOrAddCell(kind, owner, l0, l1, l2, l3);
  return first;
}

/** The account at the low 160 bits of a word. */
export function accountAt(word: i32): i32 {
  if (rare(hasOption(PARTITIONED))) return routedAccountAt(word);
  return cellOf(KIND_BALANCE, 0, load<u64>(word), load<u64>(word, 8), u64(load<u32>(word, 16)), 0);
}

/** Its storage says which partition an address belongs to for good: the slot `2^192 + address` holds the id plus 1. */
let router = 0;

/**
 * Partitions keep the accounts of several chains apart in one state. An account outside partition 0 is filed under its
 * partition's cell, so that a switch is one journalled write, whatever the size of the state.
 */
export function enablePartitions(routerAccount: i32): void {
  router = routerAccount;
  pinCells();
  store<i32>(OPTIONS, load<i32>(OPTIONS) | PARTITIONED);
  store<i32>(STALE_WATCHES, -1);
  spoilViews();
}

/** The router and the hosted accounts are the same in every partition. Gives 0 for any other address. */
function sharedAccountAt(word: i32): i32 {
  const account = findCell(0, load<u64>(word), load<u64>(word, 8), u64(load<u32>(word, 16)), 0);
  return account !== 0 && (account === router || hasFlag(account, ACCOUNT_HOSTED)) ? account : 0;
}

export function accountIn(partition: u64, word: i32): i32 {
  const shared = sharedAccountAt(word);
  if (shared !== 0) return shared;
  const owner = partition === 0 ? 0 : findOrAddCell(KIND_TRANSIENT, PARTITION, partition, 0, 0, 0);
  return findOrAddCell(KIND_BALANCE, owner, load<u64>(word), load<u64>(word, 8), u64(load<u32>(word, 16)), 0);
}

function routedAccountAt(word: i32): i32 {
  const route = findOrAddCell(KIND_STORAGE, router, load<u64>(word), load<u64>(word, 8), u64(load<u32>(word, 16)), 1);
  const home = load<u64>(read(route));
  return accountIn(home !== 0 ? home - 1 : load<u64>(read(PARTITION)), word);
}

/** The id of an account's partition. */
export function partitionOf(account: i32): u64 {
  const owner = load<i32>(account, CELL_OWNER);
  return owner === 0 ? 0 : load<u64>(owner);
}

export function slotAt(account: i32, key: i32): i32 {
  return cellOf(KIND_STORAGE, account, load<u64>(key), load<u64>(key, 8), load<u64>(key, 16), load<u64>(key, 24));
}

/** Transient slots are filed under the address after their account's. */
export function transientSlotAt(account: i32, key: i32): i32 {
  return cellOf(KIND_TRANSIENT, account + 1, load<u64>(key), load<u64>(key, 8), load<u64>(key, 16), load<u64>(key, 24));
}

export function spoilViews(): void {
  store<i32>(OPEN_VIEWS, 0);
}

export function dependencyMark(): i32 {
  return dependenciesTop;
}

export function resetDependencies(): void {
  dependenciesTop = DEPENDENCIES;
}

/** The address of a cell's value. Whatever is being watched or remembered now depends on it. */
export function read(cell: i32): i32 {
  if (load<i32>(OPEN_VIEWS) !== 0) {
    store<i32>(dependenciesTop, cell);
    dependenciesTop += 4;
    if (rare(dependenciesTop === VIEW_TABLE)) spoilViews();
  }
  store<i32>(cell, load<i32>(cell, CELL_WATCHERS) | load<i32>(ACTIVE_WATCHES), CELL_WATCHERS);
  return cell + CELL_VALUE;
}

/** A stale watch runs again and marks what it reads then, so it stops watching this cell. */
export function notifyWatchers(cell: i32): void {
  store<i32>(STALE_WATCHES, load<i32>(STALE_WATCHES) | load<i32>(cell, CELL_WATCHERS));
  store<i32>(cell, 0, CELL_WATCHERS);
}

export function nonceOf(account: i32): u64 {
  return load<u64>(read(account + ACCOUNT_NONCE));
}

/** A code record, or 0. */
export function codeOf(account: i32): i32 {
  return load<i32>(read(account + ACCOUNT_CODE));
}

export function isEmpty(account: i32): bool {
  return codeOf(account) === 0 && nonceOf(account) === 0 && isZero(read(account));
}

/** Marks a cell as accessed in this transaction, and tells whether it was cold. */
export function warm(cell: i32): bool {
  if (load<i32>(cell, CELL_WARM_IN) === load<i32>(TRANSACTION)) return false;
  store<i32>(cell, load<i32>(TRANSACTION), CELL_WARM_IN);
  if (rare(warmTop === DEPENDENCIES)) passLimit(LIMIT_ACCESSES);
  store<i32>(warmTop, cell);
  warmTop += 4;
  return true;
}

/** What accessing an account costs. */
export function accessCost(account: i32): i64 {
  return warm(account) && !hasFlag(account, ACCOUNT_PRECOMPILE) ? WARM_COST + COLD_ACCOUNT_SURCHARGE : WARM_COST;
}

/** From here on, nothing is warm, original or transient on account of what ran before. */
export function beginWarmSet(): void {
  store<i32>(TRANSACTION, nextStamp());
  if (hardforkHas(HAS_WARM_COINBASE)) warm(accountAt(read(COINBASE)));
}

export function warmMark(): i32 {
  return warmTop;
}

/** Makes the cells that were accessed since the mark warm in the running transaction, which is another by now. */
export function keepWarm(mark: i32): void {
  for (let entry = mark; entry < warmTop; entry += 4)
    store<i32>(load<i32>(entry), load<i32>(TRANSACTION), CELL_WARM_IN);
}

export function coolDown(mark: i32): void {
  for (; warmTop > mark; warmTop -= 4) store<i32>(load<i32>(warmTop - 4), 0, CELL_WARM_IN);
}

export function resetWarmList(): void {
  warmTop = WARM_LIST;
}

/** Keeps every cell that exists now, because one holds something that the journal does not know of. */
export function pinCells(): void {
  pinnedEnd = load<i32>(CELLS_TOP);
}

/** Drops the cells from `reach` on, if there are many. No journal entry or frame may refer to them. */
export function sweepCells(reach: i32): void {
  const floor = max(reach, pinnedEnd);
  if (offsetOf(load<i32>(CELLS_TOP)) - offsetOf(floor) < SWEEP_THRESHOLD) return;
  for (let cell = previousCell(load<i32>(CELLS_TOP)); cell >= floor; cell = previousCell(cell)) {
    notifyWatchers(cell);
    const owner = load<i32>(cell, CELL_OWNER);
    const bucket = bucketOf(owner, load<u64>(cell), load<u64>(cell, 8), load<u64>(cell, 16), load<u64>(cell, 24));
    if (load<i32>(bucket) === cell) store<i32>(bucket, load<i32>(cell, CELL_NEXT));
  }
  store<i32>(CELLS_TOP, floor);
  store<i32>(VIEWS_ARE_DUE, 1);
}

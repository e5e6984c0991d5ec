/** Code records. They are stacked in step with the journal, so rolling back a creation frees its code. */

import {
  CODE_HASH,
  CODE_HASHED,
  CODE_SIZE,
  CODE_START,
  CODES,
  CODES_ANNEX,
  CODES_END,
  FETCHED_CODES,
  FETCHED_CODES_ANNEX,
  FETCHED_CODES_END,
  LIMIT_CODES,
  LOGS_ANNEX,
  VIEWS_ARE_DUE,
} from "../layout";
import { keccakInto } from "./keccak";
import { placeInAnnex } from "./regions";
import { alignUp, clearBytes, copyBytes } from "./words";

let codesTop = CODES;
/** Code from a state source is never rolled back, so it has a region of its own. */
let fetchedTop = FETCHED_CODES;

export function codeSize(code: i32): i32 {
  return code === 0 ? 0 : load<i32>(code, CODE_SIZE);
}

export function codeEnd(code: i32): i32 {
  return code + CODE_START + codeSize(code);
}

export function codeRecordBytes(size: i32): i32 {
  return CODE_START + alignUp(size);
}

export function fillCode(code: i32, end: i32, size: i32): i32 {
  clearBytes(code + CODE_START, CODE_START);
  store<i32>(code, size, CODE_SIZE);
  copyBytes(codeEnd(code), end, size);
  return code;
}

export function allocateCode(end: i32, size: i32, permanent: bool): i32 {
  if (size === 0) return 0;
  const bytes = codeRecordBytes(size);
  let code = permanent ? fetchedTop : codesTop;
  if (code + bytes > (permanent ? FETCHED_CODES_END : CODES_END)) {
    const annex = permanent ? FETCHED_CODES_ANNEX : CODES_ANNEX;
    code = placeInAnnex(code, bytes, annex, permanent ? LOGS_ANNEX : FETCHED_CODES_ANNEX, LIMIT_CODES);
  }
  if (permanent) fetchedTop = code + bytes;
  else codesTop = code + bytes;
  return fillCode(code, end, size);
}

export function freeCodeFrom(code: i32): void {
  codesTop = code;
  // Another code may now get the same address.
  store<i32>(VIEWS_ARE_DUE, 1);
}

export function codeHash(code: i32): i32 {
  if (load<i32>(code, CODE_HASHED) === 0) {
    keccakInto(code + CODE_HASH, codeEnd(code), codeSize(code));
    store<i32>(code, 1, CODE_HASHED);
  }
  return code + CODE_HASH;
}

/**
 * Finds the template of a code: its instructions, without the operands of PUSH20 and PUSH32 (which hold immutables
 * and library addresses) and without trailing data. Compiled traces and coverage belong to templates, so a contract
 * that is deployed again with other immutables or arguments finds both.
 */

import {
  CODE_TEMPLATE,
  CODE_TEMPLATE_ERA,
  CODES_ANNEX,
  FEATURE_RANGE,
  FRAME,
  FRAME_DEPTH,
  FRAME_EDGE_BASE,
  FRAME_EXTENT,
  FRAME_SITES,
  LIMIT_TEMPLATES,
  NEWEST_TEMPLATE,
  RECENT_TEMPLATES,
  SITE_BYTES,
  SITE_JUMPDEST,
  SITE_TEST,
  SITE_VARIANT_STRIDE,
  SITE_VARIES,
  TEMPLATE_BUCKETS,
  TEMPLATE_CLOSED,
  TEMPLATE_CODE_END,
  TEMPLATE_EDGE_BASE,
  TEMPLATE_EXTENT,
  TEMPLATE_HASH,
  TEMPLATE_HEADER,
  TEMPLATE_MASK_END,
  TEMPLATE_NEXT,
  TEMPLATE_OLDER,
  TEMPLATE_SLOTS,
  TEMPLATES,
  TEMPLATES_ANNEX,
  TEMPLATES_ARE_DUE,
  TEMPLATES_END,
} from "../layout";
import {
  isDecisive,
  JUMPDEST,
  opcodeAt,
  pushSize,
  scanCode,
  scannedClosed,
  scannedExtent,
  scannedHash,
} from "./bytecode";
import { codeEnd, codeSize } from "./code";
import { rare } from "./hints";
import { dropCompiledCode } from "./host";
import { placeInAnnex } from "./regions";
import { alignUp, clearBytes, copyBytes, mix } from "./words";

/** Room for a last instruction that runs past the end of the code. */
const OVERRUN = 40;
/** Past this, all templates are dropped, so that a stream of new codes cannot fill the memory. */
const TEMPLATES_BUDGET = 40 << 20;

let era = 1;
let templatesTop = TEMPLATES;
let templateBytes = 0;

function flagSite(template: i32, pc: i32, flag: i32): void {
  const site = template + TEMPLATE_HEADER + pc * SITE_BYTES;
  store<i32>(site, load<i32>(site) | flag);
  store<i32>(site, load<i32>(site, SITE_VARIANT_STRIDE) | flag, SITE_VARIANT_STRIDE);
}

function flagSites(template: i32, end: i32, extent: i32): void {
  let previous = 0;
  let beforePrevious = 0;
  for (let pc = 0; pc < extent; pc += 1 + pushSize(previous)) {
    if (opcodeAt(end, pc) === JUMPDEST) flagSite(template, pc, SITE_JUMPDEST);
    if (isDecisive(end, pc, previous, beforePrevious)) flagSite(template, pc, SITE_TEST);
    beforePrevious = previous;
    previous = opcodeAt(end, pc);
  }
}

export function dropTemplatesIfDue(): void {
  if (rare(load<i32>(TEMPLATES_ARE_DUE) !== 0 && load<i32>(FRAME + FRAME_DEPTH) < 0)) dropTemplates();
}

function dropTemplates(): void {
  store<i32>(TEMPLATES_ARE_DUE, 0);
  era++;
  templatesTop = TEMPLATES;
  templateBytes = 0;
  store<i32>(NEWEST_TEMPLATE, 0);
  memory.fill(RECENT_TEMPLATES, 0, TEMPLATE_SLOTS * 4);
  memory.fill(TEMPLATE_BUCKETS, 0, TEMPLATE_SLOTS * 4);
  dropCompiledCode();
}

function bucketOf(hash: u64): i32 {
  return TEMPLATE_BUCKETS + (i32(hash) & (TEMPLATE_SLOTS - 1)) * 4;
}

const MAX_SEPARATED = 256;
/** They hold the hash in solc's metadata, which tells contracts with the same instructions apart. */
const ENDING_BYTES = 48;
const SEPARATED = i32(memory.data(8 * MAX_SEPARATED, 8));
let separatedCount = 0;

function endingOf(end: i32, size: i32): u64 {
  let hash: u64 = 1;
  for (let at = 0; at < ENDING_BYTES && size >= ENDING_BYTES; at += 8) hash = mix(hash, load<u64>(end - size + at));
  return hash;
}

/** Gives the codes that end as this one does a template of their own, and so their own edges. */
export function separateTemplate(end: i32, size: i32): void {
  if (separatedCount < MAX_SEPARATED) store<u64>(SEPARATED + 8 * separatedCount++, endingOf(end, size));
}

/** Zero unless the code is one that was separated. */
function saltOf(end: i32, size: i32): u64 {
  if (separatedCount === 0) return 0;
  const ending = endingOf(end, size);
  for (let index = 0; index < separatedCount; index++) if (load<u64>(SEPARATED + 8 * index) === ending) return ending;
  return 0;
}

function addTemplate(end: i32, hash: u64): i32 {
  const extent = scannedExtent;
  const span = alignUp(extent + OVERRUN);
  const bytes = TEMPLATE_HEADER + span * (2 + SITE_BYTES);
  dropTemplatesIfDue();
  if (templateBytes > TEMPLATES_BUDGET) store<i32>(TEMPLATES_ARE_DUE, 1);
  const fits = templatesTop + bytes <= TEMPLATES_END;
  const template = fits
    ? templatesTop
    : placeInAnnex(templatesTop, bytes, TEMPLATES_ANNEX, CODES_ANNEX, LIMIT_TEMPLATES);
  templatesTop = template + bytes;
  templateBytes += bytes;
  clearBytes(template + bytes, bytes);
  const ownEnd = template + TEMPLATE_HEADER + span * (SITE_BYTES + 1);
  copyBytes(ownEnd, end, extent);
  memory.fill(ownEnd + span - extent, 0xff, extent);
  const room = max(2, FEATURE_RANGE - 2 * span);
  store<u64>(template, hash, TEMPLATE_HASH);
  store<i32>(template, extent, TEMPLATE_EXTENT);
  store<i32>(template, i32((hash >> 16) % u64(room)) & ~1, TEMPLATE_EDGE_BASE);
  store<i32>(template, ownEnd, TEMPLATE_CODE_END);
  store<i32>(template, ownEnd + span, TEMPLATE_MASK_END);
  store<i32>(template, i32(scannedClosed), TEMPLATE_CLOSED);
  store<i32>(template, load<i32>(NEWEST_TEMPLATE), TEMPLATE_OLDER);
  store<i32>(NEWEST_TEMPLATE, template);
  store<i32>(template, load<i32>(bucketOf(hash)), TEMPLATE_NEXT);
  store<i32>(bucketOf(hash), template);
  flagSites(template, ownEnd, extent);
  return template;
}

/** Whether the code differs from the template only where its codes are already known to vary. */
function matches(template: i32, end: i32): bool {
  const own = load<i32>(template, TEMPLATE_CODE_END);
  const mask = load<i32>(template, TEMPLATE_MASK_END);
  const extent = load<i32>(template, TEMPLATE_EXTENT);
  for (let at = 16; at < extent + 16; at += 16) {
    if (v128.any_true(v128.and(v128.xor(v128.load(own - at), v128.load(end - at)), v128.load(mask - at)))) return false;
  }
  return true;
}

/** Notes the wide pushes in which the code differs, and unlinks traces that may have folded them. */
function admitVariation(template: i32, end: i32): void {
  const own = load<i32>(template, TEMPLATE_CODE_END);
  const extent = load<i32>(template, TEMPLATE_EXTENT);
  const sites = template + TEMPLATE_HEADER;
  for (let pc = 0; pc < extent; pc += 1 + pushSize(opcodeAt(own, pc))) {
    const size = pushSize(opcodeAt(own, pc));
    if ((size !== 20 && size !== 32) || memory.compare(own - pc - 1 - size, end - pc - 1 - size, size) === 0) continue;
    clearBytes(load<i32>(template, TEMPLATE_MASK_END) - pc - 1, size);
    flagSite(template, pc, SITE_VARIES);
  }
  for (let site = sites; site < sites + (extent + OVERRUN) * SITE_BYTES; site += SITE_BYTES) {
    store<u64>(site, load<u64>(site) & 0x000000ff000000ff);
  }
}

/** With `whole`, nothing counts as trailing data. */
export function findTemplate(end: i32, size: i32, whole: bool): i32 {
  scanCode(end, size, whole);
  const hash = scannedHash ^ saltOf(end, size);
  let template = load<i32>(bucketOf(hash));
  for (; template !== 0; template = load<i32>(template, TEMPLATE_NEXT)) {
    if (load<u64>(template, TEMPLATE_HASH) !== hash) continue;
    if (load<i32>(template, TEMPLATE_EXTENT) !== scannedExtent) continue;
    if (matches(template, end)) return template;
    admitVariation(template, end);
    if (matches(template, end)) return template;
  }
  return addTemplate(end, hash);
}

/** Whether a scan of the code would end where the template does. */
function endsAlike(template: i32, end: i32, size: i32): bool {
  const extent = load<i32>(template, TEMPLATE_EXTENT);
  if (size <= extent) return size === extent;
  return load<i32>(template, TEMPLATE_CLOSED) !== 0 && opcodeAt(end, extent) !== JUMPDEST;
}

function assignTemplate(code: i32): i32 {
  const end = codeEnd(code);
  const size = codeSize(code);
  // A handler that deploys on every call makes codes of one size, and comparing is far cheaper than scanning.
  const recent = RECENT_TEMPLATES + (size & (TEMPLATE_SLOTS - 1)) * 4;
  let template = load<i32>(recent);
  if (saltOf(end, size) !== 0) template = findTemplate(end, size, false);
  else if (template === 0 || !endsAlike(template, end, size) || !matches(template, end)) {
    template = findTemplate(end, size, false);
    store<i32>(recent, template);
  }
  store<i32>(code, template, CODE_TEMPLATE);
  store<i32>(code, era, CODE_TEMPLATE_ERA);
  return template;
}

export function templateOf(code: i32): i32 {
  return rare(load<i32>(code, CODE_TEMPLATE_ERA) !== era) ? assignTemplate(code) : load<i32>(code, CODE_TEMPLATE);
}

export function attachTemplate(template: i32): void {
  store<i32>(FRAME + FRAME_SITES, template + TEMPLATE_HEADER);
  store<i32>(FRAME + FRAME_EXTENT, load<i32>(template, TEMPLATE_EXTENT));
  store<i32>(FRAME + FRAME_EDGE_BASE, load<i32>(template, TEMPLATE_EDGE_BASE));
}

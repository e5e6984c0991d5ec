/** When V8 optimises. None of it can change a result. */

import { setFlagsFromString } from "node:v8";

const VERSION = Number.parseFloat(process.versions.v8);
/** Only Node 20's V8 has this one budget for all of JavaScript. */
const HAS_INTERRUPT_BUDGET = VERSION === 11.3;

let isScriptHeavy = false;

/** Call it before the first module is compiled. */
export function tuneV8(): void {
  // By default V8 would spend more time optimising traces, and the JavaScript that makes them, than they ever run.
  setFlagsFromString("--wasm-tiering-budget=40000000");
  if (HAS_INTERRUPT_BUDGET && !isScriptHeavy) setFlagsFromString("--interrupt-budget=500000");
  // Later versions follow branch hints unasked.
  if (VERSION < 14) setFlagsFromString("--experimental-wasm-branch-hinting");
}

/** For a target that spends most of a step in many small JavaScript functions, as a spec and an audit do. */
export function optimiseJavaScriptEarly(): void {
  if (isScriptHeavy) return;
  isScriptHeavy = true;
  if (HAS_INTERRUPT_BUDGET) setFlagsFromString("--interrupt-budget=100000");
  // With the default inlining, optimising those functions takes a fifth of a short run.
  setFlagsFromString("--max-inlined-bytecode-size=100");
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=300");
}

/**
 * Tells whether a property ever got as far as deciding something. One that always returns early, or whose assertion is
 * in a loop over nothing, passes every time and checks nothing.
 */

import { type Chain, declarationOf } from "../../../chain/index.ts";
import { spans } from "../../../chain/source/spans.ts";
import { type TrustedSourceMap, trustedMapOf } from "../../../chain/source/trusted-map.ts";
import type { Address, Observer } from "../../../evm/index.ts";
import type { Artifact, Build, FunctionEntry, TextSpan } from "../../../project/build.ts";
import { type SourceRange, sourceIndexOf } from "../../../project/source-map.ts";

/** Solidity's own, forge-std's, and those of Chimera and fuzzlib. */
const ASSERTING = /^(assert\w*|fail|t|eq|neq|gte?|lte?)$/;
const ASSERTING_MEMBER = /\b(?:vm\.assert\w+|fl\.(?:t|eq|neq|gte?|lte?)|emit AssertionFailed)\s*\([^;]*;/g;
const RETURN = /\breturn\b[^;]*;/g;
const PASSES = /^return\s*(\(?\s*true\s*\)?\s*)?;$/;
/** These fail whenever they run, so what decides is the condition that leads to them. */
const ALWAYS_FAILS = /^(return\s*\(?\s*false\b|revert\b|throw\b|invalid\b|fail\s*\(|emit\b|[\w.]+\s*\(\s*false\b)/;

function functionEntryOf(
  build: Build,
  artifact: Artifact,
  item: { name: string; selector: number },
): { path: string; entry: FunctionEntry } | undefined {
  const place = declarationOf(build, artifact, item);
  const entry =
    place &&
    sourceIndexOf(build, place.path).functions.find(({ line, name }) => line === place.line && name === item.name);
  return entry && { path: place.path, entry };
}

/** Whether a handler asserts something itself, so that it may be a check that was not declared as a view. */
export function mayOnlyCheck(build: Build, handler: { artifact: Artifact; name: string; selector: number }): boolean {
  const declared = functionEntryOf(build, handler.artifact, handler);
  if (!declared) return false;
  const { path, entry } = declared;
  const body = build.sources[path].slice(entry.bodyStart, entry.end);
  const { calls } = sourceIndexOf(build, path);
  return body.search(ASSERTING_MEMBER) >= 0 || calls.some((call) => spans(entry, call) && ASSERTING.test(call.name));
}

/** The places in a function at which it may fail. */
function decisionsOf(build: Build, path: string, entry: FunctionEntry): TextSpan[] {
  const { calls, reverts, branches } = sourceIndexOf(build, path);
  const source = build.sources[path];
  // Comments and strings are blanked, so that no word in one is taken for a statement.
  const body = source
    .slice(entry.bodyStart, entry.end)
    .replace(/\/\/.*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\])*"/g, (text) => " ".repeat(text.length));
  const matching = (pattern: RegExp): TextSpan[] =>
    [...body.matchAll(pattern)]
      .filter(([text]) => !PASSES.test(text))
      .map(({ 0: text, index }) => ({ start: entry.bodyStart + index, end: entry.bodyStart + index + text.length }));
  const failing = [...calls.filter(({ name }) => name === "require" || ASSERTING.test(name)), ...reverts];
  return [...failing.filter((span) => spans(entry, span)), ...matching(RETURN), ...matching(ASSERTING_MEMBER)].map(
    (span) => {
      if (!ALWAYS_FAILS.test(source.slice(span.start, span.end))) return span;
      const deciding = branches.findLast((branch) => branch.start < span.start && span.start < branch.end);
      return deciding && spans(entry, deciding) ? deciding.condition : span;
    },
  );
}

/** Watches the calls of one property until it has decided something. */
export class VerdictWatch implements Observer {
  isReached = false;
  readonly #chain: Chain;
  readonly #path: string;
  readonly #entry: FunctionEntry;
  readonly #decisions: readonly TextSpan[];
  readonly #frames: { map: TrustedSourceMap | undefined; start: number }[] = [];

  private constructor(chain: Chain, path: string, entry: FunctionEntry, decisions: readonly TextSpan[]) {
    this.#chain = chain;
    this.#path = path;
    this.#entry = entry;
    this.#decisions = decisions;
  }

  /** Gives undefined for a property that cannot help deciding, or of which that cannot be told. */
  static of(chain: Chain, contract: Address, item: { name: string; selector: number }): VerdictWatch | undefined {
    const { build } = chain;
    const artifact = chain.identify(contract);
    const declared = artifact && functionEntryOf(build, artifact, item);
    if (!declared) return undefined;
    const { path, entry } = declared;
    const mayBranch = sourceIndexOf(build, path).branches.some(
      (branch) => spans(entry, branch) && ["if", "for", "while", "try"].includes(branch.kind),
    );
    const decisions = mayBranch ? decisionsOf(build, path, entry) : [];
    const watch = new VerdictWatch(chain, path, entry, decisions);
    // The optimizer may have left no instruction that is known to be a decision's.
    const { instructions } = trustedMapOf(build, artifact, "runtime");
    const isMapped = (decision: TextSpan): boolean =>
      instructions.some(({ range }) => range?.path === path && spans(decision, range));
    return decisions.length > 0 && decisions.every(isMapped) ? watch : undefined;
  }

  readonly enter: Observer["enter"] = ({ codeAddress, depth }) => {
    const artifact = this.#chain.identify(codeAddress);
    this.#frames[depth] = { map: artifact && trustedMapOf(this.#chain.build, artifact, "runtime"), start: 0 };
    this.#frames.length = depth + 1;
    return undefined;
  };

  readonly exit: Observer["exit"] = ({ depth }) => {
    this.#frames.length = depth;
    return undefined;
  };

  jump(from: number, to: number): void {
    const frame = this.#frames.at(-1);
    if (!frame?.map || this.isReached) return;
    const { at, instructions } = frame.map;
    for (let next = at.get(frame.start); next && next.pc <= from; next = instructions[next.index + 1]) {
      if (next.range && this.#decides(next.range, next.owner)) this.isReached = true;
    }
    frame.start = to === -1 ? from + 1 : to;
  }

  /** What a function that the property calls asserts counts too. */
  #decides(range: SourceRange, owner: FunctionEntry | undefined): boolean {
    if (owner === this.#entry && range.path === this.#path) return this.#decisions.some((span) => spans(span, range));
    if (owner && ASSERTING.test(owner.name)) return true;
    const { calls } = sourceIndexOf(this.#chain.build, range.path);
    const isOwnHelper = this.#frames.filter(Boolean).length === 1;
    return calls.some(
      (call) => spans(call, range) && (ASSERTING.test(call.name) || (isOwnHelper && call.name === "require")),
    );
  }
}

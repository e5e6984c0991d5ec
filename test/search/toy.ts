/** Small systems written in TypeScript that give the search the same feedback as the EVM does. */

import { runCampaign } from "../../src/campaign/campaign.ts";
import { decodeValues, encodeValues } from "../../src/search/codec.ts";
import { valueFromJson, valueToJson } from "../../src/search/json.ts";
import { COMPARISON_STRIDE, ComparisonKind, Verdict } from "../../src/search/target.ts";
import { InputError } from "../../src/support/errors.ts";
import { writeWord } from "../../src/support/words.ts";

export const uint = (name, bits = 256) => ({ kind: "uint", name, bits });
export const seconds = { kind: "uint", name: "seconds", role: "seconds", bits: 64, max: 604_800n };
export const sender = { kind: "choice", name: "sender", role: "sender", count: 3 };

const REVERT = Symbol("revert");
const OUT_OF_GAS = Symbol("out of gas");

/**
 * `handlers` maps a name to `[params, (toy, ...values) => void]`. Each comparison takes a label, which is its site.
 * `invariant` runs after each call that succeeds, and `finally` at the end of a sequence.
 */
export class Toy {
  name = "Toy";
  build = undefined;
  state = {};
  history = [];
  known = new Set();
  muted = new Set();
  counters = {};
  hashed = new Map();
  ids = new Map();
  result = {
    features: new Uint32Array(4096),
    comparisons: { entries: new Uint32Array(4096 * COMPARISON_STRIDE), count: 0 },
  };

  constructor(definition) {
    this.definition = definition;
    this.sequenceLength = definition.sequenceLength ?? 100;
    this.objectives = definition.score ? ["score"] : [];
    this.actions = Object.entries(definition.handlers).map(([key, [params]]) => ({ key, params, weight: 1 }));
    this.all = [...this.actions.keys()];
  }

  /** A hash of the label, so that it is the same on every worker. */
  id(label) {
    if (!this.ids.has(label)) {
      const hash = [...String(label)].reduce((sum, letter) => Math.imul(sum + letter.charCodeAt(0), 0x9e3779b1), 7);
      this.ids.set(label, hash >>> 11);
    }
    return this.ids.get(label);
  }

  compare(label, kind, a, b, outcome) {
    const site = 2 * this.id(label) + Number(outcome);
    this.edges.push(site);
    if (this.probing) {
      const at = this.result.comparisons.count++ * COMPARISON_STRIDE;
      this.result.comparisons.entries.set([site, kind], at);
      writeWord(this.result.comparisons.entries, at + 2, a);
      writeWord(this.result.comparisons.entries, at + 10, b);
    }
    return outcome;
  }
  eq = (label, a, b) => this.compare(label, ComparisonKind.Equal, a, b, a === b);
  lt = (label, a, b) => this.compare(label, ComparisonKind.Less, a, b, a < b);
  signedLt = (label, a, b) => this.compare(label, ComparisonKind.SignedLess, a, b, a < b);
  get = (key) => this.state[key] ?? 0n;
  set(key, value) {
    this.state = { ...this.state, [key]: value };
    this.writes.push((2 << 22) + this.id(`${key} ${value < 32n ? value : 32 + (value.toString(2).length >> 3)}`));
  }
  hash(bytes) {
    const hash = bytes.reduce((sum, byte) => BigInt.asUintN(256, (sum + BigInt(byte) + 1n) ** 3n * 3n ** 150n), 1n);
    this.hashed.set(hash, bytes);
    return hash;
  }
  require(condition) {
    if (!condition) throw REVERT;
  }
  burnAllGas() {
    throw OUT_OF_GAS;
  }
  fail(key) {
    if (!this.muted.has(key)) this.result.failures.push({ key, name: key, message: `${key} broke` });
  }

  observe(probe, body) {
    const { result } = this;
    Object.assign(this, { probing: probe, edges: [], writes: [] });
    Object.assign(result, { verdict: Verdict.Success, cost: 30_000, failures: [], featureCount: 0 });
    result.comparisons.count = 0;
    this.hashed.clear();
    const before = this.state;
    try {
      body();
    } catch (error) {
      if (error !== REVERT && error !== OUT_OF_GAS) throw error;
      Object.assign(result, error === REVERT ? { verdict: Verdict.Revert } : { verdict: Verdict.OutOfGas, cost: 1e7 });
      Object.assign(this, { state: before, writes: [], edges: this.edges.map((edge) => edge + (1 << 22)) });
    }
    for (const feature of [...this.edges, ...this.writes]) {
      if (!this.known.has(feature)) result.features[result.featureCount++] = feature;
      this.known.add(feature);
    }
    result.scores = this.definition.score && [this.definition.score(this)];
    return result;
  }

  run(call, probe) {
    const { key, params } = this.actions[call.action];
    const values = decodeValues(params, call.words);
    if (params[0] === seconds) this.state = { ...this.state, now: this.get("now") + values[0] };
    this.counters[key] = (this.counters[key] ?? 0) + 1;
    return this.observe(probe, () => {
      this.definition.handlers[key][1](this, ...values);
      this.definition.invariant?.(this);
    });
  }

  check(moment) {
    return this.observe(false, () => this.definition[moment === "end" ? "finally" : "invariant"]?.(this));
  }

  dictionary = () => ({ words: [], addresses: [1n, 2n, 3n], bytes: [] });
  harvest = () => ({ words: Object.values(this.state).filter((value) => value >= 0n), addresses: [], bytes: [] });
  preimage = (hash) => this.hashed.get(hash);
  available = () => this.all;
  forgetAll = () => this.known.clear();
  save = () => Buffer.from(Object.entries(this.state).join(";"));
  mark = () => this.history.push(this.state) - 1;
  beginBatch(known) {
    this.muted = new Set(known);
  }
  learn(features) {
    for (const feature of features) this.known.add(feature);
  }
  forget(features) {
    for (const feature of features) this.known.delete(feature);
  }
  drainCounters() {
    const { counters } = this;
    this.counters = {};
    return counters;
  }
  reset(saved = new Uint8Array()) {
    const pairs = Buffer.from(saved).toString().split(";").filter(Boolean);
    this.state = Object.fromEntries(pairs.map((pair) => pair.split(",")).map(([key, value]) => [key, BigInt(value)]));
    this.history = [];
  }
  rewind(mark) {
    if (mark >= this.history.length) throw new RangeError(`The mark ${mark} has ended.`);
    this.state = this.history[mark];
    this.history.length = mark + 1;
  }

  storeCalls(calls) {
    return calls.map(({ action, words }) => {
      const { key, params } = this.actions[action];
      return { action: key, args: decodeValues(params, words).map((value, at) => valueToJson(params[at], value)) };
    });
  }
  restoreCalls(stored) {
    return stored.map(({ action: key, args }) => {
      const action = this.actions.findIndex((candidate) => candidate.key === key);
      if (action < 0) throw new InputError(`There is no ${key}.`);
      const { params } = this.actions[action];
      const values = params.map((param, at) => valueFromJson(param, args[at]));
      return { action, words: encodeValues(params, values) };
    });
  }
}

export function fuzzToy(definition, options = {}) {
  return runCampaign({ subject: new Toy(definition), seed: 42n, budget: { calls: 20_000 }, ...options });
}

/** As in `deposit(5, true)`. */
export function show(sequence) {
  return sequence.map(({ action, args }) => `${action}(${JSON.stringify(args).slice(1, -1).replaceAll('"', "")})`);
}

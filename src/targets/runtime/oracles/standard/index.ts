/** A contract of the project whose ABI is that of a token standard breaks one of the standard's rules. */

import { type Chain, isToolAddress, signatureOf } from "../../../../chain/index.ts";
import type { Address } from "../../../../evm/index.ts";
import type { Artifact, Build } from "../../../../project/build.ts";
import type { Failure } from "../../../../search/target.ts";
import { blankAt, liveContracts, provenanceOf, realBasesOf } from "../../../recording/contracts.ts";
import { type CheckCall, doubting, LEAD_KEY } from "../../failures.ts";
import type { Oracle, OracleContext } from "../../oracle.ts";
import type { Runtime } from "../../runtime.ts";
import type { StatedCheck } from "../../script.ts";
import type { ScriptRecorder } from "../../script-recorder.ts";
import { newProperty, type Property } from "../../stats.ts";
import { erc20 } from "./erc20.ts";
import { erc721 } from "./erc721.ts";
import { erc1155 } from "./erc1155.ts";
import { erc4626 } from "./erc4626.ts";
import { Probe, type ProbeCall, RECEIVER, RuleEnded, SPENDER, type StandardRule } from "./probe.ts";
import type { Resources, Standard } from "./standard.ts";

const STANDARDS = [erc20, erc721, erc1155, erc4626] as Standard<unknown>[];

/** The rules are many calls, so they get this share of the work, and the ends of other sequences are not judged. */
const SHARE_OF_COST = 0.2;
/** Finding the contracts costs this much for each write of set-up, in gas. */
const COST_PER_WRITE = 30_000;
const MAX_ACCOUNTS = 16;
const SMALL_IDS = 12;
const MAX_IDS = 64;
const LAST_PRECOMPILE = 256n;

/** One rule of one contract. */
interface Duty {
  key: string;
  standard: Standard<unknown>;
  rule: StandardRule<unknown>;
  address: Address;
  artifact: Artifact;
}

function standardsOf(build: Build, artifact: Artifact): Standard<unknown>[] {
  const provenance = provenanceOf(build, artifact);
  const isOwn =
    provenance === "own" ||
    (provenance === "mock" && realBasesOf(build, artifact).some((base) => provenanceOf(build, base) === "own"));
  if (!isOwn) return [];
  const declared = new Set(
    artifact.abi.flatMap((item) => (item.type === "function" || item.type === "event" ? signatureOf(item) : [])),
  );
  return STANDARDS.filter(({ abi }) => abi.every((signature) => declared.has(signature)));
}

export function standardOracle({ runtime, senders }: OracleContext): Oracle {
  const { build } = runtime.chain;
  const deployable = build.artifacts.filter(({ runtime: code }) => code.object !== "");
  const claims = new Map(deployable.map((artifact) => [artifact, standardsOf(build, artifact)]));
  return [...claims.values()].some(({ length }) => length > 0) ? new StandardOracle(runtime, senders, claims) : {};
}

class StandardOracle implements Oracle {
  readonly properties: readonly Property[];
  readonly #runtime: Runtime;
  readonly #senders: readonly Address[];
  readonly #claims: ReadonlyMap<Artifact, readonly Standard<unknown>[]>;
  readonly #ids: readonly bigint[];
  readonly #searchCost: number;
  /** What the rules may still spend in this batch. */
  #credit = 0;

  constructor(
    runtime: Runtime,
    senders: readonly Address[],
    claims: ReadonlyMap<Artifact, readonly Standard<unknown>[]>,
  ) {
    const { chain } = runtime;
    this.#runtime = runtime;
    this.#senders = senders;
    this.#claims = claims;
    this.properties = [newProperty("standard", "Each token and vault keeps the rules of ERC-20, 721, 1155 or 4626.")];
    const small = Array.from({ length: SMALL_IDS }, (_, id) => BigInt(id));
    this.#ids = [
      ...new Set([...small, ...chain.build.literals.numbers.map(BigInt).filter((id) => id >= 0n && id >> 32n === 0n)]),
    ].slice(0, MAX_IDS);
    this.#searchCost = COST_PER_WRITE * runtime.chainState.setUpWrites().length;
  }

  beginBatch(): void {
    this.#credit = 0;
  }

  atStart(): void {
    this.#judge();
  }

  afterCall(): void {
    this.#credit += SHARE_OF_COST * this.#runtime.cost;
  }

  atEnd(): void {
    const runtime = this.#runtime;
    if (this.#credit < 0 && !runtime.explaining) return;
    const known = runtime.failures.reported.length;
    this.#credit -= this.#judge();
    // The shrinker needs an answer for every sequence that it tries.
    if (runtime.failures.reported.length > known) this.#credit = Number.POSITIVE_INFINITY;
  }

  state({ key }: Failure, recorder: ScriptRecorder): StatedCheck | undefined {
    nameStrangers(recorder.chain);
    const tries = this.#duties(recorder.chain).flatMap((duty) => {
      if (duty.key !== key) return [];
      const probe = new Probe(recorder.chain, duty.address, recorder);
      const ended = this.#try(duty, probe, this.#subjectOf(duty, new Probe(probe.chain, duty.address)));
      return ended && !ended.breach ? [] : [{ ended, statements: probe.statements }];
    });
    const chosen = tries.find(({ ended }) => ended) ?? tries[0];
    return chosen && { after: chosen.statements };
  }

  /** Returns what it cost. The search would keep a sequence for code that only the rules reach, so it is told of none. */
  #judge(): number {
    return this.#runtime.evm.quietly(() => this.#tryRules());
  }

  #tryRules(): number {
    const runtime = this.#runtime;
    const { chain, failures } = runtime;
    let cost = this.#searchCost;
    let last: { duty: Duty; subject: unknown } | undefined;
    for (const duty of this.#duties(chain)) {
      const { key, standard, rule, address, artifact } = duty;
      if (failures.muted.has(key)) continue;
      const probe = new Probe(chain, address);
      if (last?.duty.address !== address || last.duty.standard !== standard)
        last = { duty, subject: this.#subjectOf(duty, probe) };
      const ended = this.#try(duty, probe, last.subject);
      cost += probe.cost;
      if (!ended || ended.breach) runtime.count(this.properties[0]);
      if (!ended?.breach) continue;
      const subject = `${artifact.name}.${rule.function}`;
      const verb = rule.isAdvice ? "departs from" : "breaks";
      const message = `${artifact.name} ${verb} ${standard.name}. ${ended.breach}`;
      const doubt = rule.isAdvice ? undefined : this.#missingCalleeOf(duty, last.subject, probe.calls);
      failures.report(doubt ? LEAD_KEY + key : key, () => ({
        name: `standard: ${subject}`,
        ...doubting({ message, isLead: rule.isAdvice }, doubt),
        check: "standard",
        function: subject,
        impact: [],
        checkCalls: runtime.explaining ? traced(probe) : undefined,
      }));
    }
    runtime.cost += cost;
    return cost;
  }

  /** A set-up may give a contract a placeholder for an oracle or a registry, and then the breach is the set-up's. */
  #missingCalleeOf(duty: Duty, subject: unknown, calls: readonly ProbeCall[]): string | undefined {
    const { chain } = this.#runtime;
    const accounts = calls.flatMap(({ from, args }) => [from, ...args]);
    let missing: string | undefined;
    const stop = chain.evm.observe({
      enter({ kind, codeAddress: callee, input, depth }) {
        if (depth === 0 || kind.startsWith("create") || input.length < 4 || accounts.includes(callee)) return undefined;
        missing ??= placeholderAt(chain, callee);
        return undefined;
      },
    });
    try {
      this.#try(duty, new Probe(chain, duty.address), subject);
    } finally {
      stop();
    }
    return missing;
  }

  #duties(chain: Chain): Duty[] {
    return liveContracts(chain, this.#runtime.preexisting).flatMap(({ address, artifact }) =>
      (artifact ? (this.#claims.get(artifact) ?? []) : []).flatMap((standard) =>
        standard.rules.map((rule): Duty => {
          const key = `${rule.isAdvice ? LEAD_KEY : ""}standard ${artifact?.name} ${standard.name} ${rule.id}`;
          return { key, standard, rule, address, artifact: artifact as Artifact };
        }),
      ),
    );
  }

  #subjectOf({ standard }: Duty, probe: Probe): unknown {
    const resources: Resources = { accounts: this.#senders.slice(0, MAX_ACCOUNTS), ids: this.#ids };
    return undoing(probe.chain, () => standard.subjectOf(probe, resources));
  }

  /** Undefined if the rule held. */
  #try({ rule }: Duty, probe: Probe, subject: unknown): RuleEnded | undefined {
    try {
      return void undoing(probe.chain, () => rule.check(probe, subject));
    } catch (thrown) {
      if (thrown instanceof RuleEnded) return thrown;
      throw thrown;
    }
  }
}

function placeholderAt(chain: Chain, address: Address): string | undefined {
  const number = BigInt(address);
  if (isToolAddress(address) || (number > 0n && number <= LAST_PRECOMPILE)) return undefined;
  return chain.evm.state.code(address).length > 0 ? blankAt(chain, address) : `a call to ${address}, which has no code`;
}

function nameStrangers(chain: Chain): void {
  chain.label(SPENDER, "spender");
  chain.label(RECEIVER, "receiver");
}

function traced(probe: Probe): CheckCall[] {
  return undoing(probe.chain, () => {
    nameStrangers(probe.chain);
    return probe.calls.map((call) => probe.trace(call));
  });
}

function undoing<Value>({ evm: { state } }: Chain, run: () => Value): Value {
  const before = state.snapshot();
  try {
    return run();
  } finally {
    state.restore(before);
  }
}

/** A state that the tests passed through, with the outsider's loan made, and what is known of it. */

import { readWord } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { onFirstUse } from "../../../support/lazy.ts";
import { playStep } from "../../recording/steps.ts";
import { type AuditedContract, contractsOn, functionOf } from "../callees.ts";
import type { Habits } from "../habits.ts";
import type { AuditedSystem, Callee, CalleeFunction, Scenario, WorldName } from "../system.ts";
import { Assets, difference, type Holdings } from "./assets.ts";
import { type Effort, type ExitStep, Exits } from "./exits.ts";
import { lend, scaleOf } from "./loan.ts";
import type { Move, Mover } from "./moves.ts";
import { Trades } from "./trades.ts";

/** What one user can take out if nobody interferes. */
export interface UserClaim {
  user: Address;
  steps: ExitStep[];
  /** Its holdings after the steps. */
  outcome: Holdings;
}

export interface WorldContext {
  mover: Mover;
  system: AuditedSystem;
  habits: Habits;
  /** Runs something in the state after the system's set-up, at no cost, and leaves no trace of it. */
  fromSetUp<Value>(run: () => Value): Value;
  /** What has changed since that state. */
  changesSinceSetUp(): Uint8Array;
}

const DAY = 86_400n;
/** Longer than nearly any lock. */
export const LONG_WAITS = [DAY, 8n * DAY, 31n * DAY, 366n * DAY, 5n * 366n * DAY];
const MAX_RECORDED_WAITS = 3;
const MAX_CLAIMS = 8;

export class World {
  readonly name: WorldName;
  readonly scenario: Scenario;
  readonly contracts: readonly AuditedContract[];
  readonly assets: Assets;
  /** What the outsider and its accomplice hold, and owe. */
  readonly capital: Holdings;
  /** The size of the system in each asset. */
  readonly scales: Holdings;
  readonly exits: Exits;
  /** The waits of the system's tests, shortest first. */
  readonly waits: readonly bigint[];
  /** One of the project's contracts, in whose name the test has made a call on the way here. */
  readonly posedAs: Address | undefined;
  readonly trades: () => Trades;
  readonly claims: () => readonly UserClaim[];
  readonly #context: WorldContext;
  readonly #instances = new Map<string, Address[]>();
  readonly #delta: Uint8Array;
  readonly #byAddress: ReadonlyMap<Address, AuditedContract>;

  /** Make it inside `fromSetUp`. */
  constructor(context: WorldContext, name: WorldName) {
    const { mover, system, habits } = context;
    this.#context = context;
    this.name = name;
    this.scenario = system.scenarios[name.scenario];
    const { setUp, turns } = this.scenario;
    const played = turns.slice(0, name.turns).flatMap(({ steps }) => steps);
    for (const step of [...setUp, ...played]) playStep(mover.chain, step);
    const contracts = contractsOn(mover.chain, system);
    const senders = played.flatMap((step) => ("from" in step ? step.from : []));
    this.posedAs = contracts.find(({ address, callee }) => callee.isOwn && senders.includes(address))?.address;
    for (const { address, callee } of contracts) {
      const isNameless = mover.chain.nameOf(address).startsWith("0x");
      if (isNameless) mover.chain.label(address, callee.name.replace(/^I(?=[A-Z])/, ""));
    }
    const assets = new Assets(mover, contracts, system.receipts);
    this.contracts = contracts;
    this.assets = assets;
    this.#byAddress = new Map(contracts.map((contract) => [contract.address, contract]));
    const terms = { mover, assets, contracts, accounts: system.accounts.map(({ address }) => address) };
    this.scales = assets.all.map((asset) => scaleOf(terms, asset));
    lend(terms);
    this.capital = assets.heldByOutsider();
    this.#delta = context.changesSinceSetUp();
    this.exits = new Exits(mover, assets, contracts, system, habits);
    const waits = system.scenarios.flatMap((scenario) =>
      scenario.turns.flatMap(({ steps }) =>
        steps.flatMap((step) => (step.kind === "wait" && step.seconds > 0n ? step.seconds : [])),
      ),
    );
    this.waits = [...new Set(waits)].slice(0, MAX_RECORDED_WAITS).sort((a, b) => (a < b ? -1 : 1));
    this.trades = this.lazily(() => new Trades(mover, assets, contracts, habits, this.scales));
    this.claims = this.lazily(() => this.#findClaims());
  }

  /** Takes the chain there from the state after the system's set-up. */
  enter(): void {
    this.#context.mover.chain.applyDelta(this.#delta);
  }

  /** Works something out in this world when it is first wanted, whatever state the chain is in then. */
  lazily<Value>(find: () => Value): () => Value {
    return onFirstUse(() =>
      this.#context.fromSetUp(() => {
        this.enter();
        return find();
      }),
    );
  }

  /** In the order of their creation. Contracts of one name count as one kind, as they do in stored calls. */
  instancesOf({ name }: Callee): readonly Address[] {
    let instances = this.#instances.get(name);
    if (!instances) {
      instances = this.contracts.flatMap(({ address, callee }) => (callee.name === name ? address : []));
      this.#instances.set(name, instances);
    }
    return instances;
  }

  contractAt(address: Address): AuditedContract | undefined {
    return this.#byAddress.get(address);
  }

  functionOf({ to, data, isForced }: Pick<Move, "to" | "data" | "isForced">): CalleeFunction | undefined {
    const contract = this.#byAddress.get(to);
    return isForced ? undefined : contract && functionOf(contract.callee, data);
  }

  /** How hard a user tries to get its assets out. It knows what its own calls returned. */
  effortOf(user: Address, waits: readonly bigint[]): Effort {
    const { setUp, turns } = this.scenario;
    const steps = [
      ...this.#context.system.setUp,
      ...setUp,
      ...turns.slice(0, this.name.turns).flatMap((turn) => turn.steps),
    ];
    const hints = steps.flatMap((step) =>
      step.kind === "call" && step.from === user && step.output.length >= 32 ? readWord(step.output) : [],
    );
    return { waits, isThorough: true, isUser: true, repeats: 4, hints: hints.filter((hint) => hint > 1n) };
  }

  #claimBy(user: Address, steps: ExitStep[]): UserClaim {
    const { mover } = this.#context;
    return mover.undoing(() => {
      for (const step of steps) "seconds" in step ? mover.wait(step.seconds) : mover.run(step.move);
      return { user, steps, outcome: this.assets.heldBy(user) };
    });
  }

  /** Anybody may be able to repay a debt, but only its debtor has a reason to. */
  #withoutNeedlessCosts(claim: UserClaim): UserClaim {
    let best = claim;
    for (const step of claim.steps) {
      if ("seconds" in step || step.paid.some(Boolean)) continue;
      const without = this.#claimBy(
        claim.user,
        best.steps.filter((other) => other !== step),
      );
      const change = difference(without.outcome, best.outcome);
      if (change.every((amount) => amount >= 0n) && change.some(Boolean)) best = without;
    }
    return best;
  }

  #findClaims(): UserClaim[] {
    const { mover, system } = this.#context;
    const waits = [...this.waits, LONG_WAITS[LONG_WAITS.length - 1]];
    const involved = ({ address }: { address: Address }): boolean =>
      this.assets.heldBy(address).some((amount) => amount > 0n) ||
      !system.examples.every(({ from }) => from !== address) ||
      system.accounts.length <= 2 * MAX_CLAIMS;
    const claims = system.accounts
      .filter((account) => involved(account) && !system.custodians.includes(account.address))
      .slice(0, 3 * MAX_CLAIMS)
      .map(({ address: user }) => {
        const steps = mover.undoing(() => this.exits.withdrawAll(user, this.effortOf(user, waits)));
        return this.#withoutNeedlessCosts(this.#claimBy(user, steps));
      });
    const hasStake = ({ outcome }: UserClaim): boolean => outcome.some((amount, index) => amount > 0n && index > 0);
    return [
      ...claims.filter(({ steps }) => steps.length > 0),
      ...claims.filter((claim) => claim.steps.length === 0 && hasStake(claim)),
    ].slice(0, MAX_CLAIMS);
  }
}

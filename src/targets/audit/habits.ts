/** What the tests show to be meant, so that the checks do not report it. Each set holds keys of functions. */

import { asBuffer } from "../../chain/index.ts";
import type { Move } from "./play/moves.ts";
import type { AuditedSystem, CalleeFunction, Example } from "./system.ts";

/** Functions that pay whoever calls them, or take from a defaulter, in most protocols. */
const BOUNTY_NAME = /liquidat|seize|slash|harvest|compound|upkeep|poke|kick|bounty|faucet|drip|airdrop|skim|foreclos/i;
/** Functions by which anybody may move a process on, and so end what others could do before. */
const PROGRESS_NAME =
  /settle|finali[sz]e|execute|resolve|expire|draw$|fill|match|trigger|auction|distribute|rebalance|close|^end/i;
/** Functions that act on others by a right which they, or the project, have given. */
const DELEGATED_NAME = /From\(|For\(/;
const ADMINISTRATIVE_NAME = /\.(emergency|admin|force|rescue|sweep|recover|migrate|burn|revoke|cancel)|From\(/;
const CREDENTIAL_BYTES = 32;

export class Habits {
  /** They paid a newcomer, or a keeper for paying others, who showed no credential. */
  readonly gifts: ReadonlySet<string>;
  /** They paid more than it had put in to a user whom nobody had given a claim. */
  readonly windfalls: ReadonlySet<string>;
  /** They paid a user more than it had put in. */
  readonly incomes: ReadonlySet<string>;
  /** They paid a user, and took nothing. */
  readonly payouts: ReadonlySet<string>;
  /** They paid somebody else and took nothing, so their caller may be able to name itself. */
  readonly spendings: ReadonlySet<string>;
  /** They moved nothing, and came before a payout to the same user. */
  readonly preparations: ReadonlySet<string>;
  /** They took one asset from a user, and gave another. */
  readonly trades: ReadonlySet<string>;
  readonly gated: ReadonlySet<string>;
  /** The tests' calls by which anybody moves the system on, at no cost and for no pay. */
  readonly upkeep: readonly Example[];
  readonly #chores: ReadonlySet<string>;
  readonly #credentials: Buffer[];

  constructor({ examples, access, accounts, scenarios }: AuditedSystem) {
    this.gated = new Set(access.flatMap((row) => (row.access === "role" ? row.function : [])));
    const made = examples.filter(({ succeeded, key }) => succeeded && !this.gated.has(key));
    const keysOf = (fits: (example: Example) => boolean): Set<string> =>
      new Set(made.filter(fits).map(({ key }) => key));
    const isUser = ({ from }: Example): boolean => !accounts.some((one) => one.address === from && one.privileged);
    const isFunded = ({ from, world }: Example): boolean =>
      examples.some(
        (other) => other.paid && other.from === from && (other.isSetUp || other.world.scenario === world.scenario),
      );
    // A keeper acts on other people's positions, and has none of its own.
    const isKeeping = (one: Example): boolean =>
      (one.paysOthers || one.affectsOthers) &&
      !isFunded(one) &&
      !(isUser(one) ? DELEGATED_NAME : ADMINISTRATIVE_NAME).test(one.key);
    const precedesPayout = (early: Example): boolean =>
      made.some(
        ({ from, world, received }) =>
          received && from === early.from && world.scenario === early.world.scenario && world.turns > early.world.turns,
      );
    this.gifts = keysOf(
      (one) =>
        !one.paid &&
        !one.hasCredential &&
        (one.received ? one.byNewcomer || (one.byUnnamed && isKeeping(one)) : one.byNewcomer && one.paysNewcomer),
    );
    this.windfalls = keysOf((one) => one.earned && isUser(one) && one.byUnnamed && !one.hasCredential);
    this.incomes = keysOf((one) => one.earned && isUser(one) && !one.hasCredential);
    this.payouts = keysOf((one) => one.received && !one.paid);
    this.spendings = keysOf(
      (one) => one.paysOthers && !one.paid && !one.hasCredential && /[(,]address[,)]/.test(one.key),
    );
    this.preparations = keysOf(
      (one) => !one.received && !one.paid && !one.isSetUp && one.writes.length > 0 && precedesPayout(one),
    );
    this.trades = keysOf((one) => one.received && one.paid);
    // A test that acts as its owner and its users for their calls means anybody by those that it makes as itself.
    const isByAnybody = (one: Example): boolean =>
      !one.isSetUp &&
      isUser(one) &&
      !isFunded(one) &&
      accounts.some(
        ({ address, name }) => address === one.from && scenarios[one.world.scenario].name.startsWith(`${name}.`),
      );
    const isChore = (one: Example): boolean =>
      !one.paid &&
      !one.hasCredential &&
      (one.data.length === 4 || one.byNewcomer || isKeeping(one) || isByAnybody(one));
    this.#chores = keysOf(isChore);
    this.upkeep = made.filter((one) => isChore(one) && !one.isSetUp && !one.received);
    // A signature's halves and a proof's hashes are the only words of calldata without a run of zeros.
    this.#credentials = made.flatMap(({ hasCredential, data }) => {
      const words = Array.from({ length: (data.length - 4) >> 5 }, (_, index) =>
        asBuffer(data.subarray(4 + 32 * index, 4 + 32 * index + CREDENTIAL_BYTES)),
      );
      return hasCredential
        ? words.filter((word) => !word.includes(Buffer.alloc(3)) && !word.includes("ffffff", "hex"))
        : [];
    });
  }

  paysByDesign({ key, item }: CalleeFunction): boolean {
    return this.gifts.has(key) || BOUNTY_NAME.test(item.name);
  }

  /** Whether strangers are meant to call it on other people's affairs. */
  isAnyonesBusiness(called: CalleeFunction): boolean {
    const forwards = called.item.inputs.some(({ type }) => type.startsWith("bytes") && !/\d/.test(type));
    return (
      this.paysByDesign(called) || this.#chores.has(called.key) || (PROGRESS_NAME.test(called.item.name) && !forwards)
    );
  }

  /** The recorded signatures and proofs that a call carries. */
  credentialsIn({ data }: Pick<Move, "data">): Buffer[] {
    return data.length < 4 + CREDENTIAL_BYTES ? [] : this.#credentials.filter((word) => asBuffer(data).includes(word));
  }
}

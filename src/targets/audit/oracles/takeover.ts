/** The outsider passes a gate that refused it, sets what only administrators should, or has its code run as a contract's own. */

import type { VariableChange } from "../../../chain/index.ts";
import { WELL_KNOWN_SLOTS } from "../../../chain/storage/well-known.ts";
import type { Address } from "../../../evm/index.ts";
import { withoutParameters } from "../callees.ts";
import { INITIALIZER_NAME, isSet } from "../learning/access.ts";
import { takesProof, variableName } from "../learning/examples.ts";
import type { Move } from "../play/moves.ts";
import { ACCOMPLICE, BYSTANDER, OUTSIDER } from "../play/outsider.ts";
import type { World } from "../play/world.ts";
import type { Gate } from "../system.ts";
import { type AuditCheck, amountsIn, type Harm, type Proof } from "./check.ts";
import type { Deed, Inquiry } from "./inquiry.ts";

interface Guarded {
  gates: Gate[];
  /** Where owners, administrators and implementations are named, each with its value. */
  slots: { address: Address; slot: bigint; mask: bigint; word: bigint }[];
}

/** A variable of such a name is guarded even where no call was seen to depend on it. */
const OWNER_NAME = /^_*(s_)?(owner|admin|governance|governor|implementation)_*$/i;
const GATES_PER_VARIABLE = 2;
/** A right that costs more than this share of the system's size may be for sale. */
const CHEAP_SHARE = 100n;

const guardedIn = new WeakMap<World, () => Guarded>();

function callOf({ to, data, value }: Gate, from: Address): Move {
  return { from, to, data, value };
}

function findGuarded({ stage, position }: Inquiry): Guarded {
  const { mover, chain, system } = stage;
  const counts = new Map<string, number>();
  const gates = system.gates.filter((gate) => {
    if (position.functionOf(gate)?.key !== gate.key || mover.undoing(() => mover.succeeds(callOf(gate, OUTSIDER))))
      return false;
    const kind = `${gate.to} ${gate.variable} ${gate.error}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return (counts.get(kind) as number) <= GATES_PER_VARIABLE;
  });
  const isUsersOwn = (name: string): boolean =>
    system.examples.some(({ key, writes, from, succeeded }) => {
      const isUser = !system.accounts.some((account) => account.address === from && account.privileged);
      return succeeded && isUser && writes.includes(name) && !stage.habits.gated.has(key);
    });
  const slots = position.contracts.flatMap(({ address, callee }) => {
    if (!callee.isOwn) return [];
    const named = chain.storage.variables(address).filter((variable) => {
      const name = variableName(position.contracts, { address, variable });
      return (OWNER_NAME.test(variable) || system.gates.some((gate) => gate.variable === name)) && !isUsersOwn(name);
    });
    const places = named
      .map((variable) => chain.storage.place(address, variable))
      .filter(({ type }) => /^(address|contract)/.test(type));
    return [...places, ...WELL_KNOWN_SLOTS.values()].flatMap(({ slot, offset }) => {
      const mask = (2n ** 160n - 1n) << BigInt(8 * offset);
      const word = chain.evm.state.storage(address, slot) & mask;
      return word === 0n && WELL_KNOWN_SLOTS.has(slot) ? [] : [{ address, slot, mask, word }];
    });
  });
  return { gates, slots };
}

/** The first of the outsider's calls after which `holds` of the contract, unless the honest events alone make it hold. */
function culpritOf(
  inquiry: Inquiry,
  deeds: readonly Deed[],
  contract: Address,
  holds: () => boolean,
): Deed | undefined {
  // A factory gives the outsider's own instance the address that somebody else's would have had.
  if (deeds.some(({ move, created }) => move && created.includes(contract))) return undefined;
  const { stage, events } = inquiry;
  const { mover } = stage;
  const holdsAnyway = mover.undoing(() => {
    stage.replay(events, (event, play) => event.kind !== "move" && play());
    return holds();
  });
  if (holdsAnyway) return undefined;
  let culprit: Deed | undefined;
  mover.undoing(() =>
    stage.replay(events, (event, play) => {
      play();
      if (!culprit && holds()) culprit = deeds.find((deed) => deed.event === event);
    }),
  );
  return culprit;
}

/** Whether it initializes a contract that a test has left empty and uninitialized. All that follows is in doubt. */
function isUnfinished({ position }: Inquiry, { called, move, changes }: Deed): boolean {
  if (!move || !INITIALIZER_NAME.test(called?.item.name ?? "") || position.scenario.source.kind !== "test")
    return false;
  const isEmpty = (): boolean => position.assets.heldBy(move.to).every((amount) => amount === 0n);
  return !changes.some(({ before }) => isSet(before)) && position.lazily(isEmpty)();
}

function harmOf(inquiry: Inquiry, deed: Deed, what: string, proof: Proof, given?: string): Harm | undefined {
  const { stage, start } = inquiry;
  const { called, move, isSigned } = deed;
  if (!called || !move || takesProof(called) || (isSigned && stage.habits.credentialsIn(move).length > 0))
    return undefined;
  const deeds = inquiry.deeds() as Deed[];
  const made = deeds.slice(0, deeds.indexOf(deed) + 1);
  const balance = start.capital.map((_, asset) => made.reduce((sum, { gain }) => sum + gain[asset], 0n));
  const isBought = balance.some((amount, index) => -amount * CHEAP_SHARE > start.scales[index]);
  let doubt = given;
  if (made.slice(made.findIndex((one) => one.move)).some(({ event }) => event.kind === "turn"))
    doubt = "It takes somebody else's later call, so that right may be won fairly.";
  if (isBought) doubt = `It costs ${amountsIn(start, balance, -1n)}, so that right may be for sale.`;
  if (made.some((one) => isUnfinished(inquiry, one)))
    doubt = "The tests leave the contract uninitialized here, so check that deployment does not.";
  const subject = withoutParameters(called.key);
  const message = `By calling ${subject}, the outsider ${what}.${doubt ? ` ${doubt}` : ""}`;
  return { subject, message, isLead: doubt !== undefined, impact: [], size: 0n, proof };
}

function describeChange({ stage }: Inquiry, change: VariableChange): string {
  const { contract, variable, before, after } = stage.chain.storage.describe(change);
  return `changes ${contract}.${variable} from ${before} to ${after}`;
}

function judge(inquiry: Inquiry, isWorthConfirming: () => boolean): Harm | undefined {
  const { stage, position, start, calledKeys } = inquiry;
  const { mover, system } = stage;
  const { state } = stage.chain.evm;
  if (!guardedIn.has(position))
    guardedIn.set(
      position,
      position.lazily(() => findGuarded(inquiry)),
    );
  const { gates, slots } = (guardedIn.get(position) as () => Guarded)();
  const passes = (move: Move): boolean => mover.undoing(() => mover.succeeds(move));
  const moved = slots.filter(({ address, slot, mask, word }) => (state.storage(address, slot) & mask) !== word);
  const opened: Move[] = [];
  // The outsider may have used a right and then passed it on.
  for (const gate of system.gates) {
    const isUsed = calledKeys.has(gate.key);
    if (!isUsed && !gates.includes(gate)) continue;
    for (const from of [OUTSIDER, ACCOMPLICE])
      if (isUsed || passes(callOf(gate, from))) opened.push(callOf(gate, from));
  }
  const setters = system.openSetters.filter(({ key }) => calledKeys.has(key));
  const hasDelegated = inquiry.events.some((event) => event.kind === "move" && event.isDelegated);
  if ((opened.length + moved.length + setters.length === 0 && !hasDelegated) || !isWorthConfirming()) return undefined;
  const deeds = inquiry.deeds();
  if (!deeds) return undefined;

  const harms: (Harm | undefined)[] = [];
  for (const move of opened.slice(0, 2 * GATES_PER_VARIABLE)) {
    const culprit = culpritOf(inquiry, deeds, move.to, () => passes(move) && !passes({ ...move, from: BYSTANDER }));
    const gate = system.gates.find(({ data }) => data === move.data) as Gate;
    const what = `gains the right to call ${withoutParameters(gate.key)}, which had refused it with ${gate.error}`;
    harms.push(culprit && harmOf(inquiry, culprit, what, { kind: "refused", move }));
  }
  for (const { address, slot, mask, word } of moved) {
    const culprit = culpritOf(inquiry, deeds, address, () => (state.storage(address, slot) & mask) !== word);
    const change = culprit?.changes.find((one) => one.address === address && one.slot === slot);
    if (!culprit || !change) continue;
    // A factory may store its caller only so that the new contract can read who owns it.
    const isGate = system.gates.some(({ to }) => to === address) || WELL_KNOWN_SLOTS.has(slot);
    const doubt =
      culprit.created.length > 0 && !isGate
        ? "That may only name the owner of the contract that it creates."
        : undefined;
    harms.push(harmOf(inquiry, culprit, describeChange(inquiry, change), { kind: "slot kept", address, slot }, doubt));
  }
  for (const deed of deeds) {
    const { delegator, move, called, changes } = deed;
    if (move && delegator && start.contractAt(delegator)?.callee.isOwn) {
      const what = `has ${inquiry.nameOf(delegator)} run the outsider's code as its own, by delegatecall`;
      harms.push(harmOf(inquiry, deed, what, { kind: "refused", move }));
    }
    const setter = setters.find(({ key }) => key === called?.key);
    const change = setter && changes.find((one) => setter.variables.includes(variableName(start.contracts, one)));
    if (!setter || !change) continue;
    const doubt = setter.isCertain ? undefined : "No user of the tests does that, so check that anyone is meant to.";
    const proof = { kind: "slot kept" as const, address: change.address, slot: change.slot };
    harms.push(harmOf(inquiry, deed, describeChange(inquiry, change), proof, doubt));
  }
  return harms.find((harm) => harm?.isLead === false) ?? harms.find(Boolean);
}

export const takeover: AuditCheck = {
  name: "takeover",
  description: "A stranger cannot gain a role, set what only administrators set, or have its code run by delegatecall.",
  judge,
};

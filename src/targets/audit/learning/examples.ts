/** Plays recorded steps, and notes what each call did to its caller and to the contracts. */

import type { AbiParameter } from "abitype";
import {
  AbiValueError,
  asBuffer,
  type Chain,
  coderOf,
  componentsOf,
  fromHex,
  readWord,
  toAddress,
  type VariableChange,
} from "../../../chain/index.ts";
import { type Address, type Frame, Status } from "../../../evm/index.ts";
import { constructorInputs } from "../../../project/artifacts.ts";
import { looksLikeAddress } from "../../chain-values.ts";
import { isVault } from "../../recording/contracts.ts";
import { hasFailed, playStep, type RecordedCall, type RecordedStep } from "../../recording/steps.ts";
import { type AuditedContract, functionOf } from "../callees.ts";
import { type Assets, difference, type Holdings, TOTAL_SUPPLY } from "../play/assets.ts";
import type { Mover } from "../play/moves.ts";
import { argumentsOf, isShortAddress, mapLeaves } from "../play/templates.ts";
import type { CalleeFunction, Example, WorldName } from "../system.ts";
import { fieldChanges, type Posting } from "./books.ts";

const ECRECOVER: Address = toAddress(1n);
const MAX_WATCHED_ACCOUNTS = 8;
const IDS_NAME = /(id|key|role|salt|market|pool|order)s_?$/i;

/** `Vault.balances`, or for a slot that no layout explains `Vault.slot 0x…`. */
export function variableName(
  contracts: readonly AuditedContract[],
  change: Pick<VariableChange, "address" | "variable">,
): string {
  const name = contracts.find(({ address }) => address === change.address)?.callee.name ?? change.address;
  return `${name}.${change.variable ?? "(unnamed slot)"}`;
}

/** Runs a transaction, and tells what it changed in the project's own contracts and whether it checked a signature. */
export function observing<Value>(
  chain: Chain,
  contracts: readonly AuditedContract[],
  run: () => Value,
): { value: Value; changes: VariableChange[]; isSigned: boolean } {
  const { evm } = chain;
  const { recording } = evm;
  const before = evm.state.snapshot();
  evm.record({ frames: true, preimages: true });
  const value = run();
  const isSigned = evm.frames().some(({ address }) => address === ECRECOVER);
  chain.storage.learn();
  const isOwn = ({ address }: VariableChange): boolean =>
    contracts.some((contract) => contract.address === address && contract.callee.isOwn);
  const changes = chain.storage.changes(before).filter(isOwn);
  evm.record(recording);
  return { value, changes, isSigned };
}

export function createdIn(frames: readonly Frame[]): Address[] {
  return frames.flatMap(({ kind, address, reverted }) => (kind.startsWith("create") && !reverted ? address : []));
}

/** A list of hashes is a proof, unless its name says that they are ids. */
export function takesProof({ item }: CalleeFunction): boolean {
  const isProof = (parameter: AbiParameter): boolean =>
    parameter.type.startsWith("bytes32[]")
      ? !IDS_NAME.test(parameter.name ?? "")
      : componentsOf(parameter).some(isProof);
  return item.inputs.some(isProof);
}

/** The address that a step is sent by, and then those that it names. */
export function addressesIn(chain: Chain, step: RecordedStep): Address[] {
  if (step.kind !== "call" && step.kind !== "create") return [];
  const found: Address[] = [step.from];
  const note = ({ type }: { type: string }, value: unknown): void => {
    if (type === "address") found.push(value as Address);
    if (type !== "bytes") return;
    // An initializer's arguments lie inside the bytes that a proxy is given.
    const bytes = fromHex(value as string);
    for (let at = bytes.length % 32; at + 32 <= bytes.length; at += 32) {
      if (looksLikeAddress(readWord(bytes, at))) found.push(toAddress(readWord(bytes, at)));
    }
  };
  if (step.kind === "call") {
    const call = chain.decoder.call(step.to, step.data);
    if (call) mapLeaves(call.inputs, call.args, note);
    return found;
  }
  const creation = chain.accounts.codes.creation(step.code);
  const inputs = creation ? constructorInputs(creation.artifact) : [];
  try {
    if (creation) mapLeaves(inputs, coderOf(inputs).decode(creation.args), note);
  } catch (error) {
    if (!(error instanceof AbiValueError)) throw error;
  }
  return found;
}

interface Seen {
  from: Address;
  bytes: Uint8Array;
  addresses: Address[];
}

/** What all lines of history add to. */
export interface Lessons {
  examples: Example[];
  postings: Posting[];
  /** The tokens that are issued for a payment. */
  receipts: Set<Address>;
  /** Accounts that hold assets for the system: a contract names one, and pays from its wallet on others' calls. */
  custodians: Set<Address>;
}

/** Whether one of the project's contracts has the account in a plain variable, or in its code. */
function isAppointed({ evm, storage }: Chain, contracts: readonly AuditedContract[], account: Address): boolean {
  return contracts.some(
    ({ address, callee }) =>
      callee.isOwn &&
      (storage
        .variables(address)
        .some((name) => storage.place(address, name).type === "address" && storage.read(address, name) === account) ||
        (!isShortAddress(account) && asBuffer(evm.state.code(address)).includes(asBuffer(fromHex(account))))),
  );
}

/** Follows one line of history. `fork` gives a copy for a test to go on with. */
export class ExampleCollector {
  readonly #mover: Mover;
  readonly #lessons: Lessons;
  /** The senders and calldata of all steps that involved more than a token. */
  #seen: Seen[] = [];
  /** By the slot of a mapping or array, the account whose payment first wrote it. */
  #owners = new Map<string, Address>();
  /** For each account, the sum of what its own calls have changed in its holdings, by token. */
  #gains = new Map<string, bigint>();

  constructor(mover: Mover, lessons: Lessons) {
    this.#mover = mover;
    this.#lessons = lessons;
  }

  fork(): ExampleCollector {
    const copy = new ExampleCollector(this.#mover, this.#lessons);
    copy.#seen = [...this.#seen];
    copy.#owners = new Map(this.#owners);
    copy.#gains = new Map(this.#gains);
    return copy;
  }

  /** A copy that keeps no examples, for calls that show nothing of what is meant. */
  muted(): ExampleCollector {
    return new ExampleCollector(this.#mover, { ...this.#lessons, examples: [] });
  }

  /** Returns whether the step ended as it did in the test. */
  play(step: RecordedStep, place: StudyPlace): boolean {
    const { chain } = this.#mover;
    const contract = step.kind === "call" ? place.contracts.find(({ address }) => address === step.to) : undefined;
    const called = step.kind === "call" && contract && functionOf(contract.callee, step.data);
    const isTokenWork = step.kind === "call" && place.assets.tokens.includes(step.to) && !contract?.callee.isOwn;
    const succeeded = called ? this.#study(step, called, place) : !hasFailed(playStep(chain, step));
    if (step.kind === "create" || (step.kind === "call" && !isTokenWork && succeeded)) {
      const bytes = step.kind === "create" ? step.code : step.data;
      this.#seen.push({ from: step.from, bytes, addresses: addressesIn(chain, step).slice(1) });
    }
    return succeeded === (step.kind !== "call" || step.succeeded);
  }

  #study(
    step: RecordedCall,
    called: CalleeFunction,
    { contracts, assets, accounts, world, isSetUp }: StudyPlace,
  ): boolean {
    const mover = this.#mover;
    const { from, to, data, value } = step;
    const supplies = (): Holdings =>
      assets.all.map(({ token }) => (token && mover.ask(token.address, TOTAL_SUPPLY)) ?? 0n);
    const named = addressesIn(mover.chain, step);
    // A suite with fuzzed tests has hundreds of accounts, and those of this test matter.
    const recent = this.#seen.flatMap((earlier) => [earlier.from, ...earlier.addresses]).reverse();
    const others = [...new Set([...named, ...recent, ...accounts])]
      .filter((account) => account !== from && accounts.includes(account))
      .slice(0, MAX_WATCHED_ACCOUNTS);
    const [heldByCallee, ...heldByOthers] = [to, ...others].map((account) => assets.heldBy(account));
    const [held, issued] = [assets.heldBy(from), supplies()];
    const play = (): [ReturnType<typeof playStep>, Address[]] => [
      playStep(mover.chain, step),
      createdIn(mover.chain.evm.frames()),
    ];
    const {
      value: [outcome, created],
      changes,
      isSigned,
    } = observing(mover.chain, contracts, play);
    const change = difference(assets.heldBy(from), held);
    const paid = change.some((amount) => amount < 0n);
    const minted = difference(supplies(), issued);
    for (const [index, amount] of minted.entries()) {
      const { token, isNft } = assets.all[index];
      if (
        token &&
        paid &&
        (amount > 0n || (isNft && change[index] > 0n && token.callee.isOwn && to === token.address))
      ) {
        this.#lessons.receipts.add(token.address);
      }
    }
    const totals = change.map((amount, index) => {
      const key = `${from} ${assets.all[index].token?.address}`;
      this.#gains.set(key, (this.#gains.get(key) ?? 0n) + amount);
      return this.#gains.get(key) as bigint;
    });
    const succeeded = outcome?.status === Status.Success;
    const names = ({ bytes, addresses }: Seen, account: Address): boolean =>
      isShortAddress(account) ? addresses.includes(account) : asBuffer(bytes).includes(asBuffer(fromHex(account)));
    const isNew = (account: Address): boolean =>
      !this.#seen.some((earlier) => earlier.from === account || names(earlier, account));
    const contract = contracts.find(({ address }) => address === to);
    if (succeeded && contract?.callee.isOwn) {
      const moved = assets.total(difference(assets.heldBy(to), heldByCallee));
      this.#lessons.postings.push({
        contract: contract.callee.name,
        key: called.key,
        held: moved,
        issued: isVault(contract.artifact)
          ? minted[assets.all.findIndex(({ token }) => token?.address === to)]
          : undefined,
        fields: fieldChanges(changes, to),
      });
    }
    const hasProof = takesProof(called) && argumentsOf(called.item, data) !== undefined;
    const toOthers = others.map((other, index) => difference(assets.heldBy(other), heldByOthers[index]));
    for (const [index, other] of others.entries()) {
      const isDrawnOn = assets.hasMoved(toOthers[index], -1) && !named.includes(other);
      if (isDrawnOn && isAppointed(mover.chain, contracts, other)) this.#lessons.custodians.add(other);
    }
    const entries = changes.flatMap(({ address, slot, path }) =>
      !assets.tokens.includes(address) && path.some(({ kind }) => kind === "key" || kind === "index")
        ? `${address} ${slot}`
        : [],
    );
    for (const entry of paid ? entries : []) if (!this.#owners.has(entry)) this.#owners.set(entry, from);
    this.#lessons.examples.push({
      key: called.key,
      from,
      to,
      data,
      value,
      succeeded,
      world,
      isSetUp,
      received: change.some((amount, index) => amount > 0n && !(paid && assets.all[index].isReceipt)),
      paid: assets.hasMoved(change, -1),
      earned: change.some((amount, index) => amount > 0n && totals[index] > 0n && !paid),
      byNewcomer: isNew(from),
      paysNewcomer: others.some(
        (other, index) => named.includes(other) && assets.hasMoved(toOthers[index], 1) && isNew(other),
      ),
      byUnnamed: !this.#seen.some((earlier) => earlier.from !== from && names(earlier, from)),
      paysOthers: toOthers.some((flow) => assets.hasMoved(flow, 1)),
      affectsOthers:
        toOthers.some((flow) => flow.some((amount) => amount < 0n)) ||
        entries.some((entry) => (this.#owners.get(entry) ?? from) !== from),
      hasCredential: isSigned || hasProof,
      // Whoever has a factory create a contract does not thereby get to write its variables.
      writes: [
        ...new Set(changes.flatMap((one) => (created.includes(one.address) ? [] : variableName(contracts, one)))),
      ],
    });
    return succeeded;
  }
}

/** Where a step is played. The contracts and assets are those that there are by the end of its test. */
export interface StudyPlace {
  contracts: readonly AuditedContract[];
  assets: Assets;
  accounts: readonly Address[];
  world: WorldName;
  isSetUp: boolean;
}

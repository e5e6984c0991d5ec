/** Finds out who may call what, by making each call as a stranger and as every account that the tests know. */

import type { AbiParameter } from "abitype";
import { asBuffer, fromHex, type StorageValue, type VariableChange } from "../../../chain/index.ts";
import { type Address, Status } from "../../../evm/index.ts";
import type { ArgumentStyle } from "../../recording/sample-arguments.ts";
import type { AuditedContract } from "../callees.ts";
import { type Assets, difference } from "../play/assets.ts";
import { inHelpersPlace } from "../play/helpers.ts";
import type { Move, Mover } from "../play/moves.ts";
import { BYSTANDER, OUTSIDER } from "../play/outsider.ts";
import { sampleCalldata, slackValue, withAccount } from "../play/templates.ts";
import type { AccessRow, AuditedSystem, CalleeFunction, Example, Gate, OpenSetter } from "../system.ts";
import { observing, variableName } from "./examples.ts";

/** The state that calls are tried in. The strangers have their loan. */
export interface TrialPlace {
  contracts: readonly AuditedContract[];
  assets: Assets;
  accounts: readonly Address[];
}

/** An account that passed where the outsider did not, and why. */
interface Pass {
  account: Address;
  gate: Gate;
  /** It passed because of who it is, as opposed to what it holds. */
  byIdentity: boolean;
  /** It got past the gate, and the call then failed on its arguments. */
  failsLater?: boolean;
}

interface Findings {
  called: CalleeFunction;
  contract: AuditedContract;
  isOpen: boolean;
  errors: string[];
  passes: Pass[];
  writes: Set<string>;
  /** What any stranger can set, free of charge, for everybody. */
  setting?: { data: Uint8Array; variables: string[]; overwrites: boolean; replacesContract: boolean };
}

const SETTER_NAME =
  /^(set|change|configure|upgrade|grant|revoke|pause|unpause|transferOwner|whitelist|blacklist|add(?!Liquidity|Collateral)|remove(?!Liquidity|Collateral)|update)(?![a-z])|^transferOwnership$/;
export const INITIALIZER_NAME = /^_*(re)?init(iali[sz]e)?(?![a-z])|^setUp$/i;
const AUTHORITY_NAME =
  /^_*(s_)?(\w*owner|\w*admin|govern\w*|guardian|authority|operator|manager|controller|minter|implementation|eip1967\..*)_*$/i;
/** A number under such a name grants a right, as a `bool` does. */
export const ROLE_NAME = /role|^_*wards?$|auth|permi/i;
/** This comes of having too little, and no gate refuses so. */
const ARITHMETIC_ERROR = /^Panic\(0x(11|12|31|32)\)/;
const TOKEN_PARAMETER = /token|asset|collateral|currency/i;
const MAX_ACCOUNTS = 16;

/** Whether a variable's value is other than the one that it begins with. */
export function isSet(value: unknown): boolean {
  return Boolean(value) && !/^0x0*$/.test(String(value));
}

/** A gate in a contract that the caller names, such as its own borrower, is no gate of the function. */
function isChosen(contracts: readonly AuditedContract[], { data }: Move, gate?: { address: Address }): boolean {
  const keeper = contracts.find(({ address }) => address === gate?.address);
  return keeper?.callee.isOwn === false && asBuffer(data).includes(asBuffer(fromHex(keeper.address)));
}

/** Arguments that most functions accept: small and ordinary amounts, the caller or a bystander, and real tokens. */
function stylesFor(caller: Address, { assets }: TrialPlace): ArgumentStyle[] {
  const { tokens } = assets;
  const style = (number: bigint, other: Address, flag: boolean, turn: number): ArgumentStyle => ({
    number: (parameter) => slackValue(parameter) ?? number,
    address: ({ name = "", internalType = "" }: AbiParameter, position) =>
      TOKEN_PARAMETER.test(name + internalType) || /ERC20/.test(internalType)
        ? (tokens[(position + turn) % tokens.length] ?? other)
        : other,
    flag,
    length: 1,
  });
  return [
    style(1n, caller, true, 0),
    style(10n ** 18n, caller, false, 1),
    style(0n, BYSTANDER, true, 0),
    style(100n, OUTSIDER, false, 0),
    style(1000n, caller, true, 1),
  ];
}

export class AccessProbe {
  readonly callingBack = new Set<string>();
  /** By function. */
  readonly services = new Map<string, Move>();
  readonly #mover: Mover;
  readonly #found = new Map<string, Findings>();

  constructor(mover: Mover) {
    this.#mover = mover;
  }

  /** Whether any call of the function has succeeded so far. */
  knows(key: string): boolean {
    const found = this.#found.get(key);
    return found !== undefined && (found.isOpen || found.passes.some(({ failsLater }) => !failsLater));
  }

  #findingsOf(contract: AuditedContract, called: CalleeFunction): Findings {
    const found = this.#found.get(called.key) ?? {
      called,
      contract,
      isOpen: false,
      errors: [],
      passes: [],
      writes: new Set(),
    };
    this.#found.set(called.key, found);
    return found;
  }

  /** Tries a call that a test is about to make. */
  tryRecorded(place: TrialPlace, contract: AuditedContract, called: CalleeFunction, move: Move): void {
    const found = this.#findingsOf(contract, called);
    const own = { ...move, from: OUTSIDER, data: withAccount(called, move.data, move.from, OUTSIDER) };
    if (this.#tryStranger(place, found, own) || this.#tryStranger(place, found, { ...move, from: OUTSIDER })) return;
    const data = inHelpersPlace(place, own.data);
    if (data !== own.data && this.#tryStranger(place, found, { ...own, data })) return;
    for (const from of new Set([move.from, ...place.accounts.slice(0, MAX_ACCOUNTS)])) {
      this.#tryAccount(place, found, { ...move, from });
    }
  }

  /** Tries a function with arguments of its own making. */
  trySampled(place: TrialPlace, contract: AuditedContract, called: CalleeFunction): void {
    const found = this.#findingsOf(contract, called);
    const values = called.item.stateMutability === "payable" ? [10n ** 18n, 1n, 0n, 0n] : [];
    const movesOf = (from: Address): Move[] =>
      stylesFor(from, place).map((style, index) => {
        return { from, to: contract.address, data: sampleCalldata(called, style), value: values[index] ?? 0n };
      });
    for (const move of movesOf(OUTSIDER)) this.#tryStranger(place, found, move);
    if (found.isOpen || !contract.callee.isOwn) return;
    const others = place.contracts.flatMap(({ address }) => (address === contract.address ? [] : address));
    for (const from of [...place.accounts.slice(0, MAX_ACCOUNTS), ...others.slice(0, MAX_ACCOUNTS)]) {
      movesOf(from).some((move) => this.#tryAccount(place, found, move) && found.writes.size > 0);
    }
  }

  #tryStranger({ contracts, assets }: TrialPlace, found: Findings, move: Move): boolean {
    const mover = this.#mover;
    const { chain } = mover;
    const attempt = (from: Address): { changes: VariableChange[]; isFree: boolean } | undefined =>
      mover.undoing(() => {
        const held = assets.heldBy(from);
        let error = "";
        const { changes, isSigned } = observing(chain, contracts, () => {
          const status = mover.run({ ...move, from });
          if (status !== Status.Success) error = chain.decoder.describeFailure({ status, output: mover.lane.output() });
        });
        if (error === "") {
          return {
            changes,
            isFree: !isSigned && difference(assets.heldBy(from), held).every((amount) => amount >= 0n),
          };
        }
        if (from === OUTSIDER) found.errors.push(error);
        return undefined;
      });
    const { timesCalled } = mover;
    const made = attempt(OUTSIDER);
    if (mover.timesCalled > timesCalled) this.callingBack.add(found.called.key);
    if (!made) return false;
    found.isOpen = true;
    if (found.contract.callee.isOwn && !this.services.has(found.called.key)) this.services.set(found.called.key, move);
    for (const change of made.changes) found.writes.add(variableName(contracts, change));
    if (!made.isFree || found.setting?.overwrites) return true;
    const others = attempt(BYSTANDER)?.changes ?? [];
    const isListEntry = ({ path }: VariableChange): boolean =>
      path.some(({ kind }) => kind === "index" || kind === "length");
    const shared = made.changes.filter(
      (one) => !isListEntry(one) && others.some(({ address, slot }) => address === one.address && slot === one.slot),
    );
    if (shared.length > 0) {
      const variables = [...new Set(shared.map((change) => variableName(contracts, change)))];
      const overwrites = shared.some(({ before }) => isSet(before));
      const isContract = (value: unknown): boolean => contracts.some(({ address }) => address === value);
      const replacesContract = shared.some(({ path, before }) => path.length === 0 && isContract(before));
      found.setting = { data: move.data, variables, overwrites, replacesContract };
    }
    return true;
  }

  /** The slots that a call reads, each with what the layouts say of it. */
  #reads(move: Move): {
    succeeded: boolean;
    error: string;
    slots: Map<string, [Address, bigint, readonly StorageValue[]]>;
  } {
    const mover = this.#mover;
    const { chain } = mover;
    return mover.undoing(() => {
      const read: [Address, bigint][] = [];
      const stop = chain.evm.observe({
        storage: (access, address, slot) => void (access === "read" && read.push([address, slot])),
      });
      let output: Uint8Array = new Uint8Array(0);
      const { value: status } = observing(chain, [], () => {
        const status = mover.run(move);
        output = mover.lane.output();
        return status;
      });
      stop();
      const slots = new Map(
        read.map(([address, slot]): [string, [Address, bigint, readonly StorageValue[]]] => [
          `${address} ${slot}`,
          [address, slot, chain.storage.locate(address, slot)],
        ]),
      );
      return { succeeded: status === Status.Success, error: chain.decoder.describeFailure({ status, output }), slots };
    });
  }

  #tryAccount({ contracts }: TrialPlace, found: Findings, move: Move): boolean {
    const mover = this.#mover;
    const { state } = mover.chain.evm;
    const changes = mover.undoing(() => {
      state.setBalance(move.from, state.balance(move.from) | move.value);
      const made = observing(mover.chain, contracts, () => mover.succeeds(move));
      return made.value ? made.changes : undefined;
    });
    if (!changes) {
      this.#tryGate(contracts, found, move);
      return false;
    }
    for (const change of changes) found.writes.add(variableName(contracts, change));
    const refused = this.#reads({ ...move, from: OUTSIDER });
    if (refused.succeeded) {
      found.isOpen = true;
      return true;
    }
    const { to, data, value, from: account } = move;
    const gate: Gate = { key: found.called.key, to, data, value, holder: account, error: refused.error };
    const decider = this.#deciderOf(account, this.#reads(move).slots, refused.slots, to);
    if (decider.value) gate.variable = variableName(contracts, decider.value);
    found.passes.push({ account, gate, byIdentity: decider.byIdentity && !isChosen(contracts, move, decider.value) });
    return true;
  }

  /** An account that is stopped by something else than the outsider is may still have passed a gate. */
  #tryGate(contracts: readonly AuditedContract[], found: Findings, move: Move): void {
    const mover = this.#mover;
    const ending = (from: Address): string =>
      mover.undoing(
        () => `${mover.run({ ...move, from })} ${mover.lane.output().subarray(0, 4)} ${mover.lane.failureSite}`,
      );
    if (found.passes.some(({ account }) => account === move.from) || ending(move.from) === ending(OUTSIDER)) return;
    const refused = this.#reads({ ...move, from: OUTSIDER });
    const { byIdentity, value } = this.#deciderOf(move.from, this.#reads(move).slots, refused.slots, move.to);
    if (refused.succeeded || !byIdentity || !value || isChosen(contracts, move, value)) return;
    const { to, data, from: account } = move;
    const gate = {
      key: found.called.key,
      to,
      data,
      value: move.value,
      holder: account,
      error: refused.error,
      variable: variableName(contracts, value),
    };
    found.passes.push({ account, gate, byIdentity, failsLater: true });
  }

  /** Why one account passes where the outsider does not: a slot that names it, a flag under its key, or the code. */
  #deciderOf(
    account: Address,
    passing: Map<string, [Address, bigint, readonly StorageValue[]]>,
    refused: Map<string, [Address, bigint, readonly StorageValue[]]>,
    callee: Address,
  ): { byIdentity: boolean; value?: { address: Address; variable: string | undefined } } {
    const { state } = this.#mover.chain.evm;
    for (const [address, slot, values] of [...refused.values()].reverse()) {
      const word = state.storage(address, slot);
      const holds = ({ offset }: { offset: number }): boolean =>
        BigInt.asUintN(160, word >> BigInt(8 * offset)) === BigInt(account);
      const value = values.find((one) => one.size >= 20 && holds(one));
      if (!value && (values.length > 0 || !holds({ offset: 0 }))) continue;
      // The owner of one item among many is a user.
      const isItem = value?.path.some(({ kind }) => kind === "key" || kind === "index") ?? false;
      return { byIdentity: !isItem, value: { address, variable: value?.variable } };
    }
    const ownSlots = [...passing].flatMap(([key, read]) => (refused.has(key) ? [] : [read]));
    const missed = [...refused].flatMap(([key, [, , values]]) => (passing.has(key) ? [] : [values[0]?.variable]));
    for (const [address, slot, [value]] of ownSlots) {
      const word = state.storage(address, slot);
      if (word === 0n || !missed.includes(value?.variable)) continue;
      // What one account allows another, as an operator of its tokens, is no role.
      const isGranted = (value?.path.filter((step) => step.kind === "key" && step.type === "address").length ?? 0) > 1;
      const isFlag = value ? value.type === "bool" || ROLE_NAME.test(value.variable) : word < 2n ** 32n;
      return { byIdentity: isFlag && !isGranted, value: { address, variable: value?.variable } };
    }
    const codes = [
      callee,
      this.#mover.chain.implementationOf(callee) ?? callee,
      ...[...refused.values()].map(([address]) => address),
    ];
    const isInCode = codes.some((address) =>
      asBuffer(state.code(address)).includes(asBuffer(fromHex(account.replace(/^0x(00)*/, "")))),
    );
    return { byIdentity: isInCode };
  }

  /** `deployers` are privileged from the start. A variable that a user's call can write grants no privilege. */
  conclude(
    examples: readonly Example[],
    deployers: ReadonlySet<Address>,
    nameOf: (account: Address) => string,
  ): Pick<AuditedSystem, "gates" | "access" | "openSetters"> & { privileged: Set<Address> } {
    const found = [...this.#found.values()].filter(({ contract }) => contract.callee.isOwn);
    const made = examples.filter(({ succeeded }) => succeeded);
    const privileged = new Set(deployers);
    const isGated = (key: string): boolean => this.#found.get(key)?.passes.some(isRole) === true;
    const isEarned = (variable: string | undefined): boolean =>
      made.some(({ key, from, paid, writes }) => {
        if (variable === undefined || !writes.includes(variable)) return false;
        const isOpen = this.#found.get(key)?.isOpen === true;
        return isOpen && (paid || !privileged.has(from));
      });
    const isRole = ({ byIdentity, gate }: Pass): boolean =>
      byIdentity && !isEarned(gate.variable) && !ARITHMETIC_ERROR.test(gate.error);
    // An administrator may have set itself up, so each holder is tried as one before its variable is judged.
    for (const { passes, isOpen } of found) {
      for (const pass of isOpen ? [] : passes) {
        const name = pass.gate.variable?.split(".").slice(1).join(".") ?? "";
        if (pass.byIdentity && AUTHORITY_NAME.test(name)) privileged.add(pass.account);
      }
    }
    for (let size = -1; size < privileged.size; ) {
      size = privileged.size;
      for (const { passes, isOpen } of found)
        for (const pass of passes) if (!isOpen && isRole(pass)) privileged.add(pass.account);
    }

    const access = found.map(({ called: { key }, isOpen, errors, passes, writes }): AccessRow => {
      for (const example of made) if (example.key === key) for (const name of example.writes) writes.add(name);
      const roles = passes.filter(isRole);
      const shown = isOpen ? [] : roles.length > 0 ? roles : passes;
      return {
        function: key,
        access: isOpen ? "anyone" : roles.length > 0 ? "role" : passes.length > 0 ? "holder" : "unknown",
        callers: [...new Set(shown.map(({ account }) => nameOf(account)))],
        ...(!isOpen && { error: shown[0]?.gate.error ?? errors[0] }),
        ...(shown[0]?.gate.variable && { gate: shown[0].gate.variable }),
        writes: [...writes].sort(),
      };
    });
    const gates = found.flatMap(({ isOpen, passes }) =>
      isOpen
        ? []
        : passes
            .filter((pass) => isRole(pass) && !pass.failsLater)
            .slice(-1)
            .map(({ gate }) => gate),
    );
    const gatedWrites = new Set(access.flatMap((row) => (row.access === "role" ? row.writes : [])));
    const openSetters = found.flatMap(({ called: { key, item }, contract, setting }): OpenSetter[] => {
      const isUsersOwn = made.some((example) => example.key === key && (!privileged.has(example.from) || example.paid));
      const variables = setting?.variables.filter((variable) => !isEarned(variable)) ?? [];
      if (!setting || isUsersOwn || variables.length === 0) return [];
      const hasRoles = contract.callee.functions.some((other) => isGated(other.key));
      const isInitializer = INITIALIZER_NAME.test(item.name);
      // A function that only brings the books up to date takes nothing, and a relayed one takes a proof.
      const isSetter =
        setting.replacesContract ||
        (SETTER_NAME.test(item.name) && (item.inputs.length > 0 || /pause/.test(item.name)));
      const isGuardedElsewhere = item.inputs.length > 0 && variables.every((variable) => gatedWrites.has(variable));
      if (!isInitializer && !(isSetter && hasRoles) && !isGuardedElsewhere) return [];
      const wasUsed = made.some((example) => example.key === key);
      const isPlainSetter =
        (setting.replacesContract && wasUsed) ||
        /^(set|change|upgrade|transferOwner|grant|pause|unpause)/.test(item.name);
      const isCertain = isInitializer
        ? setting.overwrites
        : isSetter && hasRoles && (isPlainSetter || (wasUsed && isGuardedElsewhere));
      return [{ key, variables, isCertain, to: contract.address, data: setting.data }];
    });
    return { gates, access, openSetters, privileged };
  }
}

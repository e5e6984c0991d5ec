/** How a spec sees contracts. The names and types come from the declarations that `cupel init` and every run write. */

export type Hex = `0x${string}`;
/** Cupel gives addresses in lower case, so `===` compares them. */
export type Address = `0x${string}`;

declare global {
  /** By contract name: the arguments of `deploy`, then its `functions`, `errors`, `events` and `storage`. */
  interface CupelContracts {}
  /** By the name of a test or a script: its contracts and accounts. */
  interface CupelSetUps {}
}

// biome-ignore lint/suspicious/noExplicitAny: nothing is known of these values
type Unchecked = any;
type ByName = Record<string, Unchecked[]>;
/** Until the declarations are written, every name is accepted. */
type Contracts = [keyof CupelContracts] extends [never]
  ? Record<string, { deploy: Unchecked[]; functions: Unchecked; errors: ByName; events: ByName; storage: Unchecked }>
  : CupelContracts;

type Pairs<Table> = Table extends unknown ? { [Name in keyof Table]: [Name, Table[Name]] }[keyof Table] : never;
type Merged<Part extends "errors" | "events"> = {
  [Pair in { [Name in keyof Contracts]: Pairs<Contracts[Name][Part]> }[keyof Contracts] as Pair[0]]: Pair[1];
};

/** The argument tuples of all contracts, by name, since a revert or an event may come from any depth of a call. */
export type Errors = Merged<"errors">;
export type Events = Merged<"events">;

export type ContractName = keyof Contracts & string;
export type ConstructorArguments<Name extends ContractName> = Contracts[Name]["deploy"];

/** What a Solidity set-up names. Until a run has written its types, every name is accepted. */
export type SetUp<Name extends string> = Name extends keyof CupelSetUps ? CupelSetUps[Name] : Record<string, Unchecked>;

/** A deployed contract: its functions, and four members whose names Solidity reserves. */
export type Contract<Name extends ContractName> = Handle<Contracts[Name]["functions"], Contracts[Name]["storage"]>;

export type Handle<Functions, Storage> = Functions & {
  readonly address: Address;
  /** Its variables, as in `token.storage.allowance(owner, spender)` or `market.storage.offers(id).sold`. */
  readonly storage: Storage & Location;
  /**
   * The same contract, called by `sender`.
   *
   * @example
   * token.as(alice).approve(vault.address, 100n);
   */
  as(sender: Address): Handle<Functions, Storage>;
  /**
   * The same contract, called with that much wei.
   *
   * @example
   * vault.payable(10n ** 18n).deposit();
   */
  payable(wei: bigint): Handle<Functions, Storage>;
};

declare const holds: unique symbol;
declare const location: unique symbol;

/** A part of the chain's state: a variable, all that lies under a key, or a whole contract. */
export interface Location {
  readonly [location]: true;
}

/** A location that holds one value. */
export interface Variable<Value> extends Location {
  readonly [holds]: Value;
}

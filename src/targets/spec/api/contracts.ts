/** How a spec sees contracts. The names and types come from the declarations that `cupel init` and every run write. */

export type Hex = `0x${string}`;
/** Cupel gives addresses in lower case, so `===` compares them. */
export type Address = `0x${string}`;

declare global {
  /** By contract name: `{ deploy: [...arguments], functions: {...}, storage: {...} }`. */
  interface CupelContracts {}
  /** The argument tuple of each of the project's errors, by name. */
  interface CupelErrors {}
  /** The argument tuple of each of the project's events, by name. */
  interface CupelEvents {}
}

// Until the declarations are written, every name is accepted.
// biome-ignore lint/suspicious/noExplicitAny: nothing is known of these values
type Unchecked = any;
type OrElse<Table, Fallback> = [keyof Table] extends [never] ? Fallback : Table;
type Contracts = OrElse<CupelContracts, Record<string, { deploy: Unchecked[]; functions: Unchecked; storage: Unchecked }>>;
export type Errors = OrElse<CupelErrors, Record<string, Unchecked[]>>;
export type Events = OrElse<CupelEvents, Record<string, Unchecked[]>>;

export type ContractName = keyof Contracts & string;
export type ConstructorArguments<Name extends ContractName> = Contracts[Name]["deploy"];

/** A deployed contract: its functions, and four members whose names Solidity reserves. */
export type Contract<Name extends ContractName> = Contracts[Name]["functions"] & {
  readonly address: Address;
  /** Its variables, as in `token.storage.allowance(owner, spender)` or `market.storage.offers(id).sold`. */
  readonly storage: Contracts[Name]["storage"] & Location;
  /** The same contract, called by `sender`. */
  as(sender: Address): Contract<Name>;
  /** The same contract, called with that much wei. */
  payable(wei: bigint): Contract<Name>;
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

import { from as createAddress } from "ox/ContractAddress";
import type { Address, Hex } from "../../evm/index.ts";
import { CREATE2_FACTORY, create2Address } from "../addresses.ts";
import { checksum, fromHex, toAddress, wordToHex } from "../bytes.ts";
import { memoize } from "../memo.ts";
import { dataSlotOf } from "../storage/values.ts";
import { ArbitraryStorage } from "./arbitrary-storage.ts";
import { type CheatCall, ensure, type Family } from "./cheat.ts";
import { Forks } from "./forks/forks.ts";
import { Persistence } from "./forks/persistence.ts";
import { WALLET } from "./keys.ts";
import { readAccount, replaceStorage, writeAccount, writtenSlots } from "./writes.ts";

const LAST_PRECOMPILE = 0x11;

const MAX_LISTED_SLOTS = 2n ** 20n;

const addressOf = memoize(toAddress);

function refusePrecompile(address: Address): void {
  const number = Number(address);
  ensure(number === 0 || number > LAST_PRECOMPILE, `cannot use precompile ${address} as an argument`);
}

function copyStorage({ chain }: CheatCall, from: Address, to: Address): void {
  const arbitrary = chain.cheats.part(ArbitraryStorage);
  ensure(arbitrary.markingOf(to)?.origin !== to, "target address cannot have arbitrary storage");
  replaceStorage(chain, to, writtenSlots(chain, from));
  const marking = arbitrary.markingOf(from);
  if (marking) arbitrary.mark(to, marking);
}

function cloneAccount({ chain }: CheatCall, from: Address, to: Address): void {
  const account = readAccount(chain, from);
  replaceStorage(chain, to, account.storage);
  writeAccount(chain, to, account);
  if (chain.cheats.part(Forks).mayFork) chain.cheats.part(Persistence).add(to);
}

function load({ chain }: CheatCall, account: Address, slot: bigint): bigint {
  chain.cheats.part(ArbitraryStorage).storage("read", account, slot);
  return chain.evm.state.storage(account, slot);
}

function storageSlots({ chain }: CheatCall, account: Address, name: string): bigint[] {
  const layout = chain.identify(account)?.storageLayout;
  ensure(layout !== undefined, `Storage layout not available for contract at ${checksum(account)}`);
  const variable = layout.storage.find(({ label }) => label.toLowerCase() === name.toLowerCase());
  ensure(variable !== undefined, `variable '${name}' not found in storage layout`);
  const { encoding, numberOfBytes } = layout.types[variable.type];
  ensure(
    encoding === "inplace" || encoding === "bytes",
    "cannot get storage slots for variables with mapping or dynamic array types",
  );
  const slot = BigInt(variable.slot);
  const span = (first: bigint, bytes: bigint): bigint[] => {
    ensure(bytes <= 32n * MAX_LISTED_SLOTS, `the variable has more than ${MAX_LISTED_SLOTS} slots`);
    return Array.from({ length: Number((bytes + 31n) / 32n) }, (_, index) => first + BigInt(index));
  };
  if (encoding === "inplace") return span(slot, BigInt(numberOfBytes));
  const head = chain.evm.state.storage(account, slot);
  return [slot, ...span(dataSlotOf(slot), head % 2n === 1n ? head / 2n : 0n)];
}

function computeCreate2(_: CheatCall, salt: Hex, codeHash: Hex, deployer: Address = CREATE2_FACTORY): Address {
  return create2Address(deployer, BigInt(salt), BigInt(codeHash));
}

export const STATE: Family[] = [
  {
    about: "Sets an ether balance.",
    forms: {
      "deal(address account, uint256 balance)": ({ chain }, account: Address, balance: bigint) =>
        chain.evm.state.setBalance(account, balance),
    },
    shortcuts: { "deal(address,uint256)": "deal" },
  },
  {
    about: "Read and write a storage slot.",
    forms: {
      "load(address account, bytes32 slot) returns (bytes32)": (call, account: Address, slot: Hex) =>
        wordToHex(load(call, account, BigInt(slot))),
      "store(address account, bytes32 slot, bytes32 value)": ({ chain }, account: Address, slot: Hex, value: Hex) => {
        refusePrecompile(account);
        chain.cheats.part(ArbitraryStorage).storage("write", account, BigInt(slot));
        chain.evm.state.setStorage(account, BigInt(slot), BigInt(value));
      },
    },
    direct: {
      "load(address,bytes32)": (word, chain) =>
        !chain.cheats.mentions("setArbitraryStorage") && chain.evm.state.storage(addressOf(word(0)), word(1)),
      "store(address,bytes32,bytes32)": (word, chain) => {
        const account = word(0);
        if (account <= LAST_PRECOMPILE || account >> 160n !== 0n || chain.cheats.mentions("setArbitraryStorage"))
          return false;
        chain.evm.state.setStorage(addressOf(account), word(1), word(2));
        return true;
      },
    },
  },
  {
    about: "Sets an account's code.",
    forms: {
      "etch(address account, bytes code)": ({ chain }, account: Address, code: Hex) => {
        refusePrecompile(account);
        chain.evm.state.setCode(account, fromHex(code));
      },
    },
  },
  {
    about: "Read and set a nonce. `setNonce` cannot lower it.",
    forms: {
      "getNonce(address) returns (uint64)": ({ chain }, account: Address) => chain.evm.state.nonce(account),
      [`getNonce(${WALLET} wallet) returns (uint64)`]: ({ chain }: CheatCall, [account]: [Address]) =>
        chain.evm.state.nonce(account),
      "setNonce(address, uint64)": ({ chain }, account: Address, nonce: bigint) => {
        const current = chain.evm.state.nonce(account);
        ensure(
          nonce >= current,
          `new nonce (${nonce}) must be strictly equal to or higher than the account's current nonce (${current})`,
        );
        chain.evm.state.setNonce(account, nonce);
      },
      "setNonceUnsafe(address, uint64)": ({ chain }, account: Address, nonce: bigint) =>
        chain.evm.state.setNonce(account, nonce),
      "resetNonce(address)": ({ chain: { evm } }, account: Address) =>
        evm.state.setNonce(account, evm.state.codeBase(account) === -1 ? 0n : 1n),
    },
  },
  {
    about: "Copy the storage that this run wrote; `cloneAccount` also copies code, balance and nonce.",
    forms: {
      "copyStorage(address from, address to)": copyStorage,
      "cloneAccount(address from, address to)": cloneAccount,
    },
  },
  {
    about: "The slots of a state variable that is no mapping or dynamic array.",
    forms: {
      "getStorageSlots(address account, string variable) returns (uint256[])": storageSlots,
    },
  },
  {
    about: "Name an address in traces and findings, and read the name back.",
    forms: {
      "label(address account, string name)": ({ chain }, account: Address, name: string) => chain.label(account, name),
      "getLabel(address) returns (string)": ({ chain }, account: Address) =>
        chain.labelOf(account) ?? `unlabeled:${checksum(account)}`,
    },
    direct: { "getLabel(address)": (word, chain) => chain.labelOf(addressOf(word(0))) ?? false },
  },
  {
    about: "The address that a creation will have. The deployer defaults to the CREATE2 factory.",
    forms: {
      "computeCreateAddress(address deployer, uint256 nonce) returns (address)": (_, from: Address, nonce: bigint) => {
        ensure(nonce < 2n ** 64n, "nonce must be less than 2^64");
        return createAddress({ from, nonce });
      },
      "computeCreate2Address(bytes32 salt, bytes32 codeHash) returns (address)": computeCreate2,
      "computeCreate2Address(bytes32 salt, bytes32 codeHash, address deployer) returns (address)": computeCreate2,
    },
  },
];

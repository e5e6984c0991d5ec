import { from as createAddress } from "ox/ContractAddress";
import type { Address, Hex } from "../../evm/index.ts";
import { CREATE2_FACTORY } from "../addresses.ts";
import { checksum, concatBytes, fromHex, keccakWord, toAddress, wordToHex } from "../bytes.ts";
import type { Chain } from "../chain.ts";
import { memoize } from "../memo.ts";
import { type CheatCall, ensure, type Family } from "./cheat.ts";
import { WALLET } from "./keys.ts";

const LAST_PRECOMPILE = 0x11;

const addressOf = memoize(toAddress);

function refusePrecompile(address: Address): void {
  const number = Number(address);
  ensure(number === 0 || number > LAST_PRECOMPILE, `cannot use precompile ${address} as an argument`);
}

function copyStorage({ evm, genesis }: Chain, from: Address, to: Address): void {
  for (const write of evm.state.changes(genesis)) {
    if (write.kind === "storage" && write.address === from) evm.state.setStorage(to, write.slot, write.after);
  }
}

function create2Address(_: CheatCall, salt: Hex, codeHash: Hex, deployer: Address = CREATE2_FACTORY): Address {
  return toAddress(keccakWord(concatBytes(...["ff", deployer, salt, codeHash].map(fromHex))));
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
      "load(address account, bytes32 slot) returns (bytes32)": ({ chain }, account: Address, slot: Hex) =>
        wordToHex(chain.evm.state.storage(account, BigInt(slot))),
      "store(address account, bytes32 slot, bytes32 value)": ({ chain }, account: Address, slot: Hex, value: Hex) => {
        refusePrecompile(account);
        chain.evm.state.setStorage(account, BigInt(slot), BigInt(value));
      },
    },
    direct: { "load(address,bytes32)": (word, { evm }) => evm.state.storage(addressOf(word(0)), word(1)) },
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
      "copyStorage(address from, address to)": ({ chain }, from: Address, to: Address) => copyStorage(chain, from, to),
      "cloneAccount(address from, address to)": ({ chain }, from: Address, to: Address) => {
        const { state } = chain.evm;
        state.setCode(to, state.code(from));
        state.setBalance(to, state.balance(from));
        state.setNonce(to, state.nonce(from));
        copyStorage(chain, from, to);
      },
    },
  },
  {
    about: "Name an address in traces and findings, and read the name back.",
    forms: {
      "label(address account, string name)": ({ chain }, account: Address, name: string) => chain.label(account, name),
      "getLabel(address) returns (string)": ({ chain }, account: Address) =>
        chain.labelOf(account) ?? `unlabeled:${checksum(account)}`,
    },
  },
  {
    about: "The address that a creation will have. The deployer defaults to the CREATE2 factory.",
    forms: {
      "computeCreateAddress(address deployer, uint256 nonce) returns (address)": (_, from: Address, nonce: bigint) => {
        ensure(nonce < 2n ** 64n, "nonce must be less than 2^64");
        return createAddress({ from, nonce });
      },
      "computeCreate2Address(bytes32 salt, bytes32 codeHash) returns (address)": create2Address,
      "computeCreate2Address(bytes32 salt, bytes32 codeHash, address deployer) returns (address)": create2Address,
    },
  },
];

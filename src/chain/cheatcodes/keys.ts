import type { Address, Hex } from "../../evm/index.ts";
import { load } from "../../support/lazy.ts";
import { secp256k1 } from "../../support/secp256k1.ts";
import { fromHex, keccak, keccakWord, readWord, toHex, wordToBytes } from "../bytes.ts";
import { memoize } from "../memo.ts";
import { type CheatCall, CheatError, ensure, type Family, sameFor } from "./cheat.ts";

type Wallet = [address: Address, x: bigint, y: bigint, key: bigint];
type Signature = [v: number, r: Hex, s: Hex];

export const WALLET = "(address,uint256,uint256,uint256)";
export const CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;
const MAX_KEYS = 1000n;
const WALLETS = "remembered wallets";
const DEFAULT_PATH = "m/44'/60'/0'/0/";

function checkKey(key: bigint, order: bigint, curve: string): void {
  ensure(key !== 0n, "private key cannot be 0");
  ensure(key < order, `private key must be less than the ${curve} curve order (${order})`);
}

/** Puts a key at the start of the library's heap. The results go after it. */
function heapWith(key: bigint): { heap: Uint8Array; base: number } {
  checkKey(key, CURVE_ORDER, "Secp256k1");
  const base = secp256k1().heap_base();
  const heap = new Uint8Array(secp256k1().memory.buffer, base);
  heap.set(wordToBytes(key));
  return { heap, base };
}

const walletOf = memoize((key: bigint): Wallet => {
  const { heap, base } = heapWith(key);
  secp256k1().secp256k1_get_public_key(base, base + 32);
  return [toHex(keccak(heap.subarray(33, 97)), 12), readWord(heap, 33), readWord(heap, 65), key];
});

const signatureOf = memoize((digestAndKey: string): Signature => {
  const [digest, key] = digestAndKey.split(" ");
  const { heap, base } = heapWith(BigInt(key));
  heap.set(fromHex(digest), 32);
  secp256k1().secp256k1_sign(base + 32, 32, base, 0, 0, 0, base + 64);
  return [27 + heap[64], toHex(heap, 65, 97), toHex(heap, 97, 129)];
});

export function signDigest(digest: Hex, key: bigint): Signature {
  return signatureOf(`${digest} ${key}`);
}

type Signer = bigint | Wallet | Address;

/** Notes in the state that the signature with this r has been given, so that anybody may now present it. */
export function publishSignature(chain: CheatCall["chain"], r: Hex): void {
  chain.stash.setWord(`signature ${r}`, 1n);
}

export function isSignaturePublished(chain: CheatCall["chain"], r: Hex): boolean {
  return chain.stash.word(`signature ${r}`) !== 0n;
}

export function sign({ chain }: CheatCall, signer: Signer, digest: Hex): Signature {
  const key =
    typeof signer === "string" ? chain.stash.word(`key ${signer}`) : Array.isArray(signer) ? signer[3] : signer;
  ensure(key !== 0n || typeof signer !== "string", `no key was remembered for ${signer}`);
  const signature = signDigest(digest, key);
  publishSignature(chain, signature[1]);
  return signature;
}

/** ERC-2098: the parity stands in the top bit of s. */
function signCompact(call: CheatCall, signer: Signer, digest: Hex): [Hex, Uint8Array] {
  const [v, r, s] = sign(call, signer, digest);
  return [r, wordToBytes(BigInt(s) | (BigInt(v - 27) << 255n))];
}

export function addressOf(key: bigint): Address {
  return walletOf(key)[0];
}

function createWallet({ chain }: CheatCall, key: bigint, label?: string): Wallet {
  const wallet = walletOf(key);
  if (label !== undefined) chain.label(wallet[0], label);
  return wallet;
}

const WORD_LISTS: Record<string, () => { wordlist: string[] }> = {
  chinese_simplified: () => load("@scure/bip39/wordlists/simplified-chinese.js"),
  chinese_traditional: () => load("@scure/bip39/wordlists/traditional-chinese.js"),
  czech: () => load("@scure/bip39/wordlists/czech.js"),
  english: () => load("@scure/bip39/wordlists/english.js"),
  french: () => load("@scure/bip39/wordlists/french.js"),
  italian: () => load("@scure/bip39/wordlists/italian.js"),
  japanese: () => load("@scure/bip39/wordlists/japanese.js"),
  korean: () => load("@scure/bip39/wordlists/korean.js"),
  portuguese: () => load("@scure/bip39/wordlists/portuguese.js"),
  spanish: () => load("@scure/bip39/wordlists/spanish.js"),
};

const bip39 = (): typeof import("@scure/bip39") => load("@scure/bip39");
const seedOf = memoize((mnemonic: string): Uint8Array => bip39().mnemonicToSeedSync(mnemonic));

function deriveKey(_: CheatCall, mnemonic: string, path: string, index: bigint, language = "english"): bigint {
  ensure(Object.hasOwn(WORD_LISTS, language), `unsupported mnemonic language: "${language}"`);
  ensure(
    bip39().validateMnemonic(mnemonic, WORD_LISTS[language]().wordlist),
    `the mnemonic is not a valid one in ${language}`,
  );
  const { HDKey } = load("@scure/bip32") as typeof import("@scure/bip32");
  const root = HDKey.fromMasterSeed(seedOf(mnemonic));
  try {
    return readWord(root.derive(`${path.replace(/\/?$/, "/")}${index}`).privateKey as Uint8Array);
  } catch (error) {
    throw new CheatError(`cannot derive ${path}: ${(error as Error).message}`);
  }
}

function rememberKey({ chain }: CheatCall, key: bigint): Address {
  const [address] = walletOf(key);
  if (chain.stash.word(`key ${address}`) === 0n) chain.stash.set(WALLETS, [...walletsOf(chain), address]);
  chain.stash.setWord(`key ${address}`, key);
  return address;
}

function rememberKeys(call: CheatCall, mnemonic: string, path: string, count: bigint, language?: string): Address[] {
  ensure(count <= MAX_KEYS, `at most ${MAX_KEYS} keys can be derived at once`);
  return Array.from({ length: Number(count) }, (_, index) =>
    rememberKey(call, deriveKey(call, mnemonic, path, BigInt(index), language)),
  );
}

function walletsOf({ stash }: CheatCall["chain"]): Address[] {
  return stash.get<Address[]>(WALLETS) ?? [];
}

function onlyWallet({ chain }: CheatCall): Address {
  const wallets = walletsOf(chain);
  ensure(wallets.length > 0, "no wallets available");
  ensure(wallets.length === 1, "could not determine signer, there are multiple signers available");
  return wallets[0];
}

function p256(key: bigint): typeof import("@noble/curves/nist.js").p256 {
  const curve = (load("@noble/curves/nist.js") as typeof import("@noble/curves/nist.js")).p256;
  checkKey(key, curve.Point.Fn.ORDER, "Secp256r1");
  return curve;
}

function signingForms(name: string, results: string, handler: typeof sign | typeof signCompact): Family["forms"] {
  const signers = ["uint256 key", `${WALLET} wallet`, "address signer"];
  return {
    ...Object.fromEntries(
      signers.map((signer) => [`${name}(${signer}, bytes32 digest) returns (${results})`, handler]),
    ),
    [`${name}(bytes32 digest) returns (${results})`]: (call: CheatCall, digest: Hex) =>
      handler(call, onlyWallet(call), digest),
  };
}

export const KEYS: Family[] = [
  {
    about: "The address of a private key.",
    pure: true,
    forms: { "addr(uint256 key) returns (address)": (_, key: bigint) => addressOf(key) },
  },
  {
    about: "Sign a digest with a key, a wallet, the remembered key of an address, or the only remembered key.",
    summary: "`sign([signer], bytes32 digest)`, `signCompact([signer], bytes32 digest)`",
    forms: {
      ...signingForms("sign", "uint8 v, bytes32 r, bytes32 s", sign),
      ...signingForms("signCompact", "bytes32 r, bytes32 vs", signCompact),
    },
  },
  {
    about: "A wallet from a key, or from the hash of a label.",
    forms: {
      [`createWallet(string label) returns (${WALLET})`]: (call, label: string) =>
        createWallet(call, keccakWord(label), label),
      [`createWallet(uint256 key) returns (${WALLET})`]: createWallet,
      [`createWallet(uint256 key, string label) returns (${WALLET})`]: createWallet,
    },
  },
  {
    about: "A key from a mnemonic, by default an English one; and keeping keys for `sign`.",
    summary:
      "`deriveKey(string mnemonic, [string path], uint32 index, [string language])`, `rememberKey(uint256 key)`, " +
      "`rememberKeys(string mnemonic, string path, [string language], uint32 count)`, `getWallets()`",
    forms: {
      ...sameFor(
        ["deriveKey(string,uint32) returns (uint256)", "deriveKey(string,uint32,string) returns (uint256)"],
        (call, mnemonic: string, index: bigint, language?: string) =>
          deriveKey(call, mnemonic, DEFAULT_PATH, index, language),
      ),
      "deriveKey(string,string,uint32) returns (uint256)": deriveKey,
      "deriveKey(string,string,uint32,string) returns (uint256)": deriveKey,
      "rememberKey(uint256) returns (address)": rememberKey,
      "rememberKeys(string,string,uint32) returns (address[])": rememberKeys,
      "rememberKeys(string,string,string,uint32) returns (address[])": (
        call,
        mnemonic: string,
        path: string,
        language: string,
        count: bigint,
      ) => rememberKeys(call, mnemonic, path, count, language),
      "getWallets() returns (address[])": ({ chain }) => walletsOf(chain),
    },
  },
  {
    about: "Sign on the P-256 curve, and its public keys.",
    forms: {
      "signP256(uint256 key, bytes32 digest) returns (bytes32 r, bytes32 s)": (_, key: bigint, digest: Hex) => {
        const signature = p256(key).sign(fromHex(digest), wordToBytes(key), { prehash: false });
        return [signature.subarray(0, 32), signature.subarray(32)];
      },
      "publicKeyP256(uint256 key) returns (uint256 x, uint256 y)": (_, key: bigint) => {
        const point = p256(key).getPublicKey(wordToBytes(key), false);
        return [readWord(point, 1), readWord(point, 33)];
      },
    },
  },
];

/** The strangers of an audit, and what the outsider's contract says when it is called. */

import type { AbiParameter } from "abitype";
import {
  type Chain,
  coderOf,
  concatBytes,
  functionCoder,
  keccak,
  NO_BYTES,
  selectorOf,
  wordToBytes,
} from "../../../chain/index.ts";
import type { Address, Message } from "../../../evm/index.ts";
import { sampleArguments } from "../../recording/sample-arguments.ts";

/** A contract. It can call back, refuse ether and pose as a token. */
export const OUTSIDER: Address = "0xbadc0de000000000000000000000000000a77ac1";
/** The plain account that owns it, and signs its transactions. What the two hold is counted together. */
export const ACCOMPLICE: Address = "0xbadc0de000000000000000000000000000a77ac2";
/** A stranger who means no harm. It shows what anybody would get, or be refused. */
export const BYSTANDER: Address = "0x600dfe110000000000000000000000000005ee13";

export const STRANGER_NAMES: ReadonlyMap<Address, string> = new Map([
  [OUTSIDER, "outsider"],
  [ACCOMPLICE, "accomplice"],
  [BYSTANDER, "bystander"],
]);

export function isOutsider(address: Address): boolean {
  return address === OUTSIDER || address === ACCOMPLICE;
}

/** What the outsider gives for an amount, a balance or a price, unless the search chooses another. */
export const USUAL_REPLY = 10n ** 18n;

export const TRANSFER = functionCoder("transfer(address,uint256)").selector;
export const TRANSFER_FROM = functionCoder("transferFrom(address,address,uint256)").selector;

const TRUE = wordToBytes(1n);
const FIXED_REPLIES = new Map<number, Uint8Array>(
  (
    [
      ["transfer(address,uint256)", TRUE],
      ["transferFrom(address,address,uint256)", TRUE],
      ["approve(address,uint256)", TRUE],
      ["decimals()", wordToBytes(18n)],
      ["onFlashLoan(address,address,uint256,uint256,bytes)", keccak("ERC3156FlashBorrower.onFlashLoan")],
    ] as const
  ).map(([signature, reply]) => [functionCoder(signature).selector, reply]),
);

/** Answers a call with what its caller most likely wants to hear, going by the types that the build declares. */
export class Replies {
  readonly #chain: Chain;
  readonly #outputs = new Map<number, readonly AbiParameter[] | undefined>();
  readonly #usual = new Map<number, Uint8Array>();

  constructor(chain: Chain) {
    this.#chain = chain;
  }

  to({ input }: Message, number: bigint = USUAL_REPLY): Uint8Array {
    if (input.length < 4) return NO_BYTES;
    const selector = selectorOf(input);
    if (number !== USUAL_REPLY) return this.#encode(input, number);
    const reply = this.#usual.get(selector) ?? this.#encode(input, number);
    if (this.#usual.size < 4096) this.#usual.set(selector, reply);
    return reply;
  }

  #outputsOf(selector: number): readonly AbiParameter[] | undefined {
    if (this.#outputs.size === 0) {
      for (const { abi } of this.#chain.build.artifacts) {
        for (const item of abi) {
          if (item.type === "function" && item.outputs.length > 0) {
            this.#outputs.set(functionCoder(item).selector, item.outputs);
          }
        }
      }
    }
    return this.#outputs.get(selector);
  }

  #encode(input: Uint8Array, number: bigint): Uint8Array {
    const selector = selectorOf(input);
    // A lender may ask for the hash of a text of its own, which then names the callback.
    const name = this.#chain.decoder.functionName(selector)?.split("(")[0];
    const password = name && this.#chain.build.literals.strings.find((text) => text.endsWith(`.${name}`));
    const fixed = password ? keccak(password) : FIXED_REPLIES.get(selector);
    if (fixed) return fixed;
    const outputs = this.#outputsOf(selector);
    // A receiver's hook, and a contract's check of a signature, must return their own selector.
    if (!outputs || outputs[0].type === "bytes4") return concatBytes(input.subarray(0, 4), new Uint8Array(28));
    const style = { number: () => number, address: () => OUTSIDER, flag: true, length: 1 };
    return coderOf(outputs).encode(sampleArguments(outputs, style));
  }
}

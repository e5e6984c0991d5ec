/** Solidity's `abi.encode`, `abi.encodeCall` and `keccak256`, for specs. */

import { AbiValueError } from "../../../chain/abi/buffers.ts";
import { coderOf } from "../../../chain/abi/coders.ts";
import { keccak, toHex } from "../../../chain/bytes.ts";
import type { Hex } from "../api/contracts.ts";
import { SpecError } from "../core/errors.ts";
import { chooseOverload, functionOf, hexBytes } from "./contracts.ts";

/**
 * Solidity's `abi.encode`.
 *
 * @example
 * encode("address, uint256", alice, 1n);
 */
export function encode(types: string, ...values: readonly unknown[]): Hex {
  return encoded(() => coderOf(types).encode(values));
}

/**
 * Solidity's `abi.encodeCall`.
 *
 * @example
 * s.deploy("Proxy", logic.address, encodeCall(logic.initialize, owner));
 */
export function encodeCall<Args extends unknown[]>(callee: (...args: Args) => unknown, ...args: NoInfer<Args>): Hex {
  const overloads = functionOf(callee)?.overloads;
  if (!overloads) throw new SpecError("encodeCall() takes a contract's function first, as in token.transfer.");
  const { coder, toAbi } = chooseOverload(overloads, args.length);
  return encoded(() => coder.input.encode((toAbi?.(args) ?? args) as unknown[]));
}

/**
 * Solidity's `keccak256`, of bytes in hex. For text, see `s.hash`.
 *
 * @example
 * keccak256(encode("address, uint256", alice, 1n));
 */
export function keccak256(data: Hex): Hex {
  return toHex(keccak(hexBytes(data)));
}

function encoded(run: () => Uint8Array): Hex {
  try {
    return toHex(run());
  } catch (error) {
    if (error instanceof AbiValueError) throw new SpecError(`Cannot encode that: ${error.message}.`);
    throw error;
  }
}

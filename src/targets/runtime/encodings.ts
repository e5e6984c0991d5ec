/** What a `bytes` argument may hold: a call to a known contract, or values of the types that the sources decode. */

import type { AbiFunction, AbiParameter } from "abitype";
import {
  AbiValueError,
  CHEATCODE_ADDRESS,
  type Chain,
  type Coder,
  coderOf,
  fromHex,
  functionCoder,
  selectorOf,
} from "../../chain/index.ts";
import type { Address, Write } from "../../evm/index.ts";
import type { Artifact } from "../../project/build.ts";
import type { Value } from "../../search/codec.ts";
import { fits } from "../../search/structure/tuples.ts";
import type { Encoding, Encodings, Param } from "../../search/target.ts";
import { onFirstUse } from "../../support/lazy.ts";
import { paramOf } from "../abi-params.ts";
import { fromAbiValue, toAbiValue } from "../abi-values.ts";

/** A kind of contract that nested calls may be meant for. */
export interface KnownContract {
  artifact: Artifact;
  /** Where it is deployed, proxies included. It may be empty for one that is created during a run. */
  addresses: Address[];
  functions: AbiFunction[];
}

/**
 * The contracts of set-up, with their functions that can write. Those that use cheatcodes are the test's own, and
 * nobody could call them in production, so they count only when there is nothing else.
 */
export function contractsOfSetUp(chain: Chain, setUp: readonly Write[]): KnownContract[] {
  const contracts = new Map<Artifact, KnownContract>();
  for (const write of setUp) {
    const artifact = write.kind === "code" && chain.identify(chain.implementationOf(write.address) ?? write.address);
    if (!artifact || artifact.kind === "library") continue;
    const functions = artifact.abi.filter(
      (item): item is AbiFunction => item.type === "function" && !["view", "pure"].includes(item.stateMutability),
    );
    const known = contracts.get(artifact) ?? { artifact, addresses: [], functions };
    contracts.set(artifact, known);
    known.addresses.push(write.address);
  }
  const cheatcodes = Buffer.from(fromHex(CHEATCODE_ADDRESS));
  const isTest = ({ artifact, functions }: KnownContract): boolean =>
    functions.some(({ name }) => name === "setUp") || Buffer.from(artifact.runtime.object, "hex").includes(cheatcodes);
  const real = [...contracts.values()].filter((contract) => !isTest(contract));
  return real.length > 0 ? real : [...contracts.values()];
}

/** Nothing is worked out until the search first fills a `bytes`, which most targets never have. */
export function encodingsOf(chain: Chain, known: () => readonly KnownContract[]): Encodings {
  const encodingOf = (
    inputs: readonly AbiParameter[],
    coder: Coder,
    callees: bigint[],
    enums?: Artifact["enums"],
  ): Encoding => {
    const params = inputs.map((input) => paramOf(input, enums));
    offerStructure([params], encodings);
    return { params, callees, ...codecOf(params, coder) };
  };
  const catalog = onFirstUse(() => {
    const bySelector = new Map<number, Encoding>();
    const contracts = known().map(({ artifact, addresses, functions }) =>
      functions.map((item) => {
        const { input, selector } = functionCoder(item);
        const encoding = encodingOf(item.inputs, input, addresses.map(BigInt), artifact.enums);
        if (!bySelector.has(selector)) bySelector.set(selector, encoding);
        return encoding;
      }),
    );
    const values = chain.decoder.decodedTypes.map((types) => encodingOf(types, coderOf(types), []));
    return { bySelector, contracts: contracts.filter(({ length }) => length > 0), values };
  });
  const encodings: Encodings = {
    get contracts() {
      return catalog().contracts;
    },
    get values() {
      return catalog().values;
    },
    recognize(bytes) {
      if (bytes.length % 32 === 0) return catalog().values.find((encoding) => encoding.decode(bytes));
      const call = bytes.length % 32 === 4 ? catalog().bySelector.get(selectorOf(bytes)) : undefined;
      return call?.decode(bytes) && call;
    },
  };
  return encodings;
}

function codecOf(params: readonly Param[], coder: Coder): Pick<Encoding, "encode" | "decode"> {
  // The solver and the shrinker read the same bytes once for each number in them.
  const decoded = new WeakMap<Uint8Array, readonly Value[] | undefined>();
  const encode = (values: readonly Value[]): Uint8Array =>
    coder.encode(values.map((value, index) => toAbiValue(params[index], value)));
  const decode = (bytes: Uint8Array): Value[] | undefined => {
    try {
      const values = coder.decode(bytes).map((value, index) => fromAbiValue(params[index], value));
      const isExact =
        values.every((value, index) => fits(params[index], value)) && !Buffer.compare(encode(values), bytes);
      return isExact ? values : undefined;
    } catch (error) {
      if (error instanceof AbiValueError) return undefined;
      throw error;
    }
  };
  return {
    encode,
    decode(bytes) {
      if (!decoded.has(bytes)) decoded.set(bytes, decode(bytes));
      return decoded.get(bytes);
    },
  };
}

/**
 * Gives each `bytes` in these lists of parameters its encodings, and the `v` of a signature its two valid values.
 * Returns whether there is any `bytes`.
 */
export function offerStructure(lists: readonly (readonly Param[])[], encodings: Encodings): boolean {
  // Every action may share one union of all the others.
  const seen = new Set<Param>();
  const visit = (params: readonly Param[]): void => {
    const hasSignature = params.filter((param) => param.kind === "fixedBytes" && param.size === 32).length >= 2;
    for (const param of params) {
      if (seen.has(param)) continue;
      seen.add(param);
      if (param.kind === "bytes") param.encodings = encodings;
      else if (param.kind === "uint" && param.bits === 8 && hasSignature) param.suggestions ??= [27n, 28n];
      else if (param.kind === "array") visit([param.element]);
      else if (param.kind === "tuple") visit(param.fields);
      else if (param.kind === "union") visit(param.options);
    }
  };
  for (const params of lists) visit(params);
  return [...seen].some(({ kind }) => kind === "bytes");
}

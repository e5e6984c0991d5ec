/** What an audit offers the search to fill the outsider's arguments with. */

import type { AbiFunction } from "abitype";
import { functionCoder } from "../../chain/index.ts";
import { tuplesOf } from "../../search/structure/tuples.ts";
import type { KnownTuple, Values } from "../../search/target.ts";
import { fromAbiValue } from "../abi-values.ts";
import { changesState, functionsIn } from "../recording/contracts.ts";
import type { KnownContract } from "../runtime/encodings.ts";
import type { AuditActions } from "./actions.ts";
import { ACCOMPLICE, OUTSIDER } from "./play/outsider.ts";
import { argumentsOf } from "./play/templates.ts";
import type { World } from "./play/world.ts";
import type { AuditedSystem } from "./system.ts";

/** Addresses that exist only in tests are left out, and the outsider is drawn most. */
export function outsidersDictionary(
  { words, bytes }: Values,
  { accounts, examples }: AuditedSystem,
  { contracts }: World,
): Values {
  const others = [...contracts, ...accounts].map(({ address }) => address);
  const own = Array.from({ length: Math.ceil(others.length / 3) }, () => OUTSIDER);
  const values = examples.flatMap(({ value }) => (value > 0n ? value : []));
  return { words: [...words, ...values], bytes, addresses: [...own, ACCOMPLICE, ...others].map(BigInt) };
}

/** A call inside a `bytes` argument goes to no mock's helper. */
export function nestedCallees({ contracts }: World): KnownContract[] {
  return [...new Set(contracts.map(({ callee }) => callee))].flatMap((callee) => {
    const instances = contracts.filter((contract) => contract.callee === callee);
    const { artifact } = instances[0];
    const isHelper = (item: AbiFunction): boolean => callee.helpers.includes(functionCoder(item).selector);
    const functions = functionsIn(artifact).filter((item) => changesState(item) && !isHelper(item));
    return artifact ? [{ artifact, addresses: instances.map(({ address }) => address), functions }] : [];
  });
}

/** The arguments of the tests' calls belong together, as a voucher does with its signature. */
export function exampleTuples({ examples }: AuditedSystem, { handlers }: AuditActions): KnownTuple[] {
  return examples.flatMap(({ key, data, succeeded }) => {
    const handler = handlers.find(({ called }) => called.key === key && called.entry === "function");
    const args = succeeded && handler && argumentsOf(handler.called.item, data);
    return args
      ? tuplesOf(
          handler.inputs,
          args.map((arg, index) => fromAbiValue(handler.inputs[index], arg)),
        )
      : [];
  });
}

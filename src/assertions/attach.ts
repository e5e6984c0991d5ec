/** From an assertion's artifact to checks that are ready to run, with a clear error for each way that can fail. */

import { AbiValueError, type Chain, coderOf, functionCoder, selectorToHex, signatureOf } from "../chain/index.ts";
import type { Address } from "../evm/index.ts";
import type { Artifact } from "../project/build.ts";
import { describeDoc } from "../project/doc-text.ts";
import { InputError } from "../support/errors.ts";
import { PH_EVM } from "./addresses.ts";
import { requireAssertion } from "./choice.ts";
import { construct } from "./construct.ts";
import { dialectOf, usesBundledLibrary } from "./dialect.ts";
import type { PrecompileDialect } from "./ph-evm/run.ts";
import { type AssertionFunction, type AssertionRunner, BASE_GAS, DEFAULT_ASSERTION_GAS } from "./runner.ts";

export interface Attachment {
  artifact: Artifact;
  adopter: Address;
  /** The constructor's. Default: none, or the adopter if it takes one address. */
  args?: readonly unknown[];
  gas?: number;
  dialect?: PrecompileDialect;
}

export interface NamedCheck extends AssertionFunction {
  /** The function's. */
  readonly name: string;
  readonly description: string | undefined;
  readonly contract: string;
}

export function attach(chain: Chain, runner: AssertionRunner, attachment: Attachment, at: Address): NamedCheck[] {
  const { artifact, adopter, gas = DEFAULT_ASSERTION_GAS, dialect = dialectOf(chain.build, artifact) } = attachment;
  requireAssertion(artifact);
  if (!Number.isSafeInteger(gas) || gas <= BASE_GAS) {
    throw new InputError(`An assertion's gas limit must be a whole number above ${BASE_GAS}, not ${gas}.`);
  }
  const made = construct(Buffer.concat([chain.creationCode(artifact), encodeArguments(attachment)]), at);
  if ("stage" in made) {
    throw new InputError(
      `The ${made.stage} of ${artifact.id} failed: ${chain.decoder.describeFailure(made.outcome)}.\n` +
        "It runs in a world with no other contract, so it can call neither the adopter nor PhEvm.",
    );
  }
  if (made.triggers.size === 0) throw new InputError(`${artifact.id} registers no trigger, so it would never run.`);

  // One that is built against Cupel's own library, and registers no spec, is not meant for a network.
  const defaultSpec = usesBundledLibrary(chain.build, artifact) ? "Experimental" : "Legacy";
  const functions = artifact.abi.filter((item) => item.type === "function");
  return runner.install(made, { adopter, dialect, gas, defaultSpec }).map((check) => {
    const item = functions.find((candidate) => functionCoder(candidate).selector === check.selector);
    if (!item || item.inputs.length > 0) {
      throw new InputError(
        `${artifact.id} registers ${item ? signatureOf(item) : selectorToHex(check.selector)} as an assertion ` +
          "function, but it has no such function without parameters.\n" +
          "A registration takes the assertion's own function first, and the adopter's second.",
      );
    }
    return {
      ...check,
      name: item.name,
      description: describeDoc(artifact.docs[signatureOf(item)]),
      contract: artifact.name,
    };
  });
}

function encodeArguments({ artifact, adopter, args }: Attachment): Uint8Array {
  const inputs = artifact.abi.find((item) => item.type === "constructor")?.inputs ?? [];
  const types = inputs.map((input) => input.type).join(", ");
  const values = args ?? (types === "address" ? [adopter] : []);
  if (values.length !== inputs.length) {
    const advice = args
      ? `but got ${args.length} arguments.`
      : "but only a lone address can be filled in, with the adopter.\n" +
        "Attach it from a spec, or attach a contract that inherits it and gives the arguments.";
    throw new InputError(`The constructor of ${artifact.id} takes (${types}), ${advice}`);
  }
  try {
    return coderOf(inputs).encode(values);
  } catch (error) {
    if (!(error instanceof AbiValueError)) throw error;
    throw new InputError(`The constructor of ${artifact.id} takes (${types}): ${error.message}`);
  }
}

/** The contract that `NAME@CONTRACT` means: an address, or the name or label of one that set-up created. */
export function findAdopter(chain: Chain, text: string): Address {
  const { state } = chain.evm;
  if (/^0x[\da-f]{40}$/i.test(text)) {
    const address = text.toLowerCase() as Address;
    if (state.code(address).length === 0) throw new InputError(`There is no contract at ${text} to attach to.`);
    return address;
  }
  const created = state
    .changes(state.beginning)
    .flatMap((write) =>
      write.kind === "code" && write.after.length > 0 && write.address !== PH_EVM ? write.address : [],
    );
  const nameAt = (address: Address): string | undefined => chain.identify(address)?.name;
  const behind = (address: Address): string | undefined => {
    const implementation = chain.implementationOf(address);
    return implementation && nameAt(implementation);
  };
  // A proxy wins over its implementation, since the state is the proxy's.
  for (const nameOf of [(address: Address) => chain.labelOf(address), behind, nameAt]) {
    const found = created.filter((address) => nameOf(address) === text);
    if (found.length === 1) return found[0];
    if (found.length > 1) {
      throw new InputError(
        `Set-up creates ${found.length} of ${text}. Attach by label or address: ${found.join(", ")}.`,
      );
    }
  }
  const names = [...new Set(created.flatMap((address) => chain.labelOf(address) ?? nameAt(address) ?? []))];
  throw new InputError(`Set-up creates no ${text} to attach an assertion to. It creates: ${names.join(", ")}.`);
}

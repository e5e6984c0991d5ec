/** An engine with cheatcodes, `console.log` and the CREATE2 factory, that knows a build. */

import {
  type Address,
  Evm,
  type EvmOptions,
  type Hardfork,
  hardforkNamed,
  type Outcome,
  type Snapshot,
  Status,
} from "../evm/index.ts";
import { constructorInputs, findArtifact, isNamedBy, link } from "../project/artifacts.ts";
import type { Artifact, Build, Bytecode } from "../project/build.ts";
import { InputError } from "../support/errors.ts";
import { AbiValueError } from "./abi/buffers.ts";
import { coderOf } from "./abi/coders.ts";
import { Accounts } from "./accounts.ts";
import { CREATE2_FACTORY, LIBRARY_DEPLOYER, lowerCase } from "./addresses.ts";
import { concatBytes, fromHex, keccakWord, toAddress } from "./bytes.ts";
import type { CheatChain } from "./cheatcodes/cheat.ts";
import { Cheatcodes } from "./cheatcodes/cheatcodes.ts";
import { Forks } from "./cheatcodes/forks/forks.ts";
import { Persistence } from "./cheatcodes/forks/persistence.ts";
import type { CheatOptions } from "./cheatcodes/options.ts";
import { CoverageRecorder } from "./coverage/recorder.ts";
import { Decoder } from "./decoder.ts";
import { Stash } from "./stash.ts";
import { StorageNames } from "./storage/names.ts";
import type { SourcePlace } from "./trace.ts";
import { lastFailure, recordFrames } from "./tracing/recorder.ts";
import { type Traced, trace } from "./tracing/tracer.ts";

export interface ChainOptions {
  /** The hardfork defaults to the one that the project's config names. */
  evm?: EvmOptions;
  cheats?: CheatOptions;
  /** Addresses for libraries, by `Name` or `path:Name`. One that has no code there yet is deployed there. */
  libraries?: Record<string, Address>;
}

export interface DeployRequest {
  from: Address;
  /** Values, or bytes that are already encoded. */
  args?: readonly unknown[] | Uint8Array;
  value?: bigint;
  gas?: number | bigint;
  at?: Address;
  salt?: bigint;
  origin?: Address;
}

const DEPLOYMENT_GAS = 2 ** 32 - 1;
/** The deterministic deployment proxy, as on mainnet: calldata is a salt, then creation code. */
const CREATE2_FACTORY_CODE = `7f${"ff".repeat(31)}e03601600081602082378035828234f58015156039578182fd5b8082525050506014600cf3`;

const NO_CODE: Record<Artifact["kind"], string> = {
  interface: "it is an interface",
  abstract: "it is abstract",
  contract: "it was not compiled to bytecode",
  library: "it was not compiled to bytecode",
};

export class Chain implements CheatChain {
  readonly evm: Evm;
  readonly build: Build;
  readonly stash: Stash;
  readonly accounts: Accounts;
  readonly cheats: Cheatcodes;
  readonly forks: Forks;
  readonly decoder: Decoder;
  readonly storage: StorageNames;
  /** Before anything was deployed. */
  readonly genesis: Snapshot;
  /** Set by `finishSetUp`. */
  setUp: Snapshot | undefined;
  /** Every step logs its comparisons, for a report to read, whether or not the search asks for them. */
  logsEveryStep = false;
  readonly #libraries: [string, Address][];

  constructor(build: Build, options: ChainOptions = {}) {
    this.build = build;
    this.evm = new Evm({ ...options.evm, hardfork: options.evm?.hardfork ?? hardforkOf(build) });
    this.stash = new Stash(this.evm.state);
    this.accounts = new Accounts(build, this.evm.state, this.stash);
    // The search must keep calls to each of two contracts that have the same instructions.
    for (const code of this.accounts.codes.twins()) this.evm.coverage.separate(code);
    this.cheats = new Cheatcodes(this, options.cheats ?? {});
    this.decoder = new Decoder(build, this.accounts, this.cheats);
    this.storage = new StorageNames(this.evm, this.accounts, this.decoder);
    this.forks = this.cheats.part(Forks);
    this.#libraries = Object.entries(options.libraries ?? {});
    this.evm.state.setCode(CREATE2_FACTORY, fromHex(CREATE2_FACTORY_CODE));
    this.evm.state.setNonce(CREATE2_FACTORY, 1n);
    this.genesis = this.evm.state.snapshot();
  }

  /** By `Name` or `path:Name`. Throws `InputError` when it is unknown or ambiguous. */
  artifact(name: string): Artifact {
    return findArtifact(this.build, name);
  }

  /** Linked. Deploys the libraries that it needs, without touching the nonce of any of the user's accounts. */
  creationCode(artifact: Artifact): Uint8Array {
    return this.#link(artifact, artifact.creation);
  }

  runtimeCode(artifact: Artifact): Uint8Array {
    return this.#link(artifact, artifact.runtime);
  }

  /** Throws `InputError` with the decoded reason and source line when the constructor fails. */
  deploy(artifact: Artifact, request: DeployRequest): Address {
    const before = this.evm.state.snapshot();
    const outcome = this.tryDeploy(artifact, request);
    if (outcome.status === Status.Success && outcome.created) return outcome.created;
    const reason = this.decoder.describeFailure(outcome);
    this.evm.state.restore(before);
    const place = this.locateFailure(() => this.tryDeploy(artifact, request));
    const where = place ? `\n  at ${place.path}:${place.line}: ${place.text}` : "";
    throw new InputError(`The constructor of ${artifact.name} reverted: ${reason}${where}`);
  }

  tryDeploy(artifact: Artifact, { args, gas = DEPLOYMENT_GAS, ...request }: DeployRequest): Outcome {
    const code = concatBytes(this.creationCode(artifact), constructorArguments(artifact, args ?? []));
    const outcome = this.evm.create({ ...request, gas, code });
    if (!outcome.created) return outcome;
    this.accounts.noteDeployment(outcome.created, artifact);
    this.cheats.part(Persistence).noteDeployment(request.from, outcome.created);
    return outcome;
  }

  /** During set-up: the account is to be the same on every fork. */
  keepOnEveryFork(address: Address): void {
    this.cheats.part(Persistence).addFounder(address);
  }

  identify(address: Address): Artifact | undefined {
    return this.accounts.identify(address);
  }

  /** What an ERC-1967, beacon or clone proxy delegates to. */
  implementationOf(address: Address): Address | undefined {
    return this.accounts.implementationOf(address);
  }

  /** Labels are part of the state, so they roll back with it. */
  label(address: Address, name: string): void {
    this.accounts.label(address, name);
  }

  labelOf(address: Address): string | undefined {
    return this.accounts.labelOf(address);
  }

  /** Its label, else its contract's name, else the address. */
  nameOf(address: Address): string {
    return this.accounts.nameOf(address);
  }

  /** Call it once set-up is over, and take the set-up snapshot from it. `vm.label` is then ignored unless traced. */
  finishSetUp(): Snapshot {
    this.setUp = this.evm.state.snapshot();
    this.accounts.finishSetUp(this.evm.state.changes(this.genesis));
    this.cheats.finishSetUp();
    this.forks.finishSetUp();
    return this.setUp;
  }

  /** Use this in place of `evm.state.applyDelta`: it also arms the mocks and recordings that the delta holds. */
  applyDelta(delta: Uint8Array): void {
    this.evm.state.applyDelta(delta);
    this.cheats.resume();
  }

  /** Runs transactions, by `evm.call`, `evm.create` or the lane, and explains them. Slow. */
  trace<Value>(run: () => Value): Traced<Value> {
    return trace(this, run);
  }

  /** The same `place` alone, without decoding anything. */
  locateFailure(run: () => unknown): SourcePlace | undefined {
    return lastFailure(this.build, recordFrames(this.evm, this.build, this.accounts, run).roots);
  }

  /** Records every transaction from now on. It takes over the engine's feedback, so do not search meanwhile. */
  recordCoverage(): CoverageRecorder {
    return new CoverageRecorder(this);
  }

  #link(artifact: Artifact, bytecode: Bytecode, waiting: readonly string[] = []): Uint8Array {
    if (bytecode.object === "") {
      throw new InputError(`${artifact.name} cannot be deployed: ${NO_CODE[artifact.kind]}.`);
    }
    return link(bytecode, (id) => this.#library(id, [...waiting, artifact.id]));
  }

  /** Its address follows from its name, so it does not matter which contract asks first. */
  #library(id: string, waiting: readonly string[]): Address {
    const library = this.artifact(id);
    const given = this.#libraries.find(([name]) => isNamedBy(library, name))?.[1];
    const at = given ? lowerCase(given) : toAddress(keccakWord(id));
    if (waiting.includes(id) || this.evm.state.codeBase(at) !== -1) return at;
    const code = this.#link(library, library.creation, waiting);
    const outcome = this.cheats.unobserved(() =>
      this.evm.create({ from: LIBRARY_DEPLOYER, code, at, gas: DEPLOYMENT_GAS }),
    );
    this.keepOnEveryFork(at);
    if (outcome.status === Status.Success) return at;
    throw new InputError(`The library ${id} could not be deployed at ${at}: ${this.decoder.describeFailure(outcome)}`);
  }
}

function hardforkOf({ evmVersion }: Build): Hardfork | undefined {
  if (evmVersion === undefined) return undefined;
  const hardfork = hardforkNamed(evmVersion);
  if (hardfork !== undefined) return hardfork;
  throw new InputError(`The project asks for the EVM version "${evmVersion}". Cupel runs Berlin to Osaka.`);
}

function constructorArguments(artifact: Artifact, args: readonly unknown[] | Uint8Array): Uint8Array {
  if (args instanceof Uint8Array) return args;
  const inputs = constructorInputs(artifact);
  try {
    return coderOf(inputs).encode(args);
  } catch (error) {
    if (!(error instanceof AbiValueError)) throw error;
    const takes = inputs.map((input) => `${input.type} ${input.name}`.trim()).join(", ");
    throw new InputError(`The constructor of ${artifact.name} takes (${takes}): ${error.message}.`);
  }
}

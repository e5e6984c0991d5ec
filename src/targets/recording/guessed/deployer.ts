/** Deploys a project's contracts with guessed arguments, in an order that works, and notes every guess. */

import type { AbiFunction, AbiParameter } from "abitype";
import { type Chain, coderOf, functionCoder, keccakWord, toAddress } from "../../../chain/index.ts";
import { type Address, type Outcome, Status } from "../../../evm/index.ts";
import { constructorInputs } from "../../../project/artifacts.ts";
import type { Artifact } from "../../../project/index.ts";
import { MOCKS_PATH, type MockName } from "../../../project/mocks.ts";
import { changesState, functionsIn } from "../contracts.ts";
import { sampleArguments } from "../sample-arguments.ts";
import { addressParameters, type Need, needOf, numbersFor, plainName } from "./needs.ts";

const GAS = 2 ** 30;
const INITIALIZER = /^(initiali[sz]e|init|setup)$/i;
const UPGRADEABLE_BASES = /Initializable|Upgradeable/;
/** How many values of each number are tried, and with how many members in each array. */
const NUMBER_TRIES = 5;
const ARRAY_LENGTHS = [1, 2, 0];
/** The ether that is tried for a payable constructor. */
const ENDOWMENTS = [0n, ...[18n, 17n, 16n, 15n, 19n, 20n].map((exponent) => 10n ** exponent)];

/** One thing that the deployer does. */
export type DeployerAction =
  | { kind: "label"; address: Address; name: string }
  | { kind: "deploy"; artifact: Artifact; args: unknown[]; value?: bigint }
  | { kind: "call"; to: Address; data: Uint8Array };

export interface Placed {
  artifact: Artifact;
  address: Address;
}

/** One way to fill in the parameters. */
interface Attempt {
  number: number;
  length: number;
  /** Whether an address of which nothing is known gets a token instead of an account. */
  prefersTokens: boolean;
}

/** The first that is tried is the likeliest. */
const ATTEMPTS: Attempt[] = ARRAY_LENGTHS.flatMap((length) =>
  [false, true].flatMap((prefersTokens) =>
    Array.from({ length: NUMBER_TRIES }, (_, number) => ({ number, length, prefersTokens })),
  ),
);

export function accountNamed(name: string): Address {
  return toAddress(keccakWord(`account ${name}`));
}

export class GuessingDeployer {
  /** What has worked so far. Failed attempts leave nothing here. */
  readonly actions: DeployerAction[] = [];
  readonly guesses: string[] = [];
  /** The project's own contracts, each at its proxy if it has one. */
  readonly contracts: Placed[] = [];
  readonly mocks: (Placed & { name: string })[] = [];
  readonly #chain: Chain;
  readonly #account: Address;
  readonly #offered: readonly Artifact[];
  /** Deployed, given up on, or waiting for what it needs. */
  readonly #begun: Artifact[] = [];
  readonly #ownProxy: Artifact | undefined;

  constructor(chain: Chain, account: Address, offered: readonly Artifact[]) {
    this.#chain = chain;
    this.#account = account;
    this.#ownProxy = offered.find(
      (artifact) => isProxy(artifact) && constructorInputs(artifact).some(isImplementation),
    );
    this.#offered = offered.filter((artifact) => !isProxy(artifact));
  }

  /** What a factory creates is left to that factory, if it can be made to. */
  deployAll(): void {
    const creates = (factory: Artifact, child: Artifact): boolean =>
      factory !== child && factory.creation.object.includes(child.creation.object);
    const children = this.#offered.filter((child) => this.#offered.some((other) => creates(other, child)));
    for (const artifact of this.#offered) if (!children.includes(artifact)) this.#deploy(artifact);
    for (const contract of [...this.contracts]) this.#connect(contract);
    for (const child of children) {
      const factory = this.contracts.find(({ artifact }) => creates(artifact, child));
      if (factory && !this.#placeOf(child)) this.#useFactory(factory);
      this.#deploy(child);
    }
  }

  /** Also how a recording repeats the actions. */
  perform(action: DeployerAction): Outcome | undefined {
    const chain = this.#chain;
    const from = this.#account;
    if (action.kind === "label") return void chain.label(action.address, action.name);
    if (action.kind === "call") return chain.evm.call({ from, to: action.to, data: action.data, gas: GAS });
    return chain.tryDeploy(action.artifact, { from, args: action.args, value: action.value, gas: GAS });
  }

  #placeOf(artifact: Artifact): Placed | undefined {
    return this.contracts.find((contract) => contract.artifact === artifact);
  }

  /** What it needs comes first. In a circle, the one that closes it gets an account, and perhaps a setter's call later. */
  #deploy(artifact: Artifact): void {
    if (this.#begun.includes(artifact) || this.#placeOf(artifact)) return;
    this.#begun.push(artifact);
    this.#deployNeeds(constructorInputs(artifact), artifact);
    const initializer = functionsIn(artifact).find((item) => INITIALIZER.test(item.name) && changesState(item));
    const isUpgradeable = this.#ownProxy !== undefined || artifact.bases.some((base) => UPGRADEABLE_BASES.test(base));
    // An implementation often locks its own initializer, so both ways are tried.
    const proxies = [this.#ownProxy, this.#mockArtifact("MockProxy")].filter((proxy) => initializer && proxy);
    const ways = isUpgradeable ? [...proxies, undefined] : [undefined, ...proxies];
    const failure = this.#firstThatWorks(ways, (proxy) => this.#bringUp(artifact, initializer, proxy));
    // Left without its initializer, it would belong to whoever called that first, which is no flaw of the project.
    if (failure) this.guesses.push(`${artifact.name} was left out: with the arguments that were guessed, ${failure}.`);
  }

  #deployNeeds(parameters: readonly AbiParameter[], user: Artifact): void {
    for (const parameter of addressParameters(parameters)) {
      const need = this.#needOf(parameter, user);
      if (need.kind === "contract") this.#deploy(need.artifact);
    }
  }

  /** Returns why it failed. */
  #bringUp(artifact: Artifact, initializer: AbiFunction | undefined, proxy: Artifact | undefined): string | undefined {
    const inputs = constructorInputs(artifact);
    let address = this.#account;
    const create = (args: unknown[], value: bigint): string | undefined => {
      const outcome = this.#do({ kind: "deploy", artifact, args, value });
      if (!outcome.created) return `its constructor reverted (${this.#chain.decoder.describeFailure(outcome)})`;
      address = outcome.created;
      const given = [
        inputs.length > 0 && `(${this.#show(inputs, args)})`,
        value > 0n && `${Number(value) / 1e18} ETH`,
      ].filter(Boolean);
      if (given.length > 0) this.guesses.push(`${artifact.name} was deployed with ${given.join(" and ")}.`);
      return undefined;
    };
    const isPayable = artifact.abi.some((item) => item.type === "constructor" && item.stateMutability === "payable");
    const unbuilt = this.#firstThatWorks(isPayable ? ENDOWMENTS : [0n], (value) =>
      this.#withArguments(inputs, artifact, (args) => create(args, value)),
    );
    if (unbuilt) return unbuilt;
    // Such a proxy calls the initializer itself.
    if (initializer && proxy && constructorInputs(proxy).some(({ type }) => type === "bytes")) {
      this.#deployNeeds(initializer.inputs, artifact);
      return this.#withArguments(initializer.inputs, artifact, (args) => {
        this.guesses.push(`${artifact.name}.${initializer.name}(${this.#show(initializer.inputs, args)}) was called.`);
        return this.#place(artifact, address, proxy, functionCoder(initializer).input.encode(args));
      });
    }
    const unplaced = this.#place(artifact, address, proxy);
    if (unplaced || !initializer) return unplaced;
    const placed = this.#placeOf(artifact) as Placed;
    this.#deployNeeds(initializer.inputs, artifact);
    return this.#callWithGuesses(placed, initializer);
  }

  #place(
    artifact: Artifact,
    implementation: Address,
    proxy: Artifact | undefined,
    data?: Uint8Array,
  ): string | undefined {
    let address: Address | undefined = implementation;
    if (proxy) {
      const inputs = constructorInputs(proxy);
      const guessed = this.#arguments(inputs, proxy, ATTEMPTS[0]);
      const args = inputs.map((input, at) =>
        isImplementation(input) ? implementation : input.type === "bytes" ? data : guessed[at],
      );
      address = this.#do({ kind: "deploy", artifact: proxy, args }).created;
      this.guesses.push(
        `${artifact.name} was put behind ${proxy.path === MOCKS_PATH ? "an ERC-1967 proxy" : proxy.name}.`,
      );
    }
    if (!address) return "its proxy could not be deployed";
    this.contracts.push({ artifact, address });
    return undefined;
  }

  /** `check` may refuse a call that succeeded. */
  #callWithGuesses(
    { artifact, address: to }: Placed,
    item: AbiFunction,
    check?: () => string | undefined,
  ): string | undefined {
    return this.#withArguments(item.inputs, artifact, (args) => {
      const outcome = this.#do({ kind: "call", to, data: functionCoder(item).input.encode(args) });
      if (outcome.status !== Status.Success)
        return `${item.name} reverted (${this.#chain.decoder.describeFailure(outcome)})`;
      this.guesses.push(`${artifact.name}.${item.name}(${this.#show(item.inputs, args)}) was called.`);
      return check?.();
    });
  }

  #useFactory(factory: Placed): void {
    const items = functionsIn(factory.artifact).filter(changesState);
    const known = this.contracts.length;
    const check = (): string | undefined => (this.contracts.length > known ? undefined : "it created nothing");
    this.#firstThatWorks(items, (item) => this.#callWithGuesses(factory, item, check));
  }

  #withArguments(
    parameters: readonly AbiParameter[],
    user: Artifact,
    use: (args: unknown[]) => string | undefined,
  ): string | undefined {
    const attempts = parameters.length > 0 ? ATTEMPTS : ATTEMPTS.slice(0, 1);
    return this.#firstThatWorks(attempts, (attempt) => use(this.#arguments(parameters, user, attempt)));
  }

  /** If none does, it returns why the first failed. */
  #firstThatWorks<Choice>(choices: readonly Choice[], run: (choice: Choice) => string | undefined): string | undefined {
    let first: string | undefined;
    for (const choice of choices) {
      const failure = this.#tentatively(() => run(choice));
      if (failure === undefined) return undefined;
      first ??= failure;
    }
    return first ?? "there was nothing to try";
  }

  /** Calls each setter of one address whose getter still gives none, or an account that stood in for a contract. */
  #connect({ artifact, address }: Placed): void {
    for (const item of functionsIn(artifact)) {
      const subject = /^set([A-Z]\w*)$/.exec(item.name)?.[1];
      if (!subject || item.inputs.length !== 1 || item.inputs[0].type !== "address") continue;
      const parameter = { ...item.inputs[0], name: subject.replace(/^./, (first) => first.toLowerCase()) };
      const need = this.#needOf(parameter, artifact);
      const current = this.#currentAddress(artifact, address, subject);
      const isMissing = current !== undefined && this.#chain.evm.state.codeBase(current) < 0;
      if (!isMissing || (need.kind !== "contract" && need.kind !== "mock")) continue;
      this.#tentatively(() => {
        const value = this.#satisfy(need, false);
        const outcome = this.#do({ kind: "call", to: address, data: functionCoder(item).input.encode([value]) });
        if (outcome.status !== Status.Success) return "refused";
        this.guesses.push(`${artifact.name}.${item.name}(${this.#chain.nameOf(value)}) was called.`);
        return undefined;
      });
    }
  }

  #currentAddress(artifact: Artifact, to: Address, subject: string): Address | undefined {
    const getter = functionsIn(artifact).find(
      ({ name, inputs, outputs }) =>
        plainName(name.replace(/^get/, "")).toLowerCase() === plainName(subject).toLowerCase() &&
        inputs.length === 0 &&
        outputs[0]?.type === "address",
    );
    if (!getter) return undefined;
    const { input, output } = functionCoder(getter);
    const outcome = this.#chain.evm.call({ from: this.#account, to, data: input.encode([]), gas: GAS, static: true });
    return outcome.status === Status.Success ? (output.decode(outcome.output)[0] as Address) : undefined;
  }

  #needOf(parameter: AbiParameter, user: Artifact): Need {
    const others = this.#offered.filter((artifact) => artifact !== user);
    return needOf(parameter, others, this.#chain.build);
  }

  #arguments(parameters: readonly AbiParameter[], user: Artifact, attempt: Attempt): unknown[] {
    const now = this.#chain.evm.state.environment("timestamp");
    const uses = new Map<string | undefined, number>();
    const values = sampleArguments(parameters, {
      flag: true,
      length: attempt.length,
      number: (parameter) => {
        const numbers = numbersFor(parameter, now);
        return numbers[Math.min(attempt.number, numbers.length - 1)];
      },
      // The members of an array must usually differ.
      address: (parameter) => {
        const count = (uses.get(parameter.name) ?? 0) + 1;
        uses.set(parameter.name, count);
        const need = this.#needOf(parameter, user);
        if (count === 1 || need.kind === "contract") return this.#satisfy(need, attempt.prefersTokens);
        const name = `${plainName(parameter.name)}${count}`;
        return this.#satisfy(
          need.kind === "deployer" ? { kind: "account", name } : { ...need, name },
          attempt.prefersTokens,
        );
      },
    });
    return values.map((value, index) =>
      parameters[index].type === "string" ? textFor(parameters[index], user) : value,
    );
  }

  #satisfy(need: Need, prefersTokens: boolean): Address {
    if (need.kind === "deployer") return this.#account;
    if (need.kind === "contract") {
      return (
        this.#placeOf(need.artifact)?.address ??
        this.#satisfy({ kind: "account", name: `missing${need.artifact.name}` }, false)
      );
    }
    const kind = need.kind === "mock" ? need.mock : need.kind === "unknown" && prefersTokens ? "MockERC20" : undefined;
    const artifact = kind && this.#mockArtifact(kind);
    const known = this.mocks.find((mock) => mock.artifact === artifact && mock.name === need.name);
    if (known) return known.address;
    const args = kind === "MockERC20" ? [need.name.toUpperCase()] : [];
    const created = artifact && this.#do({ kind: "deploy", artifact, args }).created;
    const address = created ?? accountNamed(need.name);
    if (artifact && created) this.mocks.push({ artifact, address, name: need.name });
    this.#do({ kind: "label", address, name: need.name });
    return address;
  }

  #mockArtifact(name: MockName): Artifact | undefined {
    return this.#chain.build.artifacts.find(({ id }) => id === `${MOCKS_PATH}:${name}`);
  }

  /** The project's contracts that are created along the way count as deployed. */
  #do(action: DeployerAction): Outcome {
    const { state } = this.#chain.evm;
    const before = state.snapshot();
    this.actions.push(action);
    const outcome = this.perform(action) as Outcome;
    for (const write of state.changes(before)) {
      if (write.kind !== "code" || write.address === outcome.created) continue;
      const artifact = this.#chain.identify(this.#chain.implementationOf(write.address) ?? write.address);
      if (artifact && this.#offered.includes(artifact)) this.contracts.push({ artifact, address: write.address });
    }
    return outcome;
  }

  /** Takes all of it back if it gives a reason for failing. */
  #tentatively(run: () => string | undefined): string | undefined {
    const { state } = this.#chain.evm;
    const before = state.snapshot();
    const lists = [this.actions, this.guesses, this.contracts, this.mocks, this.#begun].map((list) => ({
      list,
      length: list.length,
    }));
    const failure = run();
    if (failure === undefined) return undefined;
    state.restore(before);
    for (const { list, length } of lists) list.length = length;
    return failure;
  }

  #show(parameters: readonly AbiParameter[], values: readonly unknown[]): string {
    const { decoder } = this.#chain;
    const decoded = coderOf(parameters).decode(coderOf(parameters).encode(values));
    return parameters
      .map(
        (parameter, index) =>
          `${parameter.name ? `${parameter.name}: ` : ""}${decoder.describeValue(decoded[index], parameter)}`,
      )
      .join(", ");
  }
}

function textFor({ name = "" }: AbiParameter, user: Artifact): string {
  if (/symbol/i.test(name)) return user.name.replace(/[^A-Z]/g, "") || "TKN";
  return /version/i.test(name) ? "1" : user.name;
}

function isImplementation({ type, name = "" }: AbiParameter): boolean {
  return type === "address" && /logic|impl/i.test(name);
}

/** A proxy is worth nothing by itself, and one with a guessed address in it could only raise false alarms. */
function isProxy(artifact: Artifact): boolean {
  const isPointed = constructorInputs(artifact).some(
    (input) => isImplementation(input) || /beacon/i.test(input.name ?? ""),
  );
  return isPointed && artifact.abi.some(({ type }) => type === "fallback");
}

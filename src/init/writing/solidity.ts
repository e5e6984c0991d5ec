/**
 * The same draft as a harness that forge and Echidna can run too. It calls by signature and reads storage by slot, so
 * it imports nothing but the set-up, and uses only cheatcodes that both tools have.
 */

import { posix } from "node:path";
import { checksum } from "ox/Address";
import { fromCreate } from "ox/ContractAddress";
import { CHEATCODE_ADDRESS, elementOf, signatureOf, toHex } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import { constructorInputs } from "../../project/artifacts.ts";
import type { Artifact, Build } from "../../project/build.ts";
import { MOCKS_FILE, MOCKS_PATH } from "../../project/mocks.ts";
import { printable, solidityString } from "../../support/printable.ts";
import {
  type Draft,
  type DraftHandler,
  EACH_ACCOUNT,
  type Effect,
  type Guard,
  type Input,
  issuedBy,
  type Named,
} from "../draft.ts";
import type { DraftTerm } from "../terms.ts";
import { comment } from "./layout.ts";
import { block, HELPERS, identifier, indented, MAX_NONCE, numberText } from "./solidity-text.ts";
import { SolidityValues } from "./solidity-values.ts";
import { OBSERVED, observation } from "./typescript.ts";

/** `path` is the harness's own, relative to the project's root. Cupel's mocks are expected beside it. */
export function harnessText(draft: Draft, build: Build, contract: string, path: string): string {
  return new HarnessWriter(draft, build, path).text(contract);
}

class HarnessWriter {
  readonly #draft: Draft;
  readonly #build: Build;
  readonly #path: string;
  readonly #values: SolidityValues;
  readonly #imports = new Set<string>();

  constructor(draft: Draft, build: Build, path: string) {
    this.#draft = draft;
    this.#build = build;
    this.#path = path;
    this.#values = new SolidityValues(draft.start.named, build);
  }

  text(contract: string): string {
    const { start, handlers, ids } = this.#draft;
    const functions = handlers.flatMap((handler) => ["", ...this.#handler(handler)]);
    const setUp = this.#setUp();
    const variables = new Set(start.named.map(({ address }) => this.#values.address(address)));
    const members = [
      ...block("struct Call", ["address caller;", "address to;", "uint256 value;", "bytes data;"]),
      ...this.#values.structs.flatMap((text) => ["", ...text]),
      "",
      `CupelVm private constant vm = CupelVm(${checksum(CHEATCODE_ADDRESS)});`,
      ...[...variables].map((name) => `address private ${name};`),
      "address[] private accounts;",
      "address[] private callers;",
      ...ids.map(({ name, parameter }) => `${parameter.type}[] private ${name};`),
      "// What the last call returned.",
      "bytes private returned;",
      "// The first rule that was broken.",
      "string public broken;",
      "",
      ...block("constructor()", setUp),
      "",
      ...block("function echidna_rulesHold() external view returns (bool)", [
        "require(bytes(broken).length == 0, broken);",
        "return true;",
      ]),
      ...functions,
      "",
      ...block("function wait(uint256 seed) external", [
        "vm.warp(block.timestamp + between(seed, 1, 365 days));",
        "vm.roll(block.number + 1);",
      ]),
    ];
    const forForge = [
      `${contract}Harness private harness;`,
      "",
      ...block("function setUp() external", [`harness = new ${contract}Harness();`]),
      "",
      ...block("function targetContracts() external view returns (address[] memory targets)", [
        "targets = new address[](1);",
        "targets[0] = address(harness);",
      ]),
      "",
      ...block("function invariant_rulesHold() external view", ["harness.echidna_rulesHold();"]),
    ];
    const cheatcodes = [
      "prank(address) external",
      "deal(address, uint256) external",
      "warp(uint256) external",
      "roll(uint256) external",
      "load(address, bytes32) external view returns (bytes32)",
    ];
    return [
      "// SPDX-License-Identifier: UNLICENSED",
      "pragma solidity >=0.8.0;",
      "",
      ...this.#imports,
      "",
      ...block(
        "interface CupelVm",
        cheatcodes.map((declaration) => `function ${declaration};`),
      ),
      "",
      ...comment(
        `Written by \`cupel init --solidity\`. ${OBSERVED} Echidna runs this contract, and forge the one below.`,
        "",
      ),
      `contract ${contract}Harness {`,
      ...indented(members),
      HELPERS,
      "}",
      "",
      ...block(`contract ${contract}Invariants`, forForge),
      "",
    ].join("\n");
  }

  /** Returns the name under which the harness knows the contract. */
  #import({ name, path }: Artifact): string {
    const relative = path === MOCKS_PATH ? MOCKS_FILE : posix.relative(posix.dirname(this.#path), path);
    this.#imports.add(
      `import {${name}} from ${JSON.stringify(relative.startsWith(".") ? relative : `./${relative}`)};`,
    );
    return name;
  }

  #setUp(): string[] {
    const { start, callers, ids } = this.#draft;
    const text = start.guesses.flatMap((guess) => comment(`Guessed: ${printable(guess)}`, ""));
    const known = new Set<Address>();
    const assign = (address: Address, value: string): void => {
      if (!known.has(address)) text.push(`${this.#values.address(address)} = ${value};`);
      known.add(address);
    };
    if (start.source) this.#fromSetUp(assign, text);
    else assign(start.deployer, checksum(start.deployer));
    const deployer = this.#values.address(start.deployer);
    // The deployer has the same address as in the draft, so what it creates has too.
    for (const action of start.deployment) {
      if (action.kind === "at") assign(action.contract.address, checksum(action.contract.address));
      else if (action.kind === "call") {
        text.push(
          `must(${deployer}, ${this.#values.address(action.contract.address)}, ${this.#values.calldata(action.item, action.args, text)});`,
        );
      } else {
        const inputs = constructorInputs(action.artifact);
        const args = this.#values.arguments(inputs, action.args, text).join(", ");
        const code = `abi.encodePacked(type(${this.#import(action.artifact)}).creationCode, abi.encode(${args}))`;
        assign((start.named.find(({ name }) => name === action.name) as Named).address, `deploy(${deployer}, ${code})`);
      }
    }
    for (const { address } of start.named) assign(address, checksum(address));
    const list = (all: readonly Named[]): string =>
      `[${all.map(({ address }) => this.#values.address(address)).join(", ")}]`;
    text.push(`accounts = ${list(start.accounts)};`, `callers = ${list(callers)};`);
    for (const { name, parameter, values } of ids)
      text.push(`${name} = [${values.map((value) => this.#values.scalar(parameter, value)).join(", ")}];`);
    const funding = start.funding.map(({ contract, item, args, from }) => {
      const values = args.map((arg, index) =>
        arg === EACH_ACCOUNT ? "accounts[i]" : this.#values.scalar(item.inputs[index], arg),
      );
      const data = `abi.encodeWithSignature("${signatureOf(item)}", ${values.join(", ")})`;
      return `must(${from === EACH_ACCOUNT ? "accounts[i]" : this.#values.address(from)}, ${this.#values.address(contract.address)}, ${data});`;
    });
    return [
      ...text,
      "// Guessed: what every account needs to take part.",
      ...block("for (uint256 i; i < accounts.length; i++)", ["vm.deal(accounts[i], 1e27);", ...funding]),
    ];
  }

  /** A text with terms' ids in it, with names in place of the addresses. */
  #worded(text: string): string {
    return text.replace(
      /\baddress (\d+)/g,
      (_, value) => this.#draft.start.named.find(({ address }) => BigInt(address) === BigInt(value))?.name ?? value,
    );
  }

  /** The set-up has another address here, so what it made is found by its variables, or else by its nonces. */
  #fromSetUp(assign: (address: Address, value: string) => void, text: string[]): void {
    const { source, named, driver } = this.#draft.start;
    const artifact = this.#build.artifacts.find(({ id }) => id === source?.id) as Artifact;
    const name = this.#import(artifact);
    const stages = ["setUp", ...(source?.kind === "script" ? ["run"] : [])];
    text.push(`${name} tested = new ${name}();`, "vm.deal(address(tested), type(uint96).max);");
    for (const stage of stages)
      if (artifact.abi.some((item) => item.type === "function" && item.name === stage)) text.push(`tested.${stage}();`);
    const creators: [Address, string][] = [[driver as Address, "address(tested)"]];
    for (const { address, key } of named) {
      const variable = artifact.storageLayout.storage.findLast(({ label }) => label === key);
      if (address === driver) assign(address, "address(tested)");
      else if (variable)
        assign(address, `address(uint160(load(address(tested), ${variable.slot}, ${variable.offset}, 20)))`);
    }
    for (const [from, creator] of creators) {
      for (let nonce = 1n; nonce <= MAX_NONCE; nonce++) {
        const address = fromCreate({ from, nonce }).toLowerCase() as Address;
        if (!named.some((one) => one.address === address)) continue;
        assign(address, `created(${creator}, ${nonce})`);
        creators.push([address, this.#values.address(address)]);
      }
    }
  }

  /** Statements that draw `target` from its pool. `next` gives the next of the function's seeds. */
  #draw(target: string, { parameter, pool }: Input, next: () => string): string[] {
    switch (pool.kind) {
      case "issued": {
        const { name, values, sources } = pool.ids;
        if (sources.size > 0) return [`${target} = ${name}[${next()} % ${name}.length];`];
        return this.#draw(target, { name, parameter, pool: { kind: "list", values } }, next);
      }
      case "range": {
        const { type } = parameter;
        if (pool.min >= 0n)
          return [`${target} = ${type}(between(${next()}, ${numberText(pool.min)}, ${numberText(pool.max)}));`];
        return [
          `${target} = ${type}(int256(between(${next()}, 0, ${numberText(pool.max - pool.min)}) >> 1));`,
          `if (${next()} % 2 == 1) ${target} = -${target};`,
        ];
      }
      case "tuple":
        return pool.fields.flatMap((field, index) =>
          this.#draw(`${target}.${identifier(field.name || `field${index}`)}`, field, next),
        );
      case "array": {
        const isFixed = elementOf(parameter)?.length !== undefined;
        const made = isFixed
          ? []
          : [`${target} = new ${this.#values.type(parameter)}(between(${next()}, ${pool.min}, ${pool.max}));`];
        const members = Array.from({ length: pool.max }, (_, index) => {
          const drawn = this.#draw(`${target}[${index}]`, pool.element, next);
          return index < pool.min ? drawn : block(`if (${target}.length > ${index})`, drawn);
        });
        return [...made, ...members.flat()];
      }
      case "list": {
        const { values } = pool;
        if (values.length === 1) return this.#values.assign(target, parameter, values[0]);
        const index = `${next()} % ${values.length}`;
        if (Array.isArray(values[0]))
          return values.flatMap((value, at) =>
            block(`if (${index} == ${at})`, this.#values.assign(target, parameter, value)),
          );
        return [`${target} = [${values.map((value) => this.#values.scalar(parameter, value)).join(", ")}][${index}];`];
      }
    }
  }

  #guard(label: string, { condition, error, usualError, prefix, args, isGate }: Guard): string[] {
    const given = args.slice(0, args.includes(undefined) ? args.indexOf(undefined) : undefined) as DraftTerm[];
    const selector = `hex"${toHex(prefix).slice(2)}"`;
    const text = /^Error\((.*)\)$/s.exec(error)?.[1];
    const expected =
      text !== undefined
        ? `abi.encodeWithSignature("Error(string)", ${solidityString(text)})`
        : given.length > 0
          ? `abi.encodeWithSelector(${selector}, ${given.map((term) => this.#values.term(term)).join(", ")})`
          : selector;
    const rule = solidityString(
      `${label}: ${isGate ? "an outsider" : "a call"} must be refused${error === "*" ? "" : ` with ${error}`}`,
    );
    const names = condition.parts
      .flatMap(({ left, right }) => [left, right])
      .flatMap((term) => (term.kind === "read" ? [this.#worded(term.id)] : []));
    const notes = [
      ...(names.length > 0 ? [`It reads ${[...new Set(names)].join(" and ")}.`] : []),
      ...(usualError ? [`Mostly ${usualError}.`] : []),
    ];
    const fails = condition.parts.map((part) => this.#values.comparison(part)).join(` ${condition.join} `);
    return [
      ...(notes.length > 0 ? comment(printable(notes.join(" ")), "") : []),
      ...block(`if (${fails})`, [`return refuses(${rule}, call, ${expected});`]),
    ];
  }

  #effects(label: string, effects: readonly Effect[]): { before: string[]; after: string[] } {
    const stated = effects.filter(({ variable }) => variable.sort !== "signed");
    const before = stated.length > 0 ? [`uint256[3][${stated.length}] memory effects;`] : [];
    const after = stated.map(({ variable, how, value }, index) => {
      const read = variable as DraftTerm & { kind: "read" };
      const { slot, offset, size } = this.#values.place(read);
      const expected =
        how === "becomes"
          ? this.#values.word(value)
          : `${this.#values.word(read)} ${how === "grows by" ? "+" : "-"} ${this.#values.word(value)}`;
      before.push(
        `effects[${index}][0] = ${slot};`,
        ...(offset === "0" ? [] : [`effects[${index}][1] = ${offset};`]),
        `effects[${index}][2] = ${expected};`,
      );
      const rule = solidityString(
        this.#worded(`${label}: ${read.id} ${how} ${value.kind === "constant" ? value.value : value.id}`),
      );
      return `holds(${rule}, load(${this.#values.address(read.contract.address)}, effects[${index}][0], effects[${index}][1], ${size}) == effects[${index}][2]);`;
    });
    return { before, after };
  }

  #handler(handler: DraftHandler): string[] {
    const { label, contract, item, isReceive, inputs, rules } = handler;
    let seeds = 1;
    const name = identifier(label.includes(".") ? label : `${contract.name}_${label}`);
    const fields = inputs.map((input) => ({ ...input.parameter, name: input.name }));
    const drawn = inputs.flatMap((input) => this.#draw(`x.${identifier(input.name)}`, input, () => `seed[${seeds++}]`));
    const args = inputs.slice(0, item.inputs.length).map((input) => `x.${identifier(input.name)}`);
    const data = isReceive ? '""' : `abi.encodeWithSignature(${[`"${signatureOf(item)}"`, ...args].join(", ")})`;
    const callers = rules.needsContract || rules.guards.some(({ isGate }) => isGate) ? "callers" : "accounts";
    const { before, after } = this.#effects(label, rules.effects);
    // Echidna shows a harness no logs, so only an id that is returned can be kept.
    for (const [{ name, parameter }, source] of issuedBy(this.#draft, handler))
      if (source === "result") after.push(`${name}.push(abi.decode(returned, (${parameter.type})));`);
    const rule = solidityString(
      `${label}: ${rules.isComplete ? "it must succeed when no guard fails" : "no assert may fail"}`,
    );
    const sent = `succeeds(${rule}, call, ${!rules.isComplete})`;
    const checks = rules.refusal
      ? [`refuses(${solidityString(`${label}: it must be refused`)}, call, "");`]
      : [
          ...rules.guards.flatMap((guard) => this.#guard(label, guard)),
          ...before,
          ...(after.length > 0 ? [`if (!${sent}) return;`, ...after] : [`${sent};`]),
        ];
    const body = [
      ...(inputs.length > 0 ? [`${this.#values.struct("Inputs", fields)} memory x;`, ...drawn] : []),
      `Call memory call = Call(${callers}[seed[0] % ${callers}.length], ${this.#values.address(contract.address)}, ${inputs.length > args.length ? "x.wei_" : "0"}, "");`,
      `call.data = ${data};`,
      // Slots wrap around, and an expected value is computed even for a call that will revert.
      ...(before.length > 0 || rules.guards.length > 0 ? block("unchecked", checks) : checks),
    ];
    return [
      ...comment(observation(handler), ""),
      ...block(`function ${name}(uint256[${seeds}] calldata seed) external`, body),
    ];
  }
}

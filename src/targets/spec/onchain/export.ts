/** States a spec's finding in Solidity: the set-up and the calls as they ran, then the broken check. */

import { checksum } from "ox/Address";
import type { Address, Hex } from "../../../evm/index.ts";
import type { Failure } from "../../../search/target.ts";
import { wordToHex } from "../../../support/bytes.ts";
import { solidityComment, solidityString } from "../../../support/printable.ts";
import type { ExportRecipe } from "../../subject.ts";
import type { Breach, Evidence } from "../core/judge.ts";
import type { Names } from "../core/names.ts";
import type { Operation, Reading } from "./operations.ts";
import type { ChainSystem } from "./system.ts";
import type { StrayChange } from "./write-set.ts";

/** One step, as it ran. */
export interface Replayed {
  text: string;
  /** It was not undone. */
  kept: boolean;
  operations: readonly Operation[];
  breaches: readonly Breach[];
}

const HELPERS = `
// The outcome of the first transaction that failed, or else of the last one.
bool succeeded = true;
bytes output;

function send(address from, address to, uint256 value, bytes memory data) internal {
    if (!succeeded) return;
    vm.prank(from, from);
    (succeeded, output) = to.call{value: value}(data);
}

function deploy(address from, uint64 nonce, bytes memory code, bytes memory args) internal {
    if (!succeeded) return;
    code = abi.encodePacked(code, args);
    vm.setNonceUnsafe(from, nonce);
    vm.prank(from, from);
    address created;
    assembly {
        created := create(0, add(code, 32), mload(code))
    }
    succeeded = created != address(0);
}

function answers(address from, address to, bytes memory data, bool success, bytes memory answer) internal returns (bool) {
    vm.prank(from, from);
    (bool ok, bytes memory result) = to.staticcall(data);
    return ok == success && keccak256(result) == keccak256(answer);
}

function revertedWith(bytes memory start) internal view returns (bool) {
    if (succeeded || output.length < start.length) return false;
    for (uint256 i = 0; i < start.length; i++) if (output[i] != start[i]) return false;
    return true;
}`;

export function exportRecipe(
  system: ChainSystem,
  forkedAt: string | undefined,
  start: readonly Breach[],
  steps: readonly Replayed[],
  failure: Failure,
): ExportRecipe {
  const writer = new SolidityWriter(system.names);
  const isIt = (breach: Breach): boolean => breach.key === failure.key;
  const failing = steps.findIndex((step) => step.breaches.some(isIt));
  const breach = start.find(isIt) ?? steps[failing]?.breaches.find(isIt);
  const setUp = [
    forkedAt === undefined
      ? `vm.chainId(${system.evm.state.environment("chainId")});`
      : `vm.createSelectFork(vm.envString("ETH_RPC_URL"), ${forkedAt});`,
    ...system.setUpOperations
      // The first sets the clock, which a fork has done.
      .slice(forkedAt === undefined ? 0 : 1)
      .filter(succeeded)
      .flatMap((operation) => writer.operation(operation)),
    'require(succeeded, "Set-up failed.");',
  ];
  const outcome = (steps[failing]?.operations.every(succeeded) ?? true) ? "succeeded" : "!succeeded";
  const message = solidityString(`${failure.name} is broken.`);
  const statement = breach?.evidence && writer.statement(breach.evidence, outcome, message, system);
  const lines = (step: Replayed): string[] => [
    solidityComment(step.text),
    ...step.operations.flatMap((operation) => writer.operation(operation)),
  ];
  const earlier = (failing < 0 ? steps : steps.slice(0, failing)).filter((step) => step.kept);
  const body = [
    ...earlier.flatMap(lines),
    ...(earlier.length > 0 ? ['require(succeeded, "A step before the last one reverted.");'] : []),
    ...(statement?.before ?? []),
    ...(failing < 0 ? [] : lines(steps[failing])),
    ...(statement?.after ?? []),
  ];
  const unstated = breach
    ? "it depends on the spec's model, results or events, and not on the chain's state."
    : "the calls no longer break it.";
  return {
    imports: writer.imports,
    members: [...writer.constants(), ...HELPERS.split("\n")],
    setUp,
    body,
    unstated: statement ? undefined : unstated,
  };
}

function succeeded(operation: Operation): boolean {
  return !("succeeded" in operation) || operation.succeeded;
}

class SolidityWriter {
  readonly imports: Record<string, string[]> = {};
  private readonly identifiers = new Map<Address, string>();
  private readonly names: Names;

  constructor(names: Names) {
    this.names = names;
  }

  constants(): string[] {
    return Array.from(this.identifiers, ([address, name]) => `address constant ${name} = ${checksum(address)};`);
  }

  operation(operation: Operation): string[] {
    switch (operation.kind) {
      case "time":
        return [`vm.warp(${operation.timestamp});`, `vm.roll(${operation.number});`];
      case "deal":
        return [`vm.deal(${this.address(operation.account)}, ${operation.wei});`];
      case "create": {
        const { from, nonce, artifact, args } = operation;
        this.imports[artifact.path] = [...new Set([...(this.imports[artifact.path] ?? []), artifact.name])];
        return [`deploy(${this.address(from)}, ${nonce}, type(${artifact.name}).creationCode, ${hex(args)});`];
      }
      default: {
        const { from, to, value, data, text, signature = "" } = operation;
        const spelled = this.spelledOut(signature, data);
        const send = `send(${this.address(from)}, ${this.address(to)}, ${value}, ${spelled ?? hex(data)});`;
        return [spelled ? send : `${send} ${solidityComment(text)}`];
      }
    }
  }

  /** What goes before and after the failing step. */
  statement(
    evidence: Evidence,
    outcome: string,
    message: string,
    system: ChainSystem,
  ): { before: string[]; after: string[] } | undefined {
    const require = (condition: string): string[] => [`require(${condition}, ${message});`];
    if (evidence.kind === "change") {
      const { address, slot, mask } = evidence.change as StrayChange;
      const value =
        slot === undefined ? `${this.address(address)}.balance` : `(${this.load(address, slot)} & ${wordToHex(mask)})`;
      return { before: [`uint256 untouched = ${value};`], after: require(`${value} == untouched`) };
    }
    if (evidence.kind === "reads")
      return this.sameReadings(evidence.reads as Reading[], require(`!(same && ${outcome})`));
    if (evidence.kind === "assert") {
      return {
        before: [],
        after: require(`!revertedWith(${hex(system.vocabulary.revertData("Panic(0x01)", []).data)})`),
      };
    }
    if (evidence.error === undefined) return { before: [], after: require("succeeded") };
    const { data, isWhole } = system.vocabulary.revertData(evidence.error, evidence.args ?? []);
    return {
      before: [],
      after: require(`revertedWith(${hex(data)})${isWhole ? ` && output.length == ${data.length / 2 - 1}` : ""}`),
    };
  }

  /** A check is a function of what it read, so it fails again for as long as those values are the same. */
  private sameReadings(
    readings: readonly Reading[],
    verdict: string[],
  ): { before: string[]; after: string[] } | undefined {
    if (readings.length === 0 || readings.some((reading) => reading.kind === "other")) return undefined;
    const lines = (earlier: boolean): string[] => [
      ...new Set(
        readings
          .filter((reading) => reading.earlier === earlier)
          .map((reading) => `same = same && ${this.reading(reading)}; ${solidityComment(reading.text)}`),
      ),
    ];
    return {
      before: ["// The check fails on these values.", "bool same = true;", ...lines(true)],
      after: [...lines(false), ...verdict],
    };
  }

  private reading(reading: Reading): string {
    if (reading.kind === "ether") return `${this.address(reading.address)}.balance == ${reading.wei}`;
    if (reading.kind === "slot") return `${this.load(reading.address, reading.slot)} == ${wordToHex(reading.word)}`;
    const { from, to, data, succeeded, output } = reading as Reading & { kind: "view" };
    return `answers(${this.address(from)}, ${this.address(to)}, ${hex(data)}, ${succeeded}, ${hex(output)})`;
  }

  /** Calldata whose arguments are all single words, in a form that can be read and edited. */
  private spelledOut(signature: string, data: string): string | undefined {
    const types = /\((.*)\)$/.exec(signature)?.[1].split(",").filter(Boolean) ?? [];
    if (signature === "" || !types.every((type) => /^(u?int\d+|bytes32|address|bool)$/.test(type))) return undefined;
    const args = types.map((type, index) => {
      const digits = data.slice(10 + 64 * index, 74 + 64 * index);
      const value = BigInt(`0x${digits}`);
      if (type === "address") return this.address(`0x${digits.slice(24)}`);
      if (type === "bytes32") return `bytes32(${wordToHex(value)})`;
      return type === "bool" ? `${value !== 0n}` : `${type.startsWith("u") ? value : BigInt.asIntN(256, value)}`;
    });
    return `abi.encodeWithSignature(${[solidityString(signature), ...args].join(", ")})`;
  }

  private load(address: Address, slot: bigint): string {
    return `uint256(vm.load(${this.address(address)}, bytes32(${wordToHex(slot)})))`;
  }

  private address(text: string): string {
    const address = text.toLowerCase() as Address;
    const label = this.names.get(address);
    if (!label) return checksum(address);
    let name = this.identifiers.get(address);
    if (!name) {
      // The suffix keeps it apart from keywords and from the names of contracts.
      name = `${label.replace(/\W+/g, "_").replace(/^(?=\d)/, "_")}Address`;
      while ([...this.identifiers.values()].includes(name)) name += "_";
      this.identifiers.set(address, name);
    }
    return name;
  }
}

function hex(data: Hex | string): string {
  return `hex"${data.slice(2)}"`;
}

/** All 64 digits, since the compiler takes a number of about 40 for an address. */

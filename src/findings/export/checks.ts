/** How a test says that a call has to end in a certain way. */

import type { AbiFunction } from "abitype";
import { functionCoder, PANIC_SELECTOR, selectorOf, signatureOf } from "../../chain/index.ts";
import type { Log } from "../../evm/index.ts";
import { solidityString } from "../../support/printable.ts";
import type { CallStatement, DeployStatement, Expectation } from "../../targets/runtime/script.ts";
import type { Lines } from "./lines.ts";
import type { LiteralContext, Literals } from "./literals.ts";
import { Inexpressible } from "./scope.ts";

const CHEATCODE_ERROR = functionCoder("CheatcodeError(string)").selector;
/** Forge's own limit is 2^30, and the test needs some for itself. */
const MAX_GAS = 1_000_000_000;

export function gasLimit(gas: number): number {
  return Math.min(gas, MAX_GAS);
}

export class Checks {
  readonly #context: LiteralContext;
  readonly #literals: Literals;
  readonly #message: string;

  /** `message` is what the test says when a check fails. */
  constructor(context: LiteralContext, literals: Literals, message: string) {
    this.#context = context;
    this.#literals = literals;
    this.#message = solidityString(message);
  }

  require(condition: string): string {
    return `require(${condition}, ${this.#message});`;
  }

  /** The lines around a low-level call that leaves its outcome in `ok` and `output`. */
  ofLowLevelCall(must: Expectation, call: CallStatement | DeployStatement): { before: string[]; after: Lines } {
    const literals = this.#literals;
    const only = (condition: string): { before: string[]; after: Lines } => ({
      before: [],
      after: [this.require(condition)],
    });
    switch (must.kind) {
      case "succeed":
        return only(must.orSkip ? "ok || skipped(output)" : "ok");
      case "revert": {
        if (!must.data) return only("!ok");
        const data = literals.revertData(must.data);
        return only(`!ok && ${must.isWhole ? `keccak256(output) == keccak256(${data})` : `holds(output, ${data}, 0)`}`);
      }
      case "return": {
        const item =
          call.kind === "call" ? this.#context.chain.decoder.call(call.to, call.data)?.coder.item : undefined;
        return only(`ok && keccak256(output) == keccak256(${literals.encoded(item?.outputs, must.data)})`);
      }
      case "notAssert":
        return only(`ok || ${this.#notAsserted(must, "output")}`);
      case "notInvalid":
        // INVALID leaves no revert data, and burns the gas that a revert returns.
        return {
          before: ["uint256 gasBefore = gasleft();"],
          after: [this.require(`ok || gasBefore - gasleft() < ${gasLimit(call.gas)}`)],
        };
      case "emit":
        return { before: ["vm.recordLogs();"], after: [this.require("ok"), this.#emitted(must.logs)] };
      case "emitOne":
        return { before: ["vm.recordLogs();"], after: [this.#emittedOne(must.signatures)] };
      case "notEmit":
        return { before: ["vm.recordLogs();"], after: [this.#notEmitted(must.signatures)] };
    }
  }

  #notAsserted({ panics, messages }: Expectation & { kind: "notAssert" }, data: string): string {
    const tests = [
      ...panics.map((code) => `panicked(${data}, ${code})`),
      ...(messages ? [`failedAssertion(${data})`] : []),
    ];
    return `!(${tests.join(" || ")})`;
  }

  /** The check that follows a call whose logs were recorded. */
  #emitted(logs: readonly Pick<Log, "address" | "topics" | "data">[]): string[] {
    const conditions = logs.flatMap((log, index) => {
      const event = this.#context.chain.decoder.event(log);
      const topics = log.topics.map((topic, at) => {
        const isSignature = at === 0 && event && !event.item.anonymous;
        return `logs[${index}].topics[${at}] == ${isSignature ? `keccak256("${event.signature}")` : this.#literals.word(BigInt(topic))}`;
      });
      const unindexed = event?.item.inputs.filter(({ indexed }) => !indexed);
      const data = `keccak256(logs[${index}].data) == keccak256(${this.#literals.encoded(unindexed, log.data)})`;
      return [`logs[${index}].emitter == ${this.#context.address(log.address)}`, ...topics, data].join(" && ");
    });
    const condition = [`logs.length == ${logs.length}`, ...conditions].join("\n    && ");
    return ["CupelVm.Log[] memory logs = vm.getRecordedLogs();", this.require(condition)];
  }

  #emittedOne(signatures: readonly string[]): string {
    const topics = signatures.map((signature) => `keccak256("${signature}")`);
    return this.require(`emitted(${topics[0]}, ${topics[1] ?? 0})`);
  }

  #notEmitted(signatures: readonly string[]): string {
    const conditions = signatures.map((signature) => `logs[i].topics[0] != keccak256("${signature}")`);
    return [
      "CupelVm.Log[] memory logs = vm.getRecordedLogs();",
      "for (uint256 i = 0; i < logs.length; i++) {",
      `    if (logs[i].topics.length > 0) ${this.require(conditions.join(" && "))}`,
      "}",
    ].join("\n");
  }

  ofTypedCall(
    call: string,
    must: Expectation | undefined,
    { output, gas }: CallStatement | DeployStatement,
    item?: AbiFunction,
  ): Lines {
    // A fix may make a call revert, and the test goes on, as a replay does.
    const tolerant = `try ${call} {} catch {}`;
    const onRevert = (condition: string): string =>
      `try ${call} {} catch (bytes memory reason) {\n    ${this.require(condition)}\n}`;
    switch (must?.kind) {
      case undefined:
        return [tolerant];
      case "succeed":
        return [must.orSkip ? onRevert(this.#isRejection()) : `${call};`];
      case "revert":
        return [this.#expectRevert(must), `${call};`];
      case "return": {
        const condition = item && this.returns(call, item, must.data);
        if (!condition) throw new Inexpressible();
        return [this.require(condition)];
      }
      case "emit":
        return ["vm.recordLogs();", `${call};`, this.#emitted(must.logs)];
      case "emitOne":
        return ["vm.recordLogs();", `${call};`, this.#emittedOne(must.signatures)];
      case "notEmit":
        return ["vm.recordLogs();", tolerant, this.#notEmitted(must.signatures)];
      case "notInvalid":
        this.#context.prepare("uint256 gasBefore = gasleft();");
        return [`try ${call} {} catch {\n    ${this.require(`gasBefore - gasleft() < ${gasLimit(gas)}`)}\n}`];
      case "notAssert": {
        if (must.messages && selectorOf(output) === CHEATCODE_ERROR) {
          const errors = ["CheatcodeError(string)"].map((error) => `bytes4(reason) != bytes4(keccak256("${error}"))`);
          const panics = must.panics.map((code) => `keccak256(reason) != keccak256(${panic(code)})`);
          return [onRevert([...errors, ...panics].join("\n        && "))];
        }
        if (must.messages && selectorOf(output) !== PANIC_SELECTOR)
          return [onRevert(this.#notAsserted(must, "reason"))];
        const condition = must.panics.map((code) => `code != 0x${code.toString(16).padStart(2, "0")}`).join(" && ");
        return [`try ${call} {} catch Panic(uint256 code) {\n    ${this.require(condition)}\n} catch {}`];
      }
    }
  }

  returns(call: string, item: AbiFunction, output: Uint8Array): string | undefined {
    const [result, ...more] = item.outputs;
    if (!result || more.length > 0) return undefined;
    const { type, internalType = type } = result;
    if (!/^(u?int\d+|address|bool|bytes\d+)$/.test(internalType) && !internalType.startsWith("enum ")) {
      return `keccak256(abi.encode(${call})) == keccak256(${this.#literals.encoded([result], output)})`;
    }
    if (type.endsWith("]")) return undefined;
    const [value] = this.#literals.arguments([result], output, undefined, type.startsWith("bytes"));
    return value === "true" ? call : value === "false" ? `!${call}` : `${call} == ${value}`;
  }

  #expectRevert({ data, isWhole }: Expectation & { kind: "revert" }): string {
    if (!data) return "vm.expectRevert();";
    const error = this.#context.chain.decoder.error(data);
    if (isWhole)
      return `vm.expectRevert(bytes(${this.#literals.revertData(data)}));`.replace(/bytes\((abi.*)\)\);$/, "$1);");
    const known = this.#context.chain.build.artifacts
      .flatMap(({ abi }) => abi.filter((item) => item.type === "error"))
      .map(signatureOf)
      .find((signature) => functionCoder(signature).selector === selectorOf(data));
    const signature = error?.signature ?? known;
    if (!signature || data.length > 4) throw new Inexpressible();
    return `vm.expectPartialRevert(bytes4(keccak256("${signature}")));`;
  }

  /** `vm.assume` and `vm.skip` revert with a text that starts so, and fuzzlib's clamps with their own error. */
  #isRejection(): string {
    const clamps = this.#context.chain.build.artifacts.some(({ abi }) =>
      abi.some((item) => item.type === "error" && item.name === "ClampFail"),
    );
    return `bytes9(reason) == "FOUNDRY::"${clamps ? ' || bytes4(reason) == bytes4(keccak256("ClampFail(string)"))' : ""}`;
  }
}

function panic(code: number): string {
  return `abi.encodeWithSignature("Panic(uint256)", ${code})`;
}

/**
 * The cheatcodes behind `cl.assertion` and `cl.validate`. Tests match their messages exactly, so those are upstream's.
 */

import {
  type Chain,
  type CheatCall,
  CheatError,
  coderOf,
  encodeCheatError,
  fromHex,
  isToolAddress,
} from "../chain/index.ts";
import { type Address, type Hex, type Message, type Reply, Status } from "../evm/index.ts";
import { dialectOf } from "./dialect.ts";
import { DEFAULT_ASSERTION_GAS } from "./runner.ts";
import { Sandbox, type SandboxResult, type SandboxTrial } from "./sandbox.ts";

const TRANSACTION = "(address from, address to, uint256 value, bytes data)";

/**
 * Costs nothing until one of them is used. `gas` is the limit for each run of an assertion function. `warn` hears of
 * what fails no test but means that less was checked than it seems.
 */
export function installAssertionCheats(
  chain: Chain,
  gas = DEFAULT_ASSERTION_GAS,
  warn: (message: string) => void = () => {},
): void {
  let sandbox: Sandbox | undefined;
  let armed = false;

  function attempt(trial: Omit<SandboxTrial, "gas">): SandboxResult {
    sandbox ??= new Sandbox(chain, warn);
    return sandbox.attempt({ ...trial, gas });
  }

  function arm(_: CheatCall, adopter: Address, createData: Hex, selector: Hex): void {
    if (armed) throw new CheatError("cl.assertion was already called, and no call has used it yet");
    armed = true;
    const stop = chain.evm.observe({
      enter(message) {
        if (!isTransaction(message)) return undefined;
        disarm();
        const creates = message.kind === "create" || message.kind === "create2";
        const { caller: from, address: to, value, input: data } = message;
        const transaction = { from, to, value, data, creates, gas: message.gas };
        const dialect = dialectOf(chain.build);
        return verdict(chain, attempt({ transaction, adopter, createData, dialect, only: Number(selector) }));
      },
      exit(message, result) {
        if (message.depth > 0) return undefined;
        disarm();
        return result.status === Status.Success ? cheatError("cl.assertion was not followed by a call") : undefined;
      },
    });
    function disarm(): void {
      armed = false;
      stop();
    }
  }

  function validate({ message }: CheatCall, encoded: Hex, adopter: Address, createData: Hex): void {
    const [sent] = coderOf(TRANSACTION).decode(fromHex(encoded)) as [
      { from: Address; to: Address; value: bigint; data: Hex },
    ];
    const transaction = { ...sent, data: fromHex(sent.data), creates: false, gas: message.gas };
    const result = attempt({ transaction, adopter, createData, dialect: dialectOf(chain.build) });
    if (result.kind === "rejected") throw new CheatError(result.reason);
    if (result.kind === "reverted") throw new CheatError("Transaction Reverted");
    if (result.kind === "failed") throw new CheatError("Assertions Reverted");
    if (result.kind === "idle") warn("cl.validate triggered no assertion function.");
  }

  chain.cheats.define("assertion(address adopter, bytes createData, bytes4 fnSelector)", arm);
  chain.cheats.define("assertionEx(bytes transaction, address adopter, bytes createData, string label)", validate);
}

/** A delegate call is how a test reaches its own libraries. */
function isTransaction({ kind, address }: Message): boolean {
  return kind !== "delegatecall" && kind !== "callcode" && !isToolAddress(address);
}

function cheatError(message: string): Reply {
  return { status: Status.Revert, output: encodeCheatError(message) };
}

/** What stands in for the armed call; undefined lets it run for real. */
function verdict({ decoder }: Chain, result: SandboxResult): Reply | undefined {
  switch (result.kind) {
    case "passed":
      return undefined;
    case "rejected":
      return cheatError(result.reason);
    case "idle":
      return cheatError("Expected 1 assertion to be executed, but 0 were executed.");
    case "reverted": {
      const error = decoder.error(result.outcome.output);
      const reason = error?.name === "Error" ? error.args[0] : decoder.describeFailure(result.outcome);
      return cheatError(`Mock Transaction Reverted: ${reason}`);
    }
    case "failed":
      if (result.fault === "out of gas") return cheatError("Assertion exceeded gas limit");
      return { status: Status.Revert, output: result.output };
  }
}

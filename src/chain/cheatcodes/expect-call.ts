import { type Address, type Hex, type Message, type Observer, type Reply, Status } from "../../evm/index.ts";
import { checksum, equalBytes, fromHex, toHex } from "../bytes.ts";
import { isCreation } from "../tracing/recorder.ts";
import { byName, type CheatCall, ensure, type Family, unmet } from "./cheat.ts";

interface Request {
  callee: Address;
  data: Hex;
  value?: bigint;
  gas?: bigint;
  minGas?: bigint;
  count?: bigint;
  kind?: Message["kind"];
}

interface Expectation extends Request {
  prefix: Uint8Array;
  /** Without a count: how many times it was asked for, which is the least number of calls. */
  repeats: bigint;
  seen: bigint;
}

interface Creation {
  kind: "create" | "create2";
  code: Hex;
  deployer: Address;
}

/** A call with value hands over this much gas besides what the caller named. */
const STIPEND = 2300n;

function hasPrefix(data: Uint8Array, prefix: Uint8Array): boolean {
  return equalBytes(data.subarray(0, prefix.length), prefix);
}

function matches({ callee, prefix, value, gas, minGas, kind }: Expectation, message: Message): boolean {
  if (kind !== undefined && kind !== message.kind) return false;
  if (message.codeAddress !== callee || !hasPrefix(message.input, prefix)) return false;
  const named = BigInt(message.gas) - (value ? STIPEND : 0n);
  return (value ?? message.value) === message.value && (gas ?? named) === named && named >= (minGas ?? named);
}

function times(count: bigint): string {
  return `${count} time${count === 1n ? "" : "s"}`;
}

function describe({ callee, data, value, gas, minGas, count, repeats, seen }: Expectation): string {
  const details = Object.entries({ data, value, gas, "minimum gas": minGas })
    .filter(([, detail]) => detail !== undefined)
    .map((detail) => detail.join(" "));
  const expected = `expected call to ${checksum(callee)} with ${details.join(", ")}`;
  return `${expected} to be called ${times(count ?? repeats)}, but was called ${times(seen)}`;
}

class ExpectedCalls implements Observer {
  readonly calls: Expectation[] = [];
  readonly creations: Creation[] = [];

  enter(message: Message): undefined {
    if (isCreation(message)) return;
    for (const expectation of this.calls) if (matches(expectation, message)) expectation.seen++;
  }

  exit(message: Message, { status, output }: Reply): Reply | undefined {
    if (status !== Status.Success) return undefined;
    const created = this.creations.findIndex(
      ({ kind, deployer, code }) => kind === message.kind && deployer === message.caller && code === toHex(output),
    );
    if (created !== -1) this.creations.splice(created, 1);
    if (message.depth > 0) return undefined;
    const call = this.calls.find(({ count, repeats, seen }) => (count === undefined ? seen < repeats : seen !== count));
    if (call) return unmet(describe(call));
    if (this.creations.length === 0) return undefined;
    const [{ kind, deployer, code }] = this.creations;
    return unmet(`expected ${kind.toUpperCase()} call by address ${deployer} for bytecode ${code} but not found`);
  }
}

function expectCall({ chain }: CheatCall, request: Request): void {
  const { calls } = chain.cheats.arm(ExpectedCalls);
  const earlier = calls.find(
    ({ callee, data, kind }) => callee === request.callee && data === request.data && kind === request.kind,
  );
  if (!earlier) {
    calls.push({ ...request, prefix: fromHex(request.data), repeats: 1n, seen: 0n });
    return;
  }
  ensure(request.count === undefined, "counted expected calls can only be set once");
  ensure(earlier.count === undefined, "cannot overwrite a counted expectCall with a non-counted expectCall");
  earlier.repeats++;
}

function expectCreate(kind: Creation["kind"]): (call: CheatCall, code: Hex, deployer: Address) => void {
  return ({ chain }, code, deployer) => void chain.cheats.arm(ExpectedCalls).creations.push({ kind, code, deployer });
}

const callForms = [
  "expectCall(address callee",
  "expectCall(address callee, uint256 value",
  "expectCall(address callee, uint256 value, uint64 gas",
  "expectCallMinGas(address callee, uint256 value, uint64 minGas",
].flatMap((head) => [`${head}, bytes data)`, `${head}, bytes data, uint64 count)`]);

export const EXPECTED_CALLS: Family[] = [
  {
    about: "A call that starts with `data` must be made before the transaction ends; with `count`, exactly so often.",
    summary:
      "`expectCall(address callee, [uint256 value, [uint64 gas]], bytes data, [uint64 count])`, `expectCallMinGas`",
    forms: byName(callForms, expectCall),
  },
  {
    about: "The same for a delegate call to that code.",
    forms: {
      "expectDelegateCall(address callee, bytes data)": (call, callee: Address, data: Hex) =>
        expectCall(call, { callee, data, kind: "delegatecall" }),
    },
  },
  {
    about: "A contract with this runtime code must be created before the transaction ends.",
    forms: {
      "expectCreate(bytes code, address deployer)": expectCreate("create"),
      "expectCreate2(bytes code, address deployer)": expectCreate("create2"),
    },
  },
];

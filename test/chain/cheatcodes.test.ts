import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { currentPage, PAGE } from "../../scripts/cheatcode-docs.ts";
import { canonical } from "../../src/chain/cheatcodes/cheat.ts";
import { formatConsoleLog } from "../../src/chain/cheatcodes/console.ts";
import { CHEATCODES } from "../../src/chain/cheatcodes/table.ts";
import {
  CHEATCODE_ADDRESS,
  Chain,
  type CheatOptions,
  fromHex,
  functionCoder,
  isAssumeRejection,
  toHex,
} from "../../src/chain/index.ts";
import { type Address, Status } from "../../src/evm/index.ts";
import { InputError } from "../../src/support/errors.ts";
import { repository, tempProject, writeFiles } from "../support/index.ts";
import { alice } from "./support.ts";

const FORGE_STD = join(repository, "node_modules/@layerzerolabs/toolbox-foundry/lib/forge-std");
const target: Address = `0x${"12".repeat(20)}`;
const signatures = Object.values(CHEATCODES).flatMap((families) => families.flatMap(({ forms }) => Object.keys(forms)));

function open(cheats?: CheatOptions) {
  const build = { artifacts: [], units: [], sources: {}, ownSources: [], literals: { numbers: [], strings: [] } };
  const chain = new Chain(build, { cheats });
  const send = (to: Address, data: Uint8Array) => chain.evm.call({ from: alice, to, data, gas: 1_000_000 });
  /** The first result; throws the reason of a revert. */
  const cheat = (signature: string, ...args: unknown[]) => {
    const coder = functionCoder(signatures.find((known) => canonical(known) === signature) ?? signature);
    const outcome = send(CHEATCODE_ADDRESS, coder.input.encode(args));
    if (outcome.status !== Status.Success) throw new Error(chain.decoder.describeFailure(outcome));
    return coder.output.decode(outcome.output)[0];
  };
  return { chain, send, cheat, setUp: chain.finishSetUp() };
}

describe("the table", () => {
  test("is what docs/cheatcodes.md shows", () => {
    expect(readFileSync(PAGE, "utf8")).toBe(currentPage());
  });

  test("has each signature once, and its shortcuts belong to its forms", () => {
    expect(signatures.map(canonical)).toEqual(signatures.map((signature) => functionCoder(signature).signature));
    expect(new Set(signatures.map(canonical)).size).toBe(signatures.length);
    for (const { forms, shortcuts = {}, direct = {} } of Object.values(CHEATCODES).flat()) {
      expect(Object.keys(forms).map(canonical)).toEqual(
        expect.arrayContaining(Object.keys({ ...shortcuts, ...direct })),
      );
    }
  });

  test("has every assertion, expectation and mock of forge-std", () => {
    const declared = [...readFileSync(join(FORGE_STD, "Vm.sol"), "utf8").matchAll(/function (\w+)\(([^)]*)\)/g)]
      .filter(([, name]) => /^(assert|expect(?!Safe)|mock|env|prank|startPrank|deployCode)/.test(name))
      .map(([, name, parameters]) => `${name}(${parameters.split(",").map((text) => text.trim().split(" ")[0])})`);
    expect(declared.length).toBeGreaterThan(190);
    expect(declared.filter((signature) => !signatures.map(canonical).includes(signature))).toEqual([]);
  });
});

describe("console.log", () => {
  const log = (signature: string, ...args: unknown[]) => formatConsoleLog(functionCoder(signature).input.encode(args));

  test("knows every overload of forge-std", () => {
    const overloads = readFileSync(join(FORGE_STD, "console.sol"), "utf8").match(/(?<=")log\([^)]*\)/g) ?? [];
    expect(overloads.length).toBeGreaterThan(370);
    for (const overload of overloads) {
      const data = new Uint8Array(4 + 32 * 4);
      new DataView(data.buffer).setUint32(0, functionCoder(overload).selector);
      expect(formatConsoleLog(data), overload).not.toBe(toHex(data));
    }
  });

  test("formats as forge does", () => {
    expect(log("log(string,uint256,bool)", "%x of %d%% %s", 255, true)).toBe("0xff of 1% %s");
    expect(log("log(string,int256)", "%e", -1200)).toBe("-1.2e3");
    expect(log("log(string,uint256,string)", "%2e", 1000, "left")).toBe("10 left");
    expect(log("log(uint256,string)", 1, "%s")).toBe("1 %s");
  });
});

test("prankHere changes the sender of the running frame, and of that frame alone", () => {
  const { chain, send } = open();
  // Passes its calldata to the cheatcode address, and returns its own caller.
  chain.evm.state.setCode(target, fromHex(`365f5f375f5f365f5f73${CHEATCODE_ADDRESS.slice(2)}5af150335f5260205ff3`));
  const senderAfter = (signature: string, argument: unknown) =>
    toHex(send(target, functionCoder(signature).input.encode([argument])).output, 12);
  expect(senderAfter("prankHere(address)", target)).toBe(target);
  expect(senderAfter("warp(uint256)", 5)).toBe(alice);
});

describe("state that outlives a transaction", () => {
  test("mapping recording goes on in later transactions and on other workers", () => {
    const [first, second] = [open(), open()];
    const root = `0x${"00".repeat(32)}`;
    // Stores 1 at keccak(calldata word, 0).
    first.cheat("etch(address,bytes)", target, "0x5f355f52600160405f2055");
    first.cheat("startMappingRecording()");
    first.send(target, fromHex("01"));
    second.chain.applyDelta(first.chain.evm.state.delta(first.setUp));
    for (const key of ["01", "02"]) second.send(target, fromHex(key));
    expect(second.cheat("getMappingLength(address,bytes32)", target, root)).toBe(2n);
    first.chain.evm.state.restore(first.setUp);
    expect(first.cheat("getMappingLength(address,bytes32)", target, root)).toBe(0n);
  });

  test("rolls back, and travels in a delta", () => {
    const [first, second] = [open(), open()];
    const view = ({ send, cheat }: typeof first) => [
      toHex(send(target, fromHex("11223344")).output),
      cheat("envOr(string,string)", "CUPEL_TEST_SET", "unset"),
    ];
    for (const { chain } of [first, second]) {
      chain.cheats.outside.answers["the environment variable CUPEL_TEST_SET"] = { value: null };
    }
    first.cheat("deal(address,uint256)", target, 1);
    const id = first.cheat("snapshotState()");
    first.cheat("deal(address,uint256)", target, 2);
    first.cheat("mockCalls(address,bytes,bytes[])", target, "0x11", ["0xaa", "0xbb"]);
    first.cheat("setEnv(string,string)", "CUPEL_TEST_SET", "set");
    expect(view(first)).toEqual(["0xaa", "set"]);
    expect(process.env.CUPEL_TEST_SET).toBeUndefined();

    second.chain.applyDelta(first.chain.evm.state.delta(first.setUp));
    expect(view(second)).toEqual(["0xbb", "set"]);
    expect(second.cheat("revertToState(uint256)", id)).toBe(true);
    expect(second.chain.evm.state.balance(target)).toBe(1n);

    first.chain.evm.state.restore(first.setUp);
    expect(view(first)).toEqual(["0x", "unset"]);
    expect(first.cheat("revertToState(uint256)", id)).toBe(false);
  });

  test("random values follow from the seed and the state", () => {
    const { chain, cheat, setUp } = open({ seed: 1n });
    const drawn = [cheat("randomUint()"), cheat("randomUint()")];
    chain.evm.state.restore(setUp);
    expect(cheat("randomUint()")).toBe(drawn[0]);
    expect([drawn[1], open({ seed: 2n }).cheat("randomUint()")]).not.toContain(drawn[0]);
  });
});

describe("dialects", () => {
  test("a failed assertion reverts, panics or sets the flag", () => {
    const fail = ({ cheat }: ReturnType<typeof open>) => cheat("assertEq(uint256,uint256,string)", 1, 2, "why");
    expect(() => fail(open())).toThrow("why: 1 != 2");
    expect(() => fail(open({ rules: { failedAssert: "panic" } }))).toThrow("Panic(0x01)");
    const flagging = open({ rules: { failedAssert: "flag" } });
    fail(flagging);
    expect([flagging.chain.cheats.failedFlag, flagging.chain.cheats.lastFailure]).toEqual([true, "why: 1 != 2"]);
  });

  test.each([
    ["revert", Status.Success],
    ["abort", Status.Revert],
  ] as const)("an assume that does %s, in a caller that ignores it", (assume, status) => {
    const { chain, send } = open({ rules: { assume } });
    // Passes its calldata on to the cheatcodes, and stops.
    chain.evm.state.setCode(target, fromHex(`365f5f375f5f365f5f73${CHEATCODE_ADDRESS.slice(2)}5af100`));
    const { value, calls } = chain.trace(() => send(target, functionCoder("assume(bool)").input.encode([false])));
    expect([value.status, isAssumeRejection(value.output)]).toEqual([status, assume === "abort"]);
    expect(calls).toMatchObject([{ succeeded: assume === "revert", children: [{ result: "rejected by vm.assume" }] }]);
  });

  test("Medusa's parseBytes copies the characters", () => {
    expect(open({ rules: { parseBytes: "characters" } }).cheat("parseBytes(string)", "ab")).toBe("0x6162");
  });
});

test("an unknown cheatcode is counted until it is defined", () => {
  const { chain, cheat } = open();
  for (let time = 0; time < 2; time++)
    expect(() => cheat("isImplicitlyApproved()")).toThrow("unknown cheatcode 0x8bb46520");
  expect([chain.cheats.drainUnsupported(), chain.cheats.drainUnsupported()]).toEqual([{ "0x8bb46520": 2 }, {}]);
  chain.cheats.define("isImplicitlyApproved() returns (uint256)", () => 5n);
  expect(cheat("isImplicitlyApproved() returns (uint256)")).toBe(5n);
});

describe("the machine", () => {
  function project() {
    const root = tempProject({ "data/é.txt": "inside", ".env": "\ufeffCUPEL_TEST_FILE='a b'\r\n" });
    writeFiles(join(root, ".."), { "secret.txt": "outside", "my projét2/secret.txt": "outside" });
    symlinkSync("../secret.txt", join(root, "file-link"));
    symlinkSync("..", join(root, "folder-link"));
    symlinkSync("../absent.txt", join(root, "dead-link"));
    symlinkSync("data/é.txt", join(root, "inner-link"));
    return root;
  }

  test("files inside the project are read", () => {
    const root = project();
    const { cheat } = open({ outside: { root } });
    for (const path of ["data/é.txt", "./data/../data/é.txt", "inner-link", join(root, "data/é.txt")]) {
      expect(cheat("readFile(string)", path)).toBe("inside");
    }
    expect(cheat("envString(string)", "CUPEL_TEST_FILE")).toBe("a b");
    expect(cheat("envExists(string)", "toString")).toBe(false);
  });

  test("no path leaves the project, or tells whether something is there", () => {
    const root = project();
    const { cheat } = open({ outside: { root } });
    const paths = ["../secret.txt", "data/../../secret.txt", "file-link", "folder-link/secret.txt", "dead-link"];
    for (const path of [...paths, "folder-link/absent.txt", "folder-link", `${root}2/secret.txt`, "a\0b"]) {
      for (const name of ["readFile", "readLine", "exists", "isDir", "readDir"]) {
        expect(() => cheat(`${name}(string)`, path), `${name} ${path}`).toThrow("it leaves the project");
      }
    }
    expect(
      JSON.stringify(cheat("readDir(string,uint64)", ".", 9), (_, value) => (typeof value === "bigint" ? 0 : value)),
    ).not.toContain("secret");
  });

  test("a pipe is not read", () => {
    const root = project();
    execFileSync("mkfifo", [join(root, "pipe")]);
    expect(() => open({ outside: { root } }).cheat("readFile(string)", "pipe")).toThrow("no such file");
  });

  test("writing never touches the disk", () => {
    const root = project();
    const { cheat } = open({ outside: { root } });
    cheat("writeLine(string,string)", "data/é.txt", " too");
    cheat("writeFile(string,string)", "new.txt", "text");
    expect(cheat("readFile(string)", "data/é.txt")).toBe("inside too\n");
    cheat("removeFile(string)", "data/é.txt");
    expect([readFileSync(join(root, "data/é.txt"), "utf8"), existsSync(join(root, "new.txt"))]).toEqual([
      "inside",
      false,
    ]);
  });

  test("a worker without the project gives the recorded answers, and stops at any other question", () => {
    const local = open({ outside: { root: project() } });
    const ask = ({ cheat }: typeof local) => [cheat("readFile(string)", "inner-link"), cheat("exists(string)", "none")];
    const expected = ask(local);
    const remote = open({ outside: { answers: JSON.parse(JSON.stringify(local.chain.cheats.outside.answers)) } });
    expect(ask(remote)).toEqual(expected);
    expect(() => remote.cheat("readFile(string)", "data/é.txt")).toThrow(InputError);
    expect(() => remote.cheat("envExists(string)", "PATH")).toThrow("the environment variable PATH");
  });

  test("commands run only when they are allowed", () => {
    const root = project();
    const command = [process.execPath, "-e", 'fs.writeFileSync("ran", ""); console.log("0xc0ffee")'];
    const refusing = open({ outside: { root } });
    expect(() => refusing.cheat("ffi(string[])", command)).toThrow("--ffi");
    expect(() => refusing.cheat("tryFfi(string[])", command)).toThrow("--ffi");
    expect([existsSync(join(root, "ran")), refusing.chain.cheats.drainUnsupported()]).toEqual([
      false,
      { "ffi (needs --ffi)": 2 },
    ]);
    const { cheat } = open({ outside: { root, ffi: true } });
    expect([cheat("ffi(string[])", command), existsSync(join(root, "ran"))]).toEqual(["0xc0ffee", true]);
    expect(cheat("tryFfi(string[])", [process.execPath, "-e", "process.exit(3)"])).toMatchObject({ exitCode: 3n });
  });
});

import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { fuzz, repository, tempProject, writeFiles } from "../support/index.ts";
import { storeSpec, tsc, typeErrors } from "./support.ts";

// Each line after @ts-expect-error must be refused, and all the others accepted.
const CASES = `
import { type Address, ANY, arbitrary, encodeCall, equal, type Hex, range, spec } from "cupel";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
const is = <Expected>() => <Actual>(_: Actual, ...__: Same<Actual, Expected> extends true ? [] : [never]) => true;

spec("types", (s) => {
  const [alice, bob] = s.actors("alice", "bob");
  const store = s.deploy("Store");
  const handler = s.handler("h");

  is<bigint>()(store.cells(alice, 1n));
  is<"Calm" | "Cross">()(store.price(1n, "Calm"));
  is<Address>()(store.as(bob).payable(1n).spawn(1n));
  is<string>()(s.read(store.storage.title));
  is<"Calm" | "Cross">()(s.read(store.storage.items(1n).mood));
  is<bigint>()(s.read(store.storage.items(1n).history.length));
  store.append();
  store.append(1n);
  store["append(uint256)"](1n);

  handler
    .inputs({ n: range(0n, 1n), mood: ["Calm", "Cross"], data: arbitrary("bytes"), grid: arbitrary("uint8[2][]") })
    .from([alice])
    .inputs({ key: ({ n, caller }) => [store.cells(caller, n)] })
    .call(({ n, mood }) => store.price(n, mood))
    .guard("TooHigh", ({ key }) => key > 1n && [key, ANY])
    .guard("Error(no)", () => true)
    .always("A", ({ data, grid }, outcome) => {
      is<Hex>()(data);
      is<bigint[][]>()(grid);
      return outcome.succeeded ? outcome.result === "Calm" : outcome.error === "TooHigh";
    })
    .onSuccess("B", (_, { events, emitted }) => emitted("Priced", 1n, ANY) && events("Priced")[0][1] === "Calm");
  handler.only(alice, "TooHigh", { args: () => [1n, "Calm"] });
  handler.only([alice], "*");
  s.target("t", { handlers: [handler.inputs({ n: [1n] }).call(({ n }) => n)] });

  // @ts-expect-error: contract
  s.deploy("Stor");
  // @ts-expect-error: constructor argument
  s.deploy("Child");
  // @ts-expect-error: function
  store.setLo(1n);
  // @ts-expect-error: argument
  store.setLow(1);
  // @ts-expect-error: argument of an encoded call
  encodeCall(store.setLow, alice);
  // @ts-expect-error: enum member
  store.price(1n, "Angry");
  // @ts-expect-error: variable
  store.storage.lo;
  // @ts-expect-error: field
  store.storage.items(1n).cost;
  // @ts-expect-error: mapping key
  store.storage.cells(1n);
  // @ts-expect-error: a mapping is not one value
  s.read(store.storage.cells(alice));
  // @ts-expect-error: a value is no location
  handler.changes("C", () => [store.low()]);
  // @ts-expect-error: error
  handler.guard("TooLow", () => true);
  // @ts-expect-error: an error's arguments are left out
  handler.guard("TooHigh", () => true);
  // @ts-expect-error: an error's arguments are swapped
  handler.guard("TooHigh", () => ["Calm", 1n]);
  // @ts-expect-error: a gate's error has arguments
  handler.only(alice, "TooHigh");
  // @ts-expect-error: event
  handler.onSuccess("D", (_, { emitted }) => emitted("Price", 1n, "Calm"));
  // @ts-expect-error: input
  handler.inputs({ n: [1n] }).call(({ m }) => m);
  // @ts-expect-error: the caller is not drawn yet
  handler.inputs({ n: ({ caller }) => [caller] });
  // @ts-expect-error: a check must answer
  s.invariant("E", () => {});
  // @ts-expect-error: values of different types
  equal(store.low(), 1);
});
`;

test("right names and values are accepted, and wrong ones are not", async () => {
  const spec = storeSpec('s.handler("child").call(() => s.deploy("Child", 1n));');
  expect((await fuzz(spec, ["--calls", "10"])).status).toBe(0);
  const root = dirname(spec);
  writeFiles(root, { "types.cupel.ts": CASES });
  // The declarations as they are shipped.
  const shipped = tempProject({ "package.json": '{ "type": "module" }' });
  await tsc("-p", join(repository, "tsconfig.types.json"), "--outDir", shipped, "--noCheck");
  expect(await typeErrors(root, join(shipped, "index.entry.d.ts"))).toBe("");
});

import { expect, test } from "vitest";
import { queueAddress } from "../../src/queue/address.ts";
import { confined } from "../../src/queue/layout.ts";
import { Seal } from "../../src/queue/seal.ts";

const KEY = "a key that is long enough";

test.each(["redis://127.0.0.1", "redis://127.8.0.1:7000/3", "redis://[::1]:6379", "rediss://LOCALHOST/"])(
  "%s needs no key",
  (url) => expect(queueAddress(url, {}).key).toBe(""),
);

test.each([
  "redis://queue.invalid",
  "redis://127.0.0.1.invalid",
  "redis://localhost@queue.invalid",
  "redis://[2001:db8::1]",
])("%s needs a key of some length", (url) => {
  expect(() => queueAddress(url, {})).toThrow(/CUPEL_QUEUE_KEY/);
  expect(() => queueAddress(url, { CUPEL_QUEUE_KEY: "short" })).toThrow(/at least 16/);
  expect(queueAddress(url, { CUPEL_QUEUE_KEY: `${KEY}\r\n` }).key).toBe(KEY);
});

test.each([
  "localhost:6379",
  "http://localhost",
  "redis://",
  "redis://localhost/x",
  "redis://localhost?host=queue.invalid",
])("%s is not a queue", (url) => expect(() => queueAddress(url, {})).toThrow(/--queue takes/));

test("a password is not shown", () => {
  expect(queueAddress("redis://me:secret@localhost:1/2", {}).shown).toBe("redis://localhost:1/2");
});

test("a sealed message opens only with its key, build and purpose, and with every byte in place", () => {
  const seal = new Seal(KEY, "1.0.0");
  const value = { seed: 2n ** 200n, words: Uint32Array.of(1, 2), text: "plain words" };
  const message = seal.close("batch 1", value);
  expect(seal.open("batch 1", message)).toEqual(value);
  expect(() => seal.open("batch 2", message)).toThrow(/same key/);
  expect(() => new Seal("", "1.0.0").open("batch 1", message)).toThrow(/same key/);
  expect(() => new Seal(KEY, "1.0.1").open("batch 1", message)).toThrow(/version 1.0.0, but this is version 1.0.1/);
  expect(() => new Seal(KEY, "1.0.1").open("batch 1", message.replace("1.0.0", "1.0.1"))).toThrow(/same key/);
  const bytes = Buffer.from(message.slice(6), "base64");
  expect(bytes.includes("plain words")).toBe(false);
  for (let at = 0; at < bytes.length; at++) {
    for (const damaged of [
      bytes.subarray(0, at),
      Buffer.from(bytes.map((byte, index) => byte ^ Number(index === at))),
    ]) {
      expect(() => seal.open("batch 1", `1.0.0 ${damaged.toString("base64")}`)).toThrow(/same key/);
    }
  }
  expect(() => seal.open("batch 1", null)).toThrow(/not a message/);
});

test("a worker drops the folder that files and commands need", () => {
  const answers = { question: { value: 1 } };
  expect(confined({ name: "A", outside: { root: "/project", ffi: true, answers } })).toEqual({
    name: "A",
    outside: { ffi: true, answers },
  });
});

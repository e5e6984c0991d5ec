import { expect, test } from "vitest";
import { cupel, tempProject } from "../support/index.ts";

test("tests in assertions/test run, and an assertion may make only the calls that its spec allows", async () => {
  const { status, stdout } = await cupel(["test", tempProject("test/assertions/fixtures/allowed-calls")]);
  expect([status, stdout]).toEqual([0, expect.stringContaining("5 passed, 0 failed")]);
});

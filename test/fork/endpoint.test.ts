import { afterEach, expect, test, vi } from "vitest";
import { resolveEndpoint } from "../../src/fork/endpoint.ts";
import { Network, planFork } from "../../src/fork/index.ts";
import { openProject } from "../../src/project/index.ts";
import { tempProject } from "../support/project.ts";

// No request can leave these tests.
vi.mock("../../src/fork/rpc.ts", async (original) => ({
  ...(await original()),
  request: () => {
    throw new Error("a request was made");
  },
}));
afterEach(() => vi.unstubAllEnvs());

const REMOTE = "https://node.invalid/v2/";
const variable = (name) => `\${${name}}`;
const planOf = async (endpoint, files = {}, flags = {}) =>
  planFork(
    await openProject(tempProject({ "foundry.toml": `[rpc_endpoints]\nmain = "${endpoint}"`, ...files })),
    flags,
  );

test("a project cannot send the user's variables to a server that it chose", async () => {
  vi.stubEnv("SECRET", "abc");
  const plan = await planOf(REMOTE + variable("SECRET"));
  expect(() => resolveEndpoint(plan, "main")).toThrow("pass its URL with --fork");
  expect(() => new Network(plan, () => true).block(REMOTE, 1n)).toThrow("have read environment variables");
  expect(() => new Network(plan, () => false).block(REMOTE, 1n)).toThrow("a request was made");
});

test("a whole URL from the flag or the user's environment is trusted; one from .env or npm is not", async () => {
  const dotEnv = { ".env": `NODE_URL=${REMOTE}\r\n` };
  vi.stubEnv("npm_package_config_url", REMOTE);
  expect(resolveEndpoint(await planOf(variable("NODE_URL"), dotEnv), "main")).toEqual({ url: REMOTE, trusted: false });
  expect(resolveEndpoint(await planOf("x", {}, { url: REMOTE }), "main")).toEqual({ url: REMOTE, trusted: true });
  const plan = await planOf(variable("NODE_URL"));
  expect(() => resolveEndpoint(plan, "main")).toThrow("needs the environment variable NODE_URL");
  vi.stubEnv("NODE_URL", REMOTE);
  expect(resolveEndpoint(plan, "main")).toEqual({ url: REMOTE, trusted: true });
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { cupel, edit, forgeTest, tempProject } from "../support/index.ts";

async function audit(root: string) {
  const { status, stdout } = await cupel(["audit", root, "--json", "--workers", "1", "--calls", "1500"]);
  return { ...JSON.parse(stdout), status };
}

test("a breach of each standard is found and exported, and sound tokens raise no alarm", async () => {
  const root = tempProject("test/audit/fixtures/standards");
  const { findings } = await audit(root);
  expect(findings.map(({ check, message }) => `${check}: ${message}`).sort()).toEqual([
    "standard: Coin breaks ERC-20. An allowance can be spent twice.",
    "standard: Deed breaks ERC-721. A safe transfer goes to a contract that does not accept it.",
    "standard: Ticket breaks ERC-1155. supportsInterface(0xd9b67a26) is false.",
    expect.stringMatching(/^standard: Vault breaks ERC-4626\. convertToAssets does not round down/),
  ]);

  expect((await cupel(["export", root, "--out", join(root, "test/cupel")])).stderr).not.toContain("warning");
  const remapping = { FOUNDRY_REMAPPINGS: `@openzeppelin/=${join(root, "../node_modules/@openzeppelin")}/` };
  const statuses = async () =>
    Object.values(await forgeTest(root, ["--match-contract", "Cupel_"], remapping)).map(({ status }) => status);
  expect(await statuses()).toEqual(findings.map(() => "Failure"));

  edit(root, "src/Tokens.sol", "BUGGY = true", "BUGGY = false");
  expect(await statuses()).toEqual(findings.map(() => "Success"));
  const fixed = await audit(root);
  expect(fixed).toMatchObject({ status: 0, findings: [], leads: [] });
  expect(fixed.properties.find(({ name }) => name === "standard").checks).toBeGreaterThan(0);
});

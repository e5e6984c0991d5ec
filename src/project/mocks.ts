/** Cupel's own tokens, price feed and proxy, for a project that it has to deploy by itself. */

import { readFileSync } from "node:fs";
import { packageFile } from "../support/package-files.ts";

export const MOCKS_FILE = "CupelMocks.sol";
/** No such file is on disk: a build takes it as an overlay. */
export const MOCKS_PATH = `.cupel/mocks/${MOCKS_FILE}`;

export const MOCK_NAMES = [
  "MockERC20",
  "MockWETH",
  "MockERC721",
  "MockERC1155",
  "MockPriceFeed",
  "MockProxy",
  "MockBlank",
] as const;
export type MockName = (typeof MOCK_NAMES)[number];

export function mocksSource(): string {
  return readFileSync(packageFile(`solidity/${MOCKS_FILE}`), "utf8");
}

/** What a constructor or an initializer wants for a parameter, as far as its type and its name tell. */

import type { AbiParameter } from "abitype";
import { componentsOf, elementOf } from "../../../chain/index.ts";
import type { Artifact, Build } from "../../../project/index.ts";
import type { MockName } from "../../../project/mocks.ts";
import { functionsIn } from "../contracts.ts";

export type Need =
  | { kind: "contract"; artifact: Artifact }
  /** Parameters with the same `name` get the same mock. */
  | { kind: "mock"; mock: MockName; name: string }
  /** An account that the deployer is not, such as a treasury. */
  | { kind: "account"; name: string }
  | { kind: "deployer" }
  /** Nothing tells. It is tried as an account, and as a token if that fails. */
  | { kind: "unknown"; name: string };

const DEPLOYER_WORDS = /owner|admin|govern|^gov|guardian|authority|multisig|deployer|operator|keeper|minter|pauser/;
const ACCOUNT_WORDS =
  /treasury|recipient|receiver|beneficiar|collector|wallet|signer|feeto|payee|seller|buyer|arbiter|manager$|account|user/;
const MOCK_WORDS: [MockName, RegExp][] = [
  ["MockWETH", /weth|wrapped(native|ether)|wnative|wmatic|wbnb|wavax/],
  ["MockERC1155", /1155/],
  ["MockERC721", /721|nft|collection/],
  ["MockPriceFeed", /feed|aggregator|oracle/],
  ["MockERC20", /erc20|token|asset|underlying|collateral|currency|stable|usd|dai|btc|eth$|reward|coin/],
];
/** An interface that has one of these functions asks for that mock, whatever it is called. */
const MOCK_FUNCTIONS: [MockName, string[]][] = [
  ["MockERC1155", ["balanceOfBatch"]],
  ["MockERC721", ["ownerOf"]],
  ["MockPriceFeed", ["latestRoundData", "latestAnswer"]],
  ["MockWETH", ["transfer", "deposit", "withdraw"]],
  ["MockERC20", ["transfer"]],
  ["MockERC20", ["transferFrom"]],
];

/** The mock that has these functions, for a contract that is known only by the calls that it gets. */
export function mockWith(called: readonly string[]): MockName | undefined {
  const isToken = called.some((name) => /^(approve|transfer|transferFrom|balanceOf|allowance)$/.test(name));
  const [mock] =
    MOCK_FUNCTIONS.find(
      ([kind, names]) => names.some((one) => called.includes(one)) && (isToken || kind !== "MockWETH"),
    ) ?? [];
  const isWrapper = called.includes("deposit") || called.includes("withdraw");
  return isToken && (mock === undefined || (mock === "MockWETH" && !isWrapper)) ? "MockERC20" : mock;
}

/** `_rewardTokenAddress` gives `rewardToken`. */
export function plainName(name: string | undefined): string {
  return (name ?? "").replace(/^_+|_+$/g, "").replace(/_?(address|addr|contract)(es)?$/i, "");
}

/** Every address among the parameters, however deep. */
export function addressParameters(parameters: readonly AbiParameter[]): AbiParameter[] {
  return parameters.flatMap((parameter) => {
    const list = elementOf(parameter);
    if (list) return addressParameters([list.element]);
    return parameter.type === "address" ? [parameter] : addressParameters(componentsOf(parameter));
  });
}

/** `offered` are the project's contracts, without the one that asks. */
export function needOf(parameter: AbiParameter, offered: readonly Artifact[], build: Build): Need {
  const name = plainName(parameter.name);
  const word = name.toLowerCase().replaceAll("_", "");
  const typeName = /^contract (\w+)/.exec(parameter.internalType ?? "")?.[1];
  const type = build.artifacts.find((artifact) => artifact.name === typeName);
  const wanted = functionsIn(type).map((item) => item.name);
  const [mockByType] = MOCK_FUNCTIONS.find(([, names]) => names.every((one) => wanted.includes(one))) ?? [];
  const [mockByName] =
    MOCK_WORDS.find(([, words]) => words.test(word) || words.test(typeName?.toLowerCase() ?? "")) ?? [];

  const hasAll = (artifact: Artifact): boolean =>
    wanted.every((one) => functionsIn(artifact).some((item) => item.name === one));
  const isNamed = ({ name: contract }: Artifact): boolean =>
    [word, typeName?.replace(/^I(?=[A-Z])/, "").toLowerCase()].some(
      (one) => one && one.length > 2 && contract.toLowerCase().endsWith(one),
    );
  const fitting = offered.filter(hasAll);
  // A vault has all of a token's functions, and is not therefore the token that another contract asks for.
  const isGeneric = wanted.length === 0 || (mockByType !== undefined && !build.ownSources.includes(type?.path ?? ""));
  const artifact =
    fitting.find((one) => one.name === typeName) ??
    fitting.find(isNamed) ??
    (isGeneric || mockByType ? undefined : fitting[0]) ??
    fitting.find((one) => !isGeneric && one.bases.includes(typeName ?? ""));
  const isAccount = typeName === undefined && (DEPLOYER_WORDS.test(word) || ACCOUNT_WORDS.test(word));
  if (artifact) return { kind: "contract", artifact };
  if (isAccount) return DEPLOYER_WORDS.test(word) ? { kind: "deployer" } : { kind: "account", name };

  const mock = mockByName === "MockWETH" ? mockByName : (mockByType ?? mockByName);
  if (mock) return { kind: "mock", mock, name: mock === "MockWETH" ? "weth" : name || "token" };
  return { kind: "unknown", name: name || "account" };
}

/** Values for a number, the likeliest first. Each later one is for when the earlier ones are refused. */
export function numbersFor({ name }: AbiParameter, now: bigint): bigint[] {
  const word = plainName(name).toLowerCase();
  const [hour, day, one] = [3600n, 86_400n, 10n ** 18n];
  if (/decimals/.test(word)) return [18n];
  if (/start|begin|genesis|launch|open/.test(word)) return [now, now + hour, now + day, 1n];
  if (/deadline|expir|end|maturity|until|close|unlock|release/.test(word))
    return [now + 30n * day, now + 2n * day, 30n * day];
  if (/duration|period|delay|interval|window|cooldown|cliff|timeout|lock|epoch|time/.test(word))
    return [7n * day, day, hour, 60n];
  if (/bps|basis|fee|percent|pct|tax|penalty|discount/.test(word)) return [100n, 10n, 1n, one / 100n, 0n];
  if (/threshold|quorum|required|confirmations|count/.test(word)) return [1n, 2n, one];
  if (/supply|cap|max|limit|total|ceiling/.test(word)) return [10n ** 27n, one, 10_000n, 100n];
  if (/min/.test(word)) return [one / 1000n, 1n, 0n];
  return [one, 1000n, 18n, 1n, 0n];
}

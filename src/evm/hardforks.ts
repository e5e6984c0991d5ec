/** The versions of the EVM that the engine runs, and what each one brought. Nothing else compares their names. */

import * as layout from "./layout.ts";

export const HARDFORKS = ["berlin", "london", "paris", "shanghai", "cancun", "prague", "osaka"] as const;
export type Hardfork = (typeof HARDFORKS)[number];
export const LATEST_HARDFORK: Hardfork = "osaka";

/** `bit` is how the kernel and the interpreter, which are built once for all hardforks, ask for a change. */
const CHANGES = {
  baseFee: { eip: 3198, since: "london", bit: layout.HAS_BASE_FEE },
  smallerRefunds: { eip: 3529, since: "london", bit: layout.HAS_SMALLER_REFUNDS },
  reservedCodePrefix: { eip: 3541, since: "london", bit: layout.HAS_RESERVED_CODE_PREFIX },
  // The opcode reads one value under either name, so only whoever sets that value needs to know.
  prevrandao: { eip: 4399, since: "paris", bit: 0 },
  warmCoinbase: { eip: 3651, since: "shanghai", bit: layout.HAS_WARM_COINBASE },
  push0: { eip: 3855, since: "shanghai", bit: layout.HAS_PUSH0 },
  meteredCreationCode: { eip: 3860, since: "shanghai", bit: layout.HAS_METERED_CREATION_CODE },
  transientStorage: { eip: 1153, since: "cancun", bit: layout.HAS_TRANSIENT_STORAGE },
  blobs: { eip: 4844, since: "cancun", bit: layout.HAS_BLOBS },
  memoryCopy: { eip: 5656, since: "cancun", bit: layout.HAS_MEMORY_COPY },
  onlyNewContractsDie: { eip: 6780, since: "cancun", bit: layout.HAS_ONLY_NEW_CONTRACTS_DIE },
  blsPrecompiles: { eip: 2537, since: "prague", bit: 0 },
  calldataFloor: { eip: 7623, since: "prague", bit: layout.HAS_CALLDATA_FLOOR },
  delegations: { eip: 7702, since: "prague", bit: layout.HAS_DELEGATIONS },
  dearerModexp: { eip: 7883, since: "osaka", bit: 0 },
  leadingZeros: { eip: 7939, since: "osaka", bit: layout.HAS_LEADING_ZEROS },
  p256Precompile: { eip: 7951, since: "osaka", bit: 0 },
} satisfies Record<string, { eip: number; since: Hardfork; bit: number }>;

export type HardforkChange = keyof typeof CHANGES;

export function hardforkHas(hardfork: Hardfork, change: HardforkChange): boolean {
  return HARDFORKS.indexOf(hardfork) >= HARDFORKS.indexOf(CHANGES[change].since);
}

export function bitOfChange(change: HardforkChange): number {
  return CHANGES[change].bit;
}

export function changeBitsOf(hardfork: Hardfork): number {
  const changes = (Object.keys(CHANGES) as HardforkChange[]).filter((change) => hardforkHas(hardfork, change));
  return changes.reduce((bits, change) => bits | bitOfChange(change), 0);
}

/** Other names, in lower case. The versions before Berlin differ from it in little but gas, so they run as Berlin. */
const ALIASES: Record<string, Hardfork> = {
  chainstart: "berlin",
  frontier: "berlin",
  homestead: "berlin",
  dao: "berlin",
  tangerinewhistle: "berlin",
  spuriousdragon: "berlin",
  byzantium: "berlin",
  constantinople: "berlin",
  petersburg: "berlin",
  istanbul: "berlin",
  muirglacier: "berlin",
  arrowglacier: "london",
  grayglacier: "london",
  merge: "paris",
};

/** The hardfork that runs for a version as solc, Foundry or Hardhat name it. */
export function hardforkNamed(name: string): Hardfork | undefined {
  const key = name.toLowerCase().replace(/[-_ ]/g, "");
  return Object.hasOwn(ALIASES, key) ? ALIASES[key] : HARDFORKS.find((hardfork) => hardfork === key);
}

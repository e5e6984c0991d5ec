/** Which chain to fork, from flags, config files and the environment. */

import { readEnvironmentTemplates } from "../project/environment.ts";
import type { Project } from "../project/project.ts";
import { type PinnedBlocks, sharedPins } from "./answers.ts";

/** Plain JSON. It holds URLs, so it belongs in no report, finding or log. */
export interface ForkPlan {
  /** From `--fork`. It stands in for any endpoint that the project names. */
  given?: string;
  /** The URL or alias that a config file forks from before set-up. */
  configured?: string;
  /** As `parseBlockChoice` reads it. */
  block?: string;
  /** A flag or a saved finding gave the block, so running on no fork would test something else. */
  required: boolean;
  /** `rpc_endpoints`, with `${NAME}` still in them. */
  aliases: Record<string, string>;
  /** The `auth` of each alias that has one, `eth_rpc_headers` and `eth_rpc_jwt`, likewise. */
  authorizations?: Record<string, string>;
  headers?: string[];
  jwt?: string;
  pins?: PinnedBlocks;
}

export const NO_FORKS: ForkPlan = { required: false, aliases: {} };

export interface ForkFlags {
  url?: string;
  block?: bigint | string;
}

/** Makes no request. `dialect` says whose config keys apply; a spec has none. */
export function planFork({ root, configs }: Project, flags: ForkFlags = {}, dialect?: string): ForkPlan {
  const own = configs.cupel?.values;
  const foundry = configs.foundry?.values;
  const echidna = configs.echidna?.values;
  const medusa = configs.medusa?.values.fuzzing?.chainConfig?.forkConfig;
  const { ECHIDNA_RPC_URL, ECHIDNA_RPC_BLOCK } = process.env;
  const byDialect: Record<string, ForkFlags | undefined> = {
    echidna: { url: ECHIDNA_RPC_URL || echidna?.rpcUrl, block: ECHIDNA_RPC_BLOCK || echidna?.rpcBlock },
    medusa: medusa?.forkModeEnabled ? { url: medusa.rpcUrl, block: medusa.rpcBlock } : undefined,
    foundry: { url: foundry?.eth_rpc_url, block: foundry?.fork_block_number },
  };
  const theirs = byDialect[dialect ?? ""];
  const aliases = Object.entries(foundry?.rpc_endpoints ?? {}).map(([name, entry]) => [
    name,
    fromDotEnv(root, typeof entry === "string" ? entry : (entry.endpoint ?? entry.url ?? "")),
  ]);
  return {
    given: flags.url,
    configured: own?.fork || (theirs?.url && fromDotEnv(root, theirs.url)) || undefined,
    block: (flags.block ?? own?.["fork-block"] ?? theirs?.block)?.toString(),
    required: flags.block !== undefined,
    aliases: Object.fromEntries(aliases),
    authorizations: Object.fromEntries(
      Object.entries(foundry?.rpc_endpoints ?? {}).flatMap(([name, entry]) =>
        typeof entry !== "string" && entry.auth ? [[name, fromDotEnv(root, entry.auth)]] : [],
      ),
    ),
    headers: foundry?.eth_rpc_headers,
    jwt: foundry?.eth_rpc_jwt,
    pins: sharedPins(),
  };
}

/** forge reads the project's `.env`. Only a whole URL is taken from it, and counts as the project's choice. */
function fromDotEnv(root: string, template: string): string {
  const name = /^\$\{(\w+)\}$/.exec(template)?.[1];
  return (name && readEnvironmentTemplates(root)[name]) || template;
}

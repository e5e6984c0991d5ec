/** Puts a chain that is reached over JSON-RPC underneath an engine. */

import type { Evm, StateSource } from "../evm/index.ts";
import { InputError } from "../support/errors.ts";
import { BLOCK_VALUES, type ForkBlock, pinBlock } from "./block.ts";
import { CONFIRM, resolveEndpoint } from "./endpoint.ts";
import type { ForkPlan } from "./plan.ts";
import { ForkSource } from "./source.ts";

export { type ForkFlags, type ForkPlan, forkedBlock, planFork } from "./plan.ts";

export interface Fork {
  block: ForkBlock;
  source: StateSource;
  /** From here on, state that was never written is the fork's, and so are the block's values. */
  select(evm: Evm): void;
}

/**
 * `named` is a URL or an alias. `knowsSecrets` tells whether the contracts have read the user's environment; from then
 * on, a server that the project chose is asked nothing.
 */
export function openFork(
  plan: ForkPlan,
  named: string,
  number: bigint | undefined,
  knowsSecrets: (url: string) => boolean,
): Fork {
  const { url, trusted } = resolveEndpoint(plan, named);
  const endpoint = (): string => {
    if (trusted || !knowsSecrets(url)) return url;
    throw new InputError(
      `The contracts have read environment variables or files, and fork from a server that they chose. ${CONFIRM}`,
    );
  };
  const wanted = number ?? (plan.block === undefined ? undefined : parseBlock(plan.block));
  const reusable = plan.pinned && (wanted === undefined || wanted === BigInt(plan.pinned.number));
  const block = plan.pinned && reusable ? plan.pinned : pinBlock(endpoint(), wanted);
  const source = new ForkSource(block, endpoint);
  return {
    block,
    source,
    select(evm: Evm): void {
      plan.pinned = block;
      evm.state.setSource(source);
      for (const key of BLOCK_VALUES) evm.state.setEnvironment(key, BigInt(block[key]));
      const invented = evm.blockHash;
      evm.blockHash = (past) => (past <= BigInt(block.number) ? source.blockHash(past) : invented(past));
    },
  };
}

function parseBlock(text: string): bigint {
  if (/^(\d+|0x[0-9a-f]+)$/i.test(text)) return BigInt(text);
  throw new InputError(`The block to fork must be a number, but is "${text}".`);
}

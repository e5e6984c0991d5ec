/** The servers that one chain forks from. An endpoint is named by its URL or its alias. */

import { type BlockChoice, formatBlockChoice, parseBlockChoice } from "../support/block-choice.ts";
import { InputError } from "../support/errors.ts";
import { Answers, type PinnedBlocks, sharedPins } from "./answers.ts";
import { decodeBlock, type ForkBlock, fetchBlock, fetchChainId } from "./block.ts";
import { CONFIRM, isLoopback, resolveEndpoint, type Server } from "./endpoint.ts";
import type { ForkPlan } from "./plan.ts";
import { request } from "./rpc.ts";
import { ForkSource } from "./source.ts";

export class Network {
  readonly #plan: ForkPlan;
  readonly #knowsSecrets: (url: string) => boolean;
  readonly #answers: Answers;
  readonly #chosen: BlockChoice;
  readonly #sources = new Map<string, ForkSource>();
  /** By chain id: the block that stood in where none was given, and the first that was. */
  readonly #defaults = new Map<bigint, bigint>();
  readonly #firsts = new Map<bigint, bigint>();

  /**
   * `knowsSecrets` tells whether the contracts have read the user's environment. From then on, a server that the
   * project chose is asked nothing.
   */
  constructor(plan: ForkPlan, knowsSecrets: (url: string) => boolean) {
    this.#plan = plan;
    this.#knowsSecrets = knowsSecrets;
    this.#answers = new Answers(plan.pins ?? sharedPins());
    const chosen = plan.block === undefined ? new Map() : parseBlockChoice(plan.block);
    if (!chosen) throw new InputError(`The block to fork must be a number, but is "${plan.block}".`);
    this.#chosen = chosen;
  }

  /** What a worker on another machine needs to see the same chains. */
  get pins(): PinnedBlocks {
    return this.#answers.pins;
  }

  /** The `--fork-block` that repeats the forks so far. Undefined while there is none. */
  get forkBlock(): string | undefined {
    const blocks = [...new Map([...this.#firsts, ...this.#defaults])].sort(([a], [b]) => Number(a - b));
    if (blocks.length === 0) return undefined;
    return formatBlockChoice(new Map(blocks.length === 1 ? [[undefined, blocks[0][1]]] : blocks));
  }

  /** Without a height: the block that the user chose for that chain, or else the latest. */
  block(named: string, height?: bigint): ForkBlock {
    const { url } = resolveEndpoint(this.#plan, named);
    const wanted = height ?? this.#chosenFor(named);
    const what = wanted === undefined ? "a fork of the latest block" : undefined;
    const block = decodeBlock(
      this.#answers.get(`${url} ${wanted}`, () => fetchBlock(this.#server(named), wanted), what),
    );
    const blocks = height === undefined ? this.#defaults : this.#firsts;
    if (!blocks.has(BigInt(block.chainId))) blocks.set(BigInt(block.chainId), BigInt(block.height));
    return block;
  }

  source(named: string, block: ForkBlock): ForkSource {
    const key = `${named} ${block.hash}`;
    const known = this.#sources.get(key);
    if (known) return known;
    const isLocal = isLoopback(new URL(resolveEndpoint(this.#plan, named).url));
    const source = new ForkSource(block, () => this.#server(named), isLocal ? this.#answers : undefined);
    this.#sources.set(key, source);
    return source;
  }

  /** A run gets one answer to each question. `mayChange` is false for what a hash or a past block settles. */
  ask(named: string, method: string, params: unknown[], mayChange = true): unknown {
    const question = JSON.stringify([resolveEndpoint(this.#plan, named).url, method, params]);
    const ask = (): string => JSON.stringify(this.send(named, method, params, !mayChange));
    return JSON.parse(this.#answers.get(question, ask, mayChange ? method : undefined));
  }

  /** Always reaches the server. */
  send(named: string, method: string, params: unknown[], retriesNull = false): unknown {
    return request(this.#server(named), [{ method, params, retriesNull }])[0];
  }

  #server(named: string): Server {
    const { trusted, ...server } = resolveEndpoint(this.#plan, named);
    if (trusted || !this.#knowsSecrets(server.url)) return server;
    throw new InputError(
      `The contracts have read environment variables or files, and fork from a server that they chose. ${CONFIRM}`,
    );
  }

  #chainId(named: string): bigint {
    const { url } = resolveEndpoint(this.#plan, named);
    return BigInt(this.#answers.get(`${url} id`, () => fetchChainId(this.#server(named))));
  }

  #chosenFor(named: string): bigint | undefined {
    const lone = this.#chosen.get(undefined);
    if (lone === undefined) return this.#chosen.size > 0 ? this.#chosen.get(this.#chainId(named)) : undefined;
    // A block that names no chain is of the chain that the flag or the config names.
    const { given, configured } = this.#plan;
    if (given !== undefined || named === configured) return lone;
    if (configured !== undefined) return this.#chainId(named) === this.#chainId(configured) ? lone : undefined;
    const [other] = this.#defaults.keys();
    if (other === undefined || other === this.#chainId(named)) return lone;
    throw new InputError(
      `Block ${lone} is to be forked, but the contracts fork two chains. ` +
        `Give a block for each, as in --fork-block ${other}=${lone},${this.#chainId(named)}=BLOCK.`,
    );
  }
}

/** The contracts that have become targets on the current line of history. It follows the state back and forth. */

import { type Chain, fromHex, toHex } from "../../../chain/index.ts";
import type { Address, Snapshot } from "../../../evm/index.ts";
import { accountOf } from "../../../evm/index.ts";
import type { Artifact } from "../../../project/build.ts";
import type { Stateful } from "../../runtime/state.ts";
import type { HarnessHandler } from "./handlers.ts";

const ADDRESS_BYTES = 20;
/** An address, then the index of its group. */
const RECORD_BYTES = ADDRESS_BYTES + 2;

export class CreatedContracts implements Stateful {
  /** Whether any contract can join at all. */
  readonly open: boolean;
  readonly #chain: Chain;
  readonly #handlers: readonly HarnessHandler[];
  readonly #actionCount: number;
  /** The handlers that a new contract of each kind joins. */
  readonly #groups: { artifact: Artifact; handlers: HarnessHandler[] }[] = [];
  readonly #members: { address: Address; group: number }[] = [];
  readonly #lists = new Map<string, readonly number[]>();
  #current: readonly number[] | undefined;

  constructor(chain: Chain, handlers: readonly HarnessHandler[], actionCount: number) {
    this.#chain = chain;
    this.#handlers = handlers;
    this.#actionCount = actionCount;
    for (const handler of handlers.filter(({ grows }) => grows)) {
      const group = this.#groups.find(({ artifact }) => artifact === handler.artifact);
      if (group) group.handlers.push(handler);
      else this.#groups.push({ artifact: handler.artifact, handlers: [handler] });
    }
    this.open = this.#groups.length > 0;
  }

  available(): readonly number[] {
    if (this.#current) return this.#current;
    const key = [...new Set(this.#members.map(({ group }) => group))].sort().join();
    const all = (): number[] => Array.from({ length: this.#actionCount }, (_, action) => action);
    this.#current = this.#lists.get(key) ?? all().filter((action) => this.#handlers[action]?.instances.length !== 0);
    this.#lists.set(key, this.#current);
    return this.#current;
  }

  /** Takes in what was created since a position. */
  admit(since: Snapshot): void {
    for (const write of this.#chain.evm.state.changes(since)) {
      const artifact = write.kind === "code" && write.before.length === 0 && this.#chain.identify(write.address);
      const group = artifact ? this.#groups.findIndex((candidate) => candidate.artifact === artifact) : -1;
      if (group < 0 || write.kind !== "code") continue;
      const [{ instances, instanceChoices }] = this.#groups[group].handlers;
      if (instances.length < instanceChoices) this.#add(write.address, group);
    }
  }

  #add(address: Address, group: number): void {
    const account = accountOf(address);
    for (const handler of this.#groups[group].handlers) handler.instances.push(account);
    this.#members.push({ address, group });
    this.#current = undefined;
  }

  mark(): number {
    return this.#members.length;
  }

  rewind(mark: number): void {
    const members = this.#members;
    while (members.length > mark) {
      for (const handler of this.#groups[members[members.length - 1].group].handlers) handler.instances.pop();
      members.pop();
      this.#current = undefined;
    }
  }

  save(): Uint8Array {
    const saved = new Uint8Array(this.#members.length * RECORD_BYTES);
    const view = new DataView(saved.buffer);
    for (const [index, { address, group }] of this.#members.entries()) {
      saved.set(fromHex(address), index * RECORD_BYTES);
      view.setUint16(index * RECORD_BYTES + ADDRESS_BYTES, group);
    }
    return saved;
  }

  reset(saved?: Uint8Array): void {
    this.rewind(0);
    for (let at = 0; saved && at < saved.length; at += RECORD_BYTES) {
      const group = (saved[at + ADDRESS_BYTES] << 8) | saved[at + ADDRESS_BYTES + 1];
      this.#add(toHex(saved.subarray(at, at + ADDRESS_BYTES)), group);
    }
  }
}

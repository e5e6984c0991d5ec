/**
 * A spec's own state. The spec sees it through proxies that journal each write, so a mark is a position and going back
 * costs only the writes since. Objects that exist after set-up are restored in place, as the spec holds on to them.
 */

import type { Stateful, StateWatch } from "../../runtime/state.ts";
import { type Container, contentsOf, isContainer, setContents } from "./containers.ts";
import { SpecError } from "./errors.ts";
import { decodeModel, encodeModel } from "./model-codec.ts";
import { Linked } from "./model-link.ts";
import { type Edit, repeatEdit, type Tracker, tracking } from "./model-proxies.ts";

/** Exchanges what it holds with the container's present state, so the same function undoes and redoes. */
interface Entry extends Edit {
  swap(): void;
}

export class Model implements Stateful, Tracker {
  version = 0;
  /** It rises whenever the spec looks inside the model, which tells the checks that rely on it. */
  reads = 0;
  #writable = true;
  #sealed = false;
  readonly #journal: Entry[] = [];
  readonly #track = tracking(this);
  readonly #constants = new Set<unknown>();
  /** Containers and constants that every worker has after set-up, in the same order. */
  readonly #shared: object[] = [];
  readonly #sharedIds = new Map<object, number>();

  add<State extends object>(initial: State): State {
    if (!isContainer(initial)) throw new SpecError("A model must be a plain object, an array, a Map or a Set.");
    return this.wrap(this.adopt(initial)) as State;
  }

  /** The proxy of a container that belongs to the model. */
  find(value: unknown): object | undefined {
    const link = Linked.linkOf(value);
    if (link && !link.proxy) link.proxy = new Linked(this.#track(link), link);
    return link?.proxy;
  }

  /** Lets the model refer to a value that never changes, such as a contract or a member of a fixed pool. */
  addConstant(value: unknown): void {
    if (this.#sealed || Object(value) !== value || this.#constants.has(value) || this.find(value)) return;
    this.#constants.add(value);
    this.#share(value as object);
    if (!isContainer(value)) return;
    Object.freeze(value);
    for (const member of contentsOf(value)) this.addConstant(member);
  }

  change(apply: () => unknown): void {
    // An update may also write what is not in the model, and the checks that read that must get to notice.
    this.version++;
    this.#writable = true;
    try {
      apply();
    } finally {
      this.#writable = false;
    }
  }

  wrap(value: unknown): unknown {
    this.reads++;
    return this.find(value) ?? value;
  }

  unwrap(value: unknown): unknown {
    this.reads++;
    return Linked.linkOf(value)?.container ?? value;
  }

  adopt(value: unknown): unknown {
    if (typeof value === "symbol") throw new SpecError("The model cannot keep a symbol.");
    if (Object(value) !== value || this.#constants.has(value)) return value;
    if (Linked.linkOf(value)) return this.unwrap(value);
    if (!isContainer(value)) {
      if (this.#sealed) throw new SpecError(unkeepable(value as object));
      if (ArrayBuffer.isView(value)) throw new SpecError("The model cannot track writes to bytes. Keep them as hex.");
      this.addConstant(value);
      return value;
    }
    // A proxy may not hide what a frozen object holds.
    const container = Object.isFrozen(value) ? thaw(value) : value;
    this.#register(container);
    const contents = contentsOf(container);
    const adopted = contents.map((member) => this.adopt(member));
    if (adopted.some((member, index) => member !== contents[index])) setContents(container, adopted);
    return container;
  }

  write(entry: Entry): void {
    if (!this.#writable) throw new SpecError("The model may only change during set-up and in a handler's update().");
    entry.swap();
    this.version++;
    this.#journal.push(entry);
  }

  seal(): void {
    this.#sealed = true;
    this.#writable = false;
    this.#journal.length = 0;
  }

  mark(): number {
    return this.#journal.length;
  }

  rewind(mark: number): void {
    if (this.#journal.length > mark) this.version++;
    while (this.#journal.length > mark) this.#journal.pop()?.swap();
  }

  viewAt<Value>(mark: number, view: () => Value): Value {
    const writable = this.#writable;
    const later = this.#journal.splice(mark);
    for (let at = later.length - 1; at >= 0; at--) later[at].swap();
    this.#writable = false;
    try {
      return view();
    } finally {
      this.#writable = writable;
      for (const entry of later) {
        entry.swap();
        this.#journal.push(entry);
      }
    }
  }

  save(): Uint8Array {
    return encodeModel(this.#journal, this.#sharedIds);
  }

  reset(saved?: Uint8Array): void {
    this.rewind(0);
    if (!saved) return;
    const { edits, created } = decodeModel(saved, this.#shared);
    for (const container of created) this.#register(container);
    this.change(() => {
      for (const edit of edits) repeatEdit(this.wrap(edit.container) as object, edit);
    });
  }

  /** A check may read a container that it holds itself, which no proxy sees. So every check is stale after any change. */
  watch(): StateWatch {
    const model = this;
    let seen = -1;
    return {
      get stale(): boolean {
        return seen !== model.version;
      },
      begin(): void {
        seen = model.version;
      },
      end(): void {},
    };
  }

  #register(container: Container): void {
    new Linked(container, { container, proxy: undefined, settle: undefined });
    if (!this.#sealed) this.#share(container);
  }

  #share(value: object): void {
    this.#sharedIds.set(value, this.#shared.push(value) - 1);
  }
}

function thaw(container: Container): Container {
  if (container instanceof Map || container instanceof Set) return container;
  return Array.isArray(container) ? [...container] : { ...container };
}

function unkeepable(value: object): string {
  const what = typeof value === "function" ? "a function" : `a ${value.constructor?.name || "class instance"}`;
  return (
    `The model cannot keep ${what}. It holds numbers, text, plain objects, arrays, maps and sets, members of fixed ` +
    "pools, and the contracts of set-up. For a later contract, keep its address."
  );
}

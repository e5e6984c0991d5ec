/** Keeps the last few open targets of a thread. Each has an engine that has compiled its hot code, and holds memory. */

export class WarmTargets<Target> {
  readonly #capacity: number;
  readonly #targets = new Map<number, Target>();

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  async get(index: number, open: () => Promise<Target>): Promise<Target> {
    const target = this.#targets.get(index) ?? (await open());
    this.set(index, target);
    return target;
  }

  set(index: number, target: Target): void {
    this.#targets.delete(index);
    this.#targets.set(index, target);
    for (const oldest of [...this.#targets.keys()].slice(0, -this.#capacity)) this.#targets.delete(oldest);
  }

  clear(): void {
    this.#targets.clear();
  }

  /** A target that has thrown is in no known state. */
  drop(index: number): void {
    this.#targets.delete(index);
  }
}

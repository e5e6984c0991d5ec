/**
 * A map kept as an append-only file, which threads and processes share without locks. A record is `\nKEY VALUE;`,
 * written in one call. One that was cut short lacks its semicolon, so it is skipped and never misread.
 */

import { closeSync, fstatSync, mkdirSync, openSync, readSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { unwritable, userCache } from "../project/cache.ts";

const CHUNK_BYTES = 16 * 2 ** 20;
const RECORD = /\n([\w:]+) ([\w,]+);/g;

export class Log {
  private readonly path: string;
  private readonly values = new Map<string, string>();
  private consumed = 0;

  constructor(name: string) {
    this.path = userCache("forks", name);
  }

  get(key: string): string | undefined {
    if (!this.values.has(key)) this.catchUp();
    return this.values.get(key);
  }

  set(key: string, value: string): void {
    this.values.set(key, value);
    this.withFile((file) => writeSync(file, `\n${key} ${value};`));
  }

  private catchUp(): void {
    this.withFile((file) => {
      const { size } = fstatSync(file);
      while (this.consumed < size) {
        const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - this.consumed));
        const text = chunk.toString("latin1", 0, readSync(file, chunk, 0, chunk.length, this.consumed));
        for (const [, key, value] of text.matchAll(RECORD)) this.values.set(key, value);
        // What follows the last whole record may still be on its way.
        const whole = text.lastIndexOf(";") + 1;
        if (whole === 0) return;
        this.consumed += whole;
      }
    });
  }

  private withFile(use: (file: number) => void): void {
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      const file = openSync(this.path, "a+");
      try {
        use(file);
      } finally {
        closeSync(file);
      }
    } catch (error) {
      throw unwritable(error);
    }
  }
}

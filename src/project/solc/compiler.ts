/** One solc release, native or solc-js, started when first needed. */

import { type ChildProcess, fork, spawn } from "node:child_process";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { InputError } from "../../support/errors.ts";
import { packageFile } from "../../support/package-files.ts";
import type { Executable } from "./download.ts";
import type { StandardInput, StandardOutput } from "./standard-json.ts";

export class Compiler {
  readonly #version: string;
  readonly #obtain: () => Executable;
  #executable?: Executable;
  #child?: ChildProcess;
  readonly #stop = (): void => void this.#child?.kill();

  constructor(version: string, obtain: () => Executable) {
    this.#version = version;
    this.#obtain = obtain;
    process.once("exit", this.#stop);
  }

  async compile(input: StandardInput): Promise<StandardOutput> {
    this.#executable ??= this.#obtain();
    const executable = this.#executable;
    const output = await ("native" in executable
      ? this.#runNative(executable.native, input)
      : this.#runJs(executable.js, input));
    try {
      return JSON.parse(output);
    } catch {
      throw this.#crashed("its output is not JSON");
    }
  }

  close(): void {
    this.#stop();
    process.off("exit", this.#stop);
  }

  async #runNative(program: string, input: StandardInput): Promise<string> {
    // solc may read files under its working directory; it has been given all that it needs.
    const child = spawn(program, ["--standard-json"], { cwd: dirname(program), stdio: ["pipe", "pipe", "ignore"] });
    this.#child = child;
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
    const ended = new Promise<void>((resolve, reject) => {
      child.once("error", (error) => reject(this.#crashed(error.message)));
      child.once("close", (code, signal) =>
        code === 0 ? resolve() : reject(this.#crashed(`it ended with ${signal ?? code}`)),
      );
    });
    return (await Promise.all([text(child.stdout), ended]))[0];
  }

  #runJs(soljson: string, input: StandardInput): Promise<string> {
    this.#child ??= fork(packageFile("dist/solc-js.js"), [soljson, this.#version], {
      execArgv: [],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
    });
    const child = this.#child;
    return new Promise<string>((resolve, reject) => {
      child.once("message", ({ output, crash }: { output: string; crash?: string }) =>
        crash === undefined ? resolve(output) : reject(this.#crashed(crash)),
      );
      child.once("exit", (code, signal) => reject(this.#crashed(`it ended with ${signal ?? code}`)));
      child.send(input, (error) => error && reject(this.#crashed(error.message)));
    }).finally(() => child.removeAllListeners());
  }

  #crashed(reason: string): InputError {
    if (this.#executable && "native" in this.#executable)
      return new InputError(`${this.#executable.native} failed: ${reason}.`);
    return new InputError(
      `solc-js ${this.#version} crashed: ${reason}. Build less at once with --contract, or install that solc natively.`,
    );
  }
}

/** Progress on standard error: a view that redraws itself on a terminal, and a plain line now and then elsewhere. */

import type { CampaignProgress, SearchBudget } from "../campaign/types.ts";
import type { RunListener } from "./listener.ts";
import { type Paint, paintFor } from "./style.ts";
import { problemLines } from "./terminal.ts";
import { clip, counted, duration, grouped, printable, printableLines } from "./text.ts";

/** A run shorter than this never pays for loading the live view. */
const LIVE_AFTER_SECONDS = 0.3;
const BAR_WIDTH = 24;

type LiveView = ReturnType<typeof import("log-update").createLogUpdate>;

function rate({ calls, seconds }: Pick<CampaignProgress, "calls" | "seconds">): string {
  return `${grouped(seconds > 0 ? Math.round(calls / seconds) : 0)} calls/s`;
}

function elapsed(seconds: number): string {
  return seconds < 60 ? `${seconds.toFixed(seconds < 10 ? 2 : 1)}s` : duration(BigInt(Math.round(seconds)));
}

/** Of whichever limit is nearest. */
function shareDone(progress: CampaignProgress, budget: SearchBudget): number {
  const shares = (["calls", "iterations", "seconds"] as const).map((key) => progress[key] / (budget[key] ?? Infinity));
  return Math.min(1, Math.max(...shares));
}

function liveLines(
  title: string,
  progress: CampaignProgress & { findings: number },
  budget: SearchBudget,
  paint: Paint,
  columns: number,
): string[] {
  const share = shareDone(progress, budget);
  const filled = Math.round(share * BAR_WIDTH);
  const bar = paint("cyan", "━".repeat(filled)) + paint("dim", "─".repeat(BAR_WIDTH - filled));
  const left = share > 0 ? `, ${duration(BigInt(Math.ceil((progress.seconds * (1 - share)) / share)))} left` : "";
  const time = `${duration(BigInt(Math.floor(progress.seconds)))}${left}`;
  const facts = [counted(progress.calls, "call"), rate(progress), counted(progress.edges, "edge")];
  const findings = paint(progress.findings > 0 ? "red" : "green", counted(progress.findings, "finding"));
  return [
    paint("bold", clip(title, columns - 1)),
    `${bar} ${String(Math.floor(share * 100)).padStart(3)}%  ${paint("dim", time)}`,
    [...facts, findings].join(paint("dim", " · ")),
  ];
}

export class ProgressPrinter implements RunListener {
  readonly #stream: NodeJS.WriteStream;
  readonly #paint: Paint;
  readonly #isLive: boolean;
  #view: LiveView | undefined;
  #loading: Promise<void> | undefined;
  #title = "";
  #budget: SearchBudget = {};
  #nextLineAt = 0;
  #findings = 0;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
    this.#paint = paintFor(stream);
    this.#isLive = stream.isTTY && stream.columns > 0 && process.env.TERM !== "dumb";
  }

  #print(lines: string[]): void {
    this.#view?.clear();
    this.#stream.write(`${lines.join("\n")}\n`);
  }

  say(message: string): void {
    this.#print(printableLines(message).map((line) => this.#paint("dim", line)));
  }

  warn(message: string): void {
    this.#print(problemLines("warning", { message }, this.#paint));
  }

  async confirm(question: string): Promise<boolean> {
    if (!process.stdin.isTTY || !this.#stream.isTTY) return false;
    this.#view?.clear();
    const { createInterface } = await import("node:readline");
    // Without `terminal`, the line stays in its ordinary mode, in which Ctrl-C is a signal.
    const input = createInterface({ input: process.stdin, terminal: false });
    this.#stream.write(`${printable(question)} [y/N] `);
    const { value: answer = "" } = await input[Symbol.asyncIterator]().next();
    input.close();
    return /^y(es)?$/i.test(answer.trim());
  }

  started(target: string, budget: SearchBudget, position: { index: number; count: number }): void {
    this.#title = printable(target) + (position.count > 1 ? ` (${position.index + 1} of ${position.count})` : "");
    this.#budget = budget;
    this.#nextLineAt = 1;
    this.#findings = 0;
  }

  progressed(counts: CampaignProgress): void {
    const progress = { ...counts, findings: this.#findings };
    if (this.#isLive) {
      if (progress.seconds >= LIVE_AFTER_SECONDS) this.#loading ??= this.#loadView();
      this.#view?.(liveLines(this.#title, progress, this.#budget, this.#paint, this.#stream.columns).join("\n"));
    } else if (progress.seconds >= this.#nextLineAt) {
      // Lines come ever less often, so that a day's log stays short.
      this.#nextLineAt = progress.seconds + Math.min(60, Math.max(2, progress.seconds / 3));
      const { calls, edges, findings, seconds } = progress;
      const facts = [counted(calls, "call"), rate(progress), counted(edges, "edge"), counted(findings, "finding")];
      this.say(`${this.#title}: ${elapsed(seconds)}, ${facts.join(", ")}`);
    }
  }

  async #loadView(): Promise<void> {
    const { createLogUpdate } = await import("log-update");
    // Hiding the cursor would install signal handlers that end the process before it reports.
    this.#view = createLogUpdate(this.#stream, { showCursor: true });
  }

  found(name: string, calls: number): void {
    this.#findings++;
    const length = this.#paint("dim", `(${counted(calls, "call")})`);
    this.#print([`${this.#paint("red", "Found")} ${printable(name)} ${length}`]);
  }

  finished(result: { calls: number; seconds: number; cutShort: boolean }): void {
    const repeat = result.cutShort && result.calls > 0 ? `\n  --calls ${result.calls} repeats this run` : "";
    this.say(
      `${this.#title}: ${counted(result.calls, "call")} in ${elapsed(result.seconds)}, ${rate(result)}${repeat}`,
    );
  }

  close(): void {
    this.#view?.clear();
  }
}

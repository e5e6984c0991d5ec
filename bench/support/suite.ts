/** Every `bench/**\/NAME.suite.ts` exports a list of suites as its default, and `npm run bench` finds it. */

export interface Settings {
  /** How long each tool gets for one measurement. */
  seconds: number;
  /** How often a race is run. The median counts. */
  rounds: number;
  /** A git revision or a built checkout of Cupel, to race in place of forge. */
  against?: string;
}

/** One line of the closing table. */
export interface Figure {
  name: string;
  measured: string;
  goal?: string;
  met?: boolean;
}

export interface Suite {
  /** What chooses it on the command line. */
  name: string;
  description: string;
  /** It takes so long that it runs only when named, or with `--all`. */
  slow?: boolean;
  /** Prints its details as it goes. */
  run(settings: Settings): Promise<Figure[]>;
}

export function count(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** As Markdown, with the first row as the heading, so that it can be pasted into the docs. */
export function printTable(rows: string[][]): void {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => row[column].length)));
  const line = (row: string[]): string => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  const [heading, ...body] = rows;
  console.log(`${[heading, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n")}\n`);
}

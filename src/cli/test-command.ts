/** `cupel test`. */

import { availableParallelism } from "node:os";
import type { FlagValues } from "../flags/flag.ts";
import type { TEST_FLAGS } from "../flags/test.ts";
import { openProject } from "../project/index.ts";
import { jsonText } from "../report/json.ts";
import { EXIT_STATUS } from "../report/model.ts";
import { ProgressPrinter } from "../report/progress.ts";
import { paintFor } from "../report/style.ts";
import { junitSuites, suiteLines, totalLines } from "../report/unit-tests.ts";
import { ReportFiles } from "../run/report-files.ts";
import { runUnitTests } from "../unit-tests/index.ts";
import { printProblems } from "./exit.ts";

export async function testCommand(path: string, flags: FlagValues<typeof TEST_FLAGS>): Promise<number> {
  const { seed = 42n, verbose = 0 } = flags;
  const progress = new ProgressPrinter(process.stderr);
  const paint = paintFor(process.stdout);
  const print = (lines: string[]): void => void process.stdout.write(`${lines.join("\n")}\n`);
  const files = new ReportFiles();
  const project = await openProject(path, { config: flags.config });
  files.prepare(project.root, flags);
  const report = await runUnitTests(project, path, {
    ...flags,
    seed,
    workers: flags.workers ?? availableParallelism(),
    fork: { url: flags.fork, block: flags.forkBlock },
    explain: verbose > 0,
    progress: (message) => progress.say(message),
    onSuite: flags.json ? undefined : (suite) => print(suiteLines(suite, paint, verbose)),
  });
  await files.write("junit", async () => (await import("../report/junit.ts")).junitXml(junitSuites(report)));
  if (flags.json) process.stdout.write(jsonText(report));
  else print(totalLines(report, paint));
  if (report.passed + report.failed > 0) return report.failed > 0 ? 1 : 0;
  printProblems("error", [{ message: "Every test was skipped, so nothing was tested." }]);
  return EXIT_STATUS.error;
}

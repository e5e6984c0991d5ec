import { hideFromGit } from "../findings/store.ts";
import { openProject } from "../project/index.ts";
import { ProgressPrinter } from "../report/progress.ts";
import { paragraphs, pathFrom } from "../report/terminal.ts";
import { commandLine, printable } from "../report/text.ts";
import { approveSpec } from "../run/trust.ts";
import { initSpec } from "../targets/spec/init.ts";

export async function initCommand(path: string, flags: { contract?: string[] }): Promise<number> {
  const printer = new ProgressPrinter(process.stderr);
  const project = await openProject(path);
  const { spec, written, notes } = await initSpec(project, {
    contracts: flags.contract,
    progress: (message) => printer.say(message),
  });
  await hideFromGit(project.root);
  if (written.includes(spec)) await approveSpec(project.root, spec);
  const shown = (file: string): string => pathFrom(process.cwd(), project.root, file);
  const groups = [
    written.map((file) => `Wrote ${shown(file)}`),
    notes,
    [`Run it: ${commandLine(["cupel", "fuzz", shown(spec)])}`],
  ];
  process.stdout.write(paragraphs(groups.map((lines) => lines.map(printable))));
  return 0;
}

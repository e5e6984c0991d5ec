import { hideFromGit } from "../findings/store.ts";
import { init } from "../init/init.ts";
import { openProject } from "../project/index.ts";
import { ProgressPrinter } from "../report/progress.ts";
import { paragraphs, pathFrom } from "../report/terminal.ts";
import { commandLine, printable } from "../report/text.ts";
import { approveSpec } from "../run/trust.ts";

export async function initCommand(
  path: string,
  flags: { contract?: string[]; setup?: string; solidity?: boolean },
): Promise<number> {
  const printer = new ProgressPrinter(process.stderr);
  const project = await openProject(path);
  const {
    file: made,
    written,
    notes,
  } = await init(project, {
    contracts: flags.contract,
    setUp: flags.setup,
    solidity: flags.solidity,
    progress: (message) => printer.say(message),
  });
  await hideFromGit(project.root);
  if (!flags.solidity && written.includes(made)) await approveSpec(project.root, made);
  const shown = (file: string): string => pathFrom(process.cwd(), project.root, file);
  const groups = [
    written.map((file) => `Wrote ${shown(file)}`),
    notes,
    [`Run it: ${commandLine(["cupel", "fuzz", shown(made)])}`],
  ];
  process.stdout.write(paragraphs(groups.map((lines) => lines.map(printable))));
  return 0;
}

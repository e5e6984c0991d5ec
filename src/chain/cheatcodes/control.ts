import { fromText } from "../bytes.ts";
import { ASSUME_OUTPUT, SKIP_PREFIX } from "../reverts.ts";
import { type CheatCall, CheatRevert, doNothing, ensure, type Family, sameFor } from "./cheat.ts";

const REJECTION = new CheatRevert(ASSUME_OUTPUT);

function skip({ message }: CheatCall, skipped: boolean, reason = ""): void {
  if (!skipped) return;
  ensure(message.depth <= 1, "`skip` can only be used at test level");
  throw new CheatRevert(fromText(SKIP_PREFIX + reason));
}

export const CONTROL: Family[] = [
  {
    about: "A false condition rejects the call, which then counts as skipped.",
    forms: {
      "assume(bool condition)": ({ chain }, condition: boolean) => {
        if (condition) return;
        if (chain.cheats.rules.assume === "abort") chain.evm.abortTransaction();
        throw REJECTION;
      },
    },
    shortcuts: { "assume(bool)": "true" },
  },
  { about: "Skips a test.", forms: sameFor(["skip(bool skipped)", "skip(bool skipped, string reason)"], skip) },
  {
    about: "Do nothing. They are for forge's debugger and traces, and every account may call cheatcodes.",
    forms: sameFor(
      [
        "pauseTracing()",
        "resumeTracing()",
        "breakpoint(string)",
        "breakpoint(string, bool)",
        "allowCheatcodes(address)",
      ],
      doNothing,
    ),
  },
];

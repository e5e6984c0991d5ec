import type { Address } from "../../evm/index.ts";
import { Broadcast } from "./broadcasts.ts";
import { byName, type CheatCall, ensure, type Family } from "./cheat.ts";

interface PrankArguments {
  sender: Address;
  origin?: Address;
  delegate?: boolean;
}

const CallerMode = { None: 0, Broadcast: 1, RecurrentBroadcast: 2, Prank: 3, RecurrentPrank: 4 } as const;

function prank({ chain: { evm, cheats } }: CheatCall, args: PrankArguments, lasting: boolean): void {
  if (args.delegate) ensure(evm.state.codeBase(args.sender) !== -1, "cannot `prank` delegate call from an EOA");
  const current = evm.prank;
  if (current && cheats.rules.secondPrank === "revert") {
    ensure(current.used === true, "cannot overwrite a prank until it is applied at least once");
    ensure(
      current.lasting === lasting,
      "cannot override an ongoing prank with a single vm.prank; use vm.startPrank to override the current prank",
    );
  }
  evm.prank = { ...args, lasting };
}

function forms(name: string, lasting: boolean): Family["forms"] {
  const tails = ["", ", address origin", ", bool delegate", ", address origin, bool delegate"];
  const signatures = tails.map((tail) => `${name}(address sender${tail})`);
  return byName<PrankArguments>(signatures, (call, args) => prank(call, args, lasting));
}

function stopPrank({ chain }: CheatCall): void {
  chain.evm.prank = undefined;
}

export const PRANKS: Family[] = [
  {
    about:
      "Sets `msg.sender`, and perhaps `tx.origin`, for the next call or creation. That account pays its value; under Medusa's rules the calling contract does.",
    forms: forms("prank", false),
    shortcuts: { "prank(address)": "prank", "prank(address,address)": "prankWithOrigin" },
  },
  {
    about: "The same for every call until `stopPrank`.",
    forms: {
      ...forms("startPrank", true),
      "stopPrank()": stopPrank,
    },
    shortcuts: {
      "startPrank(address)": "startPrank",
      "startPrank(address,address)": "startPrankWithOrigin",
      "stopPrank()": "stopPrank",
    },
  },
  {
    about: "Medusa's: sets `msg.sender` for the rest of the running frame.",
    forms: { "prankHere(address sender)": ({ chain }, sender: Address) => chain.evm.replaceCaller(sender) },
  },
  {
    about: "The kind of prank in force, and the sender and origin that it gives.",
    forms: {
      "readCallers() returns (uint8 mode, address sender, address origin)": ({ chain: { evm, cheats } }) => {
        const { prank: current, origin } = evm;
        if (!current) return [CallerMode.None, origin, origin];
        const kind = cheats.armed(Broadcast)?.sender === current.sender ? "Broadcast" : "Prank";
        return [
          CallerMode[current.lasting ? (`Recurrent${kind}` as const) : kind],
          current.sender,
          current.origin ?? origin,
        ];
      },
    },
  },
];

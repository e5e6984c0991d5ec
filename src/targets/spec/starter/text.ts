/** The text of a first spec: one handler for each function that changes state. */

import type { AbiFunction, AbiParameter } from "abitype";
import { componentsOf } from "../../../chain/abi/codecs.ts";
import { signatureOf } from "../../../chain/index.ts";
import type { Build } from "../../../project/build.ts";
import { printable } from "../../../support/printable.ts";
import { identifierOf } from "../declarations.ts";
import { DECLARATIONS } from "../declarations-file.ts";
import { type Enums, enumsOf, membersOf } from "../onchain/enums.ts";
import { type Deployment, TAKEN_NAMES } from "./deployments.ts";

const LINE_WIDTH = 120;
const WEI = "wei: range(0n, 10n ** 21n)";

const ADVICE = `
// These handlers only find failed asserts. To find more, replace mayRevert() with the reasons why a call must revert,
// and say what it does:
//   .only(s.deployer, "Unauthorized")
//   .guard("ZeroAmount", ({ amount }) => amount === 0n)
//   .changes("ID-1: Only the caller's balance changes", ({ caller }) => [token.storage.balanceOf(caller)])
//   .onSuccess("ID-2: The supply grows", ({ amount }, { delta }) => delta(() => token.totalSupply()) === amount)
// Then add what always holds:
//   s.invariant("ID-3: The supply is capped", () => token.totalSupply() <= token.cap());`;

export function starterSpec(name: string, build: Build, deployments: readonly Deployment[]): string {
  const live = deployments.filter(({ failure }) => !failure);
  const enums = enumsOf(build);
  const taken = [...TAKEN_NAMES, ...deployments.map(({ variable }) => variable)];
  const handlers = live.flatMap(({ artifact, variable }) => {
    const functions = artifact.abi.filter((item) => item.type === "function");
    const prefix = live.length > 1 ? `${artifact.name}.` : "";
    const receives = artifact.abi.some((item) => item.type === "receive");
    const plainTransfer = `s.handler("${prefix}receive")\n  .inputs({ ${WEI} })\n  .call(({ wei }) => s.send(${variable}.address, wei))\n  .mayRevert();`;
    const own = functions
      .filter(({ stateMutability }) => stateMutability !== "view" && stateMutability !== "pure")
      .map((item) => {
        const isOverloaded = functions.some((other) => other !== item && other.name === item.name);
        const callee = isOverloaded ? `["${signatureOf(item)}"]` : `.${item.name}`;
        return handlerOf(prefix + (isOverloaded ? signatureOf(item) : item.name), item, variable, callee, taken, enums);
      });
    return receives ? [...own, plainTransfer] : own;
  });
  const body = [
    'const users = s.actors("alice", "bob", "carol");',
    ...deployments.flatMap(({ variable, reference, args, failure }) => {
      const line = `const ${variable} = s.deploy(${[JSON.stringify(reference), ...args].join(", ")});`;
      return failure ? [`// With these arguments, ${printable(failure)}`, `// ${line}`] : [line];
    }),
    ...(handlers.some((handler) => handler.includes(": accounts"))
      ? [
          `const accounts = [${["...users", "s.deployer", ...live.map(({ variable }) => `${variable}.address`)].join(", ")}];`,
        ]
      : []),
    ADVICE,
    ...handlers.map((handler) => `\n${handler}`),
    ...(handlers.length > 0
      ? ['\ns.handler("wait")\n  .inputs({ seconds: range(1n, 604_800n) })\n  .call(({ seconds }) => s.wait(seconds));']
      : []),
  ].join("\n");
  const imports = ["arbitrary", "range"].filter((name) => body.includes(` ${name}(`));
  return [
    `/// <reference path="./${DECLARATIONS}" />`,
    `import { ${[...imports, "spec"].join(", ")} } from "cupel";`,
    "",
    `export default spec(${JSON.stringify(name)}, (s) => {`,
    body.replace(/^(?=.)/gm, "  "),
    "});",
    "",
  ].join("\n");
}

function handlerOf(
  name: string,
  item: AbiFunction,
  contract: string,
  callee: string,
  taken: readonly string[],
  enums: Enums,
): string {
  const names: string[] = [];
  const pools = item.inputs.map((input, index) => {
    let name = identifierOf(input.name?.replace(/^_+(?=[a-z])|_+$/gi, ""), index);
    while (taken.includes(name) || names.includes(name)) name += "Arg";
    names.push(name);
    return `${name}: ${poolOf(input, enums)}`;
  });
  const isPayable = item.stateMutability === "payable";
  if (isPayable) pools.push(WEI);
  const inputs = `  .inputs({ ${pools.join(", ")} })`;
  const parameters = pools.length > 0 ? `{ ${[...names, ...(isPayable ? ["wei"] : [])].join(", ")} }` : "";
  return [
    `s.handler("${name}")`,
    ...(pools.length === 0
      ? []
      : inputs.length + 2 <= LINE_WIDTH
        ? [inputs]
        : ["  .inputs({", ...pools.map((pool) => `    ${pool},`), "  })"]),
    `  .call((${parameters}) => ${contract}${isPayable ? ".payable(wei)" : ""}${callee}(${names.join(", ")}))`,
    "  .mayRevert();",
  ].join("\n");
}

function poolOf(parameter: AbiParameter, enums: Enums): string {
  const members = parameter.type === "uint8" && membersOf(parameter, enums);
  if (members) return `[${members.map((member) => `"${member}"`).join(", ")}]`;
  if (parameter.type === "address") return "accounts";
  return parameter.type === "bool" ? "[false, true]" : `arbitrary("${typeText(parameter)}")`;
}

function typeText(parameter: AbiParameter): string {
  if (!parameter.type.startsWith("tuple")) return parameter.type.replace(/^function/, "bytes24");
  return `(${componentsOf(parameter).map(typeText).join(", ")})${parameter.type.slice("tuple".length)}`;
}

import { addressOf, bytesOf, type Case, hexOf, mismatch, type Tier, withEngine } from "./vectors.ts";

interface Vector {
  X: string;
  Y: string;
  Expected: string;
}

const opcodes: Record<string, string> = {
  add: "01",
  mul: "02",
  sub: "03",
  div: "04",
  sdiv: "05",
  mod: "06",
  smod: "07",
  exp: "0a",
  signext: "0b",
  lt: "10",
  gt: "11",
  slt: "12",
  sgt: "13",
  eq: "14",
  and: "16",
  or: "17",
  xor: "18",
  byte: "1a",
  shl: "1b",
  shr: "1c",
  sar: "1d",
};
const RETURN_TOP = "5f5260205ff3";
const contract = addressOf(0xc0de);

/** The compiler folds constants, so each operand is tried both as a constant and as calldata. */
function run(opcode: string, vector: Vector, tier: Tier): string[] {
  const [x, y] = [vector.X.padStart(64, "0"), vector.Y.padStart(64, "0")];
  return [`7f${x}`, "5f35"].flatMap((pushX) =>
    [`7f${y}`, "602035"].flatMap((pushY) =>
      withEngine("osaka", tier, (evm) => {
        const code = pushX + pushY + opcode + RETURN_TOP;
        evm.state.setCode(contract, bytesOf(code));
        const { output } = evm.call({ from: addressOf(0xca11), to: contract, data: bytesOf(x + y), gas: 100_000 });
        return mismatch(`code ${code} with calldata ${x}${y}`, hexOf(output), `0x${vector.Expected.padStart(64, "0")}`);
      }),
    ),
  );
}

export function opcodeCases(file: string, vectors: Vector[]): Case[] {
  return vectors.map((vector, index) => ({
    name: `opcodes/${file} ${index}`,
    run: (tier) => (file in opcodes ? run(opcodes[file], vector, tier) : [`no opcode is known as ${file}`]),
  }));
}

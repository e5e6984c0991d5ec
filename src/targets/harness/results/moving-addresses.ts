/**
 * An address made by CREATE2 follows from the contract's bytecode, so any edit moves it, and with it all that the
 * contract creates. An exported test that wrote it down would then call nothing and pass. It looks these up instead.
 */

import type { Chain } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";

/** Set-up or one step: its lines, and the contracts that it created, in order. */
interface Stage {
  lines: string[];
  created: Address[];
}

export class MovingAddresses {
  private readonly moving = new Set<Address>();
  private readonly created = new Set<Address>();
  private readonly stages: Stage[] = [];
  private readonly used: Address[] = [];

  watch({ evm }: Chain): void {
    evm.observe({
      enter: ({ kind, depth, caller, address }) => {
        if (depth === 0 || (kind !== "create" && kind !== "create2")) return undefined;
        this.created.add(address);
        if (kind === "create2" || this.moving.has(caller)) this.moving.add(address);
        return undefined;
      },
    });
  }

  /** The expression for an address that an earlier stage created and that may move. */
  expressionOf(address: Address): string | undefined {
    if (!this.moving.has(address) || !this.stages.some(({ created }) => created.includes(address))) return undefined;
    if (!this.used.includes(address)) this.used.push(address);
    return `created[${this.used.indexOf(address)}]`;
  }

  endStage({ evm }: Chain, lines: string[]): void {
    this.stages.push({ lines, created: [...this.created].filter((address) => evm.state.codeBase(address) >= 0) });
    this.created.clear();
  }

  /** Every stage, with a recording around those whose contracts are named later. */
  lines(): string[] {
    const declaration = [
      "// These addresses change with the bytecode, so they are read as the contracts are created.",
      `address[${this.used.length}] memory created;`,
    ];
    return [
      ...(this.used.length > 0 ? declaration : []),
      ...this.stages.flatMap(({ lines, created }) => {
        const lookUps = this.used.flatMap((address, index) =>
          created.includes(address) ? `created[${index}] = createdIn(output, ${created.indexOf(address)});` : [],
        );
        if (lookUps.length === 0) return ["", ...lines];
        return [
          "",
          'ask(address(vm), abi.encodeWithSignature("startStateDiffRecording()"));',
          ...lines,
          'output = ask(address(vm), abi.encodeWithSignature("stopAndReturnStateDiff()"));',
          ...lookUps,
        ];
      }),
    ];
  }
}

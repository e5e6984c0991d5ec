/** Builds the body of one function: memory accesses, calls and structured control, around folded values. */

import { I32, I64, type Signature, type ValueType } from "./binary.ts";
import { IMPORTS, type ImportName, importIndex } from "./imports.ts";
import { i32, Node, NodeRole, Op, splitSum } from "./node.ts";
import { LimbValues } from "./values.ts";

export type CodePlace = Node | number;

export class Builder extends LimbValues {
  readonly parameters: readonly Node[];
  readonly body: Node[] = this.current;
  /** How many conditional blocks enclose what is being built. A value made in one is unknown after it. */
  conditionalDepth = 0;

  constructor(signature: Signature) {
    super();
    this.parameters = signature.params.map((type, index) => {
      const parameter = new Node(NodeRole.Parameter, Op.LocalGet, type);
      parameter.immediate = index;
      return parameter;
    });
  }

  #access(
    role: NodeRole,
    op: number,
    type: ValueType | undefined,
    place: CodePlace,
    offset: number,
    value?: Node,
  ): Node {
    let base = i32(0);
    let total = offset;
    if (typeof place === "number") total += place;
    else if (place.value !== undefined) total += Number(place.value);
    else {
      const [root, addend] = splitSum(place);
      total += Number(addend) | 0;
      base = total < 0 ? this.add(root, total) : root;
    }
    const node = this.append(role, op, type, value === undefined ? [base] : [base, value]);
    node.immediate = Math.max(total, 0);
    return node;
  }

  load8(place: CodePlace, offset = 0): Node {
    return this.#access(NodeRole.Load, Op.Load8, I32, place, offset);
  }

  load16(place: CodePlace, offset = 0): Node {
    return this.#access(NodeRole.Load, Op.Load16, I32, place, offset);
  }

  load32(place: CodePlace, offset = 0): Node {
    return this.#access(NodeRole.Load, Op.Load32, I32, place, offset);
  }

  load64(place: CodePlace, offset = 0): Node {
    return this.#access(NodeRole.Load, Op.Load64, I64, place, offset);
  }

  store(place: CodePlace, value: Node, offset = 0): void {
    this.#access(NodeRole.Effect, value.type === I32 ? Op.Store32 : Op.Store64, undefined, place, offset, value);
  }

  store8(place: CodePlace, value: Node, offset = 0): void {
    this.#access(NodeRole.Effect, Op.Store8, undefined, place, offset, value);
  }

  store16(place: CodePlace, value: Node, offset = 0): void {
    this.#access(NodeRole.Effect, Op.Store16, undefined, place, offset, value);
  }

  /** Clears sixteen bytes. */
  storeZeros(place: CodePlace, offset: number): void {
    this.#access(NodeRole.Effect, Op.StoreZeros, undefined, place, offset);
  }

  #effect(op: number, operands: readonly Node[], immediate = 0, type?: ValueType): Node {
    const node = this.append(NodeRole.Effect, op, type, operands);
    node.immediate = immediate;
    return node;
  }

  call(name: ImportName, ...operands: Node[]): Node {
    const signature: Signature = IMPORTS[name];
    return this.#effect(Op.Call, operands, importIndex(name), signature.result);
  }

  /** The value if the condition holds, and otherwise the result of the call. */
  callUnless(condition: Node, value: Node, name: ImportName, operand: Node): Node {
    if (condition.value !== undefined) return condition.bits === 0 ? this.call(name, operand) : value;
    const node = this.#effect(Op.CallUnless, [condition, value, operand], importIndex(name), value.type);
    node.likely = true;
    return node;
  }

  callIndirect(tableIndex: Node, operands: readonly Node[]): Node {
    return this.#effect(Op.CallIndirect, [...operands, tableIndex], 0, I32);
  }

  tailCall(functionIndex: number, operands: readonly Node[]): void {
    this.#effect(Op.TailCall, operands, functionIndex);
  }

  tailCallIndirect(tableIndex: Node, operands: readonly Node[]): void {
    this.#effect(Op.TailCallIndirect, [...operands, tableIndex]);
  }

  return(value: number): void {
    this.#effect(Op.Return, [i32(value)]);
  }

  /** Only a branch may follow, since values made before would see the new parameters. */
  setParameters(values: readonly Node[]): void {
    this.#effect(Op.SetParameters, values);
  }

  #nest(op: number, operands: readonly Node[], build: (label: Node) => void, likely?: boolean): void {
    const outer = this.current;
    const label = this.#effect(op, operands);
    label.likely = likely;
    label.body = [];
    this.current = label.body;
    build(label);
    this.current = outer;
  }

  block(build: (label: Node) => void): void {
    this.#nest(Op.Block, [], build);
  }

  /** No value made before the loop may be used in it. */
  loop(build: (label: Node) => void): void {
    this.#nest(Op.Loop, [], build);
  }

  when(condition: Node, build: () => void, likely?: boolean): void {
    if (condition.bits === 0) return;
    this.conditionalDepth++;
    if (condition.value === undefined) this.#nest(Op.If, [condition], build, likely);
    else build();
    this.conditionalDepth--;
  }

  /** V8 then moves the block out of the way, and saves registers for its calls only inside it. */
  rarely(condition: Node, build: () => void): void {
    this.when(condition, build, false);
  }

  branch(label: Node): void {
    this.#effect(Op.Branch, []).targets = [label];
  }

  /** For a branch that is rarely taken. */
  branchIf(condition: Node, label: Node): void {
    if (condition.bits === 0) return;
    const node = this.#effect(Op.BranchIf, [condition]);
    node.targets = [label];
    node.likely = false;
  }

  /** The last label is the default. */
  branchTable(index: Node, labels: readonly Node[]): void {
    this.#effect(Op.BranchTable, [index]).targets = labels;
  }

  /** Builds at the start of the current block, for checks that depend on what came after. */
  prepend(build: () => void): void {
    const later = this.current.splice(0);
    build();
    for (const node of later) this.current.push(node);
  }
}

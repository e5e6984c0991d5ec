/**
 * Marks the whole condition of an `if` that nearly never holds. The build turns it into a branch hint. V8 then moves
 * the block out of the way, and saves registers for its calls only inside it.
 */
export function rare(condition: bool): bool {
  return condition;
}

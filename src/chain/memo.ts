/** Remembers a pure function's results. It starts afresh when full, so that memory stays flat. */
export function memoize<Key, Value>(compute: (key: Key) => Value, capacity = 4096): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) {
      value = compute(key);
      if (known.size >= capacity) known.clear();
      known.set(key, value);
    }
    return value;
  };
}

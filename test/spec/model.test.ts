import fc from "fast-check";
import { expect, test } from "vitest";
import { Model } from "../../src/targets/spec/core/model.ts";

const initial = () => ({
  count: 0n,
  list: [{ n: 1 }, { n: 2 }] as { n: number }[],
  byKey: new Map<number, { n: number }>([[0, { n: 0 }]]),
  members: new Set<number>([5]),
  fields: { a: 1 } as Record<string, number>,
});
type State = ReturnType<typeof initial>;

const edits: ((state: State, n: number) => unknown)[] = [
  (state, n) => Object.assign(state, { count: state.count + BigInt(n) }),
  (state, n) => state.list.push({ n }),
  (state) => state.list.pop(),
  (state) => state.list.shift(),
  (state, n) => state.list.splice(n % 3, 1, { n }, { n: -n }),
  (state) => state.list.sort((a, b) => b.n - a.n),
  (state, n) => Object.assign(state.list, { length: Math.min(n, state.list.length) }),
  (state, n) => Object.assign(state, { list: state.list.filter((item) => item.n !== n) }),
  (state, n) => state.list.length > 0 && Object.assign(state.list[n % state.list.length], { n }),
  (state, n) => state.byKey.set(n, state.list[0] ?? { n }),
  (state, n) => state.byKey.delete(n),
  (state) => state.byKey.clear(),
  (state, n) => [...state.byKey.values()].map((item) => Object.assign(item, { n: item.n + n })),
  (state, n) => Object.assign(state, { members: new Set([n, ...state.members]) }),
  (state, n) => state.members.add(n),
  (state, n) => state.members.delete(n),
  (state, n) => Object.assign(state.fields, { [`k${n}`]: n }),
  (state, n) => delete state.fields[`k${n}`],
];

/** Order counts, since a spec may draw from any of these by index. */
const show = (state: State) =>
  JSON.stringify([`${state.count}`, state.list, [...state.byKey], [...state.members], Object.entries(state.fields)]);

function open() {
  const model = new Model();
  const state = model.add(initial());
  model.seal();
  return { model, state };
}

const history = fc.array(fc.tuple(fc.constantFrom(...edits), fc.nat(5)), { maxLength: 30 });

test("it behaves like the plain value, and shows and returns to every mark", () => {
  fc.assert(
    fc.property(history, (steps) => {
      const { model, state } = open();
      const plain = initial();
      const marks = steps.map(([edit, n]) => {
        const point = { mark: model.mark(), text: show(plain) };
        edit(plain, n);
        model.change(() => edit(state, n));
        // Looking repairs the order, so some steps go unseen.
        if (n % 2 === 0) expect(show(state)).toBe(show(plain));
        return point;
      });
      for (const { mark, text } of marks) expect(model.viewAt(mark, () => show(state))).toBe(text);
      expect(show(state)).toBe(show(plain));
      for (const { mark, text } of marks.reverse()) {
        model.rewind(mark);
        expect(show(state)).toBe(text);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a saved state goes on in another instance as it does in its own, shared objects included", () => {
  fc.assert(
    fc.property(history, history, (first, second) => {
      const [own, other] = [open(), open()];
      for (const [edit, n] of first) own.model.change(() => edit(own.state, n));
      const mark = own.model.mark();
      for (const { model, state } of [own, other]) for (const [edit, n] of second) model.change(() => edit(state, n));
      own.model.rewind(mark);
      other.model.reset(own.model.save());
      for (const { model, state } of [own, other]) for (const [edit, n] of second) model.change(() => edit(state, n));
      expect(show(other.state)).toBe(show(own.state));
      other.model.reset();
      expect(show(other.state)).toBe(show(initial()));
    }),
    { seed: 2, numRuns: 500 },
  );
});

test("a watch goes stale after any update, since a check may read a container that it holds itself", () => {
  const { model, state } = open();
  const [reader, stranger] = [model.watch(), model.watch()];
  reader.begin();
  expect(state.byKey.size).toBe(1);
  reader.end();
  stranger.begin();
  stranger.end();
  expect([reader.stale, stranger.stale]).toEqual([false, false]);
  model.change(() => state.members.add(1));
  expect([reader.stale, stranger.stale]).toEqual([true, true]);
});

test("it refuses writes outside an update, and values that it could not save", () => {
  const { model, state } = open();
  expect(() => state.list.push({ n: 0 })).toThrow(/only change during set-up and in a handler's update/);
  expect(() => model.change(() => Object.assign(state, { when: new Date(0) }))).toThrow(/cannot keep a Date/);
});

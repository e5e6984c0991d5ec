/** What is known of each comparison, in flat arrays with open addressing: a logged call may look up thousands. */
export class SiteTable {
  /** A bit for each outcome. */
  seen = new Uint8Array(0);
  /** These two describe the closest sequence so far. */
  distance = new Float64Array(0);
  length = new Int32Array(0);
  /** One more than the site without its outcome; 0 for an empty row. */
  private keys = new Int32Array(0);
  private shift = 0;
  private used = 0;

  constructor() {
    this.allocate(1024);
  }

  clear(): void {
    this.allocate(this.keys.length);
  }

  /** Makes the row if there is none, which may replace the arrays and move the other rows. */
  rowOf(site: number): number {
    const key = ((site >>> 1) + 1) | 0;
    const { keys } = this;
    let row = Math.imul(key, 0x9e3779b1) >>> this.shift;
    for (; keys[row] !== 0; row = (row + 1) & (keys.length - 1)) if (keys[row] === key) return row;
    if (2 * this.used >= keys.length) {
      this.grow();
      return this.rowOf(site);
    }
    this.used++;
    keys[row] = key;
    return row;
  }

  set(site: number, seen: number, distance: number, length: number): void {
    const row = this.rowOf(site);
    this.seen[row] = seen;
    this.distance[row] = distance;
    this.length[row] = length;
  }

  private allocate(rows: number): void {
    this.keys = new Int32Array(rows);
    this.seen = new Uint8Array(rows);
    this.distance = new Float64Array(rows).fill(Number.POSITIVE_INFINITY);
    this.length = new Int32Array(rows);
    this.shift = Math.clz32(rows) + 1;
    this.used = 0;
  }

  private grow(): void {
    const { keys, seen, distance, length } = this;
    this.allocate(2 * keys.length);
    for (const [row, key] of keys.entries())
      if (key !== 0) this.set((key - 1) << 1, seen[row], distance[row], length[row]);
  }
}

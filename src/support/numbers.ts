/** `1,234,567`. `toLocaleString` would load locale data, which takes a twentieth of a short run. */
export function grouped(count: number | string): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, noun: string, plural: string = `${noun}s`): string {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

/** Reads `12`, `1_000`, `0xff`, `1e18` and `1.5e18` exactly. */
export function parseInteger(text: string): bigint | undefined {
  const plain = text.trim().replaceAll("_", "");
  if (/^0x[0-9a-f]{1,100}$/i.test(plain)) return BigInt(plain);
  const match = /^(\d{1,100})(?:\.(\d{1,100}))?(?:e\+?(\d{1,2}))?$/i.exec(plain);
  if (!match) return undefined;
  const [, whole, fraction = "", exponent = "0"] = match;
  const scaled = BigInt(whole + fraction) * 10n ** BigInt(exponent);
  const divisor = 10n ** BigInt(fraction.length);
  return scaled % divisor === 0n ? scaled / divisor : undefined;
}

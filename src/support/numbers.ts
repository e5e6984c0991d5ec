/** `1,234,567`. `toLocaleString` would load locale data, which takes a twentieth of a short run. */
export function grouped(count: number | string): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * Sends what a spec prints to standard error, until the returned function is called, so that standard output holds
 * the report alone. The output of worker threads passes through here too.
 */
export function reserveStandardOutput(): () => void {
  const { write } = process.stdout;
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return () => {
    process.stdout.write = write;
  };
}

/** A doc comment as one line of prose, without its tags and inline config. */
export function describeDoc(doc: string | undefined): string | undefined {
  const lines = (doc ?? "").split("\n").filter((line) => !line.includes("forge-config:"));
  const text = lines.join(" ").replace(/@(notice|dev|title)\b/g, "");
  return text.replace(/\s+/g, " ").trim() || undefined;
}

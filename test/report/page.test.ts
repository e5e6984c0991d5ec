import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cupel, tempProject } from "../support/index.ts";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

const root = tempProject("test/report/fixtures/hostile");
const file = join(root, "report.html");

beforeAll(() =>
  cupel(["fuzz", root, "--calls", "5000", "--workers", "1", "--html", file, "--junit", join(root, "junit.xml")]),
);

test("the page is one file, with no script and no path of this machine", () => {
  const text = readFileSync(file, "utf8");
  expect(text).toContain("1 finding.");
  expect(text).not.toMatch(/<script|<link|<img/);
  expect(text).not.toContain(root);
});

function inChromium() {
  let browser: Browser;
  let page: Page;
  const incidents: string[] = [];
  beforeAll(async () => {
    const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
    browser = await chromium.launch({ executablePath, args });
    page = await browser.newPage();
    page.on("request", (request) => request.isNavigationRequest() || incidents.push(request.url()));
    page.on("console", (message) => incidents.push(message.text()));
    await page.goto(pathToFileURL(file).href);
  });
  afterAll(() => browser.close());
  const textOf = async (selector: string) => (await page.locator(selector).allTextContents()).join("\n");

  test("markup in reasons, labels, keys, events and sources is shown as text", async () => {
    expect(await textOf(".finding .message")).toContain("<script>alert(1)</script>");
    expect(await textOf(".finding .trace")).toContain("</summary><script>");
    expect(await textOf(".finding .changes")).toContain("<i>key</i>");
    expect(await textOf(".finding .step")).toContain("<b>al\\x1b[2Jice</b>");
    expect(await textOf(".matrix")).toContain("<img src=x onerror=alert(1)>");
    expect(await textOf("#s0-8")).toContain("</code></div><img src=x");
    expect(await page.locator("script, img").count()).toBe(0);
    expect(incidents).toEqual([]);
  });

  test("lines that succeeded, only reverted and never ran look different", async () => {
    const lines = [23, 33, 39].map((line) => page.locator(`#s0-${line}`));
    expect(await Promise.all(lines.map((line) => line.getAttribute("class")))).toEqual([
      "line ran",
      "line undone",
      "line missed",
    ]);
    const colours = await Promise.all(
      lines.map((line) => line.evaluate((node) => getComputedStyle(node).backgroundColor)),
    );
    expect(new Set(colours).size).toBe(3);
  });

  test("a blocked branch shows its closest operands, and leads to its line", async () => {
    const row = page.locator(".blocked tr", { hasText: "+ level > 1000" });
    expect(await row.locator(".comparison").textContent()).toMatch(/^25[56] > 1000$/);
    await row.locator("a").click();
    expect(await textOf(":target")).toContain("> 1000");
  });

  test("it has the replay command, check counts, callers and a chart", async () => {
    expect(await textOf(".command")).toContain("cupel replay .cupel/findings/");
    expect(await textOf("#properties tr")).toMatch(/echidna_lowheld5,\d{3}/);
    expect(await textOf(".matrix th")).toContain("0x20000");
    expect((await page.locator("svg .series").boundingBox())?.height).toBeGreaterThan(50);
  });

  test("it fits a phone", async () => {
    await page.setViewportSize({ width: 375, height: 700 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  });

  test("the JUnit file is well-formed XML", async () => {
    const message = await page.evaluate(
      (xml) => {
        const parsed = new DOMParser().parseFromString(xml, "text/xml");
        return (
          parsed.querySelector("parsererror")?.textContent ?? parsed.querySelector("failure")?.getAttribute("message")
        );
      },
      readFileSync(join(root, "junit.xml"), "utf8"),
    );
    expect(message).toContain("<script>alert(1)</script> ]]>");
  });
}

if (executablePath) describe("in Chromium", inChromium);
else process.stderr.write("Left out: the HTML report's browser tests, since chromium is not on the PATH.\n");

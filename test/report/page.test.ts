import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cupel, tempProject, writeFiles } from "../support/index.ts";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

const hasPdfReader = spawnSync("pdftotext", ["-v"]).error === undefined;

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

  describe("with long names, many callers and a long message", () => {
    const crowded = tempProject("test/report/fixtures/crowded");
    let terminal: string;
    beforeAll(async () => {
      const flags = ["--calls", "3000", "--workers", "1", "--html", "report.html", "--sarif", "report.sarif"];
      terminal = (await cupel(["fuzz", ...flags], { cwd: crowded })).stdout;
    });
    const open = async () => {
      const crowdedPage = await browser.newPage();
      await crowdedPage.goto(pathToFileURL(join(crowded, "report.html")).href);
      return crowdedPage;
    };

    test("a finding shows who gained and lost, and what its handler called", async () => {
      expect(terminal).toMatch(/Impact:\n +mallory +\+100,004 USDC\n +Pool +-100,004 USDC\n/);
      expect(terminal).toContain("↳ Pool.payOut(12500500000 [≈1.25e10])  from mallory");
      const shown = await open();
      expect(await shown.locator(".impact").innerText()).toMatch(/mallory\s+\+100,004 USDC/);
      expect(await shown.locator(".made").first().innerText()).toMatch(/Pool.payOut\(12500500000\) from mallory/);
    });

    test("the file that the page carries replays", async () => {
      const link = await (await open()).locator(".download").getAttribute("href");
      writeFiles(crowded, { "saved.json": await (await fetch(link ?? "")).text() });
      expect((await cupel(["replay", "saved.json"], { cwd: crowded })).status).toBe(1);
    });

    test.each([390, 1280])("at %i px nothing is out of sight, tiny or broken inside a word", async (width) => {
      const shown = await open();
      await shown.setViewportSize({ width, height: 800 });
      const measured = await shown.evaluate(() => {
        const all = (selector: string) => [...document.querySelectorAll(selector)];
        const name = all("#properties code").find((node) => node.textContent === "invariant_authorization");
        return {
          page: document.documentElement.scrollWidth,
          scrolling: all("section > .scroll").filter((node) => node.scrollWidth > node.clientWidth + 1).length,
          label: Math.min(...all("svg text").map((node) => node.getBoundingClientRect().height)),
          message: all(".message")[0].getBoundingClientRect().height,
          lines: new Set([...(name?.getClientRects() ?? [])].map(({ top }) => Math.round(top))).size,
          callers: new Set(all(".matrix th").map((node) => node.textContent)).size,
        };
      });
      expect(measured).toMatchObject({ page: width, scrolling: 0, lines: 1, callers: 11 });
      expect(measured.label).toBeGreaterThan(11);
      expect(measured.message).toBeLessThan(500);
    });

    test.runIf(hasPdfReader)("on A4 it has every caller, and all that is folded", async () => {
      const shown = await open();
      await shown.evaluate(() => {
        for (const folded of document.querySelectorAll("details")) folded.open = false;
      });
      const pdf = join(crowded, "report.pdf");
      await shown.pdf({ path: pdf, format: "A4" });
      const text = execFileSync("pdftotext", ["-raw", pdf, "-"], { encoding: "utf8" }).replace(/\s+/g, "");
      for (const header of await shown.locator(".matrix th").allTextContents()) {
        expect(text.split("Allcallers")[1], header).toContain(header.replace("All callers", "").replace("Handler", ""));
      }
      expect(text.match(/emitTransfer\(Pool,mallory/g)).toHaveLength(8);
      expect(text).toContain("lastLineOfThePool=payouts;");
    });

    test("its SARIF names the rule, the line and the calls", () => {
      const [{ tool, results }] = JSON.parse(readFileSync(join(crowded, "report.sarif"), "utf8")).runs;
      const [{ ruleId, ruleIndex, locations, codeFlows, message }] = results;
      expect([results.length, tool.driver.rules[ruleIndex].id]).toEqual([1, ruleId]);
      expect(locations[0].physicalLocation).toMatchObject({
        artifactLocation: { uri: "Crowded.t.sol" },
        region: { startLine: 87 },
      });
      expect(codeFlows[0].threadFlows[0].locations).toHaveLength(8);
      expect(message.text.length).toBeLessThan(5000);
    });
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

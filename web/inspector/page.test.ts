// Drives the committed bundle in Chromium, against the Go host of internal/inspect/showcase.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import type { Browser, Page } from "playwright-core";
import { launch, shows, watch } from "../test/browser/chromium.js";

const token = "sésame+ouvre/toi";
const markup = "<img src=x onerror=alert(1)>";

const host = spawn("go", ["run", "./internal/inspect/showcase"], {
  cwd: fileURLToPath(new URL("../..", import.meta.url)),
  env: { ...process.env, TROUPE_ADMIN_TOKEN: token },
  stdio: ["pipe", "pipe", "inherit"],
});
let url: string;
let browser: Browser;

before(async () => {
  const failure = once(host, "exit").then(() => assert.fail("the host did not start"));
  url = String(await Promise.race([once(host.stdout, "data"), failure])).trim();
  browser = await launch();
});

after(async () => {
  host.stdin.end();
  await browser?.close();
});

/** Runs a visit, which must raise no error, keep to the page's own addresses, and put the token in none. */
async function visit(address: string, steps: (page: Page, requests: string[]) => Promise<void>) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const faults = watch(page);
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(address);
  await steps(page, requests);
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(faults, []);
  assert.deepEqual(
    [...requests, page.url()].filter((request) => !request.startsWith(url) || request.includes("ouvre")),
    [],
  );
  await page.close();
}

const row = (page: Page, id: string, text: string | RegExp) => page.locator(`#${id} tr.pick`, { hasText: text });
const picture = (page: Page) => page.locator("#map").evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());

test("it asks for the token, and keeps it until told to forget", () =>
  visit(`${url}/`, async (page) => {
    await page.fill("#token", "wrong");
    await page.keyboard.press("Enter");
    await shows(page, "refusal", "does not take");
    await page.fill("#token", token);
    await page.keyboard.press("Enter");
    await shows(page, "matches", "arena");
    await page.reload();
    await shows(page, "matches", "arena");
    await page.click("#forget");
    await shows(page, "login", "admin token");
    assert.equal(await page.textContent("#matches"), "");
  }));

test("it follows a live match as one client gets it", () =>
  visit(`${url}#token=${token}`, async (page, requests) => {
    await page.fill("#find", "cleo");
    await shows(page, "matches", /[1-9][\d.]* k?B\/s sent.*1 to 1 of 1/);
    await row(page, "matches", "arena").click();
    await row(page, "clients", "bob").click();
    await shows(page, "traffic", /To bob.*Hero\.\(x\) property/);
    await page.click("#traffic >> text=Received");
    await shows(page, "traffic", /From bob.*Hero input/);
    await row(page, "classes", "Controller").click();
    await row(page, "classes", "of ann").click();
    await shows(page, "actor", "bob does not have it: it is relevant only to its owner");
    await page.click("text=view as this client");
    await shows(page, "actor", /ann has it.*autonomous on this client/);
    const first = await picture(page);
    while ((await picture(page)) === first) await page.waitForResponse(/\/map/);

    await page.click("#pause");
    await page.waitForTimeout(300);
    const asked = requests.length;
    await page.click("#traffic >> text=Classes");
    await page.waitForTimeout(700);
    assert.equal(requests.length, asked, "a paused page asks for nothing");
  }));

test("it shows markup as text, explains a clicked actor, and outlasts the match", () =>
  visit(`${url}#token=${token}`, async (page) => {
    await row(page, "matches", `still in ${markup}`).click();
    await row(page, "clients", markup).click();
    await shows(page, "drops", markup);
    await shows(page, "traffic", `To ${markup}`);
    await row(page, "classes", "Zoo").click();
    await row(page, "classes", /#\d+has/).click();
    await shows(page, "actor", `one_string"${markup}"sent`);

    const box = await page.locator("#map").boundingBox();
    assert(box);
    await page.mouse.click(box.x + box.width - 36, box.y + box.height / 2); // The fitted map ends at the far actor.
    await shows(page, "actor", `${markup} does not have it: it is out of range: 1000.0 m`);
    await page.fill("#actor-id", "99999");
    await page.keyboard.press("Enter");
    await shows(page, "actor", "#99999 has ended, or never existed");

    const id = await page.textContent("#trail code");
    const headers = { Authorization: `Bearer ${Buffer.from(token).toString("latin1")}` };
    await fetch(new URL(`v1/matches/${id}`, url), { method: "DELETE", headers });
    await shows(page, "notice", "The match has ended");
    await page.reload();
    await shows(page, "ended", "This match has ended");
  }));

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Page } from "playwright-core";

/** How long anything that a test waits for may take, on a busy machine. */
const patience = 60_000;

export function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(found, "there is no chromium on PATH; install it, or set CHROMIUM to its path");
  return found;
}

/** With these it draws in software, and resolves no name. */
export const flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

export const launch = () => chromium.launch({ executablePath: findChromium(), args: flags });

/** Returns a list that gets a page's exceptions and all that it logs, such as a breach of its policy, but for failed requests. */
export function watch(page: Page): string[] {
  const faults: string[] = [];
  page.setDefaultTimeout(patience);
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => /Failed to load resource/.test(message.text()) || faults.push(message.text()));
  return faults;
}

/** Waits until the element with an id is visible, and has some text. */
export const shows = (page: Page, id: string, text: string | RegExp) =>
  page.locator(`#${id}`, { hasText: text }).waitFor();

/** Waits until a function that runs in the page returns something true, and returns that. */
export async function until(page: Page, fn, argument?) {
  return (await page.waitForFunction(fn, argument, { polling: 20 })).jsonValue();
}

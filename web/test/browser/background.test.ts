// Hides tabs behind another for a minute, in a Chromium that throttles them as a person's does.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { shows, until, watch } from "./chromium.js";
import { begin, enter, hero, rest, standsAt, stats, walk } from "./player.js";
import { play } from "./programs.js";
import { ordinaryWindow } from "./window.js";

const minute = 60_000;

const visibility = (page, state) => until(page, (state) => document.visibilityState === state, state);

test("a tab that is hidden for a minute comes back to the present, over either transport", async (t) => {
  const { url } = await play(t);
  const window = await ordinaryWindow(t);
  const [blank] = window.pages();
  const tabs = [];
  for (const transport of ["webtransport", "websocket"]) {
    const page = await window.newPage();
    tabs.push({ page, transport, faults: watch(page) });
    await enter(page, `${url}?transport=${transport}`, transport);
    if (tabs.length === 1) await begin(1, page);
    await shows(page, "health", "100");
  }
  await blank.bringToFront();
  for (const tab of tabs) {
    await visibility(tab.page, "hidden");
    tab.before = { ...(await stats(tab.page)), hero: await hero(tab.page) };
    await tab.page.evaluate(`
      globalThis.counts = { frames: 0, timers: 0 };
      requestAnimationFrame(() => counts.frames++);
      setInterval(() => counts.timers++, 10);
    `);
  }
  assert.notEqual(tabs[0].before.hero.ref, tabs[1].before.hero.ref, "each tab of a window is another player");
  const hidden = sleep(minute);

  // Meanwhile a player joins and walks to the middle of the map, which both must show afterwards.
  const cat = await window.newPage();
  watch(cat);
  await enter(cat, url, "Cat");
  await shows(cat, "health", "100");
  await walk(cat, "KeyW", 19.2);
  await walk(cat, "KeyD", -1);
  await walk(cat, "KeyS", 8.8);
  const moved = await rest(cat);
  await blank.bringToFront();
  await hidden;

  for (const { page, transport, before, faults } of tabs) {
    const { frames, timers } = await page.evaluate("counts");
    t.diagnostic(`${transport}: ${frames} frames and ${timers} turns of a 10 ms timer while hidden`);
    assert.equal(frames, 0, "it has had no frame");
    assert.ok(timers < 600, `its timers were throttled, yet one ran ${timers} times`);

    await page.bringToFront();
    const first = await page.evaluate(() =>
      new Promise(requestAnimationFrame).then(() => arena.session.client.stats()),
    );
    assert.equal(first.transport, transport);
    assert.ok(first.viewTick - before.serverTick > 55 * 30, "its first frame shows the present");
    assert.deepEqual(await hero(page), before.hero);
    await standsAt(page, moved);
    await walk(page, "KeyS", before.hero.y - 1);
    assert.ok((await rest(page)).y < before.hero.y - 0.9, "the server takes its input");
    assert.deepEqual(
      faults.filter((fault) => !/client_stalled/.test(fault)),
      [],
    );
  }
});

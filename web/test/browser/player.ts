// What a person does on the arena's page, and what that page has. It acts only through the keyboard and the mouse.
import type { Page } from "playwright-core";
import { shows, until } from "./chromium.js";

/** It is small, since the canvas is drawn in software. */
export const viewport = { width: 840, height: 480 };

export async function enter(page: Page, url: string, nickname: string) {
  await page.goto(url);
  await page.fill("#nickname", nickname);
  await page.keyboard.press("Enter");
}

/** Gets ready, and waits until everybody has a hero in a round. */
export async function begin(round: number, ...pages: Page[]) {
  for (const page of pages) await page.getByRole("button", { name: "I'm ready" }).click();
  for (const page of pages) {
    await shows(page, "round", `Round ${round}`);
    await shows(page, "health", "100");
  }
}

/** Returns where a page shows a hero, by default its own, once it does. */
export function hero(page: Page, ref = 0) {
  return until(
    page,
    (ref) => {
      const { client } = arena.session;
      const shown = client?.display(ref || client.player.pawn);
      return shown && { ref: ref || client.player.pawn, x: shown.position.x, y: shown.position.y };
    },
    ref,
  );
}

/** Waits until a page has a hero standing at a place. */
export function standsAt(page: Page, place) {
  return until(
    page,
    ({ ref, x, y }) => arena.session.client?.display(ref)?.position.distance({ x, y, z: 0 }) < 0.02,
    place,
  );
}

/** Waits until the server has confirmed that a page's hero stands still, and returns where. */
export async function rest(page: Page) {
  await until(page, () => {
    const { client } = arena.session;
    const { position, velocity } = client.read(client.player.pawn);
    return velocity.length() === 0 && client.display(client.player.pawn).position.distance(position) < 0.001;
  });
  const { tick } = await stats(page);
  await until(page, (tick) => arena.session.client.stats().serverTick > tick, tick);
  return hero(page);
}

const ways = { KeyD: ["x", 1], KeyA: ["x", -1], KeyW: ["y", 1], KeyS: ["y", -1] };

/** Holds a key until the hero has come to a line, or passed it. */
export async function walk(page: Page, key: keyof typeof ways, line: number) {
  await page.keyboard.down(key);
  await until(
    page,
    ([axis, sign, line]) => {
      const { client } = arena.session;
      return sign * (client.read(client.player.pawn).position[axis] - line) >= 0;
    },
    [...ways[key], line],
  );
  await page.keyboard.up(key);
}

/** Returns the point of the window that shows a place, and the colour that is drawn there. */
export function screenAt(page: Page, place) {
  return page.evaluate(({ x, y }) => {
    const [corner, next] = [arena.view.camera.toGround(0, 0), arena.view.camera.toGround(1, 0)];
    const at = { x: (x - corner.x) / (next.x - corner.x), y: (corner.y - y) / (next.x - corner.x) };
    const [red, green, blue] = document.querySelector("canvas").getContext("2d").getImageData(at.x, at.y, 1, 1).data;
    return { ...at, red, green, blue };
  }, place);
}

export const stats = (page: Page) => page.evaluate(() => arena.session.client.stats());

/** Waits until the camera has caught up with a hero that stands still. */
export function cameraRests(page: Page) {
  return page.evaluate(async () => {
    for (let last, now; !last || now.distance(last) > 0.002; ) {
      await new Promise(requestAnimationFrame);
      [last, now] = [now, arena.view.camera.toGround(0, 0)];
    }
  });
}

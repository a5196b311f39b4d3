// The arena in a browser, as "troupe play" serves it. Its HTML and CSS are in examples/arena/page.
//
//   game/        the behaviours, which mirror those of examples/arena
//   pb/          the schema's types, from "go generate"
//   view/        the canvas
//   ui/          the elements over it
//   keyboard.ts  the player's controls
//   session.ts   joining, and joining again
import { byId } from "../inspector/dom.js";
import { arenaGame } from "./game/game.js";
import { standing } from "./game/scoreboard.js";
import { Keyboard } from "./keyboard.js";
import * as pb from "./pb/arena.troupe.js";
import { Session } from "./session.js";
import { Door } from "./ui/door.js";
import { Feed } from "./ui/feed.js";
import { renderHud } from "./ui/hud.js";
import { NetworkPanel } from "./ui/network.js";
import { renderScores, toggleReady } from "./ui/scores.js";
import { View } from "./view/view.js";

/** The milliseconds between two renderings of the elements, which need not keep up with the canvas. */
const renderEvery = 50;

const canvas = byId<HTMLCanvasElement>("view");
const view = new View(canvas);
const keyboard = new Keyboard(canvas, view.camera);
const feed = new Feed();
const network = new NetworkPanel();
const session = new Session(
  arenaGame((ctx) => keyboard.controls(ctx), {
    ...view.effects.observer,
    kill: (_, kill) => feed.add(kill),
    mispredicted: () => network.mispredictions++,
  }),
);
const door = new Door(session);

byId("ready").addEventListener("click", () => session.client && toggleReady(session.client));
Object.assign(globalThis, { arena: { session, view, pb } }); // To explore from the browser's console.

let renderedAt = -renderEvery;
requestAnimationFrame(function frame(now) {
  requestAnimationFrame(frame);
  const { client } = session;
  client?.update(); // The behaviours' callbacks run in here.
  keyboard.playing = client !== undefined && standing(client)?.phase === pb.Phase.PLAYING;
  view.draw(client, now);

  if (now < renderedAt + renderEvery) return;
  renderedAt = now;
  door.render();
  if (!client) return;
  renderHud(client, feed);
  renderScores(client, keyboard.holds("scores"));
  feed.render(client.player.id, now);
  network.render(client, now);
});

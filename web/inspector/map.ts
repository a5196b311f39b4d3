import type { Dot } from "./api.js";
import { Camera } from "./camera.js";
import { byId, type Child, h, show } from "./dom.js";
import { count, short } from "./format.js";
import { Painter, type Scene } from "./paint.js";
import { href } from "./place.js";

/** Within how many pixels a click finds an actor, and beyond how many it is a drag. */
const reach = 14;
const slack = 4;

/** The canvas, and what the pointer does on it. */
export class MapView {
  readonly camera = new Camera();
  readonly #canvas = byId<HTMLCanvasElement>("map");
  #scene: Scene | undefined;
  #drag: { x: number; y: number; moved: boolean } | undefined;

  constructor() {
    const canvas = this.#canvas;
    const redrawing =
      <E>(act: (event: E) => void) =>
      (event: E) => {
        act(event);
        this.#draw();
      };
    new ResizeObserver(() => this.#draw()).observe(canvas);
    byId("fit").onclick = redrawing(() => this.camera.reset());
    byId("zoom-in").onclick = redrawing(() => this.camera.zoom(1.5));
    byId("zoom-out").onclick = redrawing(() => this.camera.zoom(1 / 1.5));
    canvas.onwheel = redrawing((event: WheelEvent) => {
      event.preventDefault();
      this.camera.zoom(2 ** (-event.deltaY / 400), event.offsetX, event.offsetY);
    });
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#drag = { x: event.offsetX, y: event.offsetY, moved: false };
    };
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = (event) => {
      const dot = this.#drag?.moved === false && this.#under(event);
      if (dot) location.hash = href({ actor: dot.id });
    };
    canvas.onlostpointercapture = () => {
      this.#drag = undefined;
    };
  }

  show(scene: Scene | undefined): void {
    this.#scene = scene;
    show("legend", scene && legend(scene));
    this.#draw();
  }

  #move(event: PointerEvent): void {
    const drag = this.#drag;
    if (!drag) {
      const dot = this.#under(event);
      this.#canvas.title = dot ? `${short(this.#scene?.map.classes[dot.class]?.name ?? "")} #${dot.id}` : "";
    } else if (drag.moved || Math.hypot(event.offsetX - drag.x, event.offsetY - drag.y) > slack) {
      this.camera.pan(event.offsetX - drag.x, event.offsetY - drag.y);
      this.#drag = { x: event.offsetX, y: event.offsetY, moved: true };
      this.#draw();
    }
  }

  #under(event: PointerEvent): Dot | undefined {
    const map = this.#scene?.map;
    let [nearest, least]: [Dot | undefined, number] = [undefined, reach];
    for (const dot of map?.dots ?? []) {
      const [x, y] = this.camera.toScreen(dot.x, dot.y);
      const distance = Math.hypot(x - event.offsetX, y - event.offsetY);
      if (distance < least && map?.classes[dot.class]?.placed) [nearest, least] = [dot, distance];
    }
    return nearest;
  }

  #draw(): void {
    const canvas = this.#canvas;
    const { camera } = this;
    const g = canvas.getContext("2d");
    [camera.width, camera.height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [camera.width * devicePixelRatio, camera.height * devicePixelRatio];
    if (!g || !this.#scene || camera.width === 0) return;
    if (this.#scene.map.bounds) camera.fit(this.#scene.map.bounds);
    g.scale(devicePixelRatio, devicePixelRatio);
    new Painter(g, camera).paint(this.#scene);
  }
}

function legend({ map, actor }: Scene): Child {
  if (!map.bounds) return "No actor has a place in the world yet.";
  // An actor that moves between two batches of the host's can be counted twice.
  if (map.sampled || map.within > map.dots.length * 1.05) {
    return `Showing ${count(map.dots.length)} of ${count(map.within)} actors. Zoom in for more.`;
  }
  if (map.eyes.length === 0) return "Click an actor. Drag to move, and scroll to zoom.";
  const green = (mark: string) => h("span", { class: "good" }, mark);
  return [
    "● the client has it \u2003○ lacks it \u2003",
    green("□"),
    " view point",
    !!actor?.range && [" \u2003", green("◌"), " range"],
  ];
}

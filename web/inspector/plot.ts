import type { Sample } from "./api.js";
import { svg } from "./dom.js";

/** The fewest seconds that a plot spans. It grows to the minute that the host keeps. */
const leastSpan = 10;

export interface Measure {
  title: string;
  series: { key: keyof Sample; name: string; colour: string }[];
}

export const tickTime: Measure = {
  title: "Tick time",
  series: [
    { key: "mean_ms", name: "mean", colour: "c0" },
    { key: "longest_ms", name: "longest", colour: "c1" },
  ],
};

export const bandwidth: Measure = {
  title: "Bandwidth",
  series: [
    { key: "down", name: "sent", colour: "good" },
    { key: "up", name: "received", colour: "c4" },
  ],
};

export function peak(measure: Measure, samples: Sample[]): number {
  return Math.max(0, ...measure.series.flatMap(({ key }) => samples.map((s) => s[key])));
}

/** Draws the seconds from zero up to their peak, with the newest at the right. */
export function plot(measure: Measure, samples: Sample[]): SVGElement {
  const top = peak(measure, samples) || 1;
  const span = Math.max(samples.length, leastSpan);
  const first = span - samples.length;
  const lines = measure.series.map(({ key, colour }) => {
    const points = samples.map((s, i) => `${first + i},${(100 - (100 * s[key]) / top).toFixed(1)}`).join(" ");
    const area = points && `${first},100 ${points} ${span - 1},100`;
    return svg("g", { class: colour }, svg("polygon", { points: area }), svg("polyline", { points }));
  });
  const frame = { viewBox: `0 -5 ${span - 1} 107`, preserveAspectRatio: "none" };
  return svg(
    "svg",
    { class: "plot", role: "img", "aria-label": `${measure.title}, last ${span} seconds`, ...frame },
    lines,
  );
}

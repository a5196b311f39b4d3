/** How many times as long as an answer took the page waits before it asks again, so that a large match is asked less. */
const restraint = 4;

/**
 * Runs ask now, and then over and over until the signal ends. It rests while the tab is hidden or the page is paused,
 * and the host then stops measuring.
 */
export async function poll(
  intervalMs: number,
  signal: AbortSignal,
  paused: () => boolean,
  ask: () => Promise<void>,
): Promise<void> {
  while (!signal.aborted) {
    const began = performance.now();
    await ask();
    await sleep(Math.max(intervalMs, Math.min(restraint * (performance.now() - began), 4000)));
    while (!signal.aborted && (document.hidden || paused())) await sleep(200);
  }
}

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** How many times as long as an answer took the page waits before it asks again, so that a busy host is asked less. */
const restraint = 4;

export interface Question {
  intervalMs(): number;
  /** Says that the page has no answer yet, and so asks once although it is paused. */
  urgent: boolean;
  ask(): Promise<void>;
}

/**
 * Asks over and over until the signal ends. It rests while the tab is hidden or the page is paused, and the host
 * then stops measuring.
 */
export async function poll(question: Question, signal: AbortSignal, paused: () => boolean): Promise<void> {
  for (let urgent = question.urgent; !signal.aborted; urgent = false) {
    if (!urgent && (document.hidden || paused())) {
      await sleep(200);
      continue;
    }
    const began = performance.now();
    await question.ask();
    await sleep(Math.max(question.intervalMs(), Math.min(restraint * (performance.now() - began), 4000)));
  }
}

export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

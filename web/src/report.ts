import { type Reason, TroupeError, textOf } from "./reasons.js";

/** Gets what goes wrong. The console is one, and stands in for one that throws. */
export interface Logger {
  warn(message: string): void;
  error(message: string, thrown: unknown): void;
}

/** Bounds the cases that are remembered as logged. Further ones are only counted. */
const maxLogged = 4096;

/** @internal Counts whatever is dropped or refused, and logs each likely mistake once. */
export class Reporter {
  readonly counts = new Map<Reason, number>();
  readonly #logged = new Set<string>();
  readonly #logger: Logger;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** Counts what comes of ordinary play, or of any network. */
  miss(reason: Reason): void {
    this.counts.set(reason, (this.counts.get(reason) ?? 0) + 1);
  }

  /** Reports a likely mistake, and returns the error for whoever made it. */
  refuse(reason: Reason, subject: string, detail = ""): TroupeError {
    const error = new TroupeError(reason, detail, subject);
    const key = `${reason} ${subject}`;
    this.miss(reason);
    if (!this.#logged.has(key) && this.#logged.size < maxLogged) {
      this.#logged.add(key);
      this.#log((to) => to.warn(`troupe: ${error.message} (logged once)`));
    }
    return error;
  }

  /** Reports a value that the encoder has refused. */
  badValue(subject: string, thrown: unknown): TroupeError {
    const known = thrown instanceof TroupeError;
    return this.refuse(known ? thrown.reason : "bad_value", subject, known ? thrown.detail : textOf(thrown));
  }

  /** Reports an exception from game code. */
  panicked(subject: string, thrown: unknown): void {
    this.miss("actor_panicked");
    this.#log((to) =>
      to.error(`troupe: a callback of ${subject} threw, which ends that actor on this client:`, thrown),
    );
  }

  /** A logger's exception would otherwise break off the update, or end an actor that has done nothing wrong. */
  #log(write: (to: Logger) => unknown): void {
    const attempt = async (to: Logger) => write(to);
    attempt(this.#logger)
      .catch((fault) => {
        console.error("troupe: the logger threw, so the console gets its message:", fault);
        return attempt(console);
      })
      .catch(() => {}); // The console may be the logger that throws.
  }
}

/**
 * Says how new the values of a replica's part are. Blocks can overtake an amendment, which then
 * must not put an older value over a newer one. Fields go by their index in the server's class.
 */
export class History {
  /** The tick of the newest block that had the part. */
  carriedAt = 0;
  /** For each field that a block has hidden, the tick of the value that it had. */
  readonly hiddenAt: number[] = [];
  #carried: readonly boolean[] = [];
  /** The tick of the last amendment that had a field. */
  readonly #revealedAt: number[] = [];

  /** Takes the fields of a block, or of an amendment. */
  note(mask: readonly boolean[], tick: number, amendment: boolean): void {
    if (!amendment) [this.#carried, this.carriedAt] = [mask, tick];
    for (let i = 0; amendment && i < mask.length; i++) {
      if (mask[i]) this.#revealedAt[i] = tick;
    }
  }

  /** Is called before note, for each field that a block no longer has. */
  hide(i: number): void {
    this.hiddenAt[i] = Math.max(this.hiddenAt[i] ?? 0, this.#revealedAt[i] ?? 0, this.#carried[i] ? this.carriedAt : 0);
  }
}

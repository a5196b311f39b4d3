import { need } from "../reasons.js";

export const malformed = "a block is malformed";
const mostRemembered = 1n << 52n;

/** Reads the codes of a stream of blocks. Bits past the end are zeros. */
export class BitReader {
  readonly #data: Uint8Array;
  #at = 0;

  constructor(data: Uint8Array) {
    this.#data = data;
  }

  /** Throws if bits past the end were needed. */
  checkEnd(): void {
    need(this.#at <= 8 * this.#data.length, malformed);
  }

  flag(): boolean {
    const at = this.#at++;
    return (((this.#data[at >>> 3] ?? 0) >> (at & 7)) & 1) === 1;
  }

  /** Reads up to 30 bits. */
  #few(n: number): number {
    let value = 0;
    for (let i = 0; i < n; i++) {
      if (this.flag()) value |= 1 << i;
    }
    return value;
  }

  #bits(n: number): bigint {
    return n <= 30 ? BigInt(this.#few(n)) : BigInt(this.#few(30)) | (this.#bits(n - 30) << 30n);
  }

  zeros(max: number): number {
    let n = 0;
    while (n < max && !this.flag()) n++;
    return n;
  }

  number(): bigint {
    const z = this.zeros(7);
    const size = (1 << z) + this.#few(z) - 1;
    need(size <= 64, malformed);
    return size < 2 ? BigInt(size) : (1n << BigInt(size - 1)) + this.#bits(size - 1);
  }

  /** Reads a number that must be below a bound. */
  below(bound = Number.MAX_SAFE_INTEGER): number {
    const n = this.number();
    need(n < bound, malformed);
    return Number(n);
  }

  /** Reads a value in one of the contexts, which it updates. */
  rice(contexts: BigUint64Array, i: number): bigint {
    const a = contexts[i] as bigint;
    const q = a === 0n ? 12 : this.zeros(12);
    const k = q === 12 ? 0 : bitLength((a - 1n) >> 5n);
    const u = q === 12 ? this.number() : (BigInt(q) << BigInt(k)) + this.#bits(k);
    const m = u < mostRemembered ? u : mostRemembered;
    contexts[i] = a === 0n ? 16n * m + 1n : a + 4n * m - ((a - 1n) >> 2n);
    return u;
  }

  bytes(): Uint8Array {
    const length = this.below(this.#data.length + 1);
    const start = Math.ceil(this.#at / 8);
    this.#at = 8 * (start + length);
    this.checkEnd();
    return this.#data.subarray(start, start + length);
  }

  /** Reads rising indexes below a count. */
  list(count: number): number[] {
    const indexes: number[] = [];
    for (let n = this.below(count + 1), next = 0; n > 0; n--) {
      next += this.below(count - next);
      indexes.push(next++);
    }
    return indexes;
  }
}

function bitLength(n: bigint): number {
  return n <= 0xffffffffn ? 32 - Math.clz32(Number(n)) : 32 + bitLength(n >> 32n);
}

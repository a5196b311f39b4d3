import { pieceBytes } from "../limits.js";
import { clamp, extract } from "../lists.js";
import type { Channel } from "./channel.js";
import type { Link } from "./link.js";

/** The most ticks of one actor's input in a packet. */
const inputRepeats = 8;

/** One tick's input, until it is acknowledged or too old to matter. */
interface InputFrame {
  readonly tick: number;
  readonly data: Uint8Array;
  readonly view: number;
  sent?: boolean;
}

/** What one channel has to send. frames is oldest first, and check asks for the server's state. */
interface Course {
  readonly frames: InputFrame[];
  check: boolean;
}

/** Sends input, and repeats it in each of a few ticks until it is acknowledged. */
export class Steering {
  /** The channels for which the game may send input. */
  readonly piloted = new Set<Channel>();
  readonly #link: Link;
  readonly #courses = new Map<Channel, Course>();
  /** The last tick in which input was repeated, and when an entry was last sent. */
  #repeatedAt = 0;
  #sentAt = -Infinity;

  constructor(link: Link) {
    this.#link = link;
  }

  #course(channel: Channel): Course {
    const course = this.#courses.get(channel) ?? { frames: [], check: false };
    this.#courses.set(channel, course);
    return course;
  }

  /** Sets the present tick's input. */
  input(channel: Channel, data: Uint8Array, view: number): void {
    const { frames } = this.#course(channel);
    const { tick } = this.#link.packer;
    if (frames.at(-1)?.tick === tick) frames.pop();
    frames.push({ tick, data, view });
  }

  /** Asks, once, for the server's state of a predicted pawn up to the present tick. */
  check(channel: Channel): void {
    this.#course(channel).check = true;
  }

  flush(): void {
    const { tick, budget, now } = this.#link.packer;
    for (const [channel, course] of this.#courses) {
      this.#prune(course);
      const due = tick !== this.#repeatedAt || course.check || course.frames.some((frame) => !frame.sent);
      if (due && !channel.dead && budget.packets.open && (budget.bytes.open || budget.overdraft.open))
        this.#send(channel, course);
      if (channel.dead || course.frames.length === 0) this.#courses.delete(channel);
    }
    this.#repeatedAt = tick;
    // Stamps cannot run far past the last tick heard, and an idle server says nothing unless it is asked.
    const [piloted] = this.piloted;
    if (piloted && now - this.#sentAt >= this.#link.limits.leadMs / 3 && budget.packets.open) {
      this.#put(piloted, { frames: [], check: false }, []);
    }
  }

  /** As the lower half of the byte budget empties, frames are repeated less, which leaves room for new ones. */
  #prune({ frames }: Course): void {
    const { tick, budget } = this.#link.packer;
    const repeats = Math.floor(inputRepeats * clamp((2 * budget.bytes.tokens) / budget.bytes.depth, 0, 1));
    for (const frame of extract(frames, (frame) => frame.tick + (frame.sent ? repeats : inputRepeats) <= tick)) {
      if (!frame.sent && !(budget.bytes.open && budget.packets.open)) this.#link.report.refuse("saturated", "input");
    }
  }

  /** Frames of consecutive ticks share an entry, and the newest go first. */
  #send(channel: Channel, course: Course): void {
    const frames = course.frames.toReversed();
    if (course.check && frames[0]?.tick !== this.#link.packer.tick) this.#put(channel, course, []);
    for (let room = pieceBytes / 2; frames.length > 0 && room > 0; ) {
      const run: InputFrame[] = [];
      do {
        room -= (frames[0] as InputFrame).data.length;
        run.push(frames.shift() as InputFrame);
      } while (room > 0 && frames[0]?.tick === (run[0] as InputFrame).tick - run.length);
      this.#put(channel, course, run);
    }
  }

  #put(channel: Channel, course: Course, run: InputFrame[]): void {
    const { packer } = this.#link;
    const entry = {
      channel: channel.number,
      age: packer.tick - (run[0]?.tick ?? packer.tick),
      frames: run.map(({ data }) => data),
      views: run.map(({ view }) => view),
      check: course.check,
    };
    const overdrawn = !packer.budget.bytes.open;
    const size = packer.addInput(entry, { acked: () => extract(course.frames, (frame) => run.includes(frame)) });
    if (overdrawn) packer.budget.overdraft.tokens -= size;
    for (const frame of run) frame.sent = true;
    course.check = false;
    this.#sentAt = packer.now;
  }
}

import { Game } from "../actors/game.js";
import { Scene } from "../actors/scene.js";
import { accidental, type Reason, TroupeError, textOf } from "../reasons.js";
import { type Logger, Reporter } from "../report.js";
import type { Conn } from "../transport/conn.js";
import { Dialler } from "../transport/dial.js";
import type { Ticket, TokenSource, Transport } from "../transport/ticket.js";
import { Clock } from "./clock.js";
import { checkNetwork, checkRange, type Network } from "./emulate.js";
import { Stage } from "./stage.js";
import { type Stats, statsOf } from "./stats.js";
import { Loop } from "./update.js";
import { Wire } from "./wire.js";

/** Describes a client. Only game is required. Times are in milliseconds, and 0 means the default. */
export interface Config {
  readonly game: Game;
  /** The game's build number, which the match compares with its MinBuild. */
  readonly build?: number | bigint;
  /**
   * Fetches a ticket, always under the same name. With it, a client whose connection is lost
   * reconnects by itself, for as long as the match's limit ReconnectGrace.
   */
  readonly tokenSource?: TokenSource;
  /** The only transport to use. By default it is WebTransport where that works, and else WebSocket. */
  readonly transport?: Transport;
  /** How far behind the newest state other actors are shown. The default is 100, and at least two ticks. */
  readonly interpolationDelay?: number;
  /** Over how long a correction is shown. The default is 150. */
  readonly smoothing?: number;
  /** Gets what goes wrong. The default is the console. */
  readonly logger?: Logger;
  /** The first value of {@link Client.network}. */
  readonly network?: Network;
  /** Drops every unreliable call to the server, to see how the game copes. */
  readonly dropUnreliable?: boolean;
  /** Makes a client with no timers, for tests. Only update then reads and sends. */
  readonly manual?: boolean;
  /** The client's clock. The default is performance.now. */
  readonly now?: () => number;
}

/** Describes a client that connects by itself. It needs a ticket or a tokenSource. */
export interface DialConfig extends Omit<Config, "manual"> {
  /** The first ticket. Without it, the tokenSource is asked. */
  readonly ticket?: Ticket;
  /** Gives up on dialling. It has no effect once the client is there. */
  readonly signal?: AbortSignal;
}

/** After how long without an update the client runs one by itself, as in a hidden tab. */
const neglect = 1000;

function check(config: Config): void {
  if (!(config?.game instanceof Game)) throw new TypeError("the client has no game; set game to the result of newGame");
  const { build = 0 } = config;
  if (!((typeof build === "bigint" || Number.isSafeInteger(build)) && build >= 0 && build < 2 ** 64))
    throw new RangeError(`build is ${build}; give a whole number from 0 that fits 64 bits`);
  checkRange("interpolationDelay", config.interpolationDelay, 5000, "milliseconds");
  checkRange("smoothing", config.smoothing, 5000, "milliseconds");
  checkNetwork(config.network ?? {});
}

/** A connection to a match, and its copy of what its players see. */
export class Client extends Scene {
  /** Is fulfilled when the client has ended, with why. */
  readonly closed: Promise<TroupeError>;
  readonly #config: Config;
  readonly #now: () => number;
  readonly #stage: Stage;
  readonly #loop: Loop;
  #dialler: Dialler;
  #wire: Wire;
  #network: Network;
  #err: TroupeError | undefined;
  #tellClosed: ((why: TroupeError) => void) | undefined;
  /** Is told once the login is accepted or has failed, while dial waits for that. */
  #awaiting: (() => void) | undefined;
  /** A login has been accepted. closing says that the game wants no further one. */
  #admitted = false;
  #closing = false;
  #updatedAt: number;
  /** It is set while the client waits for a new connection. giveUpAt is set until it has logged in again. */
  #redial: AbortController | undefined;
  #giveUpAt: number | undefined;
  /** The limit ReconnectGrace of the last welcome. */
  #grace = 0;

  /** Connects with a ticket from the match's host, and is fulfilled once the server has accepted the login. */
  static async dial(config: DialConfig): Promise<Client> {
    check(config);
    const { signal } = config;
    const dialler = new Dialler(config);
    const client = new Client(await dialler.dial(config.ticket, signal), { ...config, manual: false });
    const { link } = client.#wire;
    client.#dialler = dialler;
    const abort = () => client.close();
    signal?.addEventListener("abort", abort);
    if (signal?.aborted) abort();
    if (!link.failure) await new Promise<void>((resolve) => (client.#awaiting = resolve));
    signal?.removeEventListener("abort", abort);
    signal?.throwIfAborted();
    if (link.admitted) {
      client.#loop.adoptTerms();
      return client;
    }
    client.close();
    throw link.failure;
  }

  /** Starts a client on any transport, and takes over the connection. It does not wait for the server. */
  constructor(conn: Conn, config: Config) {
    check(config);
    const stage = new Stage(config.game, new Reporter(config.logger ?? console));
    super(stage);
    stage.smoothing = config.smoothing || stage.smoothing;
    this.closed = new Promise((resolve) => (this.#tellClosed = resolve));
    this.#config = config;
    this.#now = config.now ?? (() => performance.now());
    this.#stage = stage;
    this.#loop = new Loop(stage, config.interpolationDelay);
    this.#dialler = new Dialler(config);
    this.#network = config.network ?? {};
    this.#updatedAt = this.#now();
    this.#wire = this.#connect(conn);
    this.#wire.start();
  }

  #connect(conn: Conn): Wire {
    const { game, build = 0, manual, dropUnreliable } = this.#config;
    const wire = new Wire(conn, {
      build,
      dropUnreliable,
      report: this.#stage.report,
      schemaOf: (name) => game.get(name)?.schema,
      now: this.#now,
      network: () => this.#network,
      stirred: manual ? undefined : () => this.#stirred(),
    });
    [this.#stage.link, this.#stage.clock] = [wire.link, new Clock()];
    return wire;
  }

  /** Does what cannot wait for a game whose frames have stopped, such as loading a level and reconnecting. */
  #stirred(): void {
    const { admitted, failure } = this.#wire.link;
    if (this.#awaiting) {
      this.#updatedAt = this.#now();
      if (admitted || failure) this.#stopAwaiting();
    } else if (!this.#stage.busy && (failure || this.#now() - this.#updatedAt >= neglect)) {
      this.update();
    }
  }

  #stopAwaiting(): void {
    this.#awaiting?.();
    this.#awaiting = undefined;
  }

  /** Why the client has ended, if it has. The reason is the server's if that ended the connection. */
  get err(): TroupeError | undefined {
    return this.#err;
  }

  /** A bad network around the connection. It may be replaced at any time. */
  get network(): Network {
    return this.#network;
  }

  set network(network: Network) {
    checkNetwork(network);
    this.#network = network;
  }

  /** Whether the client predicts its pawns, as at first. Without that they are shown like any other actor, from the next update on. */
  get predicting(): boolean {
    return this.#stage.predicting;
  }

  set predicting(on: boolean) {
    this.#stage.predicting = on;
  }

  stats(): Stats {
    const stage = this.#stage;
    const reconnecting = !this.#err && this.#admitted && !stage.level.entered;
    return statsOf(stage, {
      transport: this.#wire.conn.transport,
      reconnecting,
      settled: Boolean(this.#err) || this.#loop.settled,
    });
  }

  /** Returns how often the client dropped or refused something, by reason. */
  drops(): Map<Reason, number> {
    return new Map(this.#stage.report.counts);
  }

  /**
   * Handles what the server has sent, runs the ticks whose time has come, and sends their calls and
   * input. Call it every frame. Once the client has ended it returns why.
   */
  update(): TroupeError | undefined {
    this.#exclusively("update", () => {
      if (this.#err || this.#redial) return;
      const wire = this.#wire;
      const { link } = wire;
      const now = this.#now();
      this.#updatedAt = now;
      wire.read(now);
      if (!link.classes) link.flush(now);
      else if (!this.#loop.update(now)) wire.keepUp(now);
      if (link.classes) this.#grace = link.limits.graceMs;
      if (this.#stage.level.entered) [this.#admitted, this.#giveUpAt] = [true, undefined];
      if (link.failure) this.#lose(link.failure);
    });
    return this.#err;
  }

  #exclusively(member: string, work: () => void): void {
    const stage = this.#stage;
    if (stage.busy) throw new Error(`a callback called ${member} of its own client; call it from the frame loop`);
    stage.busy = true;
    try {
      work();
    } finally {
      stage.busy = false;
    }
  }

  /** Sends the calls that wait, without waiting for them to arrive, and leaves the match for good. */
  close(): void {
    const { link } = this.#wire;
    const left = new TroupeError("left");
    this.#closing = true;
    link.outbox.endTick();
    link.flush(this.#now());
    link.fail(left);
    this.#wire.hangUp();
    this.#stopAwaiting();
    const why = link.failure && !accidental(link.failure.reason) ? link.failure : left;
    if (this.#stage.busy) queueMicrotask(() => this.close());
    else this.#exclusively("close", () => this.#end(why));
  }

  /**
   * Goes on over a new connection, which the host has given to the match under the same name. The game
   * instance stays, and all other actors end as disconnected. A client with a tokenSource does this by itself.
   */
  reconnect(conn: Conn): void {
    if (this.#err) {
      conn.close();
      throw this.#err;
    }
    const why = new TroupeError("disconnected", "the client is reconnecting");
    this.#exclusively("reconnect", () => {
      this.#stopRedial();
      this.#wire.link.abandon(why);
      this.#wire.hangUp();
      this.#loop.leaveBehind(why);
    });
    this.#wire = this.#connect(conn);
    this.#wire.start();
  }

  /** Ends the client, or if it may come back starts to redial. */
  #lose(why: TroupeError): void {
    const now = this.#now();
    this.#wire.hangUp();
    this.#admitted ||= this.#wire.link.admitted;
    this.#giveUpAt ??= now + this.#grace;
    if (
      !this.#config.tokenSource ||
      this.#closing ||
      !this.#admitted ||
      !accidental(why.reason) ||
      now >= this.#giveUpAt
    ) {
      this.#end(why);
      return;
    }
    const redial = new AbortController();
    this.#redial = redial;
    this.#stage.report.miss(why.reason);
    this.#loop.leaveBehind(why);
    this.#dialler.keepDialling(this.#giveUpAt - now, redial.signal).then(
      (conn) => (redial.signal.aborted ? conn.close() : this.reconnect(conn)),
      (thrown) => {
        const detail = `the client could not reconnect within the limit ReconnectGrace: ${textOf(thrown)}`;
        if (!redial.signal.aborted) this.#exclusively("update", () => this.#end(new TroupeError(why.reason, detail)));
      },
    );
  }

  #stopRedial(): void {
    this.#redial?.abort();
    this.#redial = undefined;
  }

  #end(why: TroupeError): void {
    if (this.#err) return;
    this.#err = why;
    this.#stopRedial();
    this.#loop.end(why);
    this.#tellClosed?.(why);
  }
}

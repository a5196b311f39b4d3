import { Versions } from "../codec/versions.js";
import type { RemoteClass } from "../schema/match.js";
import { Orderer, type Recipient } from "./orderer.js";
import { Stream } from "./outbox.js";

/** One arrival of an actor. */
export class Channel extends Stream {
  readonly orderer: Orderer;
  readonly versions = new Versions();
  /** These are set by its opening, of which opened is the tick. */
  class: RemoteClass | undefined;
  actor = 0;
  serial = 0;
  opened = 0;

  constructor(number: number, recipient: Recipient) {
    super(number);
    this.orderer = new Orderer(recipient);
  }
}

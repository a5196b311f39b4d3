import { concat, fromBase64, noBytes } from "../bytes.js";
import { packetBytes } from "../limits.js";
import { TroupeError } from "../reasons.js";
import type { Session } from "./session.js";

/** How many datagrams may wait, in each direction. */
const maxQueued = 512;
/** For how long a session stays open for its last datagrams. */
const linger = 250;

const ignore = () => {};

/** What the standard has, and TypeScript's library lacks. Older browsers lack it too. */
interface Duplex extends WebTransportDatagramDuplexStream {
  incomingMaxBufferedDatagrams?: number;
  outgoingMaxBufferedDatagrams?: number;
  createWritable?(): WritableStream;
}

/** Carries a session over WebTransport: the handshake on the server's stream, and packets in datagrams. */
export async function openWebTransport(
  url: string,
  hashes: readonly string[] | undefined,
  session: Session,
): Promise<void> {
  const serverCertificateHashes = hashes?.map((hash) => ({ algorithm: "sha-256", value: fromBase64(hash) }));
  const transport = new WebTransport(url, {
    requireUnreliable: true, // Over HTTP/2 it would be no better than WebSocket.
    ...(serverCertificateHashes?.length ? { serverCertificateHashes } : {}),
  });
  const lost = () => session.lost(url);
  let stream: WritableStreamDefaultWriter<Uint8Array> | undefined;
  let datagrams: WritableStreamDefaultWriter<Uint8Array> | undefined;
  let queued = 0;
  const sent = () => queued--;
  transport.closed.then(lost, lost);
  session.attach({
    write: (message) =>
      stream?.write(concat([Uint8Array.of(message.length >> 8, message.length), message])).catch(lost),
    send: (packet) => {
      if (!datagrams || queued >= maxQueued) return;
      queued++;
      datagrams.write(packet).then(sent, sent);
    },
    close: () => {
      stream?.close().catch(ignore);
      setTimeout(() => close(transport), stream ? linger : 0);
    },
  });
  await transport.ready;
  const duplex: Duplex = transport.datagrams;
  if (duplex.maxDatagramSize < packetBytes) {
    // A longer datagram is dropped without a word, so a large reliable call would be resent for ever.
    const detail = `WebTransport sends ${duplex.maxDatagramSize} bytes at once here, and a packet has up to ${packetBytes}; use WebSocket`;
    session.end(new TroupeError("disconnected", detail));
    return;
  }
  widenQueues(duplex);
  datagrams = (duplex.createWritable?.() ?? duplex.writable).getWriter();
  each(duplex.readable, (packet) => session.deliver(packet)).catch(lost);
  const { value: opened } = await transport.incomingBidirectionalStreams.getReader().read();
  stream = opened.writable.getWriter();
  let unread = noBytes;
  await each(opened.readable, (chunk) => {
    unread = concat([unread, chunk]);
    for (let end = frameEnd(unread); end <= unread.length; end = frameEnd(unread)) {
      session.take(unread.subarray(2, end));
      unread = unread.subarray(end);
    }
  });
}

/**
 * Each queue may hold a single datagram at first. The incoming one would then lose most of a burst, and outgoing
 * datagrams would wait in front of theirs, where the browser does not drop those that have grown old.
 */
function widenQueues(duplex: Duplex): void {
  if (duplex.incomingMaxBufferedDatagrams === undefined) duplex.incomingHighWaterMark = maxQueued;
  else duplex.incomingMaxBufferedDatagrams = maxQueued;
  if (duplex.outgoingMaxBufferedDatagrams === undefined) duplex.outgoingHighWaterMark = maxQueued;
  else duplex.outgoingMaxBufferedDatagrams = maxQueued;
}

/** Returns where the first message ends. It stands behind its length in two bytes. */
function frameEnd(data: Uint8Array): number {
  return 2 + 256 * (data[0] ?? 0) + (data[1] ?? 0);
}

async function each(readable: ReadableStream<Uint8Array>, take: (chunk: Uint8Array) => void): Promise<void> {
  const reader = readable.getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) take(next.value);
}

function close(transport: WebTransport): void {
  try {
    transport.close();
  } catch {
    // Some browsers throw for a session that has ended, or has not begun.
  }
}

import { concat, fromBase64, noBytes } from "../bytes.js";
import type { Session } from "./session.js";

/** How many datagrams may wait, in each direction. */
const maxQueued = 512;
/** For how long a session stays open for its last datagrams. */
const linger = 250;

const ignore = () => {};

/** Carries a session over WebTransport: the handshake on the server's stream, and packets in datagrams. */
export async function openWebTransport(
  url: string,
  hashes: readonly string[] | undefined,
  session: Session,
): Promise<void> {
  const serverCertificateHashes = hashes?.map((hash) => ({ algorithm: "sha-256", value: fromBase64(hash) }));
  const transport = new WebTransport(url, serverCertificateHashes?.length ? { serverCertificateHashes } : {});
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
  const duplex = transport.datagrams as WebTransportDatagramDuplexStream & { createWritable?(): WritableStream };
  duplex.incomingHighWaterMark = maxQueued;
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

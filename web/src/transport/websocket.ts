import type { Session } from "./session.js";

/** Past this many bytes that wait to be sent, packets are dropped. */
const maxBuffered = 64 << 10;
/** The largest message that a server sends. */
const maxPayload = 1200;

/** Node 20 has no WebSocket of its own. Bundlers for browsers leave that package out. */
async function connect(url: string): Promise<WebSocket> {
  if (typeof WebSocket === "function") return new WebSocket(url);
  const ws = await import("ws");
  return new ws.WebSocket(url, {
    maxPayload,
    perMessageDeflate: false,
    closeTimeout: 1000,
  } as object) as unknown as WebSocket;
}

/** Carries a session over a WebSocket. */
export async function openWebSocket(url: string, session: Session): Promise<void> {
  const socket = await connect(url);
  const send = (data: Uint8Array) => {
    if (socket.readyState === socket.OPEN && socket.bufferedAmount <= maxBuffered)
      socket.send(data as Uint8Array<ArrayBuffer>);
  };
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => (typeof data === "string" ? session.lost(url) : session.take(new Uint8Array(data)));
  socket.onclose = () => session.lost(url);
  socket.onerror = () => session.lost(url);
  session.attach({ write: send, send, close: () => socket.close(1000) });
}

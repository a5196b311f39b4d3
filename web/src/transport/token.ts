import { concat, fromBase64, utf8 } from "../bytes.js";
import { TroupeError } from "../reasons.js";

const tokenBytes = 2048;
const sealedBytes = 1085;
const maxAddresses = 32;

/** What a client reads of a connect token. */
export interface Token {
  readonly sealed: Uint8Array;
  readonly key: Uint8Array;
  /** For how many seconds the server may be silent. */
  readonly timeout: number;
}

export function readToken(text: string): Token {
  const damaged = new TroupeError(
    "token_invalid",
    "the ticket has no connect token; pass on the host's answer unchanged",
  );
  const data = /^[A-Za-z0-9+/]{2731}=$/.test(text) ? fromBase64(text) : undefined;
  if (data?.length !== tokenBytes) throw damaged;
  const view = new DataView(data.buffer);
  const [timeout, addresses] = [view.getInt32(sealedBytes, true), view.getUint32(sealedBytes + 4, true)];
  if (addresses < 1 || addresses > maxAddresses) throw damaged;
  let at = sealedBytes + 8;
  for (let i = 0; i < addresses; i++) at += data[at] === 1 ? 7 : 19;
  return {
    sealed: data.subarray(0, sealedBytes),
    key: data.subarray(at, at + 32),
    timeout: timeout > 0 ? timeout : Infinity,
  };
}

/** Returns the answer to a challenge. */
export async function answer({ sealed, key }: Token, challenge: Uint8Array): Promise<Uint8Array> {
  if (challenge[0] !== 1 || challenge.length !== 33) {
    throw new TroupeError("incompatible", "the server's handshake is of another version");
  }
  return concat([sealed, await sign(key, concat([utf8("troupe proof"), challenge]))]);
}

/** Returns the HMAC-SHA256 of a message. A page on plain HTTP has no crypto.subtle, and loads a library. */
async function sign(key: Uint8Array, message: Uint8Array): Promise<Uint8Array> {
  const subtle = globalThis.crypto?.subtle;
  if (!subtle) return (await import("./hmac.js")).sign(key, message);
  const secret = await subtle.importKey("raw", key.slice(), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return new Uint8Array(await subtle.sign("HMAC", secret, message.slice()));
}

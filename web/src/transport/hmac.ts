// A module of its own, so that a bundler can leave it to the pages that lack crypto.subtle.
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";

export function sign(key: Uint8Array, message: Uint8Array): Uint8Array {
  return hmac(sha256, key, message);
}

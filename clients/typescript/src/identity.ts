import * as ed25519 from "@noble/ed25519";
import { sha256, sha512 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, hexToBytes, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { invalid } from "./errors.js";

// WebCrypto is missing from pages that are served over plain HTTP to another machine.
ed25519.hashes.sha512 ??= sha512;

/** Who a player is. Keep `secret`, and give it to `Identity.fromSecret` to be the same player again. */
export class Identity {
  readonly #secret: string;

  private constructor(secret: string) {
    this.#secret = secret;
  }

  /** A new player. */
  static generate(): Identity {
    return new Identity(bytesToHex(randomBytes(32)));
  }

  static fromSecret(secret: string): Identity {
    if (!/^[0-9a-f]{64}$/i.test(secret)) invalid("a player's secret must be 64 hexadecimal digits");
    return new Identity(secret.toLowerCase());
  }

  /** The Ed25519 seed, in hexadecimal. */
  get secret(): string {
    return this.#secret;
  }

  /** The player's lasting id, in hexadecimal. */
  get playerId(): string {
    return bytesToHex(sha256(publicKey(this)).subarray(0, 16));
  }
}

export function publicKey(identity: Identity): Uint8Array {
  return ed25519.getPublicKey(hexToBytes(identity.secret));
}

/** Signs a nonce for one server, which `binding` names. */
export function prove(identity: Identity, binding: Uint8Array, nonce: Uint8Array): Uint8Array {
  return ed25519.sign(
    concatBytes(utf8ToBytes("worldd login 1"), binding, nonce),
    hexToBytes(identity.secret),
  );
}

/** What a login over the web is bound to: the host that was dialled. */
export function hostBinding(url: string): Uint8Array {
  return sha256(utf8ToBytes(new URL(url).host.toLowerCase().replace(/:(80|443)$/, "")));
}

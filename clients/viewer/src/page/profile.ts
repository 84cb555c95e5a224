// Who this tab plays as. A server lets a player in only once, so each open tab has a player of its own.

import { Identity, type PlayerKey } from "worldd-client";
import { recall, remember } from "./storage";

/** More tabs than this share the last player. */
const MAX_PROFILES = 32;
const NUMBERS = Array.from({ length: MAX_PROFILES }, (_, number) => number);
/** A page that is reloaded can start before the one that it replaces has let go. */
const HANDOVER_MS = 500;
/** A hidden tab's timers may run only once a minute. */
const LEASE_MS = 90_000;
const MAX_NAME_BYTES = 64;

const MOODS =
  "Amber Brave Brisk Calm Clever Dusty Gentle Jolly Lucky Mossy Nimble Quiet Rusty Sunny Swift Wild".split(
    " ",
  );
const ANIMALS =
  "Badger Crane Finch Fox Gecko Hare Heron Ibex Lynx Marten Moth Newt Otter Owl Vole Wren".split(" ");

export interface Profile {
  identity: Identity;
  name: string;
  /** Saves another name, for the next login. */
  rename(name: string): void;
  /** Makes another player this tab's, from the next login. The one that it had is kept for a further tab. */
  adopt(key: PlayerKey): void;
}

interface Kept {
  secret?: unknown;
  name?: unknown;
}

/** Takes the player that this tab had, or the first remembered one that no other tab has, or a new one. */
export async function claimProfile(): Promise<Profile> {
  const before = recall("sessionStorage", "profile");
  const own = NUMBERS.find((number) => number === before);
  // Browsers give locks only to secure pages, which one from another machine over plain HTTP is not.
  const number = await (navigator.locks ? claimByLock : claimByLease)(NUMBERS, own);
  remember("sessionStorage", "profile", number);

  const kept = keptAs(number);
  const identity = identityOf(kept.secret);
  const name = cleanName(kept.name) || newName();
  const rename = (name: string) =>
    remember("localStorage", `profile.${number}`, { secret: identity.secret, name });
  rename(name);
  return { identity, name, rename, adopt: (key) => adopt(number, key) };
}

/** No key is ever overwritten, since it may be the only copy. */
function adopt(own: number, { identity: { secret }, name }: PlayerKey): void {
  const holding = (secret: unknown) => NUMBERS.find((number) => keptAs(number).secret === secret);
  const other = holding(secret) ?? holding(undefined);
  if (other === undefined) throw new Error(`this browser has ${MAX_PROFILES} players already; use another`);
  const [before, known] = [keptAs(own), keptAs(other)];
  remember("localStorage", `profile.${other}`, before);
  if (keptAs(other).secret === before.secret) {
    remember("localStorage", `profile.${own}`, { secret, name: cleanName(name) || known.name });
  }
  if (keptAs(own).secret !== secret) throw new Error("this browser does not let the page keep a key");
}

function keptAs(number: number): Kept {
  return Object(recall("localStorage", `profile.${number}`));
}

/** A name belongs to its first player, so the number keeps a new guest's from being taken. */
function newName(): string {
  return `${anyOf(MOODS)} ${anyOf(ANIMALS)} ${1000 + Math.floor(Math.random() * 9000)}`;
}

/** As much of a name as a server takes: no control characters, and 64 bytes. */
export function cleanName(text: unknown): string {
  if (typeof text !== "string") return "";
  const plain = text.replace(/[\p{Cc}\p{Cs}]/gu, "").trim();
  return plain.slice(0, new TextEncoder().encodeInto(plain, new Uint8Array(MAX_NAME_BYTES)).read);
}

function identityOf(secret: unknown): Identity {
  try {
    return Identity.fromSecret(String(secret));
  } catch {
    return Identity.generate();
  }
}

async function claimByLock(numbers: number[], own?: number): Promise<number> {
  const take = (number: number, options: LockOptions) =>
    new Promise<boolean>((resolve, reject) => {
      const holdUntilClosed = (lock: Lock | null) => {
        resolve(lock !== null);
        return lock && new Promise(() => {});
      };
      navigator.locks.request(`worldd.profile.${number}`, options, holdUntilClosed).catch(reject);
    }).catch(() => false);

  if (own !== undefined && (await take(own, { signal: AbortSignal.timeout(HANDOVER_MS) }))) return own;
  for (const number of numbers) {
    if (await take(number, { ifAvailable: true })) return number;
  }
  return MAX_PROFILES - 1;
}

function claimByLease(numbers: number[], own?: number): number {
  const isLeased = (number: number) =>
    Date.now() - Number(recall("localStorage", `lease.${number}`)) < LEASE_MS;
  const number = own ?? numbers.find((number) => !isLeased(number)) ?? MAX_PROFILES - 1;
  const renew = () => remember("localStorage", `lease.${number}`, Date.now());
  renew();
  setInterval(renew, LEASE_MS / 4);
  addEventListener("pagehide", () => remember("localStorage", `lease.${number}`, undefined));
  return number;
}

function anyOf(words: string[]): string {
  return words[Math.floor(Math.random() * words.length)]!;
}

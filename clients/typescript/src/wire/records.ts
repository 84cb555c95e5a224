// The records of `Chunks` and `Deltas`, which blocks and light share.
import type { Vec3 } from "../api/geometry.js";
import { broken } from "../errors.js";
import { isInWorld, takePosition } from "../positions.js";
import { ORIGIN } from "../transform.js";
import { Reader } from "./bytes.js";
import { FILLED, RUN } from "./chunk.js";

export interface ChunkRecord {
  position: Vec3;
  version: number;
  bytes: Uint8Array;
}

/** It applies only to the version `from`. */
export interface DeltaRecord extends ChunkRecord {
  from: number;
}

const MAX_RUN = 65;
const NOTHING = new Uint8Array();

/** A record whose first byte is `runForm` comes out as all those that it stands for. */
export function* chunkRecords(data: Uint8Array = NOTHING, runForm = -1): Generator<ChunkRecord> {
  for (let reader = new Reader(data), position = ORIGIN; !reader.isEmpty;) {
    position = takePosition(reader, position);
    const record = { position, version: reader.uint(), bytes: reader.sized() };
    if (record.bytes[0] === runForm) yield* recordsOfRun(record);
    else yield record;
  }
}

export function* deltaRecords(data: Uint8Array = NOTHING): Generator<DeltaRecord> {
  for (const reader = new Reader(data); !reader.isEmpty;) {
    const position = takePosition(reader, ORIGIN);
    yield { position, from: reader.uint(), version: reader.uint(), bytes: reader.sized() };
  }
}

function* recordsOfRun({ position: [x, y, z], version, bytes: run }: ChunkRecord): Generator<ChunkRecord> {
  const reader = new Reader(run);
  const [isOfBlocks, count, rest] = [reader.byte() === RUN, reader.uint(), reader.rest()];
  if (count < 1 || count > MAX_RUN || !isInWorld(x, y + count - 1, z))
    broken("a run must have 1 to 65 chunks, all in the world");
  if (!isOfBlocks && rest.some((level) => level > 15)) broken("a run of light has a level over 15");
  // An id takes up to 10 bytes.
  const bytes = isOfBlocks ? Uint8Array.of(FILLED, ...rest.subarray(0, 10)) : rest;
  for (let rise = 0; rise < count; rise++) yield { position: [x, y + rise, z], version, bytes };
}

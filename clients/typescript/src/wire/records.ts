// The records of `Chunks` and `Deltas`, which blocks and light share.
import type { Vec3 } from "../api/geometry.js";
import { takePosition } from "../positions.js";
import { ORIGIN } from "../transform.js";
import { Reader } from "./bytes.js";

export interface ChunkRecord {
  position: Vec3;
  version: number;
  bytes: Uint8Array;
}

/** It applies only to the version `from`. */
export interface DeltaRecord extends ChunkRecord {
  from: number;
}

const NOTHING = new Uint8Array();

export function* chunkRecords(data: Uint8Array = NOTHING): Generator<ChunkRecord> {
  for (let reader = new Reader(data), position = ORIGIN; !reader.isEmpty;) {
    position = takePosition(reader, position);
    yield { position, version: reader.uint(), bytes: reader.sized() };
  }
}

export function* deltaRecords(data: Uint8Array = NOTHING): Generator<DeltaRecord> {
  for (const reader = new Reader(data); !reader.isEmpty;) {
    const position = takePosition(reader, ORIGIN);
    yield { position, from: reader.uint(), version: reader.uint(), bytes: reader.sized() };
  }
}

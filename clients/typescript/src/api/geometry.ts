/** A point, a cell or a chunk's position. Y is up, north is -Z and east is +X. */
export type Vec3 = readonly [x: number, y: number, z: number];

/** A rotation of length 1. */
export type Quat = readonly [x: number, y: number, z: number, w: number];

/** Where a node is, how it is turned, and where it looks. */
export interface Transform {
  /** In blocks. For a walker, its feet. */
  readonly position: Vec3;
  /** Turns the node and its children. */
  readonly rotation: Quat;
  /** Radians above its own horizon. It is only where the node looks, and turns nothing. */
  readonly pitch: number;
}

/** A box between two corners. */
export interface Box {
  readonly min: Vec3;
  readonly max: Vec3;
}

/** A side of a cell: 0 west (-X), 1 east, 2 down, 3 up, 4 north (-Z) or 5 south. */
export type Face = 0 | 1 | 2 | 3 | 4 | 5;

// What an actor knows of each thing that it is drawn as.

import type * as THREE from "three";
import type { Client, WorldNode } from "worldd-client";
import type { Library } from "../../assets/library";
import type { Frame } from "../../frame";
import type { Coat } from "../coat";
import type { Placement } from "../placement";

/** What a part needs of its actor. */
export interface Host {
  readonly client: Client;
  readonly library: Library;
  readonly node: WorldNode;
  readonly coat: Coat;
  readonly placement: Placement;
}

export interface Part {
  /** It is in the node's frame. */
  readonly object: THREE.Object3D;
  /** Whether its asset is on its way, and whether that will not come. */
  readonly isPending?: boolean;
  readonly isMissing?: boolean;
  /** Reads the node's traits, of which some have changed. */
  dress(): void;
  update(frame: Frame): void;
  /** How far along a ray in the scene it is, if it can be pointed at. */
  distanceOn?(ray: THREE.Raycaster): number;
  /** Where a thing at one of its bones goes, in the node's frame. */
  socket?(bone: string): THREE.Matrix4 | undefined;
  dispose(): void;
}

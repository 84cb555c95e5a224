// three.js objects of a game's own, each of which stays at a point of the world or follows a node.

import * as THREE from "three";
import type { Client, Vec3 } from "worldd-client";
import type { Atmosphere } from "./atmosphere";

interface Prop {
  /** It carries the object, whose own position and rotation are then left to its owner. */
  readonly holder: THREE.Group;
  /** A point, or a node's id. */
  place: Vec3 | number;
}

export class Props {
  readonly object = new THREE.Group();
  private readonly props = new Map<THREE.Object3D, Prop>();
  // The viewer's own materials work their light out for themselves. These are for those of three.js.
  private readonly shade = new THREE.AmbientLight(undefined, Math.PI);
  private readonly sun = new THREE.DirectionalLight(undefined, Math.PI);

  constructor(
    private readonly client: Client,
    private readonly atmosphere: Atmosphere,
  ) {
    this.object.add(this.shade, this.sun);
    this.object.visible = false;
  }

  get isEmpty(): boolean {
    return this.props.size === 0;
  }

  /** Shows an object until it is given another parent or none. Call it again to move the object. */
  attach(object: THREE.Object3D, place: Vec3 | number): void {
    const holder = this.props.get(object)?.holder ?? new THREE.Group();
    if (object.parent !== holder) this.object.add(holder.add(object));
    this.props.set(object, { holder, place });
  }

  /** `origin` is the scene's. */
  update(origin: Vec3, showsOwnBody: boolean): void {
    const { client } = this;
    for (const [object, { holder, place }] of this.props) {
      if (object.parent !== holder) {
        holder.removeFromParent();
        this.props.delete(object);
        continue;
      }
      const isHidden = !showsOwnBody && place === client.world.player?.id;
      const shown =
        typeof place === "number" ? client.shown(place) : { position: place, rotation: undefined };
      holder.visible = !!shown && !isHidden;
      if (!shown) continue;
      const [x, y, z] = shown.position;
      holder.position.set(x - origin[0], y - origin[1], z - origin[2]);
      holder.quaternion.fromArray(shown.rotation ?? [0, 0, 0, 1]);
    }
    this.object.visible = !this.isEmpty;
    if (!this.isEmpty) this.light();
  }

  /** Takes all the objects away, and frees what they have on the graphics card. */
  clear(): void {
    const holders = [...this.props.values()].map(({ holder }) => holder.removeFromParent());
    this.props.clear();
    for (const holder of holders) {
      holder.traverse(release);
      holder.clear();
    }
  }

  /** The atmosphere's lights add up as the screen shows them, and those of three.js before that. */
  private light(): void {
    const { shadeLight, sunLight, toLight } = this.atmosphere.uniforms;
    const full = shadeLight.value.clone().add(sunLight.value);
    this.shade.color.setRGB(...shadeLight.value.toArray(), THREE.SRGBColorSpace);
    this.sun.color.setRGB(...full.toArray(), THREE.SRGBColorSpace).sub(this.shade.color);
    this.sun.position.copy(toLight.value);
  }
}

function release(object: THREE.Object3D): void {
  const { geometry, material } = object as Partial<THREE.Mesh>;
  // All sprites share one geometry, and name tags are sprites.
  if (!(object instanceof THREE.Sprite)) geometry?.dispose();
  if (object instanceof THREE.InstancedMesh) object.dispose();
  for (const each of [material].flat()) {
    if (!(each instanceof THREE.Material)) continue;
    const uniforms = each instanceof THREE.ShaderMaterial ? Object.values(each.uniforms) : [];
    for (const part of [...Object.values(each), ...uniforms.map((uniform) => uniform?.value)]) {
      if (part instanceof THREE.Texture) part.dispose();
    }
    each.dispose();
  }
}

// Many squares in one draw, which are listed anew in each frame.

import * as THREE from "three";
import { type Atmosphere, ATMOSPHERE_GLSL } from "../atmosphere";

export interface BatchKind {
  /** The `vec4` attributes of each square. The vertex shader also has `position.xy`, from -0.5 to 0.5. */
  readonly attributes: readonly string[];
  readonly capacity: number;
  readonly order: number;
  /** Declarations for both shaders. */
  readonly shared: string;
  readonly vertex: string;
  readonly fragment: string;
}

export class Batch {
  readonly object: THREE.Mesh<THREE.InstancedBufferGeometry, THREE.ShaderMaterial>;
  private readonly buffer: THREE.InstancedInterleavedBuffer;
  private length = 0;

  constructor(
    atmosphere: Atmosphere,
    kind: BatchKind,
    { uniforms, ...more }: THREE.ShaderMaterialParameters = {},
  ) {
    const { attributes, capacity, shared } = kind;
    const stride = 4 * attributes.length;
    this.buffer = new THREE.InstancedInterleavedBuffer(new Float32Array(capacity * stride), stride);
    this.buffer.setUsage(THREE.DynamicDrawUsage);
    const geometry = new THREE.InstancedBufferGeometry();
    const square = new THREE.PlaneGeometry();
    geometry.setIndex(square.index).setAttribute("position", square.getAttribute("position"));
    attributes.forEach((name, at) =>
      geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(this.buffer, 4, 4 * at)),
    );
    const material = new THREE.ShaderMaterial({
      uniforms: { ...atmosphere.uniforms, ...uniforms },
      vertexShader: `${ATMOSPHERE_GLSL}\n${shared}\nattribute vec4 ${attributes.join()};\n${kind.vertex}`,
      fragmentShader: `${ATMOSPHERE_GLSL}\n${shared}\n${kind.fragment}`,
      transparent: true,
      depthWrite: false,
      side: THREE.DoubleSide,
      forceSinglePass: true,
      ...more,
    });
    this.object = new THREE.Mesh(geometry, material);
    Object.assign(this.object, { frustumCulled: false, renderOrder: kind.order, visible: false });
  }

  /** Adds the next attribute of a square. Beyond the capacity it does nothing. */
  add(x: number, y: number, z: number, w: number): this {
    const { array } = this.buffer;
    if (this.length === array.length) return this;
    array[this.length++] = x;
    array[this.length++] = y;
    array[this.length++] = z;
    array[this.length++] = w;
    return this;
  }

  /** Shows what has been added since the last time. */
  flush(): void {
    const { buffer, object, length } = this;
    this.length = 0;
    object.visible = length > 0;
    object.geometry.instanceCount = length / buffer.stride;
    if (!object.visible) return;
    buffer.clearUpdateRanges();
    buffer.addUpdateRange(0, length);
    buffer.needsUpdate = true;
  }

  dispose(): void {
    this.object.removeFromParent();
    this.object.geometry.dispose();
    this.object.material.dispose();
  }
}

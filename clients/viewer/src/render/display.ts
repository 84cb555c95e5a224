// The WebGL context, and the size of what it draws.

import * as THREE from "three";

/** Finer pixels than this cost more than they show. */
const MAX_PIXEL_RATIO = 2;
/** A browser that draws in software pays for each pixel, so it gets no more than this, and no smooth edges. */
const MAX_SOFTWARE_PIXELS = 854 * 480;

export class Display {
  readonly renderer: THREE.WebGLRenderer;
  /** How many layers a texture may have. */
  readonly maxLayers: number;
  readonly isSoftware = drawsInSoftware();

  constructor(private readonly canvas: HTMLCanvasElement) {
    const antialias = !this.isSoftware;
    const context = canvas.getContext("webgl2", {
      alpha: false,
      antialias,
      powerPreference: "high-performance",
    });
    if (!context) throw new Error("This browser has no WebGL 2, which the viewer needs to draw the world.");
    this.maxLayers = context.getParameter(context.MAX_ARRAY_TEXTURE_LAYERS);
    this.renderer = new THREE.WebGLRenderer({ canvas, context });
  }

  /** Makes the drawing buffer and the camera fit the canvas as the page lays it out. */
  fit(camera: THREE.PerspectiveCamera): void {
    const { canvas } = this;
    const [across, down] = [Math.max(canvas.clientWidth, 1), Math.max(canvas.clientHeight, 1)];
    const most = this.isSoftware ? Math.sqrt(MAX_SOFTWARE_PIXELS / (across * down)) : MAX_PIXEL_RATIO;
    const ratio = Math.min(devicePixelRatio, most);
    const [width, height] = [Math.ceil(across * ratio), Math.ceil(down * ratio)];
    if (canvas.width !== width || canvas.height !== height) this.renderer.setSize(width, height, false);
    camera.aspect = across / down;
    camera.updateProjectionMatrix();
  }

  /** Fills the canvas with one colour, as the screen shows it. */
  clear({ x, y, z }: THREE.Vector3): void {
    this.renderer.setClearColor(new THREE.Color().setRGB(x, y, z, THREE.SRGBColorSpace));
    this.renderer.clear();
  }
}

/** It takes a context of its own to ask, since a canvas's smoothing can't be changed once it has one. */
function drawsInSoftware(): boolean {
  const canvas = Object.assign(document.createElement("canvas"), { width: 1, height: 1 });
  const probe = canvas.getContext("webgl2", { antialias: false, depth: false });
  const names = probe?.getExtension("WEBGL_debug_renderer_info");
  const name = String(probe?.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? probe.RENDERER));
  probe?.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|basic render/i.test(name);
}

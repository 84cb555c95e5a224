// The WebGL context, and the size of what it draws.

import * as THREE from "three";

/** Finer pixels than this cost more than they show. */
const MAX_PIXEL_RATIO = 2;

export function createRenderer(canvas: HTMLCanvasElement): THREE.WebGLRenderer {
  // Smoothing edges would halve the frame rate of a browser that draws in software.
  const context = canvas.getContext("webgl2", {
    alpha: false,
    antialias: !drawsInSoftware(),
    powerPreference: "high-performance",
  });
  if (!context) throw new Error("This browser has no WebGL 2, which the viewer needs to draw the world.");
  return new THREE.WebGLRenderer({ canvas, context });
}

/** Makes the drawing buffer and the camera fit the canvas as the page lays it out. */
export function fitCanvas(renderer: THREE.WebGLRenderer, camera: THREE.PerspectiveCamera): void {
  const canvas = renderer.domElement;
  const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
  const width = Math.max(Math.round(canvas.clientWidth * ratio), 1);
  const height = Math.max(Math.round(canvas.clientHeight * ratio), 1);
  if (canvas.width !== width || canvas.height !== height) renderer.setSize(width, height, false);
  camera.aspect = width / height;
  camera.updateProjectionMatrix();
}

function drawsInSoftware(): boolean {
  const probe = document.createElement("canvas").getContext("webgl2", { antialias: false, depth: false });
  const names = probe?.getExtension("WEBGL_debug_renderer_info");
  const name = String(probe?.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? probe.RENDERER));
  probe?.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|software|basic render/i.test(name);
}

// The buttons' pictures, as strokes in a square of 24. Fonts have too few such signs in common.

const PATHS = {
  menu: "M4 6h16M4 12h16M4 18h16",
  camera: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
  blocks: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  editor: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5M9 12h6M12 9v6",
  fly: "M21 3 3 10l7 4 4 7zM21 3 10 14",
  jump: "M6 15l6-7 6 7",
  crouch: "M6 9l6 7 6-7",
  break: "M4 20 16 8M8 4c7-1 13 5 12 12-3-5-7-9-12-12z",
  place: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  use: "M9 14V5a1.5 1.5 0 0 1 3 0v6l5 1a2 2 0 0 1 2 2l-1 7h-8l-5-6c1-1.5 2.5-1 4 1",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  send: "M5 12h14M13 6l6 6-6 6",
  close: "M6 6l12 12M18 6 6 18",
};
const SVG = "http://www.w3.org/2000/svg";

export type GlyphName = keyof typeof PATHS;

export function glyph(name: GlyphName): SVGElement {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("glyph");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

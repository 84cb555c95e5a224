// The game's pictures in the page.

import { el } from "../../dom";
import type { GameAssets } from "../assets";

/** A picture that is no wider is taken for pixel art, and is enlarged with sharp edges. */
const PIXEL_ART_WIDTH = 64;

export class Pictures {
  constructor(private readonly assets: GameAssets) {
    assets.onChange(() => {
      for (const image of document.querySelectorAll<HTMLImageElement>("img[data-asset]")) this.load(image);
    });
  }

  /** An image that stays hidden while it has no picture. */
  make(): HTMLImageElement {
    const image = el("img", { className: "kit-picture", alt: "", draggable: false, hidden: true });
    image.onload = () => {
      image.classList.toggle("sharp", image.naturalWidth <= PIXEL_ART_WIDTH);
      image.hidden = false;
    };
    image.onerror = () => (image.hidden = true);
    return image;
  }

  /** The last picture stays until the next is there, so that a change does not flicker. */
  show(image: HTMLImageElement, path: string): void {
    if ((image.dataset.asset ?? "") === path) return;
    image.dataset.asset = path;
    this.load(image);
  }

  private load(image: HTMLImageElement): void {
    const path = image.dataset.asset!;
    void this.assets.picture(path).then((url) => {
      if (image.dataset.asset !== path || url === image.src) return;
      if (url) return void (image.src = url);
      image.removeAttribute("src");
      image.hidden = true;
    });
  }
}

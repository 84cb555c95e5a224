// Counts a page's objects on the graphics card, at the calls that make and delete them.

import type { Page } from "playwright-core";

interface Counted {
  counted: { made: number; live: Set<unknown> };
}

/** Runs in the page, before its own scripts. */
export function countObjects(): void {
  const counted = ((window as unknown as Counted).counted = { made: 0, live: new Set() });
  const calls = WebGL2RenderingContext.prototype as unknown as Record<string, (object?: unknown) => unknown>;
  for (const kind of ["Buffer", "Texture", "VertexArray", "Program"]) {
    const [create, remove] = [calls[`create${kind}`]!, calls[`delete${kind}`]!];
    calls[`create${kind}`] = function () {
      const object = create.call(this);
      counted.made++;
      counted.live.add(object);
      return object;
    };
    calls[`delete${kind}`] = function (object) {
      counted.live.delete(object);
      remove.call(this, object);
    };
  }
}

export function liveObjects(page: Page): Promise<{ made: number; live: number }> {
  return page.evaluate(() => {
    const { made, live } = (window as unknown as Counted).counted;
    return { made, live: live.size };
  });
}

// What the renderer puts on the screen, in the real viewer with a real daemon.

import type { Browser, Page } from "playwright-core";
import type { PNG } from "pngjs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { connect, type Vec3 } from "worldd-client";
import { colorAt, Daemon, frames, launch, pageErrors, picture, play, settled } from "../support";
import { countObjects, liveObjects } from "./objects";

const FAR = 29_000_000;
const DOWN = -Math.PI / 2;

let daemon: Daemon;
let browser: Browser;
let page: Page;

beforeAll(async () => {
  [daemon, browser] = await Promise.all([Daemon.start({ example: "playground" }), launch()]);
  const context = { viewport: { width: 320, height: 200 } };
  page = await play(browser, daemon, { operator: true, params: { hud: 0 }, context, before: countObjects });
  await page.evaluate(() => window.worldd!.client.say("/time 12"));
  await page.waitForFunction(() => window.worldd!.client.environment.time === 12);
});

afterEach(async () => {
  // Gives the camera back to the game.
  await page.evaluate(() => Reflect.deleteProperty(window.worldd!.stage, "look"));
  expect(pageErrors(page).splice(0)).toEqual([]);
});

afterAll(async () => {
  await browser?.close();
  await daemon?.close();
});

/** Holds the camera still, wherever the player is. */
async function aim(eye: Vec3, yaw: number, pitch: number): Promise<void> {
  await page.evaluate(
    ({ eye, yaw, pitch }) => {
      const { stage } = window.worldd!;
      stage.look = () => Object.getPrototypeOf(stage).look.call(stage, eye, yaw, pitch);
    },
    { eye, yaw, pitch },
  );
  await frames(page);
}

async function go(feet: Vec3): Promise<void> {
  await page.evaluate((feet) => window.worldd!.client.teleport(feet), feet);
  await page.waitForFunction(([x, y, z]) => window.worldd!.client.world.block([x, y - 1, z]), feet);
  await settled(page);
}

async function middle(across = 0.5, down = 0.5) {
  const [red, green, blue] = colorAt(await picture(page), across, down);
  return { red, green, blue };
}

/** The share of pixels that differ plainly. */
function difference(a: PNG, b: PNG): number {
  let count = 0;
  for (let at = 0; at < a.data.length; at += 4) {
    if ([0, 1, 2].some((channel) => Math.abs(a.data[at + channel]! - b.data[at + channel]!) > 12)) count++;
  }
  return count / (a.width * a.height);
}

test("a flat colour shows as itself at noon, and an edit replaces it", async () => {
  await go([100.5, 1, 3.5]);
  await aim([100.5, 4, 0.5], 0, DOWN);
  const error = async (wanted: number[]) =>
    Math.max(...Object.values(await middle()).map((level, at) => Math.abs(level - wanted[at]!)));
  await daemon.fill([99, 0, -1], [101, 0, 1], "color:c86432");
  await expect.poll(() => error([0xc8, 0x64, 0x32])).toBeLessThan(8);
  await daemon.fill([99, 0, -1], [101, 0, 1], "color:3264c8");
  await expect.poll(() => error([0x32, 0x64, 0xc8])).toBeLessThan(8);
});

test("lamps colour a cave, which is dark without them", async () => {
  await daemon.fill([190, -21, -5], [210, -15, 5], "color:ffffff");
  await daemon.fill([191, -20, -4], [209, -16, 4], "air");
  await go([200.5, -20, 3.5]);
  await aim([200.5, -18, 3.5], 0, 0);
  expect(Math.max(...Object.values(await middle()))).toBeLessThan(40);

  await daemon.fill([193, -20, -3], [193, -20, -3], "red_lamp");
  await daemon.fill([207, -20, -3], [207, -20, -3], "blue_lamp");
  const leads = async () => {
    const [left, right] = [await middle(0.2), await middle(0.8)];
    return Math.min(left.red - left.blue, right.blue - right.red);
  };
  await expect.poll(leads).toBeGreaterThan(70);
});

test("the ground shows through water and through the holes in leaves, and lava moves", async () => {
  await daemon.fill([298, 0, -2], [302, 0, 2], "color:ff0000");
  await go([300.5, 1, 5.5]);
  await aim([300.5, 2.6, 0.5], 0, DOWN);
  const cover = async (block: string) => {
    await daemon.fill([299, 1, -1], [301, 1, 1], block);
    await page.waitForFunction((block) => window.worldd!.client.world.block([300, 1, 0]) === block, block);
    await settled(page);
    return picture(page);
  };

  const [red, , blue] = colorAt(await cover("water"), 0.5, 0.5);
  expect(blue).toBeGreaterThan(100);
  // Water alone has less than half as much red as blue.
  expect(red).toBeGreaterThan(0.6 * blue);

  const { data } = await cover("oak_leaves");
  const holes =
    data.filter((level, at) => at % 4 === 0 && level > 3 * data[at + 1]!).length / (data.length / 4);
  expect(holes).toBeGreaterThan(0.01);
  expect(holes).toBeLessThan(0.4);

  const lava = await cover("lava");
  await expect.poll(async () => difference(lava, await picture(page))).toBeGreaterThan(0.02);
});

test("a scene at 29,000,000 looks as it does near the origin, through steps of 1/50 block", async () => {
  const film = async (x: number, z: number) => {
    await daemon.fill([x - 2, 1, z - 4], [x + 2, 1, z - 3], "brick_stairs");
    await daemon.fill([x - 2, 1, z - 1], [x + 1, 1, z - 1], "oak_fence");
    await go([x + 0.5, 1, z + 0.5]);
    await page.waitForFunction((cell) => window.worldd!.client.world.block(cell) !== "air", [
      x,
      1,
      z - 1,
    ] as const);
    await settled(page);
    const pictures = [];
    for (const step of [0, 0.02, 0.04]) {
      await aim([x + 0.3 + step, 3, z + 0.4 + step], 0.2, -1);
      pictures.push(await picture(page));
    }
    return pictures;
  };
  const [near, far] = [await film(400, 0), await film(FAR, -FAR)];
  near.forEach((image, step) => expect(difference(image, far[step]!)).toBeLessThan(0.002));
  expect(difference(far[0]!, far[1]!)).toBeGreaterThan(0.02);
});

test("a ghost is drawn where it is anchored until it is released, and an outline too", async () => {
  await go([500.5, 1, 3.5]);
  await aim([500.5, 5, 0.5], 0, DOWN);
  const bare = await picture(page);
  const ghost = await page.evaluateHandle(async () => {
    const { stage } = window.worldd!;
    const ids = new Uint16Array(4096).fill(1, 0, 1);
    const ghost = await stage.ghost([{ position: [0, 0, 0], ids }], ["air", "mod:gem"], {
      "mod:gem": [255, 0, 255],
    });
    stage.anchor(ghost, [500, 1, 0]);
    return ghost;
  });
  await frames(page);
  const { red, green } = await middle();
  expect(red).toBeGreaterThan(190);
  expect(green).toBeGreaterThan(20);
  expect(green).toBeLessThan(80);

  await page.evaluate((ghost) => window.worldd!.stage.release(ghost), ghost);
  await frames(page);
  expect(difference(bare, await picture(page))).toBe(0);

  const outlined = await page.evaluateHandle(() => {
    const { stage } = window.worldd!;
    stage.outline({ cell: [500, 0, 0] });
    return Object.assign(stage, { outline: () => undefined });
  });
  await frames(page);
  expect(difference(bare, await picture(page))).toBeGreaterThan(0.001);
  await outlined.evaluate((stage) => Reflect.deleteProperty(stage, "outline"));
});

test("an icon has its block's colour in the middle, and clear corners", async () => {
  const [center, corner] = await page.evaluate(async () => {
    const { stage, client } = window.worldd!;
    const icon = (await stage.icon(client.world.idOf("grass")!)).getContext("2d")!;
    return [[...icon.getImageData(32, 16, 1, 1).data], [...icon.getImageData(1, 1, 1, 1).data]];
  });
  expect(center![1]).toBeGreaterThan(1.2 * Math.max(center![0]!, center![2]!));
  expect([center![3], corner![3]]).toEqual([255, 0]);
});

test("a body is drawn and can be picked, and a structure is drawn where it sails", async () => {
  await go([0.5, 1, -14.5]);
  const gadget = await page.waitForFunction(() => window.worldd!.client.world.find("gadget"));
  const [id, [x, y, z]] = await gadget.evaluate((node) => [node!.id, node!.transform.position] as const);
  await aim([x, y + 2, z], 0, DOWN);
  const body = await middle();
  expect(body.blue).toBeGreaterThan(body.green);
  const pick = await page.evaluate((eye) => window.worldd!.stage.pickNode(eye, [0, -1, 0]), [
    x,
    y + 2,
    z,
  ] as const);
  expect(pick).toEqual({ id, distance: expect.closeTo(1.5, 2) });

  await page.evaluate(() => {
    const { stage, client } = window.worldd!;
    stage.look = () => {
      const [x, y, z] = client.shown(client.world.find("ship")!)!.position;
      Object.getPrototypeOf(stage).look.call(stage, [x, y + 3, z], 0, -Math.PI / 2);
    };
  });
  const planksOverGrass = async () => {
    const { red, green } = await middle();
    return red - green;
  };
  await expect.poll(planksOverGrass).toBeGreaterThan(15);
});

test("a structure whose origin is in the ground is lit where it stands out", async () => {
  await go([0.5, 1, -8.5]);
  await page.waitForFunction(() => window.worldd!.client.world.find("ship")?.hasBlocks);
  await daemon.fill([-14, 1, -36], [30, 2, -10], "stone");
  await page.waitForFunction(() => window.worldd!.client.world.block([0, 2, -10]) === "stone");
  await page.evaluate(() => window.worldd!.client.teleport([4.5, 3, -22.5]));
  await settled(page);
  await page.evaluate(() => {
    const { stage, client } = window.worldd!;
    // Down on a corner of the mast's top, beside the lantern.
    stage.look = () => {
      const [x, y, z] = client.shown(client.world.find("lantern")!)!.position;
      Object.getPrototypeOf(stage).look.call(stage, [x + 0.4, y, z], 0, -Math.PI / 2);
    };
  });
  // A node's light follows the world's within a second.
  await page.evaluate(() => window.worldd!.stage.draw(1));
  await frames(page);
  const { red, blue } = await middle();
  expect(red).toBeGreaterThan(80);
  expect(red - blue).toBeGreaterThan(15);
});

test("another player has their name above them and their block in hand, and leaves nothing behind", async () => {
  await go([600.5, 1, 3.5]);
  await aim([600.5, 2, -2.5], Math.PI, 0);
  const count = async (isWanted: (red: number, green: number, blue: number) => boolean, rows = 200) => {
    const { data, width } = await picture(page);
    const pixels = data.subarray(0, 4 * width * rows);
    return pixels.filter((red, at) => at % 4 === 0 && isWanted(red, data[at + 1]!, data[at + 2]!)).length;
  };
  const magenta = () => count((red, green, blue) => Math.min(red, blue) > 100 && green < 30);
  // The rows above the head.
  const plate = () => count((...levels) => Math.max(...levels) < 110, 56);
  expect([await magenta(), await plate()]).toEqual([0, 0]);

  await daemon.fill([600, -3, 0], [600, -3, 0], "color:ff00ff");
  const { url, token } = daemon;
  const other = await connect({ url, token, name: "Surveyor", viewRadius: 1, transport: "websocket" });
  try {
    await other.teleport([600.5, 1, 0.5]);
    await expect.poll(plate).toBeGreaterThan(100);
    other.hold("color:ff00ff");
    await expect.poll(magenta).toBeGreaterThan(50);
    other.hold("air");
    await expect.poll(magenta).toBe(0);

    // From inside their head, as at a shared spawn, the ground shows and they are in no ray's way.
    const eye = [600.5, 2.62, 0.5] as const;
    await aim(eye, 0, -0.7);
    const { red, green, blue } = await middle();
    expect(green).toBeGreaterThan(1.3 * Math.max(red, blue, 80));
    expect(await page.evaluate((eye) => window.worldd!.stage.pickNode(eye, [0, 0, -1]), eye)).toBeUndefined();
    await aim([600.5, 2, -2.5], Math.PI, 0);
  } finally {
    await other.close();
  }
  await expect.poll(plate).toBe(0);
});

test("leaves in a flat colour have no faces inside, which would show as seams", async () => {
  await daemon.fill([798, 1, -4], [802, 3, -1], "minecraft:oak_leaves");
  await go([800.5, 1, 3.5]);
  await aim([800.5, 2.5, 1], 0, 0);
  const outside = await middle();
  expect(outside.green).toBeGreaterThan(1.5 * outside.blue);
  await aim([800.5, 2.5, -1.5], 0, 0.5);
  const inside = await middle();
  expect(inside.blue).toBeGreaterThan(inside.green);
});

test("a journey leaves no more on the graphics card than there was before it", async () => {
  const visit = async (x: number) => {
    await go([x + 0.5, 1, 0.5]);
    // From here all of the view is in sight, and so on the card.
    await aim([x, 120, 0], 0, DOWN);
    return liveObjects(page);
  };
  const before = await visit(1024);
  for (let step = 1; step <= 5; step++) await visit(1024 + 48 * step);
  const after = await visit(2048);
  expect(after.made).toBeGreaterThan(before.made + 50);
  expect(after.live).toBeLessThanOrEqual(before.live);
});

test("a restored context shows the world, with what changed while it was lost", async () => {
  await daemon.fill([699, 1, -1], [700, 1, 1], "oak_leaves");
  await go([700.5, 1, 3.5]);
  await aim([700.5, 5, 0.5], 0, DOWN);
  const before = await picture(page);
  const card = await page.evaluateHandle(() =>
    document.querySelector("canvas")!.getContext("webgl2")!.getExtension("WEBGL_lose_context")!,
  );
  await card.evaluate((card) => card.loseContext());
  await expect.poll(async () => difference(before, await picture(page))).toBeGreaterThan(0.9);
  await page.getByText("has stopped the graphics").waitFor();
  await daemon.fill([700, 2, 0], [700, 2, 0], "color:00ffff");
  await page.waitForFunction(() => window.worldd!.client.world.block([700, 2, 0]) !== "air");
  await settled(page);

  await card.evaluate((card) => card.restoreContext());
  await expect.poll(middle).toSatisfy(({ red, blue }) => red < 20 && blue > 200);
  await daemon.fill([700, 2, 0], [700, 2, 0], "air");
  await expect.poll(async () => difference(before, await picture(page))).toBe(0);
  expect(pageErrors(page).splice(0).join()).toMatch(/^[^,]*Context Lost[^,]*,[^,]*Context Restored[^,]*$/);
});

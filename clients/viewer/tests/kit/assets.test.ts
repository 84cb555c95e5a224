import { afterEach, expect, test, vi } from "vitest";
import { type Client, WorlddError } from "worldd-client";
import { GameAssets } from "../../src/kit/assets";
import { type Files, Library } from "../../src/render/assets/library";

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

/** A game in which each file's text is its hash too. */
function game(files: Record<string, string>) {
  let announce = (info: { content: string }) => void info;
  const client = {
    game: { name: "", content: JSON.stringify(files) },
    on: (_: string, listener: typeof announce) => void (announce = listener),
    fetchIndex: async (content: string) => ({ assets: new Map(Object.entries(JSON.parse(content))) }),
    fetchAsset: vi.fn(async (hash: string) => new TextEncoder().encode(hash)),
  };
  const assets = GameAssets.of(client as unknown as Client);
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const reload = (files: Record<string, string>) => announce({ content: JSON.stringify(files) });
  return { client, assets, warn, reload };
}

/** Reads a file, or for `see PATH` the one that it names. */
async function loadText(path: string, files: Files): Promise<{ text: string; dispose(): void } | undefined> {
  const bytes = await files.bytes(path);
  const text = bytes && new TextDecoder().decode(bytes);
  if (text === "broken") throw new Error("it is broken");
  if (text?.startsWith("see ")) return loadText(text.slice(4), files);
  return text === undefined ? undefined : { text, dispose: vi.fn() };
}

const idle = () => new Promise((resolve) => setTimeout(resolve));

test("a picture keeps its address until its file changes, and that is then revoked", async () => {
  const { assets, reload } = game({ "a.png": "one", "b.png": "two" });
  const [a, b] = [await assets.picture("a.png"), await assets.picture("b.png")];
  reload({ "a.png": "one", "b.png": "three" });
  expect(await assets.picture("a.png")).toBe(a);
  expect(await (await fetch((await assets.picture("b.png"))!)).text()).toBe("three");
  await expect(fetch(b!)).rejects.toThrow();
});

test("a fetch that the network fails is tried again", async () => {
  vi.useFakeTimers();
  const { client, assets, warn } = game({ a: "one" });
  client.fetchAsset.mockRejectedValueOnce(new WorlddError("network", "no route"));
  const bytes = assets.bytes("a");
  await vi.runAllTimersAsync();
  expect([(await bytes)?.length, warn.mock.calls.length]).toEqual([3, 0]);
});

test("an asset is loaded once for all, and freed some time after the last has let go", async () => {
  const { client, assets } = game({ a: "one" });
  const library = new Library(assets);
  const [first, second] = [library.lease(loadText), library.lease(loadText)];
  for (const lease of [first, second]) lease.hold("a");
  expect([first.isPending, library.isSettled]).toEqual([true, false]);
  await idle();
  const { dispose } = second.value!;
  expect(client.fetchAsset).toHaveBeenCalledOnce();
  first.release();
  library.age(60);
  second.release();
  library.age(5);
  expect(dispose).not.toHaveBeenCalled();
  library.age(6);
  expect(dispose).toHaveBeenCalledOnce();
});

test("a reload replaces what was made from a changed file, and only that", async () => {
  const { assets, reload } = game({ a: "see b", b: "one", c: "same" });
  const library = new Library(assets);
  const [changed, same] = [library.lease(loadText), library.lease(loadText)];
  changed.hold("a");
  same.hold("c");
  await idle();
  const [old, kept] = [changed.value!, same.value];
  reload({ a: "see b", b: "two", c: "same" });
  await idle();
  expect(changed.value?.text).toBe("two");
  expect(old.dispose).toHaveBeenCalledOnce();
  expect(same.value).toBe(kept);
});

test("a missing file and a broken one get one warning each, and load once they are mended", async () => {
  const { assets, warn, reload } = game({ b: "broken" });
  const library = new Library(assets);
  const leases = ["a", "b"].map((path) => {
    const lease = library.lease(loadText);
    lease.hold(path);
    return lease;
  });
  await idle();
  library.retry();
  await idle();
  expect(leases.map(({ value, isPending }) => value ?? isPending)).toEqual([false, false]);
  expect(warn.mock.calls.flat()).toEqual([
    "The asset a is left out: the game has no such file",
    "The asset b is left out: it is broken",
  ]);
  reload({ a: "one", b: "two" });
  await idle();
  expect(leases.map(({ value }) => value?.text)).toEqual(["one", "two"]);
});

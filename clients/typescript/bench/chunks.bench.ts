// Prints how long Chromium takes to decode a real daemon's chunks, dense and as LZ4, and to use its cache.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Rolldown } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../../viewer/tests/support/browser.js";
import type { Vec3 } from "../src/index.js";
import { DENSE, LIGHT_RUN, LZ4 } from "../src/wire/chunk.js";
import { chunkRecords } from "../src/wire/records.js";
import { binary, operator, ownDaemon, type Daemon } from "../tests/support/players.js";
import { listen, Relay } from "../tests/support/relay.js";
import { hex } from "../tests/support/vectors.js";
import type { Sample, timeCache, timeDecoding } from "./page.js";

const SAMPLES = process.env.WORLDD_SAMPLES;
const FOREST: Vec3 = [-250, 60, 220];
/** Views of radius 12 from these hold all of the sample. */
const OVER_SAMPLE = [120, 230, 345, 455].map((z): Vec3 => [1104, 24, z]);

test("decoding generated terrain", async () => {
  await compare("terrain", await ownDaemon({ generator: "terrain" }), [FOREST], 8);
});

test("decoding a Minecraft world", async ({ skip }) => {
  if (!SAMPLES) return skip("WORLDD_SAMPLES is not set");
  const prepare = (data: string) =>
    void execFileSync(binary(), ["import", join(SAMPLES, "mca/1.21.11"), "--data", data]);
  await compare("Minecraft 1.21.11", await ownDaemon({ generator: "void", prepare }), OVER_SAMPLE, 12);
});

test("the cache", async () => {
  const [write, read] = await inPage<Awaited<ReturnType<typeof timeCache>>>("timeCache(4000, 500)");
  console.log(
    `\n4,000 entries in IndexedDB: written in ${write.toFixed(0)} ms, found and checked in ${read.toFixed(0)} ms`,
  );
});

async function compare(name: string, daemon: Daemon, places: Vec3[], radius: number): Promise<void> {
  const [lz4, dense] = [
    await gather(daemon, places, radius, false),
    await gather(daemon, places, radius, true),
  ];
  const both = [...dense.samples.keys()].filter((place) => lz4.samples.has(place));
  expect(both.length).toBeGreaterThan(100);
  console.log(
    `\n${name}: the mean of the ${both.length} chunks that came dense, of ${lz4.samples.size} with several blocks`,
  );
  for (const [codec, { samples, table }] of Object.entries({ lz4, dense })) {
    const chosen = both.map((place) => samples.get(place)!);
    const call = `timeDecoding(${JSON.stringify(chosen)}, ${JSON.stringify(table)})`;
    const timings = await inPage<ReturnType<typeof timeDecoding>>(call);
    for (const part of ["blocks", "light"] as const) {
      const bytes = chosen.reduce((sum, sample) => sum + sample[part].length / 2, 0) / chosen.length;
      const [first, median] = timings[part].map((micros) => micros.toFixed(0));
      console.log(
        `  ${`${codec} ${part}`.padEnd(12)} ${median} µs (${first} in the first pass), ${bytes.toFixed(0)} bytes`,
      );
    }
  }
}

/** The chunks of one form that a player is sent with their light, by their places. */
async function gather(daemon: Daemon, places: Vec3[], viewRadius: number, dense: boolean) {
  const samples = new Map<string, Sample>();
  const relay = await Relay.to(daemon);
  const client = await operator(daemon, { url: relay.url, light: true, dense });
  await client.teleport(places[0]!);
  relay.passes = ({ type, fields }) => {
    if (type !== "Chunks" || fields.grid) return true;
    const lights = new Map(
      [...chunkRecords(fields.light, LIGHT_RUN)].map((it) => [it.position.join(), it.bytes]),
    );
    for (const { position, bytes } of chunkRecords(fields.data)) {
      const light = lights.get(position.join());
      if (light && bytes[0] === (dense ? DENSE : LZ4))
        samples.set(position.join(), { blocks: hex(bytes), light: hex(light) });
    }
    return true;
  };
  client.setViewRadius(viewRadius);
  for (const place of places) {
    await client.teleport(place);
    await client.until(() => client.hasView);
  }
  await client.close();
  return { samples, table: client.world.definitions.map(({ opacity, emission }) => ({ opacity, emission })) };
}

/** Calls a function of `page.ts` in a new browser. */
async function inPage<T>(call: string): Promise<T> {
  const lib = {
    entry: fileURLToPath(new URL("page.ts", import.meta.url)),
    name: "bench",
    formats: ["iife" as const],
  };
  const built = await build({ configFile: false, logLevel: "error", build: { lib, write: false } });
  const [server, browser] = [await listen(() => [200, "<!doctype html>"]), await launch()];
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(server.url);
  return page.evaluate<T>(`${(built as Rolldown.RolldownOutput[])[0]!.output[0].code}; bench.${call}`);
}

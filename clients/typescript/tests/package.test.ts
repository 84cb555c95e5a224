import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { generate, OUTPUT, SCHEMA } from "../scripts/generate.js";
import { bundle } from "./support/bundle.js";
import { ownDaemon, ROOT } from "./support/players.js";

const MAX_GZIPPED_BYTES = 60_000;

const HOME = join(ROOT, "clients/typescript");
const MODULES = join(ROOT, "clients/node_modules");
const project = mkdtempSync(join(tmpdir(), "worldd-project-"));

async function run(program: string, args: string[], cwd = project): Promise<string> {
  const failed = (error: { stdout: string }) =>
    Promise.reject(new Error(`${String(error)}\n${error.stdout}`));
  return (await promisify(execFile)(program, args, { cwd }).catch(failed)).stdout;
}

function samplesOf(page: string): string[] {
  return [...readFileSync(join(ROOT, page), "utf8").matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code!);
}

// A project outside the checkout. It has only what the package says that it needs, and needs no registry.
beforeAll(async () => {
  await run("npm", ["pack", "--pack-destination", project], HOME);
  const [archive] = readdirSync(project);
  const installed = join(project, "node_modules/worldd-client");
  mkdirSync(installed, { recursive: true });
  await run("tar", ["-xzf", archive!, "--strip-components=1", "-C", installed]);
  for (const name of Object.keys(
    JSON.parse(readFileSync(join(installed, "package.json"), "utf8")).dependencies,
  )) {
    cpSync(join(MODULES, name), join(project, "node_modules", name), { recursive: true });
  }
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
});
afterAll(() => rmSync(project, { recursive: true }));

test("the generated code is what the schema gives; if not, run `npm run generate`", () => {
  expect(readFileSync(OUTPUT, "utf8")).toBe(generate(readFileSync(SCHEMA, "utf8")));
});

test("the example builds its tower with the packed library, and its process ends", async () => {
  const daemon = await ownDaemon();
  cpSync(join(HOME, "examples/tower.js"), join(project, "tower.js"));
  const said = await run(process.execPath, ["tower.js", daemon.url]);
  expect(await daemon.block(said.match(/-?\d+/g)!.map(Number))).toBe("stone");
});

test.each(["docs/typescript.md", "clients/typescript/README.md"])(
  "the first sample of %s runs to its end in a default world",
  async (page) => {
    const daemon = await ownDaemon({ generator: "terrain", args: ["--view-radius", "2"] });
    const [sample] = samplesOf(page);
    writeFileSync(join(project, "sample.js"), sample!.replace("http://127.0.0.1:5566", daemon.url));
    expect(readFileSync(join(project, "sample.js"), "utf8")).toContain(daemon.url);
    await run(process.execPath, ["sample.js"]);
  },
);

test("the packed types check a program, and the manual's", async () => {
  const program = `import { connect, type Ack } from "worldd-client";
    const client = await connect({ url: "" });
    export const ack: Ack = await client.setBlock([0, 0, 0], "stone");
    // @ts-expect-error A cell has three numbers.
    client.world.block([0, 0]);`;
  const samples = samplesOf("docs/typescript.md");
  expect(samples).not.toEqual([]);
  writeFileSync(join(project, "program.ts"), program);
  writeFileSync(join(project, "manual.ts"), samples.join("\n"));
  const options = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  const compiler = join(MODULES, "typescript/bin/tsc");
  expect(await run(process.execPath, [compiler, ...options, "program.ts", "manual.ts"])).toBe("");
});

test("bundled for browsers with its dependencies, it is under 60 KB gzipped", async () => {
  const site = join(project, "site");
  mkdirSync(site);
  await bundle(join(project, "node_modules/worldd-client/dist/index.js"), site);
  const files = readdirSync(site, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".js"),
  );
  const code = files.map((name) => readFileSync(join(site, name)));
  const gzipped = code.reduce((sum, bytes) => sum + gzipSync(bytes).length, 0);
  console.log(`the library is ${Buffer.concat(code).length} bytes minified, and ${gzipped} gzipped`);
  expect(code.join()).toContain("worldd login 1");
  expect(gzipped).toBeLessThan(MAX_GZIPPED_BYTES);
});

// Walks a few steps and builds a tower: node tower.js http://127.0.0.1:5566
import { log } from "node:console";
import { argv } from "node:process";
import { connect } from "worldd-client";

const client = await connect({ url: argv[2] ?? "http://127.0.0.1:5566", name: "mason", viewRadius: 2 });
await client.until(() => client.hasView && client.isAtRest);

const [x, y, z] = client.position.map(Math.floor);
await client.walkTo([x + 2.5, y, z + 0.5]);
for (let level = 0; level < 5; level++) await client.setBlock([x + 4, y + level, z], "stone");

log(`built up to ${x + 4},${y + 4},${z}`);
await client.close();

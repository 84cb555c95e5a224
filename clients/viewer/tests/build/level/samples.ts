import { readClasses } from "../../../src/build/level/classes";

/** As the script sends them, with `{}` for an empty list. */
export const CLASSES = readClasses(
  JSON.stringify([
    { name: "blocks", args: [{ name: "size", type: "vec3", default: [1, 1, 1] }] },
    {
      name: "Door",
      args: [
        { name: "key", type: "actor" },
        { name: "lamp", type: "actor", optional: true },
        { name: "route", type: "list", of: "actor", default: {} },
        { name: "label", type: "text", default: "" },
        { name: "speed", type: "number", default: 2 },
        { name: "tint", type: "color", default: "#FF0000" },
      ],
    },
    { name: "point", args: {} },
  ]),
);

/** A level's file with one actor on each line. */
export function fileOf(...actors: string[]): string {
  return `{\n  "format": 1,\n  "actors": [\n${actors.map((actor) => `    ${actor}`).join(",\n")}\n  ]\n}\n`;
}

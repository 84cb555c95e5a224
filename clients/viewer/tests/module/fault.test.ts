import { expect, test } from "vitest";
import { faultOf } from "../../src/module/fault";

const BASE = new URL("http://127.0.0.1:5566/content/abc/");
const VIEWER = "http://127.0.0.1:5566/assets/index.js:9:9";

const failed = (stack: string) => faultOf(Object.assign(new TypeError("oops"), { stack }), BASE, "hud.js");

test("the place is the innermost of the game's own, in either form of stack", () => {
  const [inner, outer] = [`${BASE}assets/my%20part.js:12:3`, `${BASE}assets/hud.js#2:40:1`];
  expect(failed(`TypeError: oops\n    at f (${VIEWER})\n    at draw (${inner})\n    at ${outer}`)).toEqual({
    file: "assets/my part.js",
    line: 12,
    message: "TypeError: oops",
    stack: "at draw (assets/my%20part.js:12:3)\nat assets/hud.js:40:1",
  });
  expect(failed(`f@${VIEWER}\nmain@${outer}`)).toMatchObject({ file: "assets/hud.js", line: 40 });
});

test.each(["text", undefined, "", Object.create(null)])(
  "%j, which has no stack, blames the module",
  (thrown) => {
    const { message, ...place } = faultOf(thrown, BASE, "hud.js");
    expect([place, message.length > 0]).toEqual([{ file: "hud.js", line: 0, stack: "" }, true]);
  },
);

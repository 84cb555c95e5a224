import { expect, test } from "vitest";
import { connect } from "../../src/index.js";
import { answerProbes, scriptedServer } from "../support/probe.js";

test("the client passes `worldd conformance` over a WebSocket", async () => {
  const { url, verdict } = await scriptedServer();
  const code = await answerProbes(await connect({ url, light: true, reconnect: false, timeoutSeconds: 60 }));
  // One stream can't overtake another here.
  expect(await verdict()).toMatchObject([{ name: "order between channels", outcome: "skipped" }]);
  expect(code).toBe("goodbye");
});

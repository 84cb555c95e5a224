// The parts behind `connect`, for a test in a browser that must reach into them.
export { readOptions } from "../../src/arguments.js";
export { Connection } from "../../src/net/connection.js";
export { Session } from "../../src/session/session.js";

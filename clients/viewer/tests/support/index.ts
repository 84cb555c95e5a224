export * from "./browser";
export * from "./daemon";

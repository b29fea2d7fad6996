// scripts/test-js runs these tests in a folder outside the checkout, where the tarball is installed.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const inCheckout = (...path) => join(process.env.TAMIS_CHECKOUT, ...path);

/** What the command line prints. */
export const cli = (args, input) =>
  execFileSync(process.env.TAMIS_BIN, args, { input, stdio: "pipe" });

export const lines = (keys) => keys.map((key) => `${[key].flat().join("\t")}\n`).join("");

/** Test files run at the same time, in one folder. */
export const BUILT = `built-${process.pid}.tamis`;

export function builtByCli(keys, flags) {
  cli(["build", "-", "-o", BUILT, ...flags.split(" ").filter(Boolean)], lines(keys));
  return readFileSync(BUILT);
}

export const range = (start, end) => Array.from({ length: end - start }, (_, n) => start + n);

export const words = (start, end) => range(start, end).map((n) => `word ${n}`);

/** The warnings of the rest of a test, as a function that gives those so far. */
export function watchWarnings(t) {
  const { mock } = t.mock.method(console, "warn", () => {});
  return () => mock.calls.map((call) => call.arguments[0]);
}

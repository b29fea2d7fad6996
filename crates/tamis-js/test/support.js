// scripts/test-js runs these tests in a folder outside the checkout, where the tarball is installed.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

export const inCheckout = (...path) => join(process.env.TAMIS_CHECKOUT, ...path);

/** What the command line prints. */
export const cli = (args, input) =>
  execFileSync(process.env.TAMIS_BIN, args, { input, stdio: "pipe" });

export const range = (start, end) => Array.from({ length: end - start }, (_, n) => start + n);

export const words = (start, end) => range(start, end).map((n) => `word ${n}`);

/** The warnings of the rest of a test, as a function that gives those so far. */
export function watchWarnings(t) {
  const { mock } = t.mock.method(console, "warn", () => {});
  return () => mock.calls.map((call) => call.arguments[0]);
}

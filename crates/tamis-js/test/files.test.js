import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import test from "node:test";
import { build, fromBytes } from "tamis";
import { keyOf } from "./golden-keys.js";
import { BUILT, builtByCli, cli, lines, range, words } from "./support.js";

const assertSameFile = (filter, bytes) =>
  assert.ok(bytes.equals(filter.toBytes()), "the files differ");

const TEXTS = [...words(0, 20_000), "Forêt", "🌲".repeat(30), "long ".repeat(2000), "word 7"];

for (const [options, flags] of [
  [{}, ""],
  [{ fpr: 0.04 }, "--fpr 0.04"],
  [{ fpr: 1e-9, seed: 2n ** 64n - 1n }, "--fpr 1e-9 --seed 18446744073709551615"],
  [{ kind: "bloom", bitsPerKey: 12 }, "--kind bloom --bits-per-key 12"],
  [{ capacity: 30_000, fpr: 1e-7 }, "--capacity 30000 --fpr 1e-7"],
  [{ kind: "prefix" }, "--kind prefix"],
  [{ kind: "growing", capacity: 5000 }, "--kind growing --capacity 5000"],
  [{ kind: "fuse", seed: 7 }, "--kind fuse --seed 7"],
  [{ kind: "threshold" }, "--kind threshold"],
  [{ layout: "packed", blockBits: 64 }, "--layout packed --block-bits 64"],
  [{ kind: "quotient" }, "--kind quotient"],
  [{ trim: true, ignoreCase: true, note: "Bercé" }, "--trim --ignore-case --note Bercé"],
]) {
  test(`a file equals that of tamis build ${flags}`, (t) => {
    t.mock.method(console, "warn", () => {});
    assertSameFile(build(TEXTS, options), builtByCli(TEXTS, flags));
  });
}

for (const type of "int int128 hex domain uuid decimal date timestamp timestamptz date,int".split(
  " ",
)) {
  test(`a file of ${type} keys equals the command line's`, () => {
    const keys = range(0, 3000).map((number) => keyOf(type, number));
    assertSameFile(build(keys, { keys: type }), builtByCli(keys, `--keys ${type}`));
  });
}

test("a line filter of several shards equals the command line's", () => {
  const keys = range(0, 600_000);
  assertSameFile(build(keys), builtByCli(keys, "--keys int"));
});

test("a file with exceptions equals the command line's", () => {
  const names = (start, end) => range(start, end).map((n) => `www.h${n}.example`);
  const [keys, exclude] = [[...names(0, 1000), "h2000.example"], names(990, 5000)];
  writeFileSync("allowed.txt", lines(exclude));
  for (const type of ["text", "domain"]) {
    const filter = build(keys, { keys: type, fpr: 0.01, exclude });
    assertSameFile(filter, builtByCli(keys, `--keys ${type} --fpr 0.01 --except allowed.txt`));
    assert.ok(!filter.hasMany(exclude).includes(1));
  }
});

test("inserts and removals change a file as the command line's do", () => {
  const filter = fromBytes(builtByCli(words(0, 1000), "--kind quotient"));
  cli(["add", BUILT], lines(words(1000, 3000)));
  cli(["remove", BUILT], lines(words(500, 1500)));
  filter.addMany(words(1000, 3000));
  filter.removeMany(words(500, 1500));
  assertSameFile(filter, readFileSync(BUILT));
});

test("the facts are those of tamis info", () => {
  const facts = fromBytes(
    builtByCli(["c0ffee", "decade00"], "--keys hex --kind threshold"),
  ).facts();
  const info = JSON.parse(cli(["info", BUILT, "--json"]));
  for (const [name, value] of Object.entries(JSON.parse(JSON.stringify(facts)))) {
    const theirs = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    assert.deepEqual(value, info[theirs] ?? null, name);
  }
  assert.deepEqual(facts.keyLengths, [3, 4]);
});

test("a filter is a copy of the bytes of a view or a buffer", () => {
  const bytes = build(["ash"]).toBytes();
  const within = Uint8Array.of(1, 2, 3, ...bytes, 4);
  const filters = [fromBytes(bytes.buffer), fromBytes(within.subarray(3, -1))];
  bytes.fill(0);
  within.fill(0);
  assert.ok(filters.every((filter) => filter.has("ash")));
});

test("what is not one whole filter is refused", () => {
  const bytes = build(words(0, 1000)).toBytes();
  for (const [data, message] of [
    [new Uint8Array(0), /not a tamis filter|truncated|empty/],
    [Buffer.from("<!doctype html>".repeat(9)), /not a tamis filter/],
    [bytes.subarray(0, -1), /truncated/],
    [bytes.with(500, ~bytes[500]), /damaged/],
    [Buffer.concat([bytes, bytes]), /goes on after/],
  ]) {
    assert.throws(() => fromBytes(data), { name: "Error", message });
  }
  for (const data of ["denied.tamis", undefined, [...bytes], Promise.resolve(bytes)]) {
    assert.throws(() => fromBytes(data), { name: "TypeError", message: /expected a Uint8Array/ });
  }
});

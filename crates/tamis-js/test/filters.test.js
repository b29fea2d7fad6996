import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import test from "node:test";
import { gzipSync } from "node:zlib";
import * as tamis from "tamis";
import { inCheckout, range, watchWarnings, words } from "./support.js";

const { build, fromBytes } = tamis;

test("the package exports two functions, and its module is at most 150 KB gzipped", () => {
  assert.deepEqual(Object.keys(tamis), ["build", "fromBytes"]);
  const { length } = gzipSync(readFileSync("node_modules/tamis/js/core_bg.wasm"));
  assert.ok(length <= 150_000, `${length} bytes`);
});

test("the manual's examples run", () => {
  const manual = readFileSync(inCheckout("docs/javascript.md"), "utf8");
  const code = Array.from(manual.matchAll(/^```js\n(.*?)^```/gms), ([, block]) => block).join("");
  // A line that ends in "// true" or "// false" is a claim.
  const checked = code.replace(/^(.*); +\/\/ (true|false)\b.*$/gm, "assert.equal($1, $2);");
  assert.notEqual(checked, code);
  const input = `import assert from "node:assert/strict";\n${checked}`;
  execFileSync(process.execPath, ["--input-type=module"], { input });
});

for (const kind of ["bloom", "prefix", "growing", "quotient"]) {
  test(`a ${kind} filter takes keys, also after loading`, () => {
    const empty = build([], { kind, capacity: 10_000 });
    assert.ok(!empty.has(7) && !empty.has("ash"));
    assert.deepEqual([empty.add("ash"), empty.add("ash")], [true, false]);
    assert.throws(() => empty.has(7), TypeError);

    const filter = fromBytes(empty.toBytes());
    assert.deepEqual(filter.addMany(new Set(["elm", "ash"])), Uint8Array.of(1, 0));
    assert.throws(() => filter.addMany(["oak", 7]), TypeError);
    assert.ok(!filter.has("oak"));
    filter.addMany(words(0, 5000));
    assert.ok(!filter.hasMany(["ash", "elm", ...words(0, 5000)]).includes(0));
  });
}

test("a quotient filter counts copies", () => {
  const filter = build(["ash", "elm"], { kind: "quotient", fpr: 1e-9 });
  filter.add("ash");
  assert.deepEqual([filter.remove("ash"), filter.has("ash")], [true, true]);
  assert.deepEqual(filter.removeMany(["ash", "ash", "oak"]), Uint8Array.of(1, 0, 0));
  assert.deepEqual(filter.hasMany(["ash", "elm"]), Uint8Array.of(0, 1));
});

test("a kind refuses what it cannot do, and uses up no iterator of keys to add", () => {
  const [line, bloom] = [build(["ash"]), build(["ash"], { kind: "bloom" })];
  const keys = ["elm"].values();
  for (const call of [() => line.add("elm"), () => line.addMany(keys)]) {
    assert.throws(call, { name: "TypeError", message: /takes no inserts/ });
  }
  for (const call of [() => bloom.remove("ash"), () => bloom.removeMany(["ash"])]) {
    assert.throws(call, { name: "TypeError", message: /no key can be removed/ });
  }
  assert.throws(() => build(keys, { kind: "bloom", exclude: [] }), /can have no exceptions/);
  assert.deepEqual([...keys], ["elm"]);
});

test("too many keys are an error, or for a Bloom filter a warning", (t) => {
  const warnings = watchWarnings(t);
  assert.throws(() => build(range(0, 5000), { capacity: 1000 }), RangeError);
  const prefix = build(range(0, 1000), { kind: "prefix" });
  assert.throws(() => prefix.addMany(range(1000, 2000)), RangeError);
  const bloom = build([], { capacity: 1000 });
  for (const key of range(0, 2000)) bloom.add(key);
  assert.equal(warnings().length, 1);
  assert.ok(!bloom.hasMany(range(0, 2000)).includes(0));
});

test("a bad option is refused by its name", () => {
  for (const [options, name, message] of [
    [{ fpp: 0.01 }, "TypeError", /no option "fpp"; there are kind, fpr/],
    [{ ignore_case: undefined }, "TypeError", /no option "ignore_case"/],
    [{ bitsPerKey: "10" }, "TypeError", /^bitsPerKey: it takes a number/],
    [{ capacity: 1.5 }, "TypeError", /^capacity: it takes an integer/],
    [{ keys: ["int"] }, "TypeError", /^keys: it takes no Array/],
    [0.01, "TypeError", /options are an object/],
    [new Map([["fpr", 0.01]]), "TypeError", /options are an object/],
    [{ kind: "cuckoo" }, "RangeError", /^kind: /],
    [{ fpr: 1 }, "RangeError", /rate/],
    [{ fpr: NaN }, "RangeError", /rate/],
    [{ capacity: -1 }, "RangeError", /^capacity: it is out of range/],
    [{ seed: 2 ** 60 }, "RangeError", /pass a BigInt/],
    [{ seed: 2n ** 64n }, "RangeError", /^seed: it is out of range/],
    [{ seed: -1n }, "RangeError", /^seed: it is out of range/],
  ]) {
    assert.throws(() => build(["ash"], options), { name, message });
  }
  assert.deepEqual(build([1], { fpr: undefined, note: null }).toBytes(), build([1]).toBytes());
});

test("a freed filter throws", () => {
  const filter = build(["ash"]);
  filter.free();
  filter.free();
  for (const call of [() => filter.has("ash"), () => filter.hasMany([]), () => filter.toBytes()]) {
    assert.throws(call, /has been freed/);
  }
});

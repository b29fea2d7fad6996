import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import test from "node:test";
import { build, fromBytes } from "tamis";
import { builtByCli, inCheckout, range, words } from "./support.js";

const valued = (pairs, flags = "") =>
  fromBytes(builtByCli(pairs, `--field 1 --value 2 --fpr 1e-9 ${flags}`));

/** Both singly and as a batch, `pairs` are the filter's keys and values. */
function assertGets(filter, pairs) {
  const [keys, values] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
  assert.deepEqual(filter.getMany(keys), values);
  assert.deepEqual(
    keys.map((key) => filter.get(key)),
    values,
  );
}

const absent = (keys) => keys.map((key) => [key, undefined]);

const GOLDEN = inCheckout("crates/tamis/tests/golden/values");

for (const name of readdirSync(GOLDEN).filter((name) => name.endsWith(".json"))) {
  test(`a golden file gives its recorded values: ${name}`, () => {
    const { keys, answers } = JSON.parse(readFileSync(`${GOLDEN}/${name}`, "utf8"));
    const bytes = readFileSync(`${GOLDEN}/${name.replace(".json", ".tamis")}`);
    const [filter, keyOf] = [fromBytes(bytes), keys === "int" ? BigInt : String];
    assertGets(
      filter,
      answers.map(([key, value]) => [keyOf(key), value ?? undefined]),
    );
    assert.ok(bytes.equals(filter.toBytes()));
  });
}

test("a member gets its integer, from 0 to 2**32 - 1, and another key gets undefined", () => {
  const pairs = range(0, 5000).map((n) => [n, n === 1 ? 2 ** 32 - 1 : n * 858_993]);
  const filter = valued(pairs, "--keys int");
  assertGets(filter, [...pairs, ...absent(range(5000, 6000))]);
  assertGets(filter, []);
  const { valueType, valueBits, labels } = filter.facts();
  assert.deepEqual([valueType, valueBits, labels, filter.labels()], ["int", 32, null, []]);
});

test("a text comes back as it was stored, even one that looks like a number", () => {
  const labels = ["007", "7", "Forêt", "__proto__", "\ufeffmarked", "🌲"];
  const pairs = words(0, 3000).map((word, n) => [word, labels[n % labels.length]]);
  const filter = valued(pairs);
  assertGets(filter, [...pairs, ...absent(words(3000, 4000))]);
  assert.deepEqual(filter.labels(), labels);
  assert.throws(() => filter.labels().reverse(), TypeError);

  filter.free();
  for (const call of [() => filter.labels(), () => filter.get("a"), () => filter.getMany([])]) {
    assert.throws(call, /has been freed/);
  }
});

test("the most specific name or block gives the value", () => {
  const entries = { "*.a.example": "ads", "*.b.a.example": "spam", "c.example": "exact" };
  const names = valued(Object.entries(entries), "--keys domain");
  const asked = { "x.a.example": "ads", "x.b.a.example": "spam", "x.c.example": undefined };
  assertGets(names, Object.entries(asked));
  assert.equal(names.getCovering("x.c.example"), "exact");
  assert.equal(names.getCovering("d.example"), undefined);

  const blocks = { "10.0.0.0/8": 1, "10.1.0.0/16": 2, "10.1.1.1": 3 };
  const addresses = { "10.2.0.1": 1, "10.1.1.2": 2, "10.1.1.1": 3, "192.0.2.1": undefined };
  assertGets(valued(Object.entries(blocks), "--keys ip"), Object.entries(addresses));
});

test("a key that the filter cannot judge throws, and is never just absent", () => {
  const filter = valued([["ash", 1]]);
  assert.throws(() => filter.get(7), TypeError);
  assert.throws(() => filter.getMany(["ash", null]), /the key at index 1: /);
  assert.throws(() => filter.getMany("ash"), /is one key/);
  assert.throws(() => filter.getHash(7n), /not hashes/);
  assert.throws(() => filter.getHash(-1n), RangeError);
  assert.throws(() => filter.getCovering("a.example"), /only a filter of domain keys/);
});

test("a filter without values says so, before it uses up an iterator", () => {
  const [filter, keys] = [build(["a.example"], { keys: "domain" }), ["a.example"].values()];
  for (const [verb, key] of [
    ["get", "a.example"],
    ["getCovering", "a.example"],
    ["getMany", keys],
  ]) {
    assert.throws(() => filter[verb](key), { name: "TypeError", message: /without values/ });
  }
  assert.deepEqual([[...keys], filter.labels()], [["a.example"], []]);
});

test("a build drops no values", () => {
  const refusal = { name: "TypeError", message: /only reads values/ };
  assert.throws(() => build(new Map([["ash", 1]])), refusal);
  for (const options of [{ values: [1] }, { merge: "max" }, { bands: [1, 10] }]) {
    assert.throws(() => build(["ash"], options), refusal);
  }
});

import assert from "node:assert/strict";
import test from "node:test";
import { runInNewContext } from "node:vm";
import { build } from "tamis";
import { range, watchWarnings, words } from "./support.js";

const exact = (keys, options) => build(keys, { fpr: 1e-9, ...options });

/** Every way to give `key` to `filter`, a quotient filter, must throw and change nothing. */
function assertRefuses(filter, key, expected) {
  const before = filter.toBytes();
  for (const verb of ["has", "add", "remove"]) {
    assert.throws(() => filter[verb](key), expected);
    assert.throws(() => filter[`${verb}Many`]([key]), expected);
  }
  assert.throws(() => build([key], { keys: filter.facts().keyType }), expected);
  assert.deepEqual(filter.toBytes(), before);
}

const changing = (keys, options) => exact(keys, { kind: "quotient", ...options });

test("a string is its UTF-8, at every length and with any character last", () => {
  const lengths = [...range(0, 100), ...range(4085, 4100), 100_000];
  const ends = ["", "\0", "\x7f", "\x80", "é", "Ā", "€", "🌲", "\ufffd"];
  const texts = lengths.flatMap((length) => ends.map((end) => "a".repeat(length) + end));
  const filter = exact(texts.map((text) => Buffer.from(text)));
  assert.ok(texts.every((text) => filter.has(text)));
  assert.ok(!texts.some((text) => filter.has(`b${text}`)));
});

test("every 16-bit character is its UTF-8", () => {
  const characters = range(0, 2 ** 16).map((code) => String.fromCharCode(code));
  const texts = characters.filter((text) => text.isWellFormed());
  assert.deepEqual(exact(texts).toBytes(), exact(texts.map((text) => Buffer.from(text))).toBytes());
});

test("half of a surrogate pair is refused", () => {
  const filter = changing(["\ufffd"]);
  for (const key of ["\ud83c", "a\udf32", `${"a".repeat(100)}\ud83c`]) {
    assertRefuses(filter, key, { name: "RangeError", message: /not valid Unicode/ });
  }
  assert.throws(() => build([], { note: "\ud83c" }), RangeError);
});

test("equal integers are one key, as numbers, BigInts and typed arrays", () => {
  const numbers = [0, 1, -1, 2 ** 31, -(2 ** 31), 2 ** 32, 2 ** 53 - 1, 1 - 2 ** 53];
  const filter = exact(numbers);
  assert.ok(numbers.every((number) => filter.has(BigInt(number))));
  assert.ok(filter.has(-0) && filter.has(2n ** 64n - 1n) && !filter.has(2));
  for (const keys of [
    Int8Array.of(-1, 2),
    Uint32Array.of(2 ** 31, 2),
    Float64Array.of(2 ** 32, 2),
  ]) {
    assert.deepEqual(filter.hasMany(keys), Uint8Array.of(1, 0));
  }
  assert.deepEqual(exact(BigInt64Array.from(numbers, BigInt)).toBytes(), filter.toBytes());
});

test("a number that may have been rounded, or is no integer, is refused", () => {
  const filter = changing([1]);
  for (const key of [
    2 ** 53,
    -(2 ** 53),
    1e300,
    0.5,
    NaN,
    Infinity,
    2n ** 64n,
    -(2n ** 63n) - 1n,
  ]) {
    assertRefuses(filter, key, RangeError);
  }
  assert.throws(() => filter.hasMany(Float32Array.of(1)), /may have rounded/);
});

test("128-bit keys keep their signs and their range", () => {
  const filter = changing([-1, 2n ** 128n - 1n, -(2n ** 127n)], { keys: "int128" });
  assert.deepEqual(filter.hasMany([-1n, 2n ** 64n - 1n, -(2n ** 127n)]), Uint8Array.of(1, 0, 1));
  for (const key of [2n ** 128n, -(2n ** 127n) - 1n]) assertRefuses(filter, key, RangeError);
});

test("a key of the wrong type throws", () => {
  const [texts, ints] = [changing(["7"]), changing([7])];
  for (const key of [7, 7n, 0.5, ["7", "7"], []]) assertRefuses(texts, key, TypeError);
  for (const key of ["7", Uint8Array.of(7)]) assertRefuses(ints, key, TypeError);
  const others = [undefined, null, true, {}, new Date(0), new ArrayBuffer(1), Int8Array.of(7)];
  for (const key of [...others, Symbol(), Promise.resolve("7"), [["7"]]]) {
    assertRefuses(texts, key, TypeError);
  }
  assert.throws(() => build(["7", 7]), { name: "TypeError", message: /^the key at index 1: / });
  assert.throws(() => ints.hasHash(7n), { name: "TypeError", message: /not hashes/ });
  assert.throws(() => texts.coversDomain("a.example"), TypeError);
});

test("typed keys are read from strings", () => {
  const uuid = "123e4567-e89b-12d3-a456-426614174000";
  const uuids = changing([uuid], { keys: "uuid" });
  assert.ok(
    uuids.has(uuid.toUpperCase()) && uuids.has(Buffer.from(uuid.replaceAll("-", ""), "hex")),
  );
  assertRefuses(uuids, "123e4567", RangeError);
  assert.ok(exact(["5.00"], { keys: "decimal" }).has(5));
  const instants = exact(["1970-01-01 01:00+01"], { keys: "timestamp" });
  assert.ok(instants.has(new Date(0).toISOString()));
});

test("an array is a key of several parts", () => {
  const long = "c".repeat(1_000_000);
  const filter = changing([["ab", "c"]]);
  filter.add(["ab", long]);
  assert.ok(filter.has(["ab", "c"]) && filter.has(["ab", long]) && !filter.has(["a", "bc"]));
  for (const key of ["ab", ["ab", 7], ["ab", null], ["a", "b", "c"]]) {
    assertRefuses(filter, key, TypeError);
  }
});

test("one key is not taken for many", () => {
  const filter = build(["a"], { capacity: 10 });
  for (const keys of ["abc", new String("abc"), Buffer.from("abc"), undefined, null, 7, { a: 1 }]) {
    assert.throws(() => build(keys), TypeError);
    assert.throws(() => filter.hasMany(keys), TypeError);
    assert.throws(() => filter.addMany(keys), TypeError);
  }
  assert.throws(() => build(["a"], { exclude: "abc" }), /is one key/);
});

test("the arrays of another context are keys too", () => {
  assert.ok(exact(runInNewContext("[Uint8Array.of(97)]")).has("a"));
});

test("an iterator may reuse its buffer, and use other filters", () => {
  const other = exact(words(0, 10));
  function* keys() {
    const buffer = new Uint8Array(1);
    for (const byte of range(0, 200)) {
      other.hasMany(["x".repeat(byte * 100)]);
      yield buffer.fill(byte);
    }
  }
  const filter = exact(keys());
  assert.equal(filter.facts().keys, 200);
  assert.deepEqual(filter.hasMany(keys()), new Uint8Array(200).fill(1));
});

test("an iterator's own error comes through, and nothing is added", () => {
  const [filter, error] = [changing([]), new TypeError("mine")];
  function* keys() {
    yield "ash";
    throw error;
  }
  assert.throws(
    () => filter.addMany(keys()),
    (thrown) => thrown === error,
  );
  assert.equal(filter.facts().keys, 0);
});

test("a digest of another length is refused, and not quoted", () => {
  const digests = exact(["ab".repeat(20)], { keys: "hex" });
  const message = /^(?!.*cdcd)a key has a length of 64/;
  assert.throws(() => digests.has("cd".repeat(32)), { name: "RangeError", message });
});

test("a doubtful key is warned of once, and not quoted", (t) => {
  const warnings = watchWarnings(t);
  const digests = changing(["ab".repeat(20)], { keys: "hex" });
  for (const bytes of [3, 4, 5]) digests.add("cd".repeat(bytes));
  assert.equal(warnings().length, 1);
  assert.match(warnings()[0], /^tamis: a key has a length of 6/);
  assert.doesNotMatch(warnings()[0], /cdcd/);
});

test("a message has its numbers in full, and shows what cannot be seen", () => {
  for (const [keys, options, text] of [
    [[1, 0.1 * 3 * 10], {}, "and 3.0000000000000004 is not"],
    [['7 \u200b\n"'], { keys: "decimal" }, String.raw`"7 \u{200b}\n\"" is not a decimal`],
    [[1], { kind: "bloom", fpr: 1e-12 }, "a rate of 1e-12, only 1.00e-9;"],
    [[1], { kind: "line", bitsPerKey: 1.5 }, "4.14 bits a key, not 1.5;"],
  ]) {
    assert.throws(
      () => build(keys, options),
      ({ message }) => message.includes(text),
    );
  }
});

// Times lookups and builds of strings, at one false-positive rate.
//
// Each contender has a process of its own, so that V8 compiles the loops for it alone.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";

const FPR = 1 / 256;
const KEY_COUNT = 20_000;
const MILLIS_PER_FIGURE = 200;
const ROUNDS = 3;

const digest = (n) => createHash("sha1").update(String(n)).digest("hex");
const SHAPES = {
  "8 characters": (n) => `u${String(n).padStart(7, "0")}`,
  "24, e-mail": (n) => `${digest(n).slice(0, 11)}@mail.example`,
  "40, SHA-1": digest,
  "100, URL": (n) => `https://shop.example/${"catalogue/".repeat(3)}?session=${digest(n)}`,
  "12, Cyrillic": (n) => `слово${String(n).padStart(7, "0")}`,
};

const tamis = (kind) => async () => {
  const { build } = await import("../js/node.js");
  return { make: (keys) => build(keys, { kind, fpr: FPR }), has: (filter, key) => filter.has(key) };
};

function filled(filter, keys) {
  for (const key of keys) filter.add(key);
  return filter;
}

const CONTENDERS = {
  "tamis, line": tamis("line"),
  "tamis, Bloom": tamis("bloom"),
  async bloomfilter() {
    const { BloomFilter } = await import("bloomfilter");
    const make = (keys) => filled(BloomFilter.withTargetError(keys.length, FPR), keys);
    return { make, has: (filter, key) => filter.test(key) };
  },
  async "bloom-filters"() {
    const { BloomFilter } = (await import("bloom-filters")).default;
    const make = (keys) => filled(BloomFilter.create(keys.length, FPR), keys);
    return { make, has: (filter, key) => filter.has(key) };
  },
};

/** Nanoseconds a key in the fastest of the passes that fit the time, and that pass's result. */
function timed(pass) {
  let [best, result] = [Infinity, undefined];
  for (const end = performance.now() + MILLIS_PER_FIGURE; performance.now() < end; ) {
    const start = performance.now();
    result = pass();
    best = Math.min(best, performance.now() - start);
  }
  return [(1e6 * best) / KEY_COUNT, result];
}

async function measure(contender, shape) {
  const { make, has } = await CONTENDERS[contender]();
  // Through bytes, so that they are flat strings, as those of a request are.
  const keys = Array.from({ length: 1.5 * KEY_COUNT }, (_, n) => SHAPES[shape](n));
  const parsed = (some) => some.map((key) => Buffer.from(key).toString());
  const members = parsed(keys.slice(0, KEY_COUNT));
  const queries = parsed(
    shuffled(members.map((key, n) => (n % 2 ? key : keys[KEY_COUNT + n / 2]))),
  );

  const [build, filter] = timed(() => make(members));
  const [lookup, hits] = timed(() => queries.reduce((sum, key) => sum + has(filter, key), 0));
  if (!members.every((key) => has(filter, key))) throw new Error(`${contender} denies a member`);
  return { build, lookup, rate: hits / (KEY_COUNT / 2) - 1 };
}

/** So that no branch predictor learns which queries are members. */
function shuffled(items) {
  for (let last = items.length - 1; last > 0; last--) {
    const other = Number.parseInt(digest(last).slice(0, 8), 16) % (last + 1);
    [items[last], items[other]] = [items[other], items[last]];
  }
  return items;
}

function report(shapes) {
  const names = Object.keys(CONTENDERS);
  const run = (...job) =>
    JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), ...job]));
  const race = (shape) => {
    const rounds = Array.from({ length: ROUNDS }, () => names.map((name) => run(shape, name)));
    return names.map((_, index) => {
      const least = (figure) => Math.min(...rounds.map((round) => round[index][figure]));
      return { lookup: least("lookup"), build: least("build"), rate: least("rate") };
    });
  };
  const rows = shapes.map((shape) => [shape, race(shape)]);
  console.log(`Node ${process.version}, ${cpus()[0].model}`);
  for (const [title, cell] of [
    ["Lookup, ns", ({ lookup }) => lookup.toFixed(0)],
    ["Build, ns a key", ({ build }) => build.toFixed(0)],
    ["False positives", ({ rate }) => `${(100 * rate).toFixed(2)}%`],
  ]) {
    console.log(`\n| ${title} | ${names.join(" | ")} |\n|---|${"--:|".repeat(names.length)}`);
    for (const [shape, all] of rows) console.log(`| ${shape} | ${all.map(cell).join(" | ")} |`);
  }
}

const [shape, contender] = process.argv.slice(2);
if (contender) console.log(JSON.stringify(await measure(contender, shape)));
else report(shape ? [shape] : Object.keys(SHAPES));

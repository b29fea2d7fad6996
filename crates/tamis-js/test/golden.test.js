import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import test from "node:test";
import { fromBytes } from "tamis";
import { bitsOf, keyOf } from "./golden-keys.js";
import { inCheckout, range } from "./support.js";

const FOLDER = inCheckout("crates/tamis/tests/golden/files");
const names = readdirSync(FOLDER, { recursive: true })
  .filter((name) => name.endsWith(".tamis"))
  .map((name) => name.slice(0, -".tamis".length));

/** When the key with this number came to a window filter. Its file was saved after key 2999. */
const millisOf = (number) => 1000 * (1_800_000_000 + 3 * number);

function open(name) {
  const bytes = readFileSync(`${FOLDER}/${name}.tamis`);
  const json = readFileSync(`${FOLDER}/${name}.json`, "utf8");
  // A seed can be too large for a number.
  const record = JSON.parse(json.replace(/"seed":(\d+)/, '"seed":"$1"'));
  const members = Array.isArray(record.members) ? record.members : range(0, record.members);
  return { bytes, record, members, filter: fromBytes(bytes) };
}

/** Those of `numbers` whose keys pass, asked both singly and as a batch. */
function passing(filter, numbers) {
  const { keyType } = filter.facts();
  if (keyType === "hash") return numbers.filter((number) => filter.hasHash(bitsOf(BigInt(number))));
  const keys = numbers.map((number) => keyOf(keyType, number));
  const answers = filter.hasMany(keys);
  assert.deepEqual(
    answers,
    Uint8Array.from(keys, (key) => filter.has(key)),
  );
  return numbers.filter((_, index) => answers[index]);
}

test("the golden files are found", () => {
  assert.ok(names.length > 50 && names.includes("windows/time"));
});

for (const name of names) {
  test(`${name} gives its recorded answers`, (t) => {
    t.mock.method(Date, "now", () => millisOf(2999));
    const { bytes, record, members, filter } = open(name);
    const absent = range(...record.absent);
    assert.deepEqual(passing(filter, members), members);
    assert.deepEqual(passing(filter, absent), record.false_positives);
    if (record.covered) {
      const covered = absent.filter((number) => filter.coversDomain(keyOf("domain", number)));
      assert.deepEqual(covered, record.covered);
    }

    const facts = filter.facts();
    assert.equal(facts.kind, name.startsWith("windows/") ? "window" : record.kind);
    assert.deepEqual(
      [facts.keys, facts.keyType, facts.trim, facts.ignoreCase, String(facts.seed)],
      [record.key_count, record.key_type, record.trim, record.ignore_case, record.seed],
    );
    assert.equal(facts.note, record.note ?? null);
    assert.deepEqual(facts.keyLengths, record.key_lengths ?? null);
    assert.ok(bytes.equals(filter.toBytes()));
  });
}

for (const name of ["windows/keys", "windows/time"]) {
  test(`${name} goes on forgetting as recorded`, (t) => {
    const { record, members, filter } = open(name);
    let now;
    t.mock.method(Date, "now", () => now);
    for (const number of range(3000, 3600)) {
      now = millisOf(number);
      filter.add(keyOf("int", number));
    }
    assert.deepEqual(passing(filter, members), record.left_later);
  });
}

// Never run: the type checker must accept each line, but for those that are marked as errors.

import { build, type Filter, fromBytes } from "tamis";

const filter: Filter = fromBytes(
  build(new Set(["ash"]), { fpr: 1e-6, exclude: ["elm"] }).toBytes(),
);
filter.has(["2024-03-01", 7n]) satisfies boolean;
filter.hasMany(BigInt64Array.of(1n)) satisfies Uint8Array;
filter.getMany([7]) satisfies (string | number | undefined)[];
filter.facts().note satisfies string | null;
build([], { windowMillis: 1000, ignoreRepeats: true }).removeMany([7], { force: true });
new Response(filter.toBytes());

// @ts-expect-error: a lone string is not many keys.
build("ash");
// @ts-expect-error: there is no such option.
build(["ash"], { fpp: 0.01 });
// @ts-expect-error: a key may have no value.
filter.get("ash") satisfies string | number;
// @ts-expect-error: null is no key.
filter.has(null);

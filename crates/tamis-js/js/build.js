// Building a filter. tamis.d.ts documents the options.

/** @import * as api from "./tamis.js" */

import { Build, Filter as Core } from "./core.js";
import { Filter } from "./filter.js";
import { camelCase } from "./host.js";
import { checkKeys, checkUnicode, typeOf, writeEach } from "./key.js";
import { Handle } from "./module.js";

/** The library's options that mean something here, where there are no threads and no files. */
const LIBRARY_NAMES = new Map(
  [
    ...["kind", "fpr", "bits_per_key", "capacity", "seed", "keys", "trim", "ignore_case", "note"],
    ...["allow_overfill", "ignore_repeats"],
    ...["layout", "block_bits", "threshold_bits", "block_capacity", "probes"],
  ].map((name) => [camelCase(name), name]),
);

const ONLY_READS = "JavaScript only reads values; store them with tamis build";

/** @param {Build} stream @param {number} length */
const pushKey = (stream, length) => stream.push(length);
/** @param {Build} stream @param {number} length */
const excludeKey = (stream, length) => stream.exclude(length);

/** @type {typeof api.build} */
export function build(keys, options = {}) {
  checkKeys(keys);
  if (typeOf(keys) === "Map") {
    throw new TypeError(`a Map has values, and ${ONLY_READS}, or pass map.keys()`);
  }
  if (typeOf(options) !== "Object") {
    throw new TypeError(`the options are an object such as { fpr: 0.01 }, not ${typeOf(options)}`);
  }
  const { exclude, windowKeys, windowMillis, ...others } = options;
  if (exclude != null) checkKeys(exclude);
  const [names, values] = forLibrary(others);

  if (windowKeys != null || windowMillis != null) {
    const length = windowLength(options);
    const make = () => Core.window(names, values, length, windowMillis != null);
    const filter = new Filter(new Handle(make));
    filter.addMany(keys);
    return filter;
  }

  const handle = new Handle(() => new Build(names, values, exclude != null));
  try {
    writeEach(keys, (length) => handle.ask(pushKey, length));
    handle.use((stream) => stream.endKeys());
    writeEach(exclude ?? [], (length) => handle.ask(excludeKey, length));
    return new Filter(new Handle(() => handle.take().finish()));
  } finally {
    handle.free();
  }
}

/** @param {api.BuildOptions} options */
function windowLength({ exclude, windowKeys, windowMillis }) {
  if ([exclude, windowKeys, windowMillis].filter((value) => value != null).length > 1) {
    throw new TypeError("give only one of windowKeys, windowMillis and exclude");
  }
  const length = windowKeys ?? windowMillis;
  if (typeof length !== "number")
    throw new TypeError(`a window is a number, not ${typeOf(length)}`);
  if (!Number.isSafeInteger(length) || length <= 0) {
    throw new RangeError(`a window is a whole number above 0, not ${length}`);
  }
  return length;
}

/** @param {object} options @returns {[string[], unknown[]]} */
function forLibrary(options) {
  const [names, values] = /** @type {[string[], unknown[]]} */ ([[], []]);
  for (const [option, value] of Object.entries(options)) {
    const name = LIBRARY_NAMES.get(option);
    if (["values", "merge", "bands"].includes(option)) {
      throw new TypeError(`${option}: ${ONLY_READS}`);
    }
    if (name === undefined) {
      const known = [...LIBRARY_NAMES.keys(), "exclude", "windowKeys", "windowMillis"].join(", ");
      throw new TypeError(`there is no option ${JSON.stringify(option)}; there are ${known}`);
    }
    if (value == null) continue;
    if (!["string", "number", "bigint", "boolean"].includes(typeof value)) {
      throw new TypeError(`${option}: it takes no ${typeOf(value)}`);
    }
    if (typeof value === "string") checkUnicode(value);
    names.push(name);
    values.push(value);
  }
  return [names, values];
}

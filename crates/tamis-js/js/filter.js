// A filter as users see it. tamis.d.ts documents it.

/** @import * as api from "./tamis.js" */
/** @import { Batch } from "./core.js" */

import { Ballast } from "./ballast.js";
import { Filter as Core } from "./core.js";
import { checkKeys, isBytes, typeOf, writeEach, writeKey } from "./key.js";
import { Handle } from "./module.js";

/** @template T @typedef {(object: T, length: number) => number} OnKey */

/** @type {OnKey<Core>} */
const has = (core, length) => core.has(length);
/** @type {OnKey<Core>} */
const coversDomain = (core, length) => core.coversDomain(length);
/** @type {OnKey<Core>} */
const get = (core, length) => core.get(length);
/** @type {OnKey<Core>} */
const getCovering = (core, length) => core.getCovering(length);
/** @type {OnKey<Core>} */
const add = (core, length) => core.add(length);
/** @type {OnKey<Core>} */
const remove = (core, length) => core.remove(length);
/** @type {OnKey<Batch>} */
const push = (batch, length) => batch.push(length);

/** @type {typeof api.fromBytes} */
export function fromBytes(data) {
  if (!isBytes(data) && typeOf(data) !== "ArrayBuffer") {
    throw new TypeError(`expected a Uint8Array or an ArrayBuffer, not ${typeOf(data)}`);
  }
  // A new view, since that of a detached buffer throws here, and not while the module copies it.
  const bytes = isBytes(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.length)
    : new Uint8Array(data);
  return new Filter(new Handle(() => Core.load(bytes, bytes.length)));
}

/** @param {unknown} hash */
function checkHash(hash) {
  if (typeof hash !== "bigint") throw new TypeError(`a hash is a BigInt, not ${typeOf(hash)}`);
  if (BigInt.asUintN(64, hash) !== hash) throw new RangeError("a hash is from 0 to 2**64 - 1");
}

/** @param {Core} core */
function readLabels(core) {
  /** @type {string[]} */
  const labels = [];
  for (let label = core.label(0); label !== undefined; label = core.label(labels.length)) {
    labels.push(label);
  }
  return Object.freeze(labels);
}

/** @implements {api.Filter} */
export class Filter {
  #handle;
  #keepsTime;
  #ballast = new Ballast();
  /** @type {readonly string[] | undefined} */
  #labels;

  /** @param {Handle<Core>} handle */
  constructor(handle) {
    this.#handle = handle;
    this.#keepsTime = handle.use((core) => core.keepsTime());
    this.#weigh();
  }

  /** @param {api.Key} key */
  has(key) {
    return this.#now().ask(has, writeKey(key)) === 1;
  }

  /** @param {api.Keys} keys */
  hasMany(keys) {
    return this.#inBatch(
      keys,
      (core) => core.startQueries(),
      (core, batch) => core.hasMany(batch),
    );
  }

  /** @param {bigint} hash */
  hasHash(hash) {
    checkHash(hash);
    return this.#now().use((core) => core.hasHash(hash));
  }

  /** @param {string | Uint8Array} name */
  coversDomain(name) {
    return this.#now().ask(coversDomain, writeKey(name)) === 1;
  }

  /** @param {api.Key} key */
  get(key) {
    return this.#value(this.#handle.ask(get, writeKey(key)));
  }

  /** @param {api.Keys} keys */
  getMany(keys) {
    const codes = this.#inBatch(
      keys,
      (core) => core.startGets(),
      (core, batch) => core.getMany(batch),
    );
    return Array.from(codes, (code) => this.#value(code));
  }

  /** @param {bigint} hash */
  getHash(hash) {
    checkHash(hash);
    return this.#value(this.#handle.use((core) => core.getHash(hash)));
  }

  /** @param {string | Uint8Array} name */
  getCovering(name) {
    return this.#value(this.#handle.ask(getCovering, writeKey(name)));
  }

  labels() {
    this.#labels ??= this.#handle.use(readLabels);
    return this.#labels;
  }

  /** @param {api.Key} key */
  add(key) {
    return this.#now().ask(add, writeKey(key)) === 1;
  }

  /** @param {api.Keys} keys */
  addMany(keys) {
    const isNew = this.#inBatch(
      keys,
      (core) => core.startInserts(),
      (core, batch) => core.addMany(batch),
    );
    if (isNew.length >= 1024) this.#weigh();
    return isNew;
  }

  /** @param {api.Key} key */
  remove(key) {
    return this.#handle.ask(remove, writeKey(key)) === 1;
  }

  /** @param {api.Keys} keys @param {{ force?: boolean }} [options] */
  removeMany(keys, { force = false } = {}) {
    return this.#inBatch(
      keys,
      (core) => core.startQueries(),
      (core, batch) => core.removeMany(batch, force === true),
    );
  }

  facts() {
    const facts = /** @type {api.Facts} */ ({});
    this.#now().use((core) => core.describe(facts));
    return facts;
  }

  toBytes() {
    return /** @type {Uint8Array<ArrayBuffer>} */ (this.#now().use((core) => core.save()));
  }

  free() {
    this.#handle.free();
    this.#ballast.drop();
    this.#labels = undefined;
  }

  /** @param {number} code As src/values.rs makes it. @returns {api.Value | undefined} */
  #value(code) {
    if (code === 0) return undefined;
    const labels = this.labels();
    return labels.length > 0 ? labels[code - 1] : code - 1;
  }

  #weigh() {
    this.#ballast.growTo(this.#handle.use((core) => core.size()));
  }

  /** The handle, once a window of time has been told the time. */
  #now() {
    if (this.#keepsTime) {
      const millis = Date.now();
      this.#handle.use((core) => core.advanceTo(millis));
    }
    return this.#handle;
  }

  /**
   * @template {Uint8Array | Float64Array} T
   * @param {api.Keys} keys
   * @param {(core: Core) => Batch} start
   * @param {(core: Core, batch: Batch) => T} finish
   */
  #inBatch(keys, start, finish) {
    checkKeys(keys);
    const batch = new Handle(() => this.#handle.use(start));
    try {
      writeEach(keys, (length) => batch.ask(push, length));
      const answers = this.#now().use((core) => finish(core, batch.take()));
      return /** @type {T extends Uint8Array ? Uint8Array<ArrayBuffer> : T} */ (answers);
    } finally {
      batch.free();
    }
  }
}

/**
 * A key of one part.
 *
 * - A string is its UTF-8. A hex, uuid, decimal, date or timestamp filter reads it as such a key.
 * - Bytes suit a text, domain or hex filter, and a uuid filter if there are 16.
 * - A safe integer or a `BigInt` suits an int, int128 or decimal filter. `7` and `7n` are one key.
 *
 * Anything else throws: `null`, `undefined`, `NaN`, a number of 2^53 or more in size, which may have
 * been rounded, and half of a surrogate pair, which has no UTF-8. So does a `Date`: its
 * `toISOString()` is its timestamptz key, and the first ten characters of that are its day in UTC.
 */
type Part = string | Uint8Array | number | bigint;

/** A key. An array is one key of several parts. A filter holds keys of one type, and throws on others. */
export type Key = Part | readonly Part[];

/** An array, a `Set`, a typed array of integers or any other iterable of keys, but not a lone string. */
export type Keys = Iterable<Key> & object;

/** What a filter with values holds for a key: an integer from 0 to 2^32 - 1, or a text. */
export type Value = number | string;

export interface BuildOptions {
  /** By default `"line"`, or `"bloom"` if there is a `capacity`. */
  kind?: "auto" | "bloom" | "prefix" | "growing" | "fuse" | "threshold" | "line" | "quotient";
  /**
   * The highest acceptable false-positive rate: by default 1/256, and 1e-9 for domains, addresses and a
   * growing filter. Without it, `ignoreRepeats` and a window keep whole 64-bit hashes.
   */
  fpr?: number;
  /** The size, in place of a rate. */
  bitsPerKey?: number;
  /** How many keys to make room for, so that more can be added. */
  capacity?: number;
  /** Whether a Bloom filter takes keys past its capacity without an error, at an ever higher rate. */
  allowOverfill?: boolean;
  /** Makes a quotient filter that tells new keys from seen ones. It keeps one copy of each, and removes none. */
  ignoreRepeats?: boolean;
  /**
   * Makes a window filter, which remembers a key while so many more are added, repeats included, and
   * forgets it within 1.15 times as many. Adding a key again renews it, and asking for it does not.
   */
  windowKeys?: number;
  /** Likewise, for so many milliseconds by `Date.now()`. `capacity` is the most keys at once; by default 2^32. */
  windowMillis?: number;
  /** The seed of the hash functions; by default 0. */
  seed?: number | bigint;
  /** The type of the keys, such as `"hex"`, `"domain"`, `"ip"` or `"date,int"`; by default that of the first. */
  keys?: string;
  /** Whether to drop ASCII white space around text keys, now and in every query. */
  trim?: boolean;
  /** Whether to ignore case in text keys, now and in every query. */
  ignoreCase?: boolean;
  /** A text to store with the filter, such as where its keys came from. */
  note?: string;
  /** Keys that must never match, even if they are among the others. Only kinds that take no inserts allow it. */
  exclude?: Keys;
  /** This and the next four shape a threshold filter, as on the command line. Each implies that kind. */
  layout?: "inline" | "plain" | "indexed" | "packed" | "offsets" | "ranked";
  blockBits?: number;
  thresholdBits?: number;
  blockCapacity?: number;
  probes?: number;
}

/** What `tamis info --json` prints, in camel case. Some kinds have more, and later releases may add some. */
export interface Facts {
  /** One of the kinds that `build` makes, or `"window"`. */
  kind: string;
  /** How many distinct keys it holds. A Bloom filter estimates; prefix and quotient filters count repeats too. */
  keys: number;
  capacity: number | null;
  /** The length of its file. */
  bytes: number;
  bitsPerKey: number;
  /** The chance that an absent key passes, at the current load. */
  fpr: number;
  /** As the option `keys` has it; `null` until that or the first key sets it. */
  keyType: string | null;
  trim: boolean;
  ignoreCase: boolean;
  /** A `BigInt` only if it is no safe integer. */
  seed: number | bigint;
  /** The lengths in bytes of a hex filter's keys. */
  keyLengths: number[] | null;
  /** How many of the excluded keys had to be stored. */
  exceptions: number | null;
  note: string | null;
  /** Only a filter with values has this and the next two. */
  valueType?: "int" | "text";
  /** How many of a key's bits are its value. */
  valueBits?: number;
  /** How many distinct texts it has, or `null` if the values are integers. */
  labels?: number | null;
  [other: string]: unknown;
}

/**
 * A set that answers "maybe" or "certainly not", and never denies a key that it was given.
 *
 * It throws a `TypeError` if a key has the wrong type or the kind does not offer the call; a
 * `RangeError` if a key is malformed or missing, the filter is full, or memory runs out; and an
 * `Error` once it is freed. A few steps, such as putting a huge key in lower case, cannot report a
 * lack of memory. The filter in that call then throws from then on, and the others go on working.
 *
 * Warnings go to `console.warn`, once for each kind and filter, and never quote a key.
 */
export interface Filter {
  /** Whether `key` may be in the filter. */
  has(key: Key): boolean;
  /** `has` for each key, as 1 or 0. */
  hasMany(keys: Keys): Uint8Array<ArrayBuffer>;
  /** `has` for a filter of 64-bit hashes that its maker computed, whose `keyType` is `"hash"`. */
  hasHash(hash: bigint): boolean;
  /** Whether `name`, or a parent of it other than the top-level one, may be in a filter of domain keys. */
  coversDomain(name: string | Uint8Array): boolean;
  /**
   * The value of `key`, or `undefined` exactly when `has` is false. It may be `0`, so compare it with
   * `undefined`. A filter without values throws a `TypeError`.
   *
   * **A member always gets its own value. An absent key gets none, except at the filter's rate, and
   * then one that is valid**: a stored text, or an integer from the least to the greatest stored. If
   * at most 256 integers are stored, it is one of them.
   *
   * Among domain names the nearest entry gives the value, and on one name the exact entry before the
   * covering one. Among addresses it is the address's own entry, or else the smallest block. A key
   * that is only covered may get a wrong value, at the filter's rate.
   */
  get(key: Key): Value | undefined;
  /** `get` for each key. */
  getMany(keys: Keys): (Value | undefined)[];
  /** `get` for a filter of hashes; see `hasHash`. */
  getHash(hash: bigint): Value | undefined;
  /** `get`, but every entry covers the names beneath it, as in `coversDomain`. */
  getCovering(name: string | Uint8Array): Value | undefined;
  /** The distinct texts among its values, in the order of their UTF-8. It is empty unless they are texts. */
  labels(): readonly string[];
  /**
   * Adds `key` to a filter that takes inserts, and tells whether it was new. Past its capacity a
   * filter throws, though a Bloom filter keeps the key.
   */
  add(key: Key): boolean;
  /**
   * `add` for each key, as 1 or 0. If a key is bad, none is added.
   *
   * If the filter runs out of room, the error's `flags` has a 1 for each new key that did go in.
   * A second try would call those repeats.
   */
  addMany(keys: Keys): Uint8Array<ArrayBuffer>;
  /**
   * Takes one copy of `key` out of a quotient filter, and tells whether there was one.
   *
   * **Removing a key that was never added can remove another key.** `removeMany` notices a wrong
   * list, which single calls cannot.
   */
  remove(key: Key): boolean;
  /**
   * `remove` for each key, as 1 or 0. If a key is bad or is not there, it throws and removes none;
   * the error's `flags` then has a 0 for each missing key. `force` removes the others all the same.
   */
  removeMany(keys: Keys, options?: { force?: boolean }): Uint8Array<ArrayBuffer>;
  /** Its figures, key rules and note. This may read the whole filter. */
  facts(): Facts;
  /** Its file, which `fromBytes`, the command line and the other languages open. */
  toBytes(): Uint8Array<ArrayBuffer>;
  /** Releases its memory now, and not when it is collected as garbage. Every later call but this one throws. */
  free(): void;
}

/**
 * A filter of `keys`, which may repeat. An unknown option throws. A fixed set takes 8 bytes a key to build.
 *
 * It cannot store values, so a `Map` throws. The command line, Python, Rust and C can.
 */
export function build(keys: Keys, options?: BuildOptions): Filter;

/** A copy of the filter whose file is `bytes`, with its checksums verified. Damage throws an `Error`. */
export function fromBytes(bytes: Uint8Array | ArrayBuffer): Filter;

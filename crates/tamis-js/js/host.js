// What the WebAssembly module imports. None of it runs a user's code, which could call back in.

/** @type {Record<string, ErrorConstructor>} */
const ERRORS = { Error, RangeError, TypeError };

/** @type {Error | undefined} */
let failure;

/** @type {string[]} */
const warnings = [];

/** @param {string} name */
export const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** A message has the library's name for an option, first or as advice. @param {string} message */
const reworded = (message) => message.replace(/^\w+|allow_overfill|ignore_repeats/g, camelCase);

/** @param {string} name @param {string} message */
export const makeError = (name, message) => new ERRORS[name](reworded(message));

/** @param {Error} error @param {Uint8Array} flags A view of the module's memory. */
export function setFlags(error, flags) {
  Object.assign(error, { flags: flags.slice() });
}

/** @param {Error} error */
export function keepFailure(error) {
  failure = error;
}

export function takeFailure() {
  const taken = failure;
  failure = undefined;
  return taken;
}

/** @param {string} message */
export function keepWarning(message) {
  warnings.push(`tamis: ${reworded(message)}`);
}

export function giveWarnings() {
  while (warnings.length > 0) console.warn(warnings.shift());
}

/** @param {Uint8Array} source @param {Uint8Array} target */
export function copyFrom(source, target) {
  target.set(source);
}

/** @param {Record<string, unknown>} facts @param {string} name @param {unknown} value */
export function setFact(facts, name, value) {
  facts[camelCase(name)] = value;
}

/** @param {number} number @param {boolean} hasExponent @param {number} [decimals] */
export function printNumber(number, hasExponent, decimals) {
  if (hasExponent) return number.toExponential(decimals);
  return decimals === undefined ? String(number) : number.toFixed(decimals);
}

/** @param {string} letter */
const escaped = (letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`;

/** A character that cannot be seen is often what is wrong with a key. @param {string} text */
export const quote = (text) => JSON.stringify(text).replace(/(?! )[\p{C}\p{Z}]/gu, escaped);

/**
 * Unicode's full case folding, which JavaScript lacks. It differs from these steps only for the
 * dotless i, which stays, and for Cherokee, which folds to capitals.
 *
 * @param {string} letter
 */
function foldLetter(letter) {
  if (letter === "ı") return letter;
  const upper = letter.toLowerCase().toUpperCase();
  return /\p{Script=Cherokee}/u.test(letter) ? upper : upper.toLowerCase();
}

/** @param {string} text */
export const foldCase = (text) =>
  Array.from(text.normalize("NFD"), foldLetter).join("").normalize();

/** @param {string} name */
export function domainToAscii(name) {
  try {
    // One more label keeps a name that ends in digits from being read as an IPv4 address.
    return new URL(`http://${name}.x`).hostname.slice(0, -2);
  } catch {
    return undefined;
  }
}

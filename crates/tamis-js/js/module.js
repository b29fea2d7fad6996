// Calling the WebAssembly module, and keeping it usable after a trap.

import { giveWarnings, takeFailure } from "./host.js";

/** @type {WebAssembly.Memory} */
export let memory;

/** @type {() => void} */
let resetStack;

/** @param {import("./core.js").InitOutput} exports */
export function start(exports) {
  memory = exports.memory;
  const pointer = /** @type {WebAssembly.Global} */ (Reflect.get(exports, "__stack_pointer"));
  const top = pointer.value;
  resetStack = () => {
    pointer.value = top;
  };
}

/**
 * Runs `action`, which calls the module. A trap, which is how Rust panics here, becomes an ordinary error.
 *
 * @template T
 * @param {() => T} action
 */
export function call(action) {
  try {
    return action();
  } catch (error) {
    throw isTrap(error) ? afterTrap(error) : error;
  } finally {
    giveWarnings();
  }
}

/** @param {unknown} error */
const isTrap = (error) => error instanceof WebAssembly.RuntimeError;

/** @param {WebAssembly.RuntimeError} cause */
function afterTrap(cause) {
  resetStack();
  return new Error("tamis ran out of memory in the middle of a call, or has a bug", { cause });
}

/**
 * An object of the module. After a trap it may be half changed, so it never answers again.
 *
 * wasm-bindgen frees it, through a `FinalizationRegistry`, once it is garbage.
 *
 * @template {{ free(): void }} T
 */
export class Handle {
  /** @type {T | undefined} */
  #object;
  #ending = "has been freed";

  /** @param {() => T} make */
  constructor(make) {
    this.#object = call(make);
  }

  /**
   * As `call`, with the object.
   *
   * @template R
   * @param {(object: T) => R} action
   */
  use(action) {
    const object = this.#object ?? this.#refuse();
    try {
      return action(object);
    } catch (error) {
      throw this.#explained(error);
    } finally {
      giveWarnings();
    }
  }

  /**
   * As `use`, for a call on the key of `length` bytes that has just been written, which gives -1 if it fails.
   *
   * It is written out, and passes `length` on, since a closure for each lookup would add a quarter to its time.
   *
   * @param {(object: T, length: number) => number} action
   * @param {number} length
   */
  ask(action, length) {
    const object = this.#object ?? this.#refuse();
    let status;
    try {
      status = action(object, length);
    } catch (error) {
      throw this.#explained(error);
    }
    if (status < 0) throw takeFailure();
    giveWarnings();
    return status;
  }

  /** Gives up the object, to a call that frees it. */
  take() {
    const object = this.#object ?? this.#refuse();
    this.#object = undefined;
    return object;
  }

  free() {
    this.#object?.free();
    this.#object = undefined;
  }

  /** @returns {never} */
  #refuse() {
    throw new Error(`this filter ${this.#ending}`);
  }

  /** @param {unknown} error */
  #explained(error) {
    if (!isTrap(error)) return error;
    this.#object = undefined;
    this.#ending = "was lost in an earlier failure; load or build it again";
    return afterTrap(error);
  }
}

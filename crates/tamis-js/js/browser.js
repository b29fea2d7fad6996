// The entry point for browsers and their bundlers.

import init from "./core.js";
import { start } from "./module.js";

start(await init({ module_or_path: new URL("./core_bg.wasm", import.meta.url) }));

export { build } from "./build.js";
export { fromBytes } from "./filter.js";

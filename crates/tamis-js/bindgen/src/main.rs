//! `bindgen MODULE DIR` writes `core.js`, its types and `core_bg.wasm` into `DIR`.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let [_, module, directory] = &Vec::from_iter(std::env::args_os())[..] else {
        bail!("usage: bindgen MODULE DIR");
    };
    Bindgen::new()
        .input_path(module)
        .out_name("core")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_producers_section(true)
        .generate(directory)
}

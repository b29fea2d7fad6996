//! Gives the shared library the name that programs look for when they start.

fn main() {
    let target = |part: &str| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    // The number would change only if the ABI broke, and that is promised not to happen.
    if target("VENDOR") == "apple" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libtamis.0.dylib");
    } else if target("FAMILY") == "unix" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libtamis.so.0");
    }
    println!("cargo::rerun-if-changed=build.rs");
}

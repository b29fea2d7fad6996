//! Compiles the Boost.Bloom driver if the headers are there.

use std::{env, path::PathBuf};

const SYSTEM_INCLUDE_DIRS: [&str; 2] = ["/usr/local/include", "/usr/include"];

fn main() {
    println!("cargo::rustc-check-cfg=cfg(boost)");
    println!("cargo::rerun-if-changed=src/boost.cpp");
    println!("cargo::rerun-if-env-changed=BOOST_INCLUDE_DIR");

    let has_bloom = |dir: &PathBuf| dir.join("boost/bloom.hpp").exists();
    let given = env::var_os("BOOST_INCLUDE_DIR").map(PathBuf::from);
    assert!(
        given.as_ref().is_none_or(has_bloom),
        "BOOST_INCLUDE_DIR holds no boost/bloom.hpp"
    );
    let system = SYSTEM_INCLUDE_DIRS.map(PathBuf::from);
    let Some(include_dir) = given.into_iter().chain(system).find(has_bloom) else {
        println!("cargo::warning=Boost.Bloom is left out: set BOOST_INCLUDE_DIR to include it");
        return;
    };

    // The C++ compiler gets the CPU that rustc was given, if any.
    let mut build = cc::Build::new();
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    if let Some(cpu) = flags.strip_prefix("-Ctarget-cpu=") {
        build.flag(format!("-march={cpu}"));
    }
    build
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .define("NDEBUG", None)
        .include(include_dir)
        .file("src/boost.cpp")
        .compile("boost_driver");
    println!("cargo::rustc-cfg=boost");
}

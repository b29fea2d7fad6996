//! What needs no C compiler to check. `scripts/test-c` runs the rest.

use std::ffi::CStr;
use std::fs;
use std::path::Path;

// No call of the library is known to panic, so the guard is tried alone.
#[allow(dead_code, unsafe_code, non_camel_case_types)]
#[path = "../src/status.rs"]
mod status;

/// To rewrite the header, run it with `TAMIS_WRITE_HEADER=1`.
#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let header = folder.join("include/tamis.h");
    let mut current = Vec::new();
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap())
        .with_src(folder.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut current);
    if std::env::var_os("TAMIS_WRITE_HEADER").is_some() {
        fs::write(&header, &current).unwrap();
    }
    assert!(
        fs::read(&header).unwrap() == current,
        "tamis.h is out of date; run TAMIS_WRITE_HEADER=1 cargo test --workspace --test interface"
    );
}

#[test]
#[allow(unsafe_code)]
fn a_panic_becomes_a_status_and_a_message() {
    let check = |body: &dyn Fn(), expected: &CStr| {
        let status = status::guard(|| {
            body();
            Ok(())
        });
        assert_eq!(status, status::tamis_status::TAMIS_INTERNAL_ERROR);
        // SAFETY: the message lasts until this thread's next failure.
        let message = unsafe { CStr::from_ptr(status::tamis_last_error()) };
        assert_eq!(message, expected);
    };
    check(&|| panic!("plain"), c"a bug in tamis: plain");
    check(
        &|| std::panic::panic_any(String::from("a\0b")),
        c"a bug in tamis: a\\0b",
    );
    check(&|| std::panic::panic_any(7), c"a bug in tamis: a panic");
}

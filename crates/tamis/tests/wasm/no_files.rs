//! On bare WebAssembly, whatever needs a file is an error and not a panic. `scripts/cross` runs it.

use tamis::{Builder, ErrorKind, Filter};

/// A panic reaches the caller as a trap.
#[unsafe(no_mangle)]
pub extern "C" fn run() {
    let keys = Vec::from_iter(0..2_000_000_u64);
    let spilling = Builder::new().memory(32 << 20).build(&keys);
    assert_eq!(spilling.unwrap_err().kind(), ErrorKind::OutOfMemory);

    let filter = Builder::new().build(&keys[..1000]).unwrap();
    assert_eq!(filter.save("ids.tamis").unwrap_err().kind(), ErrorKind::Io);
}

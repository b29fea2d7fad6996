//! What must not allocate.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tamis::embedded::{self, Builder};

use crate::{built, hashes};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations_of(body: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    body();
    ALLOCATIONS.get() - before
}

#[test]
fn lookups_allocate_nothing() {
    let keys = hashes(1, 6000);
    let (filters, mut answers) = (
        [built(&keys[..30], 40), built(&keys[..3000], 4000)],
        [false; 6000],
    );
    let lookups = || {
        for filter in &filters {
            embedded::prefetch(filter, keys[0]);
            assert!(crate::passing(filter, &keys) >= 30);
            embedded::contains_many(filter, &keys, &mut answers);
        }
        embedded::contains_in_each(&filters, keys[0], &mut answers[..2]);
    };
    assert_eq!(allocations_of(lookups), 0);
}

#[test]
fn a_warm_builder_allocates_nothing() {
    for most in [30, 500, 501, 3000, 200_000] {
        let (mut builder, mut out) = (Builder::new(), vec![0; 5 * most]);
        let mut build = |keys: &[u64], bytes: usize| {
            allocations_of(|| {
                keys.iter().for_each(|&hash| builder.insert_hash(hash));
                builder.finish(&mut out[..bytes]);
            })
        };
        assert!(build(&vec![7; most], 10) > 0);
        for count in [most, most / 7, 0, most - 1] {
            assert_eq!(
                build(&hashes(1, count), 5 * count),
                0,
                "{count} keys after {most}"
            );
        }
    }
}

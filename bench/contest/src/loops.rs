//! The loops of single calls, which are the same for every contender. Each is a function of its
//! own, so that a profile shows it apart.

#[inline(never)]
pub fn answer_each<K, A>(keys: &[K], answers: &mut [A], ask: impl Fn(&K) -> A) {
    for (key, answer) in keys.iter().zip(answers) {
        *answer = ask(key);
    }
}

/// No lookup starts before the last has ended.
///
/// Making each hash depend on the last answer is not enough. Where the answer becomes a branch,
/// the CPU guesses it and runs ahead. So a barrier follows each lookup, at a few nanoseconds.
#[inline(never)]
pub fn answer_in_chain(hashes: &[u64], answers: &mut [bool], contains: impl Fn(u64) -> bool) {
    for (&hash, answer) in hashes.iter().zip(answers) {
        *answer = contains(hash);
        finish_earlier_instructions();
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn finish_earlier_instructions() {
    // SAFETY: a barrier changes no register and no memory.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("lfence", options(nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("dsb nshld", "isb", options(nostack, preserves_flags));
    }
}

//! The loops of single calls, which are the same for every contender. Each is a function of its
//! own, so that a profile shows it apart.

#[inline(never)]
pub fn answer_each<K>(keys: &[K], answers: &mut [bool], contains: impl Fn(&K) -> bool) {
    for (key, answer) in keys.iter().zip(answers) {
        *answer = contains(key);
    }
}

/// No lookup can start before the last has ended, unless the CPU guesses its answer.
#[inline(never)]
pub fn answer_in_chain(hashes: &[u64], answers: &mut [bool], contains: impl Fn(u64) -> bool) {
    let mut last = false;
    for (&hash, answer) in hashes.iter().zip(answers) {
        last = contains(hash ^ u64::from(last));
        *answer = last;
    }
}

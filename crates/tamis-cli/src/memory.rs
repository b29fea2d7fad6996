//! How much memory a build may take when the user does not say.

use sysinfo::System;

/// The least cap that the library accepts.
const LEAST_CAP: u64 = 32 << 20;

/// Half of what the machine, or the container, has.
pub fn default_cap() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0)?;
    let total = system
        .cgroup_limits()
        .map_or(machine, |container| container.total_memory);
    Some((total / 2).max(LEAST_CAP))
}

//! How much memory a build may take when the user does not say.

use std::fs;
use std::path::Path;

use sysinfo::System;

/// The least cap that the library accepts.
const LEAST_CAP: u64 = 32 << 20;

/// Half of what the machine has or, if that is less, of what the container, service or job may use.
pub fn default_cap() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0)?;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = least_limit(&groups, Path::new("/sys/fs/cgroup")).unwrap_or(machine);
    Some((limit.min(machine) / 2).max(LEAST_CAP))
}

/// The least memory limit of the control groups that `groups` lists, and of those above them.
///
/// systemd and Slurm limit a group far below the root, which is all that `sysinfo` reads.
fn least_limit(groups: &str, mount: &Path) -> Option<u64> {
    let limit_files = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            "memory" => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let own_and_above = Path::new(group).ancestors();
        Some(own_and_above.map(move |group| root.join(group).join(file)))
    });
    // A group with no limit has "max", and a container does not see the groups above its own.
    limit_files
        .flatten()
        .filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok())
        .min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_limit_on_the_way_to_the_root_holds_in_both_versions() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("system.slice/memory.max", "max"),
            ("system.slice/job_7/memory.max", "700"),
            ("system.slice/job_7/step_0/memory.max", "max"),
            ("system.slice/job_8/memory.max", "8"),
            ("memory/memory.limit_in_bytes", "900"),
            ("memory/slurm/memory.limit_in_bytes", "600"),
        ] {
            let file = mount.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, format!("{limit}\n")).unwrap();
        }
        for (groups, limit) in [
            ("0::/system.slice/job_7/step_0\n", Some(700)),
            ("0::/system.slice\n", None),
            ("5:cpu:/other\n4:memory:/slurm\n0::/\n", Some(600)),
            ("4:memory:/docker/unseen\n", Some(900)),
            ("", None),
        ] {
            assert_eq!(least_limit(groups, mount.path()), limit, "{groups}");
        }
    }
}

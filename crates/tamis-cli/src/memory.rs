//! How much memory a build may take when the user does not say.

use std::fs;
use std::path::Path;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The least cap that the library accepts.
const LEAST_CAP: u64 = 32 << 20;

/// Half of what the machine, or the control group of this process, has.
pub fn default_cap() -> Option<u64> {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let machine =
        Some(System::new_with_specifics(memory).total_memory()).filter(|&bytes| bytes > 0);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = machine
        .into_iter()
        .chain(group_limit(Path::new("/sys/fs/cgroup"), &groups))
        .min()?;
    Some((limit / 2).max(LEAST_CAP))
}

/// The tightest limit on the process's groups and their parents. `sysinfo` reads the root group
/// alone, which misses the limits of systemd services and of batch schedulers.
fn group_limit(mount: &Path, groups: &str) -> Option<u64> {
    let limits_of = |line: &str| {
        let mut fields = line.splitn(3, ':').skip(1);
        let (root, file) = match fields.next()? {
            "" => (mount.to_path_buf(), "memory.max"),
            "memory" => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let group = Path::new(fields.next()?.trim_start_matches('/'));
        let read = |group| {
            fs::read_to_string(root.join(group).join(file))
                .ok()?
                .trim()
                .parse()
                .ok()
        };
        group.ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limits_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_sets_the_limit() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("jobs/memory.max", "2000\n"),
            ("jobs/ours/memory.max", "max\n"),
            ("other/memory.max", "10\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/old/memory.limit_in_bytes", "3000\n"),
        ] {
            let path = mount.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        assert_eq!(group_limit(mount.path(), "0::/jobs/ours\n"), Some(2000));
        assert_eq!(
            group_limit(mount.path(), "5:cpu:/other\n4:memory:/old\n0::/\n"),
            Some(3000)
        );
        assert_eq!(group_limit(mount.path(), "0::/\n"), None);
    }
}

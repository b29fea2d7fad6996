//! Keeping a file open to the same users.

use std::fs::{File, Metadata};

/// Gives `file` the owner, group and mode of `model`, and `more_mode`, as far as this user may.
///
/// Failures are ignored: some file systems have no owners or modes, and those are still written to.
#[cfg(unix)]
pub(super) fn copy(model: &Metadata, file: &File, more_mode: u32) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    // Only root gives a file away, but any member of a group can give a file to that group.
    let has_group = fchown(file, Some(model.uid()), Some(model.gid())).is_ok()
        || fchown(file, None, Some(model.gid())).is_ok()
        || file.metadata().is_ok_and(|own| own.gid() == model.gid());
    let mut mode = model.mode() | more_mode;
    if !has_group {
        // What was granted to one group must not pass to another, which gets what everyone has.
        mode = mode & !0o070 | (mode & 0o007) << 3;
    }
    _ = file.set_permissions(PermissionsExt::from_mode(mode));
}

/// On other systems a new file inherits its access from its directory.
#[cfg(not(unix))]
pub(super) fn copy(_model: &Metadata, _file: &File, _more_mode: u32) {}

/// Whether `path` itself is `file`, is empty and has no other name: whether it is only a lock.
#[cfg(unix)]
pub(super) fn is_bare(file: &File, path: &std::path::Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    let (Ok(opened), Ok(named)) = (file.metadata(), path.symlink_metadata()) else {
        return false;
    };
    (opened.dev(), opened.ino(), opened.nlink(), opened.len()) == (named.dev(), named.ino(), 1, 0)
}

#[cfg(not(unix))]
pub(super) fn is_bare(_file: &File, _path: &std::path::Path) -> bool {
    false
}

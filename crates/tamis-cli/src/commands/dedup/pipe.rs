//! What the writer of a pipe can learn of its reader. Only on Linux is it asked.

use std::fs::File;
use std::io;

#[derive(Default)]
pub struct Backlog {
    /// Written and not yet read; 0 if nobody can tell.
    pub bytes: u64,
    pub has_reader: bool,
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn backlog(stream: &File) -> io::Result<Backlog> {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::FileTypeExt;

    if !stream.metadata()?.file_type().is_fifo() {
        return Ok(Backlog::default());
    }
    let (fd, mut bytes) = (stream.as_raw_fd(), 0 as libc::c_int);
    let mut request = libc::pollfd {
        fd,
        events: 0,
        revents: 0,
    };
    // In this order, a reader that takes the last bytes and leaves is not seen to have left any.
    // A poll that a signal interrupts reports no event, and the caller asks again.
    // SAFETY: `fd` is open, and each call writes only to the one value that it is pointed to.
    let status = unsafe {
        libc::poll(&mut request, 1, 0);
        libc::ioctl(fd, libc::FIONREAD, &mut bytes)
    };
    if status < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(Backlog {
        bytes: bytes as u64,
        has_reader: request.revents & libc::POLLERR == 0,
    })
}

#[cfg(not(target_os = "linux"))]
pub fn backlog(_: &File) -> io::Result<Backlog> {
    Ok(Backlog::default())
}

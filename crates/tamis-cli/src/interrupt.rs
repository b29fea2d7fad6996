//! A last step before SIGINT or SIGTERM ends the process.

use std::io;

/// On either signal, calls `finish` on a thread of its own, since the main one may be blocked in a
/// read, and then dies of the signal. What `finish` returns, such as a guard, is held till then.
#[cfg(unix)]
pub fn before_dying<T>(finish: impl FnOnce() -> T + Send + 'static) -> io::Result<()> {
    use std::thread;
    use std::time::{Duration, Instant};

    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    /// `timeout` and `sudo` can deliver one request twice. A later signal is a user who insists.
    const ECHO: Duration = Duration::from_secs(1);

    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    thread::spawn(move || {
        let mut signals = signals.forever();
        let Some(first) = signals.next() else { return };
        let received = Instant::now();
        thread::spawn(move || {
            let _held = finish();
            emulate_default_handler(first)
        });
        if let Some(signal) = signals.find(|_| received.elapsed() > ECHO) {
            let _ = emulate_default_handler(signal);
        }
    });
    Ok(())
}

/// Other systems have no such signals.
#[cfg(not(unix))]
pub fn before_dying<T>(_finish: impl FnOnce() -> T + Send + 'static) -> io::Result<()> {
    Ok(())
}

//! Floats and quoted texts in messages.
//!
//! Rust's code and tables for them are a fifteenth of the WebAssembly module, so there the platform
//! prints them. A message that the module can give passes each through [`shown`].

#[cfg(all(feature = "platform-printing", not(feature = "std")))]
pub use platform::Printing;

/// `value`, for a format string.
#[cfg(all(feature = "platform-printing", not(feature = "std")))]
pub(crate) fn shown<T>(value: T) -> platform::Shown<T> {
    platform::Shown(value)
}

/// `value`, for a format string.
#[cfg(any(not(feature = "platform-printing"), feature = "std"))]
pub(crate) fn shown<T>(value: T) -> T {
    value
}

#[cfg(all(feature = "platform-printing", not(feature = "std")))]
mod platform {
    use alloc::string::String;
    use core::fmt::{Debug, Display, Formatter, LowerExp, Result};

    use once_cell::race::OnceRef;

    /// How a binding's platform prints values in messages. Any release may change it.
    #[derive(Debug)]
    pub struct Printing {
        /// A number, with an exponent or not, and with so many decimals or as many as it needs.
        pub float: fn(f64, bool, Option<usize>) -> String,
        /// A text in quotes, with escapes for what would not be seen.
        pub quoted: fn(&str) -> String,
    }

    static INSTALLED: OnceRef<Printing> = OnceRef::new();

    impl Printing {
        /// Lends these functions to every later message. Only the first call counts.
        pub fn install(&'static self) {
            _ = INSTALLED.set(self);
        }
    }

    fn write(f: &mut Formatter<'_>, print: impl FnOnce(&Printing) -> String) -> Result {
        f.write_str(INSTALLED.get().map(print).as_deref().unwrap_or("?"))
    }

    #[derive(Clone, Copy)]
    pub(crate) struct Shown<T>(pub(super) T);

    impl Shown<f64> {
        fn write(self, f: &mut Formatter<'_>, has_exponent: bool) -> Result {
            let decimals = f.precision();
            write(f, |by| (by.float)(self.0, has_exponent, decimals))
        }
    }

    impl Display for Shown<f64> {
        fn fmt(&self, f: &mut Formatter<'_>) -> Result {
            self.write(f, false)
        }
    }

    impl Debug for Shown<f64> {
        fn fmt(&self, f: &mut Formatter<'_>) -> Result {
            self.write(f, false)
        }
    }

    impl LowerExp for Shown<f64> {
        fn fmt(&self, f: &mut Formatter<'_>) -> Result {
            self.write(f, true)
        }
    }

    impl Debug for Shown<&str> {
        fn fmt(&self, f: &mut Formatter<'_>) -> Result {
            write(f, |by| (by.quoted)(self.0))
        }
    }
}

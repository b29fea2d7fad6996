//! What the harness needs of a filter, ours or a peer's.

use anyhow::{Result, bail};

use crate::abi::Call;
use crate::keys::Keys;

/// Starts the name of each of our filters.
pub const OUR_PREFIX: &str = "tamis-";

#[derive(Clone)]
pub struct Label {
    pub name: String,
    /// Which of our filters it is, or is shown beside.
    pub family: String,
    /// Our SIMD level or a floor's prefetching. Empty for a peer.
    pub variant: String,
}

impl Label {
    pub fn is(&self, name_or_family: &str) -> bool {
        self.name == name_or_family || self.family == name_or_family
    }

    /// An empty list selects everything.
    pub fn is_among(&self, only: &[String]) -> bool {
        only.is_empty() || only.iter().any(|name| self.is(name))
    }

    pub fn is_ours(&self) -> bool {
        self.name.starts_with(OUR_PREFIX)
    }
}

/// A way to make filters.
pub trait Contender {
    fn label(&self) -> Label;
    fn can_build(&self, call: Call) -> bool;
    fn can_query(&self, call: Call) -> bool;

    /// Allocates a filter, hashes the keys and puts them in.
    fn build(&self, call: Call, keys: Keys) -> Result<Box<dyn Built>>;

    /// Loads what [`Built::to_bytes`] gave at another SIMD level.
    fn load(&self, _bytes: &[u8]) -> Result<Box<dyn Built>> {
        bail!("{} cannot be loaded", self.label().name)
    }
}

/// A filled filter. The dynamic dispatch happens once for a whole slice of keys.
pub trait Built: Sync {
    /// Hashes and looks up each key. `call` is `Single` or `Batch`.
    fn query(&self, call: Call, keys: Keys, answers: &mut [bool]);
    fn size_in_bytes(&self) -> usize;

    fn to_bytes(&self) -> Option<Vec<u8>> {
        None
    }
}

//! Serde carries a filter as the bytes of its file, so it gets the same checks and promises.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::AnyFilter;
use crate::base::storage::Storage;
use crate::traits::filter::Filter;

impl<S: Storage> Serialize for AnyFilter<S> {
    fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
        serializer.serialize_bytes(&self.to_bytes())
    }
}

impl<'de> Deserialize<'de> for AnyFilter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_shared(ByteBuf::deserialize(deserializer)?.into_vec()).map_err(D::Error::custom)
    }
}

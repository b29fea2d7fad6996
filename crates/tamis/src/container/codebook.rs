//! What the *codes* in a line filter's value planes stand for.

use alloc::string::String;
use alloc::vec::Vec;

use super::malformed_section;
use crate::base::error::Result;
use crate::base::storage::try_reserve;

// The file format depends on every constant here.
const RANGE: u32 = 0;
const LIST: u32 = 1;
const LABELS: u32 = 2;
/// No UTF-8 has this byte.
const LABEL_END: u8 = 0xff;
pub(crate) const MOST_LISTED: usize = 256;
pub(crate) const MOST_LABELS: usize = 1 << 20;

/// The section of values, ready to be asked. A code is an index into the list or the labels, or
/// with neither it counts from the least value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Codebook {
    pub(crate) least: u32,
    pub(crate) greatest_code: u32,
    pub(crate) list: Vec<u32>,
    pub(crate) labels: Vec<String>,
}

impl Codebook {
    pub(crate) fn bits(&self) -> u32 {
        u32::BITS - self.greatest_code.leading_zeros()
    }

    /// An absent key that passes may have any code, and must still get a valid value.
    #[inline(always)]
    pub(crate) fn value_of(&self, code: u32) -> u32 {
        let code = code.min(self.greatest_code);
        *self.list.get(code as usize).unwrap_or(&(self.least + code))
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Self> {
        let (&form, rest) = bytes.split_first_chunk().ok_or_else(malformed_section)?;
        let (words, odd_bytes) = rest.as_chunks();
        let mut book = Self::default();
        let greatest_code = match (u32::from_le_bytes(form), words, odd_bytes) {
            (RANGE, &[least, greatest], []) => {
                book.least = u32::from_le_bytes(least);
                u32::from_le_bytes(greatest).checked_sub(book.least)
            }
            (LIST, _, []) if words.len() <= MOST_LISTED => {
                (book.list).extend(words.iter().map(|&word| u32::from_le_bytes(word)));
                (words.len() as u32).checked_sub(1)
            }
            (LABELS, ..) if rest.last() == Some(&LABEL_END) => {
                for text in rest[..rest.len() - 1].split(|&byte| byte == LABEL_END) {
                    let text = str::from_utf8(text).ok();
                    let text = text.filter(|_| book.labels.len() < MOST_LABELS);
                    try_reserve(&mut book.labels, 1)?;
                    book.labels.push(text.ok_or_else(malformed_section)?.into());
                }
                Some(book.labels.len() as u32 - 1)
            }
            _ => None,
        };
        book.greatest_code = greatest_code.ok_or_else(malformed_section)?;
        Ok(book)
    }
}

/// The contents of a section, for each of its forms, and the way back from a value to its code.
#[cfg(feature = "std")]
impl Codebook {
    pub(crate) fn of_range(least: u32, greatest: u32) -> Vec<u8> {
        [RANGE, least, greatest].map(u32::to_le_bytes).concat()
    }

    /// `list` ascends.
    pub(crate) fn of_list(list: &[u32]) -> Vec<u8> {
        let words = [&LIST].into_iter().chain(list);
        words.flat_map(|word| word.to_le_bytes()).collect()
    }

    /// `labels` ascend.
    pub(crate) fn of_labels(labels: &[String]) -> Vec<u8> {
        let texts = labels.iter().flat_map(|it| it.bytes().chain([LABEL_END]));
        LABELS.to_le_bytes().into_iter().chain(texts).collect()
    }

    #[inline]
    pub(crate) fn code_of_int(&self, value: u32) -> Option<u32> {
        match self.list.is_empty() {
            true => (value.checked_sub(self.least)).filter(|&code| code <= self.greatest_code),
            false => Some(self.list.binary_search(&value).ok()? as u32),
        }
    }

    pub(crate) fn code_of_label(&self, label: &str) -> Option<u32> {
        let found = self.labels.binary_search_by(|own| own.as_str().cmp(label));
        Some(found.ok()? as u32)
    }
}

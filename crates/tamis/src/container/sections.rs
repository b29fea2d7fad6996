//! Typed sections: what a file carries after its payload.

use alloc::vec::Vec;

use crate::base::error::{Error, Result, error};
use crate::base::storage::{padded, try_with_capacity};

/// The type of a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tag(u64);

// The file format depends on every constant here.
impl Tag {
    /// Set in the type of a section that changes the answers, so that no reader may skip it.
    const REQUIRED: u64 = 1 << 63;

    const NOTE: Self = Self(1);

    const KNOWN: &[Self] = &[Self::NOTE];
}

const MAX_NOTE_BYTES: usize = 1 << 16;
const MAX_SECTIONS: usize = 64;

/// A filter's sections in ascending order of type, those that this release does not know included.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sections(Vec<(Tag, Vec<u8>)>);

impl Sections {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn get(&self, tag: Tag) -> Option<&[u8]> {
        let found = self.0.iter().find(|(own, _)| *own == tag);
        found.map(|(_, contents)| contents.as_slice())
    }

    pub(crate) fn set(&mut self, tag: Tag, contents: Vec<u8>) {
        match self.0.binary_search_by_key(&tag, |&(own, _)| own) {
            Ok(index) => self.0[index].1 = contents,
            Err(index) => self.0.insert(index, (tag, contents)),
        }
    }

    pub(crate) fn note(&self) -> Option<&str> {
        str::from_utf8(self.get(Tag::NOTE)?).ok()
    }

    /// An empty note is no note.
    pub(crate) fn set_note(&mut self, note: &str) -> Result<()> {
        match note.len() {
            0 => self.0.retain(|(tag, _)| *tag != Tag::NOTE),
            1..=MAX_NOTE_BYTES => self.set(Tag::NOTE, note.into()),
            length => {
                return Err(error!(
                    InvalidOption,
                    "a note takes at most {MAX_NOTE_BYTES} bytes, not {length}"
                ));
            }
        }
        Ok(())
    }

    /// The sections of a union: the lines of both notes, and every other type that either has.
    pub(crate) fn united(&self, other: &Self) -> Result<Self> {
        let mut united = self.clone();
        for (tag, contents) in &other.0 {
            if self.get(*tag).is_none() {
                united.set(*tag, contents.clone());
            }
        }
        if united.0.len() > MAX_SECTIONS {
            return Err(error!(
                Incompatible,
                "the union would have more than {MAX_SECTIONS} sections"
            ));
        }
        if let (Some(ours), Some(theirs)) = (self.note(), other.note()) {
            let known = alloc::collections::BTreeSet::from_iter(ours.lines());
            let new = theirs.lines().filter(|line| !known.contains(line));
            united.set_note(&Vec::from_iter([ours].into_iter().chain(new)).join("\n"))?;
        }
        Ok(united)
    }

    /// The length of [`Self::encode`].
    pub(crate) fn bytes(&self) -> u64 {
        let each = |contents: &[u8]| 16 + contents.len().next_multiple_of(8) as u64;
        padded(self.0.iter().map(|(_, contents)| each(contents)).sum())
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.bytes() as usize);
        for (Tag(tag), contents) in &self.0 {
            bytes.extend(tag.to_le_bytes());
            bytes.extend((contents.len() as u64).to_le_bytes());
            bytes.extend(contents);
            bytes.resize(bytes.len().next_multiple_of(8), 0);
        }
        bytes.resize(self.bytes() as usize, 0);
        bytes
    }

    /// Reads what [`Self::encode`] wrote, and no other spelling of it.
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let (mut sections, mut words) = (Self::default(), bytes.as_chunks::<8>().0);
        while let [tag, length, rest @ ..] = words
            && let tag @ Tag(1..) = Tag(u64::from_le_bytes(*tag))
        {
            let length = usize::try_from(u64::from_le_bytes(*length)).unwrap_or(usize::MAX);
            let contents = rest.as_flattened().get(..length).ok_or_else(malformed)?;
            let ascends = sections.0.last().is_none_or(|(last, _)| *last < tag);
            if !ascends || sections.0.len() == MAX_SECTIONS {
                return Err(malformed());
            }
            if tag.0 & Tag::REQUIRED != 0 && !Tag::KNOWN.contains(&tag) {
                return Err(super::newer("section", tag.0 - Tag::REQUIRED));
            }
            let mut copy = try_with_capacity(length)?;
            copy.extend(contents);
            sections.0.push((tag, copy));
            words = &rest[length.div_ceil(8)..];
        }
        let is_note = |bytes: &[u8]| bytes.len() <= MAX_NOTE_BYTES && str::from_utf8(bytes).is_ok();
        if sections.bytes() != bytes.len() as u64 || !sections.get(Tag::NOTE).is_none_or(is_note) {
            return Err(malformed());
        }
        Ok(sections)
    }
}

pub(crate) fn malformed() -> Error {
    error!(InvalidFile, "the filter is damaged: a section is malformed")
}

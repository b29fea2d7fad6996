//! Typed sections: what a file carries after its payload.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;

use super::codebook::Codebook;
use super::exceptions::Exceptions;
use super::ranges::Ranges;
use super::{Header, malformed_section};
use crate::base::error::{Result, error};
use crate::base::storage::{padded, try_with_capacity};
use crate::key::{KeyType, KeyTypes, Lengths, Reach, Schema};

/// The type of a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tag(u64);

// The file format depends on every constant here.
impl Tag {
    /// Set in the type of a section that changes the answers, so that no reader may skip it.
    const REQUIRED: u64 = 1 << 63;

    const NOTE: Self = Self(1);
    const KEY_LENGTHS: Self = Self(2);
    const EXCEPTIONS: Self = Self(Self::REQUIRED | 3);
    const KEY_PARTS: Self = Self(Self::REQUIRED | 4);
    const ALLOWS_OVERFILL: Self = Self(5);
    const REACH: Self = Self(Self::REQUIRED | 6);
    const BLOCKS: Self = Self(Self::REQUIRED | 7);
    const EXCEPTED_BLOCKS: Self = Self(Self::REQUIRED | 8);
    pub(crate) const VALUES: Self = Self(Self::REQUIRED | 10);
    pub(crate) const OWNERS: Self = Self(Self::REQUIRED | 11);

    const KNOWN: &[Self] = &[
        Self::NOTE,
        Self::KEY_LENGTHS,
        Self::EXCEPTIONS,
        Self::KEY_PARTS,
        Self::REACH,
        Self::BLOCKS,
        Self::EXCEPTED_BLOCKS,
        Self::VALUES,
        Self::OWNERS,
    ];
}

const MAX_NOTE_BYTES: usize = 1 << 16;
const MAX_SECTIONS: usize = 64;

/// A filter's sections, but for what its schema has.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sections {
    /// Apart from the others, as queries read it.
    pub(crate) exceptions: Exceptions,
    pub(crate) blocks: Ranges,
    /// All the exceptions of a filter of IP addresses.
    pub(crate) excepted_blocks: Ranges,
    /// Read from the section of values, which is among the `others`.
    pub(crate) codebook: Option<Box<Codebook>>,
    /// In ascending order of type, those that this release does not know included.
    others: Vec<(Tag, Vec<u8>)>,
}

impl Sections {
    pub(crate) fn get(&self, tag: Tag) -> Option<&[u8]> {
        let found = self.others.iter().find(|(own, _)| *own == tag);
        found.map(|(_, contents)| contents.as_slice())
    }

    pub(crate) fn set(&mut self, tag: Tag, contents: Vec<u8>) {
        match self.others.binary_search_by_key(&tag, |&(own, _)| own) {
            Ok(index) => self.others[index].1 = contents,
            Err(index) => self.others.insert(index, (tag, contents)),
        }
    }

    pub(crate) fn note(&self) -> Option<&str> {
        str::from_utf8(self.get(Tag::NOTE)?).ok()
    }

    /// An empty note is no note.
    pub(crate) fn set_note(&mut self, note: &str) -> Result<()> {
        match note.len() {
            0 => self.others.retain(|(tag, _)| *tag != Tag::NOTE),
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

    /// Decodes the section of values, if there is one.
    pub(crate) fn read_codebook(&mut self) -> Result<()> {
        let codebook = self.get(Tag::VALUES).map(Codebook::decode).transpose()?;
        self.codebook = codebook.map(Box::new);
        Ok(())
    }

    #[inline]
    pub(crate) fn check_has_values(&self) -> Result<()> {
        match self.codebook {
            Some(_) => Ok(()),
            None => Err(error!(WrongKind, "this filter was built without values")),
        }
    }

    /// Whether a Bloom filter takes keys past its capacity with no error.
    pub(crate) fn allows_overfill(&self) -> bool {
        self.get(Tag::ALLOWS_OVERFILL).is_some()
    }

    pub(crate) fn allow_overfill(&mut self) {
        self.set(Tag::ALLOWS_OVERFILL, Vec::new());
    }

    /// The sections of a union: the lines of both notes, and every other type that either has.
    pub(crate) fn united(&self, other: &Self) -> Result<Self> {
        let mut united = self.clone();
        for (tag, contents) in &other.others {
            if self.get(*tag).is_none() {
                united.set(*tag, contents.clone());
            }
        }
        if united.others.len() > MAX_SECTIONS {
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

    /// All that the file of a filter with `schema` has, in order.
    fn stored(&self, schema: &Schema) -> Vec<(Tag, Cow<'_, [u8]>)> {
        let mut all = Vec::from_iter(self.others.iter().map(|(tag, bytes)| (*tag, bytes.into())));
        if self.exceptions.count() > 0 {
            all.push((Tag::EXCEPTIONS, self.exceptions.as_bytes().into()));
        }
        if schema.reach > Reach::Itself {
            all.push((Tag::REACH, Vec::from([schema.reach as u8]).into()));
        }
        for (tag, ranges) in [
            (Tag::BLOCKS, &self.blocks),
            (Tag::EXCEPTED_BLOCKS, &self.excepted_blocks),
        ] {
            if ranges.count() > 0 {
                all.push((tag, ranges.encode().into()));
            }
        }
        if let Some(types) = schema
            .hasher
            .key_types()
            .filter(|types| types.part_count() > 1)
        {
            all.push((
                Tag::KEY_PARTS,
                types.parts().map(|part| part as u8).collect(),
            ));
        }
        if let Some(Lengths(bits)) = schema
            .lengths()
            .known()
            .filter(|_| all.len() < MAX_SECTIONS)
        {
            all.push((Tag::KEY_LENGTHS, Vec::from(bits.to_le_bytes()).into()));
        }
        // There are few, and a general sort would add kilobytes to a WebAssembly module.
        let mut sorted = Vec::<(Tag, _)>::new();
        for section in all {
            sorted.insert(sorted.partition_point(|it| it.0 <= section.0), section);
        }
        sorted
    }

    /// The length of [`Self::encode`].
    pub(crate) fn bytes(&self, schema: &Schema) -> u64 {
        let each = |contents: &[u8]| 16 + contents.len().next_multiple_of(8) as u64;
        padded(
            self.stored(schema)
                .iter()
                .map(|(_, contents)| each(contents))
                .sum(),
        )
    }

    pub(crate) fn encode(&self, schema: &Schema) -> Vec<u8> {
        let length = self.bytes(schema) as usize;
        let mut bytes = Vec::with_capacity(length);
        for (Tag(tag), contents) in self.stored(schema) {
            bytes.extend(tag.to_le_bytes());
            bytes.extend((contents.len() as u64).to_le_bytes());
            bytes.extend(&*contents);
            bytes.resize(bytes.len().next_multiple_of(8), 0);
        }
        bytes.resize(length, 0);
        bytes
    }

    /// Reads what [`Self::encode`] wrote, and no other spelling of it. The schema is that of
    /// `header`, with what they say of its keys.
    pub(crate) fn decode(bytes: &[u8], header: &Header) -> Result<(Self, Schema)> {
        let mut schema = match header.key_count {
            0 => Schema::new(header.hasher),
            _ => Schema::new(header.hasher).with_lengths(Lengths::UNKNOWN),
        };
        let (mut sections, mut words) = (Self::default(), bytes.as_chunks::<8>().0);
        let (mut last, mut count) = (Tag(0), 0);
        while let [tag, length, rest @ ..] = words
            && let tag @ Tag(1..) = Tag(u64::from_le_bytes(*tag))
        {
            let length = usize::try_from(u64::from_le_bytes(*length)).unwrap_or(usize::MAX);
            let contents = rest
                .as_flattened()
                .get(..length)
                .ok_or_else(malformed_section)?;
            if tag <= last || count == MAX_SECTIONS {
                return Err(malformed_section());
            }
            if tag.0 & Tag::REQUIRED != 0 && !Tag::KNOWN.contains(&tag) {
                return Err(super::newer("section", tag.0 - Tag::REQUIRED));
            }
            match tag {
                // A key that is inserted later could be among them, and be denied.
                Tag::EXCEPTIONS if header.kind.takes_inserts() => return Err(malformed_section()),
                Tag::EXCEPTIONS => sections.exceptions = Exceptions::decode(contents)?,
                Tag::BLOCKS => sections.blocks = ranges_of(header, contents)?,
                Tag::EXCEPTED_BLOCKS => sections.excepted_blocks = ranges_of(header, contents)?,
                Tag::REACH => schema.reach = reach_of(header, contents)?,
                Tag::KEY_LENGTHS => schema = with_lengths(schema, contents)?,
                Tag::KEY_PARTS => schema = with_parts(schema, contents)?,
                _ => {
                    let mut copy = try_with_capacity(length)?;
                    copy.extend(contents);
                    sections.others.push((tag, copy));
                }
            }
            (last, count) = (tag, count + 1);
            words = &rest[length.div_ceil(8)..];
        }
        let is_note = |bytes: &[u8]| bytes.len() <= MAX_NOTE_BYTES && str::from_utf8(bytes).is_ok();
        sections.read_codebook()?;
        let has_its_planes = match &sections.codebook {
            Some(codebook) => header.value_bits() >= Some(codebook.bits().into()),
            None => header.value_bits().unwrap_or(0) == 0,
        };
        let needs_owners = sections.codebook.is_some() && sections.blocks.count() > 0;
        if sections.bytes(&schema) != bytes.len() as u64
            || !has_its_planes
            || needs_owners != sections.get(Tag::OWNERS).is_some()
            || !sections.get(Tag::NOTE).is_none_or(is_note)
        {
            return Err(malformed_section());
        }
        if let Some(key_types) = schema.hasher.key_types().filter(|_| header.key_count > 0) {
            schema.settle(key_types);
        }
        Ok((sections, schema))
    }
}

fn ranges_of(header: &Header, contents: &[u8]) -> Result<Ranges> {
    match header.hasher.key_type() {
        Some(KeyType::Ip) if !header.kind.takes_inserts() => Ranges::decode(contents),
        _ => Err(malformed_section()),
    }
}

fn reach_of(header: &Header, contents: &[u8]) -> Result<Reach> {
    let hasher = header.hasher;
    let can_cover = hasher.key_type() == Some(KeyType::Domain) && hasher.has_unicode_rules();
    let mut stored = [Reach::Beneath, Reach::BeneathTopLevel].into_iter();
    (stored.find(|&reach| can_cover && contents == [reach as u8])).ok_or_else(malformed_section)
}

fn with_lengths(schema: Schema, contents: &[u8]) -> Result<Schema> {
    let word = contents.try_into().ok().map(u64::from_le_bytes);
    let lengths = word.and_then(|bits| Lengths(bits).known());
    match (lengths, schema.hasher.key_type()) {
        (Some(lengths), Some(KeyType::Hex)) => Ok(schema.with_lengths(lengths)),
        _ => Err(malformed_section()),
    }
}

fn with_parts(schema: Schema, codes: &[u8]) -> Result<Schema> {
    if schema.hasher.key_type() != Some(KeyType::Tuple)
        || !(2..=KeyTypes::MAX_PARTS).contains(&codes.len())
    {
        return Err(malformed_section());
    }
    let part = |&code| KeyType::from_stored(code).ok_or_else(|| super::newer("key type", code));
    let parts = codes.iter().map(part).collect::<Result<Vec<_>>>()?;
    let key_types = KeyTypes::new(&parts).map_err(|_| malformed_section())?;
    Ok(Schema::new(schema.hasher.with_types(key_types)))
}

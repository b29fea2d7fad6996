//! Turning the values of a build into 32 bits each, and merging those of one key.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use std::collections::HashMap;

use super::ValueOptions;
use super::given::{AsValue, Merge, ValueRef};
use super::ranking::{Form, as_number, order};
use crate::base::cpu::Level;
use crate::base::error::{Error, Result, error};
use crate::base::memory::Budget;
use crate::base::sort::valued::{Lists, sort_with_values};
use crate::base::workers::Workers;
use crate::container::codebook::MOST_LABELS;
use crate::key::Quoted;

const MOST_TEXT_BYTES: usize = 64 << 20;
/// Stands for the commas of a joined text until the end, as its parts may have commas of their own.
const JOINT: u8 = 0xff;
/// How the error for a key with two values speaks of the key.
pub(super) const UNNAMED_KEY: &str = "a key";

/// Rewrites each of some values.
pub(crate) type Rewrite<'a> = &'a mut dyn FnMut(&mut [u32]) -> Result<()>;

pub(crate) struct Vocabulary {
    options: ValueOptions,
    budget: Budget,
    /// Whether a value's 32 bits are the number of a text.
    has_texts: bool,
    was_given_int: bool,
    was_given_text: bool,
    texts: Vec<Arc<[u8]>>,
    numbers: HashMap<Arc<[u8]>, u32, foldhash::fast::RandomState>,
    text_bytes: usize,
}

enum Read<'a> {
    Int(u32),
    Text(&'a str),
}

impl Vocabulary {
    pub(crate) fn new(options: ValueOptions, budget: Budget) -> Self {
        Self {
            has_texts: options.merge == Some(Merge::Join),
            options,
            budget,
            was_given_int: false,
            was_given_text: false,
            texts: Vec::new(),
            numbers: HashMap::default(),
            text_bytes: 0,
        }
    }

    /// How many texts there are, or `None` if the values are integers.
    pub(super) fn text_count(&self) -> Option<usize> {
        self.has_texts.then_some(self.texts.len())
    }

    pub(super) fn label(&self, number: u32) -> String {
        let parts = self.texts[number as usize].split(|&byte| byte == JOINT);
        Vec::from_iter(parts.map(String::from_utf8_lossy)).join(",")
    }

    /// The memory of the texts, with that of their copies in the filter and in its file.
    pub(crate) fn bytes(&self) -> u64 {
        (6 * self.text_bytes + 160 * self.texts.len()) as u64
    }

    /// Fills the end of `held` with `values`.
    ///
    /// If a text shows that the integers before it were texts too, they are rewritten: those that
    /// are held, and through `rewrite_others` any that are not.
    pub(crate) fn read_into<V: AsValue>(
        &mut self,
        values: &[V],
        held: &mut [u32],
        rewrite_others: &mut dyn FnMut(Rewrite<'_>) -> Result<()>,
    ) -> Result<()> {
        let start = held.len() - values.len();
        let mut index = 0;
        while let Some(value) = values.get(index) {
            let bits = self.take(value.as_value(), &mut held[..start + index], rewrite_others);
            held[start + index] = bits.map_err(|error| error.at_key(index))?;
            index += 1;
            if self.was_given_int && !self.has_texts && self.options.bands.is_none() {
                index += copy_ints(&values[index..], &mut held[start + index..]);
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        value: ValueRef<'_>,
        earlier: &mut [u32],
        rewrite_others: &mut dyn FnMut(Rewrite<'_>) -> Result<()>,
    ) -> Result<u32> {
        self.was_given_int |= matches!(value, ValueRef::Int(_));
        self.was_given_text |= matches!(value, ValueRef::Text(_));
        if self.was_given_int && self.was_given_text {
            return Err(error!(InvalidValue, "the values mix integers and texts"));
        }
        match self.read(value)? {
            Read::Int(int) if self.has_texts => self.number_of_int(int),
            Read::Int(int) => Ok(int),
            Read::Text(text) if self.has_texts => self.number_of(text.as_bytes()),
            Read::Text(text) => {
                self.has_texts = true;
                let mut spell = |ints: &mut [u32]| {
                    (ints.iter_mut())
                        .try_for_each(|it| self.number_of_int(*it).map(|new| *it = new))
                };
                spell(earlier)
                    .and_then(|()| rewrite_others(&mut spell))
                    .map_err(|error| {
                        let text = Quoted(text.as_bytes());
                        error.while_doing(format_args!(
                            "{text} is no integer, so all values are texts"
                        ))
                    })?;
                self.number_of(text.as_bytes())
            }
        }
    }

    fn read<'a>(&self, value: ValueRef<'a>) -> Result<Read<'a>> {
        let bands = self.options.bands.as_deref();
        let text = match value {
            ValueRef::Missing => return Err(missing()),
            ValueRef::Int(int) => {
                return match bands {
                    Some(bands) => band_of(bands, int as f64),
                    None => u32::try_from(int).map(Read::Int).map_err(|_| {
                        error!(InvalidValue, "the value {int} is not from 0 to 2^32 - 1")
                    }),
                };
            }
            ValueRef::Text(text) if bands.is_none() => return Ok(Read::Text(text)),
            ValueRef::Text(text) => text.as_bytes(),
            ValueRef::Spelled(text) => text.trim_ascii(),
        };
        let refusal = |what| error!(InvalidValue, "the value {} is not {what}", Quoted(text));
        match (as_int(text), bands) {
            (Some(int), None) => Ok(Read::Int(int)),
            (Some(int), Some(bands)) => band_of(bands, int.into()),
            (None, _) if text.is_empty() => Err(missing()),
            (None, None) => str::from_utf8(text)
                .map(Read::Text)
                .map_err(|_| refusal("UTF-8")),
            (None, Some(bands)) => match as_number(text) {
                Some(number) => band_of(bands, number),
                _ => Err(refusal("a number such as 1234 or 0.5, which bands need")),
            },
        }
    }

    fn number_of_int(&mut self, int: u32) -> Result<u32> {
        self.number_of(int.to_string().as_bytes())
    }

    fn number_of(&mut self, text: &[u8]) -> Result<u32> {
        if let Some(&number) = self.numbers.get(text) {
            return Ok(number);
        }
        self.text_bytes = self.text_bytes.saturating_add(text.len());
        if self.texts.len() == MOST_LABELS || self.text_bytes > MOST_TEXT_BYTES {
            return Err(error!(
                InvalidValue,
                "a filter takes at most {MOST_LABELS} distinct texts as values, of 64 MiB in all"
            ));
        }
        // The keys leave a fifth of the budget.
        self.budget.check(5 * self.bytes()).map_err(|error| {
            let count = self.texts.len();
            error.while_doing(format_args!("the values have over {count} distinct texts"))
        })?;
        let (text, number) = (Arc::<[u8]>::from(text), self.texts.len() as u32);
        self.numbers.insert(text.clone(), number);
        self.texts.push(text);
        Ok(number)
    }

    /// Sorts hashes of this `span`, leaves each once with one value, and counts them.
    pub(crate) fn sort(
        &mut self,
        level: Level,
        lists: Lists<'_>,
        span: RangeInclusive<u64>,
        workers: &Workers,
    ) -> Result<usize> {
        let keeps_order = self.options.merge == Some(Merge::First);
        let merge = |hash, values: &mut [u32]| self.merge(hash, values);
        sort_with_values(level, lists, span, workers, keeps_order, merge)
    }

    /// The one value of the key with this `hash`, whose `values` differ.
    fn merge(&mut self, hash: u64, values: &mut [u32]) -> Result<u32> {
        let text = |&number: &u32| &*self.texts[number as usize];
        let greatest = match self.options.merge {
            None => {
                let other = values.iter().find(|&&value| value != values[0]);
                let pair = [values[0], *other.expect("they differ")];
                return Err(self.conflict(hash, pair, "to merge them, choose first, max or join"));
            }
            Some(Merge::First) => return Ok(values[0]),
            Some(Merge::Max) if self.has_texts => {
                let form = Form::of(text(&values[0]));
                if let Some(&other) = values.iter().find(|it| Form::of(text(it)) != form) {
                    let advice = "to choose the greater, both must be plain numbers such as 1200 or 0.5, or words, or ISO dates written alike";
                    return Err(self.conflict(hash, [values[0], other], advice));
                }
                values.iter().max_by(|a, b| order(text(a), text(b)))
            }
            Some(Merge::Max) => values.iter().max(),
            Some(Merge::Join) => {
                values.sort_unstable();
                let texts = values.chunk_by(u32::eq).map(|equal| text(&equal[0]));
                let mut parts =
                    Vec::from_iter(texts.flat_map(|it| it.split(|&byte| byte == JOINT)));
                parts.sort_unstable_by(|a, b| order(a, b));
                parts.dedup();
                return self.number_of(&parts.join(&JOINT));
            }
        };
        Ok(*greatest.expect("they differ"))
    }

    fn conflict(&self, hash: u64, values: [u32; 2], advice: &str) -> Error {
        let [one, other] = values.map(|value| match self.has_texts {
            true => format!("{}", Quoted(&self.texts[value as usize])),
            false => format!("{value}"),
        });
        error!(
            InvalidValue,
            "{UNNAMED_KEY} has two values, {one} and {other}; {advice}"
        )
        .at_hash(hash)
    }
}

pub(crate) fn missing() -> Error {
    error!(InvalidValue, "a key has no value")
}

/// Copies the integers at the front of `values` that can be stored as they are, and counts them.
fn copy_ints(values: &[impl AsValue], to: &mut [u32]) -> usize {
    for (index, (value, to)) in values.iter().zip(to).enumerate() {
        match value.as_value() {
            ValueRef::Int(int @ 0..=0xffff_ffff) => *to = int as u32,
            _ => return index,
        }
    }
    values.len()
}

/// The integer that `text` spells in the usual way.
fn as_int(text: &[u8]) -> Option<u32> {
    let (b"0" | [b'1'..=b'9', ..]) = text else {
        return None;
    };
    text.iter().try_fold(0_u32, |int, &digit| {
        int.checked_mul(10)?
            .checked_add(char::from(digit).to_digit(10)?)
    })
}

fn band_of(bands: &[u32], number: f64) -> Result<Read<'static>> {
    match bands[..bands.partition_point(|&band| f64::from(band) <= number)].last() {
        Some(&band) => Ok(Read::Int(band)),
        None => Err(error!(
            InvalidValue,
            "the value {number} is below the first band, {}", bands[0]
        )),
    }
}

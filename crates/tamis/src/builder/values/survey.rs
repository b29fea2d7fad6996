//! Finding the smallest codebook for the values of a build, and their codes in it.

use alloc::vec::Vec;
use std::collections::HashSet;

use super::vocabulary::Vocabulary;
use crate::base::error::Result;
use crate::container::codebook::{Codebook, MOST_LISTED};
use crate::container::sections::{Sections, Tag};

/// Which values there are, once each key has one.
pub(crate) struct Survey {
    /// A flag for each text, or for each of the smallest integers.
    seen: Vec<bool>,
    /// The other integers, until they are too many for a list.
    others: HashSet<u32, foldhash::fast::RandomState>,
    /// Of all the other integers.
    least: u32,
    greatest: u32,
}

/// Turns the values that were surveyed into codes.
pub(crate) struct Encoder {
    /// By a text's number, or by a small integer.
    codes: Vec<u32>,
    /// Without its labels.
    codebook: Codebook,
    /// Whether each value is its own code.
    are_codes: bool,
}

impl Survey {
    pub(crate) fn new() -> Self {
        Self {
            seen: Vec::new(),
            others: HashSet::default(),
            least: u32::MAX,
            greatest: 0,
        }
    }

    pub(crate) fn note(&mut self, values: &[u32], vocabulary: &Vocabulary) {
        (self.seen).resize(vocabulary.text_count().unwrap_or(MOST_LISTED), false);
        let seen = &mut self.seen[..];
        for &value in values {
            if let Some(flag) = seen.get_mut(value as usize) {
                *flag = true;
                continue;
            }
            (self.least, self.greatest) = (self.least.min(value), self.greatest.max(value));
            if self.others.len() <= MOST_LISTED {
                self.others.insert(value);
            }
        }
    }

    /// In ascending order: every value, or else too many for a list, with the least and the greatest.
    pub(super) fn sample(&self) -> Vec<u32> {
        let seen = (0..).zip(&self.seen).filter(|(_, is_seen)| **is_seen);
        let ends = [self.least, self.greatest].into_iter();
        let mut sample = Vec::from_iter(seen.map(|(value, _)| value));
        sample.extend(&self.others);
        sample.extend(ends.filter(|_| self.least <= self.greatest));
        sample.sort_unstable();
        sample.dedup();
        sample
    }

    /// Gives `sections` the codebook.
    pub(crate) fn settle(
        self,
        vocabulary: &Vocabulary,
        sections: &mut Sections,
    ) -> Result<Encoder> {
        let (sample, has_texts) = (self.sample(), vocabulary.text_count().is_some());
        let contents = match sample[..] {
            [] => Codebook::of_range(0, 0),
            _ if has_texts => {
                let mut labels = Vec::from_iter(sample.iter().map(|&it| vocabulary.label(it)));
                labels.sort_unstable();
                labels.dedup();
                Codebook::of_labels(&labels)
            }
            [least, .., greatest]
                if sample.len() <= MOST_LISTED && sample.len() as u32 <= greatest - least =>
            {
                Codebook::of_list(&sample)
            }
            [least, ..] => Codebook::of_range(least, sample[sample.len() - 1]),
        };
        sections.set(Tag::VALUES, contents);
        sections.read_codebook()?;

        let codebook = sections.codebook.as_deref().expect("it was just set");
        let code_of = |value| match has_texts {
            true => codebook.code_of_label(&vocabulary.label(value)),
            false => codebook.code_of_int(value),
        };
        let codes = (0..self.seen.len() as u32).map(|value| code_of(value).unwrap_or(0));
        Ok(Encoder {
            are_codes: !has_texts && codebook.least == 0 && codebook.list.is_empty(),
            codes: codes.collect(),
            codebook: Codebook {
                list: codebook.list.clone(),
                labels: Vec::new(),
                ..*codebook
            },
        })
    }
}

impl Encoder {
    pub(crate) fn encode(&self, values: &mut [u32]) {
        if self.are_codes {
            return;
        }
        for value in values {
            let code = self.codes.get(*value as usize).copied();
            *value = (code.or_else(|| self.codebook.code_of_int(*value))).expect("it was surveyed");
        }
    }
}

//! Building a filter with values in pieces.

use alloc::string::String;
use alloc::vec::Vec;

use super::given::{AsValue, Merge, ValueRef};
use super::survey::Survey;
use super::vocabulary::Vocabulary;
use super::{ValueOptions, check_counts};
use crate::base::cpu::Level;
use crate::base::error::{Error, error};
use crate::base::memory::Budget;
use crate::base::sort::ALL_HASHES;
use crate::base::workers::Workers;
use crate::builder::Builder;
use crate::builder::recipe::Recipe;
use crate::container::sections::Sections;
use crate::filters::line::{Keys, LinePlan};

/// Hashes that have one value each, from [`Builder::merge_values`]. They are a step in building
/// a filter with values [in pieces](LinePlan).
///
/// ```
/// use tamis::{Builder, Filter, KeyType};
///
/// let (keys, values) = (["ash", "fir", "oak"], [20, 60, 40]);
/// let builder = Builder::new().key_type(KeyType::Text);
/// let entries = builder.merge_values(&keys.map(|key| builder.hasher().hash(key)), &values)?;
///
/// let plan = builder.line_plan_with_values(3, &entries.sample())?;
/// let filter = plan.join([plan.build_piece_with_values(0, &entries.hashes, &entries.values)?])?;
/// assert_eq!(filter.to_bytes(), builder.build_with_values(&keys, &values)?.to_bytes());
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MergedValues {
    /// Distinct and ascending.
    pub hashes: Vec<u64>,
    /// For each hash, an integer, or an index into the labels.
    pub values: Vec<u32>,
    /// Empty if the values are integers.
    pub labels: Vec<String>,
    /// Of the integers.
    sample: Vec<u32>,
}

impl MergedValues {
    /// All that a plan must know of these values: the labels, or a few hundred of the integers.
    pub fn sample(&self) -> Vec<ValueRef<'_>> {
        let values = self.labels.iter().map(String::as_value);
        values
            .chain(self.sample.iter().map(u32::as_value))
            .collect()
    }
}

impl Builder {
    /// Applies the [bands](Self::bands) and the [rule to merge](Self::merge) to a range of hashes,
    /// which may repeat and come in any order. All the values of a hash must be here.
    /// [`ValueRef::Spelled`] values are integers or texts by what this range alone holds.
    ///
    /// # Errors
    ///
    /// As [`Self::build_with_values`], and with [`Merge::First`], as ranges have no order.
    pub fn merge_values<V: AsValue>(
        &self,
        hashes: &[u64],
        values: &[V],
    ) -> Result<MergedValues, Error> {
        Recipe::of(&self.with_values())?;
        check_counts(hashes.len(), values.len())?;
        if self.values.merge == Some(Merge::First) {
            return Err(error!(
                InvalidOption,
                "keys have no order in a build in pieces, so no value is first; merge by max or join"
            ));
        }
        let (mut vocabulary, mut values) = read_all(self.values.clone(), values)?;
        let (mut hashes, workers) = (hashes.to_vec(), Workers::new(1));
        let lists = (&mut hashes[..], &mut values[..]);
        let count = vocabulary.sort(Level::detect(), lists, ALL_HASHES, &workers)?;
        hashes.truncate(count);
        values.truncate(count);

        let mut survey = Survey::new();
        survey.note(&values, &vocabulary);
        let (labels, sample) = match vocabulary.text_count() {
            None => (Vec::new(), survey.sample()),
            Some(_) => {
                let mut sections = Sections::default();
                survey
                    .settle(&vocabulary, &mut sections)?
                    .encode(&mut values);
                (
                    sections.codebook.expect("it was just set").labels,
                    Vec::new(),
                )
            }
        };
        Ok(MergedValues {
            hashes,
            values,
            labels,
            sample,
        })
    }

    /// As [`Self::line_plan`], for a filter with values. `samples` has the [sample](MergedValues::sample) of every range.
    ///
    /// # Errors
    ///
    /// As [`Self::line_plan`] and [`Self::build_with_values`].
    pub fn line_plan_with_values<V: AsValue>(
        &self,
        distinct_keys: u64,
        samples: &[V],
    ) -> Result<LinePlan, Error> {
        let (vocabulary, values) = read_all(ValueOptions::default(), samples)?;
        let (mut survey, mut common) = (Survey::new(), self.common()?);
        survey.note(&values, &vocabulary);
        survey.settle(&vocabulary, &mut common.sections)?;
        self.with_values().plan_with(common, distinct_keys)
    }
}

impl LinePlan {
    /// The piece for `shard`, from its share of the [`MergedValues`]. A text is given as itself, not as its index.
    ///
    /// # Errors
    ///
    /// As [`Self::build_piece`], and if the hashes do not ascend or the plan was not told of a value.
    pub fn build_piece_with_values<V: AsValue>(
        &self,
        shard: usize,
        hashes: &[u64],
        values: &[V],
    ) -> Result<Vec<u8>, Error> {
        check_counts(hashes.len(), values.len())?;
        self.check_shard(shard, hashes)?;
        if !hashes.is_sorted_by(|a, b| a < b) {
            return Err(error!(
                InvalidOption,
                "hashes with values must ascend; merge them first"
            ));
        }
        let code_of = |value: &V| {
            let codebook = self.common.sections.codebook.as_ref()?;
            match value.as_value() {
                ValueRef::Text(text) => codebook.code_of_label(text),
                ValueRef::Int(int) if codebook.labels.is_empty() => {
                    codebook.code_of_int(int.try_into().ok()?)
                }
                _ => None,
            }
        };
        let codes = values.iter().enumerate().map(|(index, value)| {
            code_of(value).ok_or_else(|| {
                error!(InvalidValue, "a value is not among the plan's").at_key(index)
            })
        });
        let codes = &codes.collect::<Result<Vec<_>, _>>()?;
        self.piece_of(shard, Keys { hashes, codes })
    }
}

fn read_all<V: AsValue>(
    options: ValueOptions,
    values: &[V],
) -> Result<(Vocabulary, Vec<u32>), Error> {
    let mut vocabulary = Vocabulary::new(options, Budget::UNLIMITED);
    let mut read = alloc::vec![0; values.len()];
    vocabulary.read_into(values, &mut read, &mut |_| Ok(()))?;
    Ok((vocabulary, read))
}

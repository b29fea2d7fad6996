use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use tamis::{AnyFilter, Builder, CheckedHasher, Filter, KeyHasher, KeyType, Merge, ValueRef};

use crate::Outcome;
use crate::console::{self, ClosedPipe, RowPrinter};
use crate::filter_file::Access;
use crate::input::{InputArgs, Keys, ONLY_HASHES, Purpose, ValueArgs};
use crate::units::{Count, counted};

/// Check that a filter is undamaged and finds every key of a list
///
/// Lines whose keys are not found are printed. So are those whose values are not, if you repeat the
/// build's options for values. The exit status is 1 if there are any, and 2 if the file is damaged.
/// With no input and nothing piped in, only the checksums are checked.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis verify denied.tamis denied.txt
  tamis verify lists.tamis ads.txt malware.txt --label-inputs
  tamis verify downloaded.tamis < /dev/null")]
pub struct Args {
    /// The filter
    file: PathBuf,

    /// Map the filter instead of reading it into memory; nothing may then write into its file, as cp does
    #[arg(long)]
    mmap: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    values: ValueArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (access, has_values) = (Access::verifying(args.mmap), args.values.are_given());
    // A value belongs to an entry, such as `.name`, so the input is read as the build read it.
    let (filter, purpose) = match has_values {
        true => (access.load_with_values(&args.file)?, Purpose::Insert),
        false => (access.load_to_ask(&args.file)?, Purpose::Query),
    };
    let inputs = args
        .input
        .resolve()?
        .with_values(&args.values)?
        .printing()?;
    let mut values = ValueCheck {
        filter: &filter,
        args: &args.values,
        seen: HashSet::new(),
    };

    // No text stands for a key of such a filter, but its checksums can still be checked.
    let holds_hashes = filter.hasher().key_type() == Some(KeyType::Hash);
    let hasher = match holds_hashes {
        true => CheckedHasher::for_queries(KeyHasher::default()),
        false => filter.hasher_for_queries(),
    };
    let (mut printer, mut is_missing) = (RowPrinter::default(), Vec::new());
    let (mut asked, mut missing) = (0, 0);
    if !inputs.is_keyboard() {
        let result = inputs.read_hashes(hasher, purpose, |keys| {
            if keys.are_exceptions {
                return Ok(());
            }
            ensure!(!holds_hashes || keys.hashes.is_empty(), ONLY_HASHES);
            is_missing.resize(keys.hashes.len(), false);
            filter.contains_hashed(keys.hasher, keys.hashes, &mut is_missing);
            is_missing.iter_mut().for_each(|found| *found = !*found);
            if has_values {
                values.mark_wrong(keys, &mut is_missing)?;
            }
            asked += is_missing.len() as u64;
            if is_missing.contains(&true) {
                missing += is_missing.iter().filter(|&&it| it).count() as u64;
                let rows = keys.answered(&is_missing);
                rows.filter(|&(_, any_missing)| any_missing == Some(true))
                    .for_each(|(row, _)| printer.push(row));
            }
            printer.flush()
        });
        result.map(drop).or_else(ClosedPipe::forgive)?;
    }

    let (found, unchecked) = match (has_values, filter.has_values() && asked > 0) {
        (true, _) => ("found with their values", ""),
        (false, true) => (
            "found",
            "; values are checked only with --value or --label-inputs",
        ),
        (false, false) => ("found", ""),
    };
    let keys = match (asked, missing) {
        (0, _) => "no keys were given".into(),
        (_, 0) => format!("{} given, all {found}", counted(asked, "key")),
        _ => format!(
            "{} of {} NOT {found}",
            Count(missing),
            counted(asked, "key")
        ),
    };
    console::note(format_args!(
        "{}: checksums match; {keys}{unchecked}",
        args.file.display()
    ));
    Ok(if missing == 0 {
        Outcome::Success
    } else {
        Outcome::NoMatch
    })
}

struct ValueCheck<'a> {
    filter: &'a AnyFilter,
    args: &'a ValueArgs,
    /// The keys that have met their stored value, if the first value is the one to keep.
    seen: HashSet<u64>,
}

impl ValueCheck<'_> {
    /// Sets `is_wrong` for each key whose stored value cannot have come of the one that it is given.
    fn mark_wrong(&mut self, keys: Keys, is_wrong: &mut [bool]) -> Result<()> {
        let indices = Vec::from_iter(0..keys.hashes.len() as u64);
        let given = (self.args.rounding(Builder::new()))
            .merge_values(&indices, &keys.values())
            .map_err(|error| keys.locate(error))?;
        let mut stored = vec![None; keys.hashes.len()];
        self.filter.get_hash_many(keys.hashes, &mut stored);
        for (index, is_wrong) in is_wrong.iter_mut().enumerate() {
            let Some(stored) = stored[index].map(|it| spelled(it, self.filter.labels())) else {
                continue;
            };
            let given = spelled(given.values[index], &given.labels);
            *is_wrong |= !self.agrees(keys.hashes[index], &stored, &given);
        }
        Ok(())
    }

    fn agrees(&mut self, hash: u64, stored: &str, given: &str) -> bool {
        match self.args.merge() {
            Some(Merge::First) if stored == given => {
                self.seen.insert(hash);
                true
            }
            Some(Merge::First) => self.seen.contains(&hash),
            _ if stored == given => true,
            Some(Merge::Join) => format!(",{stored},").contains(&format!(",{given},")),
            Some(merge) => {
                let both = [stored, given].map(ValueRef::Text);
                let merged = Builder::new().merge(merge).merge_values(&[0, 0], &both);
                merged.is_ok_and(|merged| spelled(merged.values[0], &merged.labels) == stored)
            }
            None => false,
        }
    }
}

fn spelled(value: u32, labels: &[String]) -> String {
    (labels.get(value as usize)).map_or_else(|| value.to_string(), String::clone)
}

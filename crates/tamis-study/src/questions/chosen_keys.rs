//! What can be done with keys chosen by someone who has seen the filter and its seed?
//!
//! One key in a hundred is replaced by one aimed at a few closed blocks, and the
//! filter is built again.

use anyhow::Result;
use tamis::unstable::threshold::Choices;

use crate::anatomy::{Anatomy, Routes};
use crate::baselines::{Blocked, Rule};
use crate::report::{Report, one_place, percent};
use crate::setup::{BITS_PER_KEY, Scale, Shape, classic_probes, each_set, mean, stream};

const KEYS: usize = 1 << 16;
const CHOSEN_KEYS: usize = KEYS / 100;
const TARGET_BLOCKS: usize = 4;

#[derive(Clone, Copy)]
enum Aim {
    Nowhere,
    JustUnderThreshold,
    LowestOrder,
    SecondBlock,
}

impl Aim {
    fn name(self) -> &'static str {
        match self {
            Self::Nowhere => "at random",
            Self::JustUnderThreshold => "just under the block's threshold",
            Self::LowestOrder => "with the lowest order value",
            Self::SecondBlock => "to be refused into the block",
        }
    }

    fn hits(self, key: Choices, routes: &Routes, targets: &[usize]) -> bool {
        let first_is_target = targets.contains(&key.first_block);
        match self {
            Self::Nowhere => true,
            Self::JustUnderThreshold => {
                first_is_target && key.order == routes.thresholds[key.first_block]
            }
            Self::LowestOrder => first_is_target && key.order == 0,
            Self::SecondBlock => targets.contains(&key.second_block) && routes.is_refused(key),
        }
    }

    /// `hashes`, with the first few replaced by chosen ones.
    fn mixed_into(self, hashes: &[u64]) -> Vec<u64> {
        let routes = Routes::of(&Shape::INLINE.as_published(hashes));
        let closed = (0..routes.thresholds.len()).filter(|&block| routes.thresholds[block] < 15);
        let targets: Vec<usize> = closed.take(TARGET_BLOCKS).collect();
        let chosen = stream(1).filter(|&hash| self.hits(routes.choices(hash), &routes, &targets));
        chosen
            .take(CHOSEN_KEYS)
            .chain(hashes[CHOSEN_KEYS..].iter().copied())
            .collect()
    }
}

pub(super) fn run(report: &mut Report, scale: Scale) -> Result<()> {
    let title = format!("{CHOSEN_KEYS} of {KEYS} keys aimed at {TARGET_BLOCKS} blocks");
    let columns = [
        "Inline: rate",
        "Busiest block",
        "One block: rate",
        "Busiest block",
    ];
    report.table(&title, "Keys chosen", columns)?;
    for aim in [
        Aim::Nowhere,
        Aim::JustUnderThreshold,
        Aim::LowestOrder,
        Aim::SecondBlock,
    ] {
        let runs = each_set(scale.of(20), KEYS, |hashes| {
            let hashes = aim.mixed_into(hashes);
            let probes = classic_probes(BITS_PER_KEY);
            let one_block = Blocked::new(Rule::OneBlock, &hashes, BITS_PER_KEY, probes);
            (
                Anatomy::of(&Shape::INLINE.as_published(&hashes), &hashes),
                one_block,
            )
        });
        let cells = [
            percent(mean(&runs, |run| run.0.rate)),
            one_place(mean(&runs, |run| run.0.balance.busiest)),
            percent(mean(&runs, |run| run.1.rate())),
            one_place(mean(&runs, |run| run.1.balance().busiest)),
        ];
        report.row(aim.name(), cells)?;
    }
    Ok(())
}

//! Can thresholds alone turn an absent key away, before any block is read?

use anyhow::Result;
use tamis::unstable::threshold::Choices;

use crate::anatomy::Routes;
use crate::report::{Report, percent};
use crate::setup::{ESSAY_KEYS, Scale, Shape, absent_from, each_set, mean, share};

/// The shares of absent and of stored keys that each rule turns away.
fn rejected(shape: Shape, hashes: &[u64]) -> [[f64; 2]; 2] {
    let queries = &absent_from(hashes, hashes.len())[..];
    let routes = Routes::of(&shape.as_published(hashes));
    let mut highest_held = vec![0; routes.thresholds.len()];
    for key in hashes.iter().map(|&hash| routes.choices(hash)) {
        let highest = &mut highest_held[routes.home(key)];
        *highest = key.order.max(*highest);
    }
    let above_both =
        |key: Choices| key.order > routes.thresholds[key.second_block] && routes.is_refused(key);
    let above_highest = |key: Choices| key.order > highest_held[routes.home(key)];
    let rules: [&dyn Fn(Choices) -> bool; 2] = [&above_both, &above_highest];
    rules.map(|rule| [queries, hashes].map(|keys| share(keys, |&hash| rule(routes.choices(hash)))))
}

pub(super) fn run(report: &mut Report, scale: Scale) -> Result<()> {
    let columns = [
        "Absent, 4 bits",
        "Stored, 4 bits",
        "Absent, 8 bits",
        "Stored, 8 bits",
    ];
    report.table(
        "Keys turned away by their order value",
        "If it is above",
        columns,
    )?;
    let runs = [4, 8].map(|threshold_bits| {
        let shape = Shape {
            threshold_bits,
            ..Shape::ESSAY
        };
        each_set(scale.of(1_000), ESSAY_KEYS, |hashes| {
            rejected(shape, hashes)
        })
    });
    for (rule, name) in ["both blocks' thresholds", "the highest in its block"]
        .iter()
        .enumerate()
    {
        let shares = |run: &Vec<[[f64; 2]; 2]>| [0, 1].map(|keys| mean(run, |r| r[rule][keys]));
        report.row(name, runs.iter().flat_map(shares).map(percent))?;
    }
    Ok(())
}

//! The essays' experiments, held to the means of a large independent simulation.
//!
//! Each margin is about four standard errors for the number of filters built.

use tamis::ThresholdLayout::{self, Indexed, Offsets, Packed, Plain, Ranked};
use tamis_study::anatomy::Anatomy;
use tamis_study::designs::{Design, SIZES};
use tamis_study::layouts::measure;
use tamis_study::setup::{ESSAY_KEYS, Shape, each_set, mean};

#[track_caller]
fn assert_near(what: &str, measured: f64, expected: f64, margin: f64) {
    assert!(
        (measured - expected).abs() <= margin,
        "{what}: {measured}, not {expected} ± {margin}"
    );
}

#[test]
fn rates_of_2048_keys() {
    for (design, percents, margins) in [
        (
            Design::Classic,
            [2.158, 0.3142, 0.0459, 0.00671, 0.00099],
            [2.0; 5],
        ),
        (
            Design::OneBlock,
            [2.357, 0.4111, 0.0878, 0.02276, 0.00708],
            [1.5, 2.0, 4.0, 6.0, 10.0],
        ),
        (
            Design::TwoBlocks,
            [4.260, 0.6387, 0.0967, 0.01496, 0.00238],
            [2.0; 5],
        ),
        (
            Design::Oracle,
            [2.187, 0.3232, 0.0487, 0.00753, 0.00120],
            [2.0; 5],
        ),
        (
            Design::Essay,
            [2.512, 0.3842, 0.0637, 0.01235, 0.00240],
            [1.0, 1.5, 2.0, 2.5, 3.5],
        ),
        (
            Design::Inline,
            [2.287, 0.3574, 0.0598, 0.01100, 0.00214],
            [1.0, 1.5, 2.0, 2.5, 4.0],
        ),
    ] {
        for ((size, percent), margin) in SIZES.into_iter().zip(percents).zip(margins) {
            let measured = 100.0 * design.mean_rate(200, ESSAY_KEYS, size);
            assert_near(
                &format!("{design:?}, {size}"),
                measured,
                percent,
                percent * margin / 100.0,
            );
        }
    }
}

#[test]
fn balance_and_reads_of_2048_keys() {
    let runs = |shape: Shape| {
        each_set(200, ESSAY_KEYS, |hashes| {
            Anatomy::of(&shape.as_published(hashes), hashes)
        })
    };
    let (essay, inline) = (runs(Shape::ESSAY), runs(Shape::INLINE));
    assert_near("spread", mean(&essay, |run| run.balance.spread), 3.34, 0.11);
    assert_near("overflow", mean(&essay, |run| run.overflow), 0.0768, 0.003);
    assert_eq!(mean(&essay, |run| run.lines_absent), 2.0);
    assert_near(
        "inline lines",
        mean(&inline, |run| run.lines_absent),
        1.085,
        0.004,
    );
}

fn narrow_and_wide(layout: ThresholdLayout) -> [Vec<Anatomy>; 2] {
    [(64, 100), (512, 20)].map(|(block_bits, filters)| {
        measure(
            Shape {
                block_bits,
                ..Shape::of(layout)
            },
            filters,
        )
    })
}

#[test]
fn where_blocks_close() {
    let [narrow, wide] = narrow_and_wide(Plain);
    for (runs, never_closed, entropy, rate) in [
        (narrow, 0.471, 2.80, 0.00322),
        (wide, 0.393, 2.34, 0.000597),
    ] {
        assert_near(
            "never closed",
            mean(&runs, |run| run.never_closed),
            never_closed,
            0.01,
        );
        assert_near("entropy", mean(&runs, |run| run.entropy), entropy, 0.03);
        assert_near("rate", mean(&runs, |run| run.rate), rate, 0.025 * rate);
    }
}

#[test]
fn what_coded_tables_cost() {
    for (layout, table_bits, margin, lines, words_skipped) in [
        (Indexed, [3.04, 2.68], 0.05, 3.15, [31.0, 31.0]),
        (Packed, [3.17, 2.68], 0.12, 2.0, [84.0, 100.0]),
        (Offsets, [3.75, 3.29], 0.12, 2.0, [7.4, 7.4]),
        (Ranked, [3.45, 3.78], 0.15, 2.0, [0.0, 0.0]),
    ] {
        for (width, runs) in narrow_and_wide(layout).iter().enumerate() {
            let (name, words) = (layout.name(), words_skipped[width]);
            assert_near(
                name,
                mean(runs, |run| run.table_bits),
                table_bits[width],
                margin,
            );
            assert_near(name, mean(runs, |run| run.lines_absent), lines, 0.07);
            assert_near(
                name,
                mean(runs, |run| run.words_skipped),
                words,
                0.04 * words,
            );
        }
    }
}

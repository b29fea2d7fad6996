//! The filters and tables that only the study has do what it takes them to do.

use tamis::{Filter, ThresholdLayout};
use tamis_study::baselines::{Blocked, Classic, Rule};
use tamis_study::questions::refusals::Chained;
use tamis_study::questions::spacing::{SPACINGS, Spaced};
use tamis_study::setup::{Shape, absent, share, stored};

#[test]
fn baselines_keep_their_keys_and_have_the_rates_they_state() {
    let (hashes, queries) = (stored(0, 20_000), absent(0, 1_000_000));
    let check = |contains: &dyn Fn(u64) -> bool, rate: f64| {
        assert!(hashes.iter().all(|&hash| contains(hash)));
        let sampled = share(&queries, |&hash| contains(hash));
        let standard_error = (rate / queries.len() as f64).sqrt();
        assert!(
            (sampled - rate).abs() < 4.0 * standard_error,
            "{sampled} against {rate}"
        );
    };
    let classic = Classic::new(&hashes, 8.0, 6);
    check(&|hash| classic.contains(hash), classic.rate());
    for rule in [Rule::OneBlock, Rule::EmptierOfTwo] {
        let blocked = Blocked::new(rule, &hashes, 8.0, 6);
        check(&|hash| blocked.look_up(hash).0, blocked.rate());
    }
}

#[test]
fn one_refusal_is_the_library_filter_and_two_do_better() {
    let hashes = stored(0, 1 << 17);
    let library = Shape::INLINE.as_published(&hashes).fpr();
    let [one, two] = [1, 2].map(|refusals| Chained::new(&hashes, 16.0, refusals).rate());
    assert!(
        (one / library - 1.0).abs() < 1e-9,
        "{one} against {library}"
    );
    assert!((0.92..0.97).contains(&(two / one)), "{two} against {one}");
}

#[test]
fn closing_at_once_lowers_the_rate_of_narrow_blocks() {
    let hashes = stored(0, 1 << 17);
    let shape = Shape {
        block_bits: 64,
        ..Shape::of(ThresholdLayout::Plain)
    };
    let at_once = shape.build(&hashes, shape.essay_parameters(hashes.len()));
    let ratio = at_once.fpr() / shape.as_published(&hashes).fpr();
    assert!((0.94..0.97).contains(&ratio), "{ratio}");
}

#[test]
fn both_decoders_read_every_spacing() {
    for table in SPACINGS.map(Spaced::new) {
        for (block, &threshold) in table.thresholds.iter().enumerate() {
            assert_eq!(
                [table.by_bytes(block), table.by_words(block)],
                [threshold; 2]
            );
        }
    }
}

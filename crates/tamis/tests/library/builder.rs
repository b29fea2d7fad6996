//! The builder's options.

use tamis::{Builder, ErrorKind, Filter, Insert, Kind, LineFilter, StreamBuilder};

use crate::support::*;

#[track_caller]
fn refusal(builder: Builder, kind: ErrorKind) -> String {
    let error = builder.build(&[1, 2, 3]).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    error.to_string()
}

#[test]
fn by_default_a_fixed_set_gets_a_line_filter_and_a_capacity_a_bloom_filter() {
    assert_eq!(
        LineFilter::try_from(Builder::new().build(&[1]).unwrap())
            .unwrap()
            .fingerprint_bits(),
        8
    );
    let open = Builder::new().capacity(10).build(&[1]).unwrap();
    assert_eq!((open.kind(), open.capacity()), (Kind::Bloom, Some(10)));
    assert_eq!(
        LineFilter::try_from(open).unwrap_err().kind(),
        ErrorKind::WrongKind
    );
}

#[test]
fn senseless_numbers_are_refused_by_every_kind() {
    for &kind in Kind::ALL {
        let builder = Builder::new().kind(kind);
        for fpr in [0.0, 1.0, 5.0, -0.1, f64::NAN, f64::INFINITY, 1e-300] {
            refusal(builder.clone().fpr(fpr), ErrorKind::InvalidOption);
        }
        for bits in [0.0, -1.0, 1e9, f64::NAN] {
            refusal(builder.clone().bits_per_key(bits), ErrorKind::InvalidOption);
        }
        for capacity in [0, 10_u64.pow(18), u64::MAX] {
            refusal(builder.clone().capacity(capacity), ErrorKind::InvalidOption);
        }
        refusal(
            builder.clone().fpr(0.01).bits_per_key(12.0),
            ErrorKind::InvalidOption,
        );
        refusal(builder.memory(1000), ErrorKind::InvalidOption);
    }
}

#[test]
fn a_kind_that_cannot_reach_a_rate_names_one_that_can() {
    for (kind, fpr) in [
        (Kind::Prefix, 0.001),
        (Kind::Bloom, 5e-10),
        (Kind::Growing, 5e-10),
    ] {
        assert!(
            refusal(Builder::new().kind(kind).fpr(fpr), ErrorKind::InvalidOption)
                .contains("use a line filter")
        );
        assert!(
            Builder::new()
                .kind(Kind::Line)
                .fpr(fpr)
                .build(&[1])
                .unwrap()
                .fpr()
                <= fpr
        );
    }
}

#[test]
fn a_kind_that_would_pass_the_memory_cap_names_it() {
    let members = keys(1, 3_000_000);
    for &kind in Kind::ALL.iter().filter(|&&kind| kind != Kind::Line) {
        let builder = Builder::new().kind(kind).memory(32 << 20);
        let builder = if kind == Kind::Growing {
            builder.fpr(1e-9)
        } else {
            builder
        };
        let error = builder.build(&members).unwrap_err();
        assert!(
            error.kind() == ErrorKind::OutOfMemory && error.to_string().contains("cap of 32 MiB"),
            "{error}"
        );
        assert_eq!(builder.build(&vec![7; 3_000_000]).unwrap().key_count(), 1);
    }
    refusal(
        Builder::new().capacity(1 << 30).memory(32 << 20),
        ErrorKind::OutOfMemory,
    );
}

#[test]
fn static_filters_say_to_rebuild_and_the_others_resume() {
    for &kind in Kind::ALL {
        if kind.takes_inserts() {
            let filter = Builder::new()
                .kind(kind)
                .capacity(200)
                .build(&keys(1, 100))
                .unwrap();
            let mut stream = StreamBuilder::resume(filter).unwrap();
            stream.insert_many(&keys(2, 100)).unwrap();
            assert_holds(
                &stream.finish().unwrap(),
                &[keys(1, 100), keys(2, 100)].concat(),
            );
        } else {
            let mut filter = Builder::new().kind(kind).build(&[1]).unwrap();
            assert!(
                filter
                    .insert(&2)
                    .unwrap_err()
                    .to_string()
                    .contains("rebuild")
            );
            assert_eq!(
                StreamBuilder::resume(filter).unwrap_err().kind(),
                ErrorKind::WrongKind
            );
        }
    }
}

#[test]
fn a_build_that_lost_part_of_a_batch_gives_no_filter() {
    let builder = Builder::new().kind(Kind::Fuse).memory(32 << 20);
    let mut stream = builder.stream().unwrap();
    let lost = stream.insert_many(&keys(1, 1_500_000)).unwrap_err();
    assert_eq!(lost.kind(), ErrorKind::OutOfMemory);
    assert!(stream.insert_many(&[1]).is_err());
    assert!(
        stream
            .finish()
            .unwrap_err()
            .to_string()
            .contains("lost keys")
    );
}

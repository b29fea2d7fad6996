//! The index as a stored format. Its use is tested beside pyarrow, in `interop`.

#[path = "common/golden_index.rs"]
mod golden_index;

use golden_index::{answers, made_of, place_orders, reseal};
use tamis_parquet::ErrorKind;

/// Of all four columns. Like every golden file, it is never made again.
const GOLDEN: &[u8] = include_bytes!("data/orders-1.index");
const ANSWERS: [&[usize]; 4] = [&[1], &[0, 2], &[0, 2], &[]];

#[test]
fn the_golden_index_gives_its_answers() {
    let folder = tempfile::tempdir().unwrap();
    let orders = place_orders(folder.path());
    assert_eq!(
        answers(&made_of(GOLDEN, &orders), &orders).unwrap(),
        ANSWERS
    );
}

#[test]
fn any_damaged_byte_and_any_cut_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let orders = place_orders(folder.path());
    for place in 0..GOLDEN.len() {
        let mut damaged = made_of(GOLDEN, &orders);
        damaged[place] ^= 0x10;
        assert!(answers(&damaged, &orders).is_err(), "{place}");
        let error = answers(&GOLDEN[..place], &orders).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Corrupt, "{place}");
    }
}

#[test]
fn a_later_version_is_refused_as_such() {
    let folder = tempfile::tempdir().unwrap();
    let mut later = GOLDEN.to_vec();
    later[8] = 2;
    let error = answers(&later, &place_orders(folder.path())).unwrap_err();
    assert!(error.to_string().contains("newer tamis"), "{error}");
}

#[test]
fn a_forged_directory_is_refused_or_harmless() {
    let folder = tempfile::tempdir().unwrap();
    let orders = place_orders(folder.path());
    let (mut refused_count, mut opened_count) = (0, 0);
    for place in GOLDEN.len() - 700..GOLDEN.len() - 16 {
        for byte in [0, 1, 0xff] {
            let mut forged = made_of(GOLDEN, &orders);
            forged[place] = byte;
            reseal(&mut forged).unwrap();
            match answers(&forged, &orders) {
                Ok(_) => opened_count += 1,
                Err(_) => refused_count += 1,
            }
        }
    }
    assert!(refused_count > 500 && opened_count > 500);
}

//! The most specific name or block gives the value.

use super::*;

#[test]
fn the_nearest_name_gives_the_value() {
    let builder = Builder::new().key_type(KeyType::Domain);
    let entries = ["a.example", "b.a.example", ".c.example", "d.c.example"];
    let filter = builder.build_with_values(&entries, &[1, 2, 3, 4]).unwrap();
    let asked = [
        "a.example",
        "x.a.example",
        "x.b.a.example",
        "d.c.example",
        "x.d.c.example",
    ]
    .repeat(300);
    assert_eq!(
        values_of(&filter, &asked),
        [Some(1), None, None, Some(4), Some(3)].repeat(300)
    );

    let (filter, expected) = (
        CheckedFilter::new(filter),
        [1, 1, 2, 4, 4].map(Some).repeat(300),
    );
    let mut hasher = filter.hasher_for_subdomains().unwrap();
    let hashes = Vec::from_iter(asked.iter().map(|name| hasher.hash(name).unwrap()));
    let mut got = vec![None; asked.len()];
    filter.get_hashed(&hasher, &hashes, &mut got).unwrap();
    assert_eq!(got, expected);
    let singles = asked
        .iter()
        .map(|name| filter.get_covering(KeyRef::Str(name)).unwrap());
    assert!(singles.eq(expected));
}

proptest! {
    #![proptest_config(config(200))]
    #[test]
    fn the_smallest_range_over_an_address_gives_the_value(
        ranges in prop::collection::btree_set((0..60_u32, 0..25_u32), 0..12),
        top in prop_oneof![Just("255.255.255.255"), Just("ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff")],
    ) {
        // Counted down from the highest address, where a range's end has no next.
        let address = |below: u32| match top.parse().unwrap() {
            std::net::IpAddr::V4(top) => Ipv4Addr::from_bits(top.to_bits() - below).to_string(),
            std::net::IpAddr::V6(top) => std::net::Ipv6Addr::from_bits(top.to_bits() - u128::from(below)).to_string(),
        };
        let entries = ranges.iter().map(|&(last, more)| format!("{}-{}", address(last + more), address(last)));
        let (entries, values) = (Vec::from_iter(entries), Vec::from_iter(0..ranges.len()));
        let filter = Builder::new().key_type(KeyType::Ip).build_with_values(&entries, &values).unwrap();
        let filter = reloaded(&filter);
        let expected = (0..90).map(|below| {
            let over = ranges.iter().zip(0..).filter(|&(&(last, more), _)| (last..=last + more).contains(&below));
            over.min_by_key(|&(&(last, more), _)| (more, last)).map(|(_, value)| value)
        });
        prop_assert_eq!(values_of(&filter, &Vec::from_iter((0..90).map(address))), Vec::from_iter(expected));
        prop_assert_eq!(values_of(&filter, &entries), Vec::from_iter((0..ranges.len() as u32).map(Some)));
    }
}

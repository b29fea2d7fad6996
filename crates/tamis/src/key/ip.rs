//! IP addresses as keys, and blocks and ranges of them.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::domain::without_port;
use super::hasher::KeyHasher;
use super::text::malformed;
use crate::base::error::{Result, error};

/// The addresses from `first` to `last`. One of IPv4 is the IPv6 address that it maps to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) first: u128,
    pub(crate) last: u128,
}

impl Span {
    #[inline]
    pub(super) fn of_address(address: IpAddr) -> Self {
        let first = number_of(address);
        Self { first, last: first }
    }

    /// Any bits of `address` after the prefix are ignored.
    pub(super) fn of_block(address: IpAddr, prefix_length: u8) -> Result<Self> {
        let width = if address.is_ipv4() { 32_u32 } else { 128 };
        let free_bits = width.checked_sub(prefix_length.into()).ok_or_else(|| {
            error!(
                MalformedKey,
                "a block's prefix has at most {width} bits, not {prefix_length}"
            )
        })?;
        let mask = u128::MAX.unbounded_shl(free_bits);
        let first = number_of(address) & mask;
        let last = first | !mask;
        Ok(Self { first, last })
    }

    #[inline]
    pub(super) fn parse(text: &[u8]) -> Result<Self> {
        let spelling = str::from_utf8(text.trim_ascii()).unwrap_or_default();
        match spelling.parse() {
            Ok(address) => Ok(Self::of_address(address)),
            Err(_) => Self::parse_unusual(spelling)
                .ok_or_else(|| malformed(text, "an IP address, a CIDR block or a range")),
        }
    }

    fn parse_unusual(text: &str) -> Option<Self> {
        if let Some((address, prefix)) = text.split_once('/') {
            let address = address_in(address)?;
            let of_netmask = || {
                let mask = prefix.parse::<Ipv4Addr>().ok()?.to_bits();
                let is_prefix = address.is_ipv4() && mask.leading_ones() == mask.count_ones();
                is_prefix.then_some(mask.count_ones() as u8)
            };
            return Self::of_block(address, prefix.parse().ok().or_else(of_netmask)?).ok();
        }
        let Some((first, last)) = text.split_once('-').filter(|_| !text.contains('%')) else {
            return address_in(text).map(Self::of_address);
        };
        let (first, last) = (
            first.trim_ascii().parse().ok()?,
            last.trim_ascii().parse().ok()?,
        );
        let is_one_family = IpAddr::is_ipv4(&first) == IpAddr::is_ipv4(&last);
        let (first, last) = (number_of(first), number_of(last));
        (is_one_family && first <= last).then_some(Self { first, last })
    }

    #[inline]
    pub(crate) fn is_address(self) -> bool {
        self.first == self.last
    }

    /// Its ends, if it is of IPv4. A block of IPv6 that reaches beyond the mapped addresses is not:
    /// whoever lists `::/0` or `::/8` means no address of IPv4.
    #[inline]
    pub(crate) fn as_v4(self) -> Option<[u32; 2]> {
        let v4 = |end| Some(Ipv6Addr::from_bits(end).to_ipv4_mapped()?.to_bits());
        Some([v4(self.first)?, v4(self.last)?])
    }
}

/// The address in `text`, which may have brackets, a zone and a port.
fn address_in(text: &str) -> Option<IpAddr> {
    let host = &text[..without_port(text.as_bytes()).len()];
    let v6 = match host.strip_prefix('[') {
        Some(bracketed) => bracketed.strip_suffix(']')?,
        None if !host.contains(':') => return host.parse().ok(),
        None => text,
    };
    let (address, zone) = v6.split_once('%').unwrap_or((v6, ""));
    let is_in_zones = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let address = address.parse().ok().map(IpAddr::V6);
    address.filter(|_| zone.bytes().all(is_in_zones))
}

#[inline]
fn number_of(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

impl KeyHasher {
    /// A block has a hash too, by which it counts as one key however often it is listed.
    #[inline]
    pub(crate) fn hash_span(&self, span: Span) -> u64 {
        let hash = |end: u128| self.hash_exactly(&end.to_be_bytes());
        match span.is_address() {
            true => hash(span.first),
            false => Self::join(hash(span.first), hash(span.last)),
        }
    }
}

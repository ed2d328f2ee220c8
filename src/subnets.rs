//! Turns a peer's address into its `subnet` and `network` labels.

use std::hash::{BuildHasher, Hasher};
use std::io::Write;
use std::net::IpAddr;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use crate::detect::{MOST_LABELS, Value};

#[derive(Clone, Debug)]
pub(crate) struct Subnets {
    ipv4_prefix: u8,
    ipv6_prefix: u8,
    /// Longest prefix first.
    networks: Vec<(IpNet, String)>,
    seed: foldhash::fast::RandomState,
}

impl Subnets {
    pub(crate) fn new(
        ipv4_prefix: u8,
        ipv6_prefix: u8,
        mut networks: Vec<(IpNet, String)>,
    ) -> Self {
        networks.sort_by_key(|(network, _)| std::cmp::Reverse(network.prefix_len()));
        Self {
            ipv4_prefix,
            ipv6_prefix,
            networks,
            seed: Default::default(),
        }
    }

    /// Calls `take` with a finding's values as label values. A peer gives its network, after its
    /// subnet if that is wanted.
    #[inline(always)]
    pub(crate) fn with_texts<R>(
        &self,
        values: &[Value],
        has_subnet: bool,
        take: impl FnOnce(&[&[u8]]) -> R,
    ) -> R {
        let peer = values.iter().find_map(|value| match value {
            Value::Peer(peer) if has_subnet => Some(*peer),
            _ => None,
        });
        let buffer = &mut [0; _];
        let subnet = peer.map(|peer| self.subnet(peer, buffer));
        let (mut texts, mut count) = ([&b""[..]; MOST_LABELS], 0);
        let mut push = |text| (texts[count], count) = (text, count + 1);
        for value in values {
            match *value {
                Value::Name(name) => push(name),
                Value::Listed(word, _) => push(word.as_bytes()),
                Value::Peer(peer) => {
                    subnet.into_iter().for_each(&mut push);
                    push(self.network(peer).as_bytes());
                }
            }
        }
        take(&texts[..count])
    }

    /// Numbers that stand for what [`Self::with_texts`] gives, with a subnet and without. They have 64 bits and a random
    /// seed, so the chance that any two among a metric's series share one is far below one in a million.
    #[inline(always)]
    pub(crate) fn fingerprints(&self, values: &[Value]) -> (u64, u64) {
        let (mut hasher, mut subnet) = (self.seed.build_hasher(), 0);
        unrolled(
            values,
            #[inline(always)]
            |value| match *value {
                Value::Name(name) => hasher.write(name),
                Value::Listed(_, place) => hasher.write_u32(place as u32),
                Value::Peer(peer) => {
                    hasher.write_u32(self.network_number(peer));
                    subnet = match self.subnet_of(peer) {
                        None => 0,
                        Some(IpNet::V4(net)) => 1 << 32 | u64::from(net.addr().to_bits()),
                        Some(IpNet::V6(net)) => self.seed.hash_one(net.addr().to_bits()),
                    };
                }
            },
        );
        (hasher.finish() ^ subnet, hasher.finish())
    }

    /// The configured name of the narrowest network that holds `peer`, or nothing.
    #[inline]
    fn network(&self, peer: Option<IpAddr>) -> &str {
        let found = self.networks.get(self.network_number(peer) as usize);
        found.map_or("", |(_, name)| name)
    }

    /// The place of that network in the list, or one past its end.
    #[inline(always)]
    fn network_number(&self, peer: Option<IpAddr>) -> u32 {
        if self.networks.is_empty() {
            return 0;
        }
        let is_outside =
            move |(network, _): &&(IpNet, _)| peer.is_none_or(|peer| !network.contains(&peer));
        self.networks.iter().take_while(is_outside).count() as u32
    }

    #[inline(always)]
    pub(crate) fn subnet_of(&self, peer: Option<IpAddr>) -> Option<IpNet> {
        Some(match peer? {
            IpAddr::V4(peer) => Ipv4Net::new(peer, self.ipv4_prefix).ok()?.trunc().into(),
            IpAddr::V6(peer) => Ipv6Net::new(peer, self.ipv6_prefix).ok()?.trunc().into(),
        })
    }

    /// Writes the subnet of `peer` into `buffer` in CIDR form, or nothing. With `Display`, `report` takes 14% more CPU.
    #[inline]
    fn subnet<'b>(&self, peer: Option<IpAddr>, buffer: &'b mut SubnetBuffer) -> &'b [u8] {
        let length = match self.subnet_of(peer) {
            None => 0,
            Some(IpNet::V4(subnet)) => {
                let [a, b, c, d] = subnet.addr().octets();
                let prefix = subnet.prefix_len();
                let parts = [(a, b'.'), (b, b'.'), (c, b'.'), (d, b'/'), (prefix, b' ')];
                parts.into_iter().fold(0, |at, (number, after)| {
                    write_number(buffer, at, number, after)
                }) - 1
            }
            Some(subnet) => {
                let mut unwritten = &mut buffer[..];
                let _ = write!(unwritten, "{subnet}");
                size_of::<SubnetBuffer>() - unwritten.len()
            }
        };
        &buffer[..length]
    }
}

/// As `for_each`, but written out, so that the compiler knows the kind of each of a signal's labels.
#[inline(always)]
fn unrolled(values: &[Value], mut take: impl FnMut(&Value)) {
    match values {
        [a] => take(a),
        [a, b] => _ = (take(a), take(b)),
        [a, b, c] => _ = (take(a), take(b), take(c)),
        [a, b, c, d] => _ = (take(a), take(b), take(c), take(d)),
        _ => values.iter().for_each(take),
    }
}

/// Room for the longest IPv6 subnet.
type SubnetBuffer = [u8; 48];

/// `report` writes the subnet of every TLS error, and would take 14% longer with `fmt`.
#[inline]
fn write_number(buffer: &mut SubnetBuffer, mut at: usize, number: u8, after: u8) -> usize {
    for (digit, shown) in [
        (number / 100, number >= 100),
        (number / 10 % 10, number >= 10),
        (number % 10, true),
    ] {
        buffer[at] = b'0' + digit;
        at += usize::from(shown);
    }
    buffer[at] = after;
    at + 1
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn values_share_a_fingerprint_exactly_if_they_share_their_texts() {
        let networks = [("10.0.0.0/25", "nodes"), ("fd00::/16", "pods")];
        let networks = networks.map(|(net, name)| (net.parse().unwrap(), name.to_owned()));
        let subnets = Subnets::new(24, 64, networks.into());
        let peers = "none 0.0.0.0 10.0.0.1 10.0.0.2 10.0.0.200 10.0.1.1 :: ::a00:1 fd00::1 fd00::2 fd00:1::1";
        let names = [
            "",
            "a",
            "aa",
            "aaaa",
            "aaaaa",
            "ab",
            "b",
            "policy-1.example.com",
            "policy-2.example.com",
        ];
        let mut all = Vec::new();
        for peer in peers.split(' ').map(|peer| Value::Peer(peer.parse().ok())) {
            for first in names.map(|name| Value::Name(name.as_bytes())) {
                for second in names.map(|name| Value::Name(name.as_bytes())) {
                    let words = [Value::Listed("eof", 0), Value::Listed("reset", 1)];
                    all.extend(words.map(|word| [peer, first, second, word]));
                }
            }
        }
        for has_subnet in [true, false] {
            let (mut by_texts, mut by_number) = (HashMap::new(), HashMap::new());
            for values in &all {
                let (with, without) = subnets.fingerprints(values);
                let number = if has_subnet { with } else { without };
                let texts = subnets.with_texts(values, has_subnet, |texts| texts.join(&0));
                assert_eq!(*by_texts.entry(texts.clone()).or_insert(number), number);
                assert_eq!(*by_number.entry(number).or_insert(texts.clone()), texts);
            }
        }
    }
}

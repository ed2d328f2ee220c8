//! Turns a peer's address into its `subnet` and `network` labels.

use std::io::Write;
use std::net::IpAddr;

use ipnet::{IpNet, Ipv4Net};

use crate::detect::{MOST_LABELS, Value};

#[derive(Clone, Debug)]
pub(crate) struct Subnets {
    ipv4_prefix: u8,
    ipv6_prefix: u8,
    /// Longest prefix first.
    networks: Vec<(IpNet, String)>,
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
        }
    }

    /// Calls `take` with a finding's values as label values. A peer gives its network, after its
    /// subnet if that is wanted.
    #[inline(always)]
    pub(crate) fn with_texts(
        &self,
        values: &[Value],
        has_subnet: bool,
        take: impl FnOnce(&[&[u8]]),
    ) {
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
        take(&texts[..count]);
    }

    /// The configured name of the narrowest network that holds `peer`, or nothing.
    #[inline]
    pub(crate) fn network(&self, peer: Option<IpAddr>) -> &str {
        let found = self.networks.get(self.network_number(peer) as usize);
        found.map_or("", |(_, name)| name)
    }

    /// The place of that network in the list, or one past its end.
    #[inline(always)]
    pub(crate) fn network_number(&self, peer: Option<IpAddr>) -> u32 {
        if self.networks.is_empty() {
            return 0;
        }
        let is_outside =
            move |(network, _): &&(IpNet, _)| peer.is_none_or(|peer| !network.contains(&peer));
        self.networks.iter().take_while(is_outside).count() as u32
    }

    #[inline]
    pub(crate) fn subnet_of(&self, peer: Option<IpAddr>) -> Option<IpNet> {
        let prefix = match peer? {
            IpAddr::V4(_) => self.ipv4_prefix,
            IpAddr::V6(_) => self.ipv6_prefix,
        };
        Some(IpNet::new(peer?, prefix).ok()?.trunc())
    }

    /// A number that IPv4 peers share if they share their subnet.
    #[inline]
    pub(crate) fn ipv4_subnet_number(&self, peer: Option<IpAddr>) -> Option<u32> {
        let IpAddr::V4(peer) = peer? else { return None };
        Some(
            Ipv4Net::new(peer, self.ipv4_prefix)
                .ok()?
                .network()
                .to_bits(),
        )
    }

    /// Writes the subnet of `peer` into `buffer` in CIDR form, or nothing. With `Display`, `report` takes 14% more CPU.
    #[inline]
    pub(crate) fn subnet<'b>(
        &self,
        peer: Option<IpAddr>,
        buffer: &'b mut SubnetBuffer,
    ) -> &'b [u8] {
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

/// Room for the longest IPv6 subnet.
pub(crate) type SubnetBuffer = [u8; 48];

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

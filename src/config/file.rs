//! The YAML file's keys and defaults. Each value is checked as it is read, so that an error has its line.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;
use serde_saphyr::Spanned;

use super::buckets::Buckets;
use super::rule::CustomRule;

const YEAR_IN_SECONDS: usize = 365 * 24 * 3600;

/// A section may be left out, or left empty.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    pub subnets: Option<Prefixes>,
    pub networks: Option<BTreeMap<String, Vec<Spanned<Cidr>>>>,
    pub limits: Option<Limits>,
    pub buckets: Option<Buckets>,
    pub audit: Option<Audit>,
    pub alerts: Option<Alerts>,
    pub rules: Option<Vec<Spanned<CustomRule>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Audit {
    pub show_users: bool,
}

/// Each has the value of the threshold of that name in the alert rules.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Alerts {
    pub fatal_hold_seconds: Within<0, YEAR_IN_SECONDS>,
    pub recovery_seconds: Within<0, YEAR_IN_SECONDS>,
    pub max_delay_seconds: Within<0, YEAR_IN_SECONDS>,
}

impl Default for Alerts {
    fn default() -> Self {
        Self {
            fatal_hold_seconds: Within(1200),
            recovery_seconds: Within(120),
            max_delay_seconds: Within(3600),
        }
    }
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Prefixes {
    pub ipv4_prefix: Within<0, 32>,
    pub ipv6_prefix: Within<0, 128>,
}

impl Default for Prefixes {
    fn default() -> Self {
        Self {
            ipv4_prefix: Within(24),
            ipv6_prefix: Within(64),
        }
    }
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Limits {
    pub line_bytes: Within<256, { 64 << 20 }>,
    pub label_bytes: Within<16, 4096>,
    pub series_per_metric: Within<1, 1_000_000>,
    pub series: Within<1, 1_000_000_000>,
    pub series_idle_seconds: Within<1, YEAR_IN_SECONDS>,
    pub apiservers: Within<1, 100_000>,
    pub apiserver_expiry_seconds: Within<1, YEAR_IN_SECONDS>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            line_bytes: Within(1 << 20),
            // The longest name that Kubernetes allows.
            label_bytes: Within(253),
            series_per_metric: Within(2000),
            series: Within(400_000),
            series_idle_seconds: Within(3600),
            apiservers: Within(500),
            apiserver_expiry_seconds: Within(3600),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Within<const LEAST: usize, const MOST: usize>(pub usize);

impl<const LEAST: usize, const MOST: usize> TryFrom<String> for Within<LEAST, MOST> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let within = text
            .parse()
            .ok()
            .filter(|number| (LEAST..=MOST).contains(number));
        within
            .map(Self)
            .ok_or_else(|| format!("{text} is not a whole number between {LEAST} and {MOST}"))
    }
}

/// A subnet in CIDR form, or one address.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Cidr(IpNet);

impl TryFrom<String> for Cidr {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let network = text
            .parse::<IpNet>()
            .or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network
            .map(|network| Self(network.trunc()))
            .map_err(|_| format!("{text:?} is not an address or a subnet such as 10.0.3.0/24"))
    }
}

/// Each subnet with its one name.
pub(super) fn name_networks(
    named: BTreeMap<String, Vec<Spanned<Cidr>>>,
) -> Result<Vec<(IpNet, String)>, String> {
    let mut names = BTreeMap::new();
    for (name, networks) in named {
        for written in networks {
            let Cidr(network) = written.value;
            if let Some(other) = names
                .insert(network, name.clone())
                .filter(|other| *other != name)
            {
                let line = written.referenced.line();
                return Err(format!(
                    "{network} is in both {other:?} and {name:?} at line {line}"
                ));
            }
        }
    }
    Ok(names.into_iter().collect())
}

//! Basic authentication against bcrypt hashes.
//!
//! One check costs tens of milliseconds or more, on a node that etcd shares. So verdicts are
//! remembered, one check runs at a time, and a failed one is followed by a rest. Addresses take
//! turns, and so do the user names from one address, so that a flood mostly delays itself.

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::http::{HeaderMap, header};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use tokio::sync::Semaphore;

use super::lanes::Lanes;

/// How many wrong credentials are remembered, so that a misconfigured scraper costs nothing.
const REMEMBERED_REFUSALS: usize = 64;

/// The right to run bcrypt. It is global so that it outlives a reload.
static BCRYPT_TURN: Semaphore = Semaphore::const_new(1);
static ADDRESS_LANES: Lanes<IpAddr> = Lanes::new();
/// By the name that a client gives, known or not, so that the wait does not reveal names.
static USER_LANES: Lanes<(IpAddr, String)> = Lanes::new();

/// The users of one version of the configuration.
#[derive(Default)]
pub(super) struct Users {
    hashes: BTreeMap<String, String>,
    verdicts: Arc<Mutex<Verdicts>>,
}

impl Users {
    /// Takes each user's bcrypt hash.
    pub(super) fn new(hashes: BTreeMap<String, String>) -> Result<Self, String> {
        for (user, hash) in &hashes {
            if user.contains(':') {
                return Err(format!(
                    "basic_auth_users: the name {user:?} may not hold a colon"
                ));
            }
            let parts = hash.parse::<bcrypt::HashParts>();
            if !parts.is_ok_and(|parts| (4..=31).contains(&parts.get_cost())) {
                return Err(format!(
                    "basic_auth_users: the password of {user:?} is not a bcrypt hash"
                ));
            }
        }
        Ok(Self {
            hashes,
            verdicts: Arc::default(),
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    /// Whether a request may pass. Without users, every request may.
    pub(super) async fn admit(&self, headers: &HeaderMap, peer: IpAddr) -> bool {
        let Some(any_hash) = self.hashes.values().next() else {
            return true;
        };
        let Some(credentials) = Credentials::from_headers(headers) else {
            return false;
        };
        if let Some(verdict) = self.verdicts.lock().recall(&credentials) {
            return verdict;
        }
        let user = (peer, credentials.user.clone());
        let _first_of_user = USER_LANES.reach_front(user).await;
        let _first_of_address = ADDRESS_LANES.reach_front(peer).await;
        let Ok(turn) = BCRYPT_TURN.acquire().await else {
            return false;
        };
        // A request ahead of this one may have had the same credentials.
        if let Some(verdict) = self.verdicts.lock().recall(&credentials) {
            return verdict;
        }
        // An unknown user takes as long as a known one, so that timing does not reveal names.
        let own_hash = self.hashes.get(&credentials.user);
        let (is_known, hash) = (own_hash.is_some(), own_hash.unwrap_or(any_hash).clone());
        let verdicts = Arc::clone(&self.verdicts);
        let check = tokio::task::spawn_blocking(move || {
            // Held here, because the check goes on when its client hangs up.
            let _turn = turn;
            let began = Instant::now();
            let verdict = bcrypt::verify(&credentials.password, &hash).unwrap_or(false) && is_known;
            if !verdict {
                std::thread::sleep(began.elapsed());
            }
            verdicts.lock().remember(credentials, verdict);
            verdict
        });
        check.await.unwrap_or(false)
    }
}

/// Stands for a user and a password in memory.
type Fingerprint = [u8; 32];

struct Credentials {
    user: String,
    password: Vec<u8>,
    fingerprint: Fingerprint,
}

impl Credentials {
    fn from_headers(headers: &HeaderMap) -> Option<Self> {
        let (scheme, token) = headers
            .get(header::AUTHORIZATION)?
            .to_str()
            .ok()?
            .split_once(' ')?;
        if !scheme.eq_ignore_ascii_case("basic") {
            return None;
        }
        let pair = BASE64_STANDARD.decode(token.trim()).ok()?;
        let colon = memchr::memchr(b':', &pair)?;
        Some(Self {
            user: str::from_utf8(&pair[..colon]).ok()?.to_owned(),
            password: pair[colon + 1..].to_vec(),
            fingerprint: digest(&SHA256, &pair).as_ref().try_into().ok()?,
        })
    }
}

/// Past checks. Refusals are kept apart, so that no number of them can push out a valid user.
#[derive(Default)]
struct Verdicts {
    admitted: BTreeMap<String, Fingerprint>,
    refused: VecDeque<Fingerprint>,
}

impl Verdicts {
    fn recall(&self, credentials: &Credentials) -> Option<bool> {
        if self.admitted.get(&credentials.user) == Some(&credentials.fingerprint) {
            return Some(true);
        }
        self.refused
            .contains(&credentials.fingerprint)
            .then_some(false)
    }

    fn remember(&mut self, credentials: Credentials, verdict: bool) {
        if verdict {
            self.admitted
                .insert(credentials.user, credentials.fingerprint);
        } else {
            self.refused.truncate(REMEMBERED_REFUSALS - 1);
            self.refused.push_front(credentials.fingerprint);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const PEER: IpAddr = IpAddr::V4(std::net::Ipv4Addr::LOCALHOST);

    fn login(pair: &str) -> HeaderMap {
        let value = format!("Basic {}", BASE64_STANDARD.encode(pair));
        HeaderMap::from_iter([(header::AUTHORIZATION, value.parse().unwrap())])
    }

    #[tokio::test]
    async fn a_known_password_needs_no_bcrypt_after_many_wrong_ones() {
        let hash = bcrypt::hash("right", 4).unwrap();
        let users = Users::new([("alice".to_owned(), hash)].into()).unwrap();
        let right = login("alice:right");
        assert!(users.admit(&right, PEER).await);
        for attempt in 0..2 * REMEMBERED_REFUSALS {
            assert!(!users.admit(&login(&format!("alice:{attempt}")), PEER).await);
        }
        assert_eq!(users.verdicts.lock().refused.len(), REMEMBERED_REFUSALS);

        let _busy = BCRYPT_TURN.acquire().await.unwrap();
        let verdict =
            tokio::time::timeout(Duration::from_secs(30), users.admit(&right, PEER)).await;
        assert_eq!(verdict, Ok(true));
    }
}

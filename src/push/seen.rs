//! Remembers the latest batches and ids, so that what is delivered again counts once.

use foldhash::HashSet;

/// At 100 batches a second, this outlasts the five minutes for which the Collector retries.
const BATCHES: usize = 50_000;
const IDS: usize = 100_000;

/// Holds at least the latest `LEAST` fingerprints, and at most twice as many.
#[derive(Default)]
pub(super) struct Recent<const LEAST: usize> {
    older: HashSet<u64>,
    newer: HashSet<u64>,
}

impl<const LEAST: usize> Recent<LEAST> {
    pub(super) fn has(&self, fingerprint: u64) -> bool {
        self.newer.contains(&fingerprint) || self.older.contains(&fingerprint)
    }

    pub(super) fn add(&mut self, fingerprint: u64) {
        if self.newer.len() == LEAST {
            std::mem::swap(&mut self.older, &mut self.newer);
            self.newer.clear();
        }
        self.newer.insert(fingerprint);
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let all = self.older.iter().chain(&self.newer);
        all.flat_map(|each| each.to_le_bytes()).collect()
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Self {
        let mut recent = Self::default();
        (bytes.as_chunks().0.iter()).for_each(|each| recent.add(u64::from_le_bytes(*each)));
        recent
    }
}

/// The two are kept apart, so that the many ids cannot push out the batches.
#[derive(Default)]
pub(super) struct Seen {
    pub batches: Recent<BATCHES>,
    pub ids: Recent<IDS>,
}

#[cfg(test)]
mod tests {
    use super::Recent;

    #[test]
    fn the_latest_are_kept_across_a_restart_and_the_oldest_go() {
        let mut recent = Recent::<10>::default();
        for latest in 0..45_u64 {
            recent.add(latest);
            recent = Recent::from_bytes(&recent.to_bytes());
            assert!((latest.saturating_sub(9)..=latest).all(|each| recent.has(each)));
            assert!((0..latest.saturating_sub(19)).all(|each| !recent.has(each)));
        }
    }
}

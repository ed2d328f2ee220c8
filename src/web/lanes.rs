//! Queues that let each of many parties put only one request at a time before a scarce resource.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

/// One first-come queue for each key. It lasts only while someone is in it, so the limit on
/// connections bounds their number.
pub(super) struct Lanes<K>(Mutex<Vec<(K, Weak<Queue<()>>)>>);

impl<K: PartialEq> Lanes<K> {
    pub(super) const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Waits until all who came earlier with this key have dropped their guards.
    pub(super) async fn reach_front(&self, key: K) -> OwnedMutexGuard<()> {
        self.lane(key).lock_owned().await
    }

    fn lane(&self, key: K) -> Arc<Queue<()>> {
        let mut lanes = self.0.lock();
        lanes.retain(|(_, lane)| lane.strong_count() > 0);
        let known = lanes.iter().find(|(other, _)| *other == key);
        known
            .and_then(|(_, lane)| lane.upgrade())
            .unwrap_or_else(|| {
                let lane = Arc::default();
                lanes.push((key, Arc::downgrade(&lane)));
                lane
            })
    }
}

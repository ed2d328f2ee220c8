//! Gives each instance that has pushed lines an apiserver of its own.

use std::sync::Arc;

use parking_lot::Mutex;

use super::cursor::Progress;
use super::queue::{Dropped, PushQueue};
use super::source::Pushed;
use crate::input::{Finder, Roster};
use crate::labels::AUDIT_SUFFIX;
use crate::time::Micros;

pub(super) struct PushFinder {
    pub queue: Arc<Mutex<PushQueue>>,
    pub window: Micros,
    /// Whether it finds audit events, or all other lines.
    pub is_for_audit: bool,
}

impl Finder for PushFinder {
    fn search(&mut self, roster: &mut dyn Roster) {
        let source = |progress| Box::new(Pushed::resume(progress, &self.queue, self.window));
        for sources in roster.all() {
            if let Some(progress) = sources.claim(Progress::of_cursor) {
                sources.open.push(source(progress));
            }
        }
        let names: Vec<_> = self.queue.lock().arrivals.keys().cloned().collect();
        for name in names {
            let label = name.strip_suffix(AUDIT_SUFFIX);
            if label.is_some() != self.is_for_audit {
                continue;
            }
            let Some(sources) = roster.admit_instance(label.unwrap_or(&name)) else {
                let mut queue = self.queue.lock();
                for batch in queue.arrivals.remove(&name).unwrap_or_default() {
                    queue.count_dropped(Dropped::ApiserverLimit, batch.heading.lines);
                }
                continue;
            };
            if sources.of_type::<Pushed>().is_none() {
                sources.open.push(source(Progress::new(name)));
            }
        }
    }
}

//! Starts the probes, and gives the reader its end of each.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::task::JoinSet;

use super::connection::Connection;
use super::mailbox::{Mailbox, ProbeStatus};
use super::poller::Poller;
use super::target::Target;
use super::trust::Credentials;
use crate::detect::ProbeResult;
use crate::input::Doorbell;
use crate::time::Clock;

#[derive(Clone)]
pub(crate) struct Probe {
    pub target: Arc<Target>,
    pub(super) mailbox: Arc<Mailbox>,
}

impl Probe {
    /// All share one thread, which runs until the process ends. They ring when an answer differs from the last.
    pub(crate) fn start_all(
        targets: &[Target],
        credentials: &Credentials,
        doorbell: &Doorbell,
        clock: &Clock,
    ) -> io::Result<Vec<Self>> {
        let (mut probes, mut pollers) = (Vec::new(), Vec::new());
        for target in targets {
            let mailbox = Arc::new(Mailbox::new(target.url.clone(), doorbell.clone()));
            let connection = Connection::new(target.clone(), credentials.clone(), mailbox.clone())?;
            pollers.push(Poller::new(connection, mailbox.clone(), clock.clone()));
            let target = target.clone().into();
            probes.push(Self { target, mailbox });
        }
        if !pollers.is_empty() {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?;
            let all = async {
                JoinSet::from_iter(pollers.into_iter().map(Poller::run))
                    .join_all()
                    .await
            };
            let thread = std::thread::Builder::new().name("probe".to_owned());
            thread.spawn(move || runtime.block_on(all))?;
        }
        Ok(probes)
    }

    /// The answers since the last call, oldest first.
    pub(crate) fn take_results(&self) -> Vec<ProbeResult> {
        std::mem::take(&mut self.mailbox.unread.lock())
    }

    /// While it is hurried, it asks four times a second.
    pub(crate) fn set_hurried(&self, is_hurried: bool) {
        if !self.mailbox.is_hurried.swap(is_hurried, Ordering::Relaxed) && is_hurried {
            self.mailbox.hurry.notify_one();
        }
    }

    pub(crate) fn status(&self) -> ProbeStatus {
        self.mailbox.status.lock().clone()
    }
}

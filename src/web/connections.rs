//! Bounds how many connections are open and how long each may take.
//!
//! A full server closes an old connection and never refuses a new one: otherwise a few idle
//! clients could lock out Prometheus and kubelet's probes.

use std::cmp::Reverse;
use std::net::IpAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

/// Far more than a few scrapers and the probes need, and far below any limit on descriptors.
pub(super) const MAX_CONNECTIONS: usize = 64;

/// What a connection is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// The client: its TLS handshake and the header of its first request.
    Opening,
    /// Us: a password check or a render.
    Answering,
    /// The client: to read the response and to send the header of its next request.
    Answered,
    /// Nothing; it has to make room.
    Evicted,
}

impl Phase {
    /// Limits the whole phase, so that trickling bytes gains a client nothing.
    fn time_limit(self) -> Duration {
        Duration::from_secs(match self {
            Self::Opening => 10,
            Self::Answering => 60,
            // Longer than the usual scrape intervals, so that Prometheus keeps its connection.
            Self::Answered => 90,
            Self::Evicted => 0,
        })
    }
}

#[derive(Debug)]
pub(super) struct Connection {
    pub peer: IpAddr,
    /// Its phase, and when that began.
    progress: watch::Sender<(Phase, Instant)>,
}

impl Connection {
    pub(super) fn enter(&self, phase: Phase) {
        if self.phase() != Phase::Evicted {
            self.progress.send_replace((phase, Instant::now()));
        }
    }

    /// Completes when the connection must be closed.
    pub(super) async fn expired(&self) {
        let mut changes = self.progress.subscribe();
        loop {
            let (phase, since) = *changes.borrow_and_update();
            let deadline = since + phase.time_limit();
            if phase == Phase::Evicted || timeout_at(deadline, changes.changed()).await.is_err() {
                return;
            }
        }
    }

    fn phase(&self) -> Phase {
        self.progress.borrow().0
    }

    fn since(&self) -> Instant {
        self.progress.borrow().1
    }
}

/// The open connections.
#[derive(Default)]
pub(super) struct Connections(Vec<Weak<Connection>>);

impl Connections {
    /// Registers a new connection, evicting another if there is no room.
    pub(super) fn admit(&mut self, peer: IpAddr) -> Arc<Connection> {
        let mut open: Vec<_> = self.0.iter().filter_map(Weak::upgrade).collect();
        open.retain(|connection| connection.phase() != Phase::Evicted);
        if open.len() >= MAX_CONNECTIONS
            && let Some(victim) = choose_victim(&open)
        {
            victim.enter(Phase::Evicted);
        }
        let admitted = Arc::new(Connection {
            peer,
            progress: watch::Sender::new((Phase::Opening, Instant::now())),
        });
        self.0 = open.iter().chain([&admitted]).map(Arc::downgrade).collect();
        admitted
    }
}

/// The connection that has waited longest, of the address that has the most. Those that wait for
/// us are spared while they fill at most half the places; past that, a newcomer would be evicted
/// before it could send its request.
fn choose_victim(open: &[Arc<Connection>]) -> Option<&Arc<Connection>> {
    let waits_for_us = |connection: &Connection| connection.phase() == Phase::Answering;
    let spare = open.iter().filter(|c| waits_for_us(c)).count() <= MAX_CONNECTIONS / 2;
    open.iter().min_by_key(|connection| {
        let crowd = open.iter().filter(|c| c.peer == connection.peer).count();
        let is_spared = spare && waits_for_us(connection);
        (is_spared, Reverse(crowd), connection.since())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PEER: IpAddr = IpAddr::V4(std::net::Ipv4Addr::LOCALHOST);

    /// Fills the server, with the oldest `answering` connections waiting for an answer, admits one
    /// more, and lists who was evicted.
    fn evicted_when(answering: usize) -> Vec<usize> {
        let mut connections = Connections::default();
        let mut open = Vec::new();
        for index in 0..=MAX_CONNECTIONS {
            open.push(connections.admit(PEER));
            if index < answering {
                open[index].enter(Phase::Answering);
            }
        }
        (0..open.len())
            .filter(|&index| open[index].phase() == Phase::Evicted)
            .collect()
    }

    #[test]
    fn the_oldest_idle_connection_makes_room() {
        assert_eq!(evicted_when(0), [0]);
        assert_eq!(evicted_when(3), [3]);
    }

    #[test]
    fn waiting_requests_cannot_take_every_place() {
        assert_eq!(evicted_when(MAX_CONNECTIONS - 1), [0]);
    }

    #[test]
    fn a_crowd_from_one_address_evicts_only_itself() {
        let mut connections = Connections::default();
        let scraper = connections.admit([127, 0, 0, 2].into());
        let crowd = Vec::from_iter((0..MAX_CONNECTIONS).map(|_| connections.admit(PEER)));
        assert_eq!(
            (scraper.phase(), crowd[0].phase()),
            (Phase::Opening, Phase::Evicted)
        );
    }

    #[test]
    fn a_closed_connection_frees_its_place() {
        let mut connections = Connections::default();
        let first = connections.admit(PEER);
        for _ in 0..2 * MAX_CONNECTIONS {
            connections.admit(PEER);
        }
        assert_eq!(first.phase(), Phase::Opening);
    }

    #[tokio::test]
    async fn an_eviction_is_final() {
        let connection = Connections::default().admit(PEER);
        connection.enter(Phase::Evicted);
        connection.enter(Phase::Answered);
        let closed = tokio::time::timeout(Duration::from_secs(30), connection.expired()).await;
        assert!(closed.is_ok());
    }
}

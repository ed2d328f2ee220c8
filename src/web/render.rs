//! Renders documents one at a time, off the server's thread, and bounds those kept in memory.
//!
//! Requests that are waiting when a render begins share its result. So a pile of scrapers costs
//! one render, and nobody gets data older than their request.
//! One thread does it all, because each further thread would keep its own freed memory.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use axum::body::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::time::{Instant, timeout_at};

use super::connections::{Connection, MAX_CONNECTIONS, Phase};
use super::packed::Packed;
use super::site::{Format, ReportFormat, Site};

/// Documents in memory at once: one for each of a pair of Prometheus servers, and one more.
const MAX_DOCUMENTS: usize = 3;

/// How long a client may take over a document while another request needs its place.
const GRACE: Duration = Duration::from_secs(2);

/// What can be rendered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Document {
    Metrics(Format),
    StatusPage,
    Report(ReportFormat),
}

/// The handle through which requests reach the [`Worker`].
#[derive(Clone)]
pub(super) struct Renderer(mpsc::Sender<Order>);

impl Renderer {
    /// Nothing is rendered until the worker runs.
    pub(super) fn new(site: Arc<dyn Site>) -> io::Result<(Self, Worker)> {
        let (sender, orders) = mpsc::channel(MAX_CONNECTIONS);
        let worker = Worker {
            jobs: start_thread(site)?,
            orders,
            places: Arc::new(Semaphore::new(MAX_DOCUMENTS)),
            loans: Vec::new(),
        };
        Ok((Self(sender), worker))
    }

    /// `None` if the site panicked, or has no such document yet.
    pub(super) async fn render(
        &self,
        document: Document,
        connection: Arc<Connection>,
    ) -> Option<Packed> {
        let (reply, body) = oneshot::channel();
        let order = Order {
            document,
            connection: Arc::downgrade(&connection),
            reply,
        };
        self.0.send(order).await.ok()?;
        body.await.ok()
    }
}

type Job = (Document, oneshot::Sender<Packed<Vec<u8>>>);

/// The allocator keeps what a render has freed for the thread that freed it. So in a pool, each
/// thread would come to hold as much.
fn start_thread(site: Arc<dyn Site>) -> io::Result<mpsc::Sender<Job>> {
    let (sender, mut jobs) = mpsc::channel::<Job>(1);
    let work = move || {
        while let Some((document, reply)) = jobs.blocking_recv() {
            let write = |out: &mut dyn io::Write| match document {
                Document::Metrics(format) => site.write_metrics(format, out),
                Document::StatusPage => out.write_all(site.status_page().as_bytes()),
                Document::Report(format) => out.write_all(
                    site.report(format)
                        .ok_or(io::ErrorKind::NotFound)?
                        .as_bytes(),
                ),
            };
            if let Ok(Ok(packed)) = catch_unwind(AssertUnwindSafe(|| Packed::of(write))) {
                _ = reply.send(packed);
            }
        }
    };
    thread::Builder::new()
        .name("renderer".to_owned())
        .spawn(work)?;
    Ok(sender)
}

struct Order {
    document: Document,
    connection: Weak<Connection>,
    reply: oneshot::Sender<Packed>,
}

/// A document, which holds its place until the last client has read it.
struct Rendered {
    gzip: Vec<u8>,
    _place: OwnedSemaphorePermit,
}

/// One connection's use of a document.
struct Loan {
    rendered: Arc<Rendered>,
    connection: Weak<Connection>,
}

/// Keeps a [`Loan`] alive for as long as hyper has bytes of it to write.
struct LoanedBytes(Arc<Loan>);

impl AsRef<[u8]> for LoanedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0.rendered.gzip
    }
}

/// Serves the orders of a [`Renderer`].
pub(super) struct Worker {
    jobs: mpsc::Sender<Job>,
    orders: mpsc::Receiver<Order>,
    places: Arc<Semaphore>,
    /// With the time of their render, oldest first.
    loans: Vec<(Instant, Weak<Loan>)>,
}

impl Worker {
    pub(super) async fn run(mut self) {
        let mut waiting = Vec::new();
        while self.orders.recv_many(&mut waiting, MAX_CONNECTIONS).await > 0 {
            waiting.retain(|order| !order.reply.is_closed());
            while let Some(document) = waiting.first().map(|order| order.document) {
                let orders = waiting
                    .extract_if(.., |order| order.document == document)
                    .collect();
                self.serve(document, orders).await;
            }
        }
    }

    async fn serve(&mut self, document: Document, orders: Vec<Order>) {
        let Some(place) = self.take_place().await else {
            return;
        };
        let (reply, packed) = oneshot::channel();
        _ = self.jobs.send((document, reply)).await;
        let Ok(Packed { gzip, text_bytes }) = packed.await else {
            return;
        };
        let rendered = Arc::new(Rendered {
            gzip,
            _place: place,
        });
        let now = Instant::now();
        for order in orders {
            let loan = Arc::new(Loan {
                rendered: Arc::clone(&rendered),
                connection: order.connection,
            });
            self.loans.push((now, Arc::downgrade(&loan)));
            let gzip = Bytes::from_owner(LoanedBytes(loan));
            // The client may have left.
            _ = order.reply.send(Packed { gzip, text_bytes });
        }
    }

    /// Waits for a place. If none comes free, evicts the clients of the oldest document.
    async fn take_place(&mut self) -> Option<OwnedSemaphorePermit> {
        self.loans.retain(|(_, loan)| loan.strong_count() > 0);
        let acquire = || Arc::clone(&self.places).acquire_owned();
        if self.places.available_permits() == 0
            && let Some(&(oldest, _)) = self.loans.first()
        {
            if let Ok(place) = timeout_at(oldest + GRACE, acquire()).await {
                return place.ok();
            }
            self.loans
                .iter()
                .take_while(|(rendered_at, _)| *rendered_at == oldest)
                .filter_map(|(_, loan)| loan.upgrade()?.connection.upgrade())
                .for_each(|connection| connection.enter(Phase::Evicted));
        }
        acquire().await.ok()
    }
}

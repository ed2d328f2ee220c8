//! The default command: follow logs and serve their metrics.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::{JoinError, spawn_blocking};

use super::flags::ServeFlags;
use super::outcome::Outcome;
use crate::follow::{Follower, Service};
use crate::push::Inbox;
use crate::report::{Memory, Note, Overview, Remembered, Screen, Window};
use crate::state::StateDirectory;
use crate::time::Clock;
use crate::web::{Format, Server, Site};

/// A state disk that hangs must not keep the process alive.
const LONGEST_EXIT: Duration = Duration::from_secs(5);
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

struct Exporter {
    service: Arc<Service>,
    clock: Clock,
    zone: TimeZone,
    metrics_path: String,
    keeps_state: bool,
    shows_messages: bool,
}

impl Site for Exporter {
    fn write_metrics(&self, format: Format, out: &mut dyn io::Write) -> io::Result<()> {
        let exposition = self
            .service
            .scrape(self.shows_messages)
            .with_process_metrics();
        match format {
            Format::Text => exposition.write_text(out),
            Format::OpenMetrics => exposition.write_open_metrics(out),
        }
    }

    fn status_page(&self) -> String {
        let apiservers = self.service.status();
        let notes = Vec::from_iter((!self.keeps_state).then(Note::no_state_directory));
        let (own, probes) = (self.service.own_metrics(), self.service.probes());
        Overview::new(
            notes,
            &own,
            &apiservers,
            &probes,
            &self.zone,
            self.clock.wall(),
        )
        .page(&self.metrics_path, self.shows_messages)
    }

    fn report(&self, is_json: bool) -> String {
        let apiservers = self.service.status().into_iter().map(|status| Remembered {
            problems: status.judgement.open_problems(),
            apiserver: status.name,
            current_state: status.current_state,
            runs: status.runs,
        });
        let memory = Memory {
            apiservers: apiservers.collect(),
            window: Window::default(),
            top: None,
            shows_messages: self.shows_messages,
        };
        match is_json {
            true => memory.json().unwrap_or_default(),
            false => memory.text(&Screen::plain(self.zone.clone())),
        }
    }

    fn is_healthy(&self) -> bool {
        self.service.is_healthy()
    }

    fn is_ready(&self) -> bool {
        self.service.is_ready()
    }
}

pub(super) fn run(flags: &ServeFlags) -> Outcome {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(serve(flags));
    runtime.shutdown_background();
    outcome
}

async fn serve(flags: &ServeFlags) -> Outcome {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    // Past a file size limit a write should fail, which is counted, and not end the process.
    let _ignored = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
    raise_file_limit();

    let config = flags.reading.config()?;
    flags.witnesses.validate()?;
    let inputs = flags.inputs()?;
    let directory = match flags.state_dir.clone() {
        Some(path) => Some(on_state_disk(move || StateDirectory::open(&path)).await??),
        None => None,
    };
    let server = Server::bind(&flags.web)?;
    if let Some(address) = server.otlp_address() {
        tracing::info!("taking OTLP logs on {address}");
    }
    for address in server.addresses() {
        tracing::info!("listening on {address}");
    }
    if directory.is_none() && server.otlp_address().is_some() {
        tracing::warn!(
            "without --state.dir, a restart loses all counts, and the pushed lines that still wait"
        );
    } else if directory.is_none() {
        tracing::warn!(
            "without --state.dir, a restart counts the lines that are already on disk again"
        );
    }
    let (saved, directory, config) = on_state_disk(move || {
        let saved = (directory.as_ref()).and_then(|directory| directory.load(&config));
        (saved, directory, config)
    })
    .await?;
    let (calendar, clock) = (flags.reading.calendar(None), Clock::system());
    let mut follower = Follower::new(inputs, calendar, config, saved, clock.clone());
    follower.witnesses = flags.witnesses.start(&follower.doorbell, &clock)?;
    let inbox = open_inbox(flags, &mut follower).await?;
    let service = Service::start(follower, directory)?;

    let site = Exporter {
        service: Arc::clone(&service),
        clock,
        zone: flags.reading.zone(),
        metrics_path: flags.web.telemetry_path.clone(),
        keeps_state: flags.state_dir.is_some(),
        shows_messages: flags.show_messages,
    };
    let mut serving = Box::pin(server.run(Arc::new(site), inbox));
    let outcome = loop {
        tokio::select! {
            outcome = &mut serving => break outcome,
            _ = terminate.recv() => break Ok(()),
            _ = interrupt.recv() => break Ok(()),
            _ = hang_up.recv() => reload(flags, &service).await,
        }
    };
    drop(serving);
    _ = tokio::time::timeout(
        LONGEST_EXIT,
        spawn_blocking(move || service.save_for_exit()),
    )
    .await;
    Ok(outcome?)
}

/// `None` unless logs may be pushed.
async fn open_inbox(
    flags: &ServeFlags,
    follower: &mut Follower,
) -> Result<Option<Arc<Inbox>>, Box<dyn Error>> {
    if flags.web.otlp_address.is_none() {
        return Ok(None);
    }
    let (directory, window) = (flags.state_dir.clone(), flags.order_window);
    let (doorbell, clock) = (follower.doorbell.clone(), follower.clock.clone());
    let inbox =
        on_state_disk(move || Inbox::open(directory.as_deref(), window, doorbell, clock)).await?;
    let inbox = inbox
        .map_err(|error| format!("--state.dir: cannot read the pushed lines in it: {error}"))?;
    let inbox = Arc::new(inbox);
    follower.read_from(&inbox);
    Ok(Some(inbox))
}

/// Does `work`, and says what the exporter is waiting for if that takes long.
async fn on_state_disk<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    let mut task = spawn_blocking(work);
    if let Ok(outcome) = tokio::time::timeout(LONGEST_SILENCE, &mut task).await {
        return outcome;
    }
    tracing::warn!("the disk of --state.dir is slow or hangs; nothing is served until it answers");
    task.await
}

async fn reload(flags: &ServeFlags, service: &Arc<Service>) {
    let config = flags.reading.config();
    let message = config.as_ref().err().map(ToString::to_string);
    let service = Arc::clone(service);
    _ = tokio::time::timeout(
        LONGEST_EXIT,
        spawn_blocking(move || service.reload(config.ok())),
    )
    .await;
    match message {
        None => tracing::info!("reloaded the configuration"),
        Some(message) => tracing::error!("{message}; the previous configuration stays in force"),
    }
}

/// Hundreds of apiservers need more descriptors than the usual soft limit.
fn raise_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    _ = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: limit.maximum,
            ..limit
        },
    );
}

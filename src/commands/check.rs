//! `check`: does all that serving would, short of taking the port and writing the state.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use super::flags::ServeFlags;
use super::outcome::Outcome;
use crate::detect::Answer;
use crate::follow::{ApiserverStatus, Cause, Follower, ProbeReport, Service};
use crate::input::Pattern;
use crate::report::{Note, Overview, Screen};
use crate::state::{default_parent, inspect};
use crate::time::Clock;

/// How long a log or a probe may show nothing: journalctl has to start, and a last line may lack its newline.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn run(flags: &ServeFlags) -> Outcome {
    let config = flags.reading.config();
    let mut notes = vec![
        match (&config, &flags.reading.config_file) {
            (Err(error), _) => Note::fault(format!("configuration {error}")),
            (Ok(_), Some(path)) => Note::good(format!("configuration {}", path.display())),
            (Ok(_), None) => Note::good("configuration: the defaults"),
        },
        match flags.web.validate() {
            Err(error) => Note::fault(error.to_string()),
            Ok(()) => Note::good(format!(
                "web settings, to listen on {}",
                flags.web.listen_addresses.join(", ")
            )),
        },
        state_note(flags),
    ];
    if let Some(address) = &flags.web.otlp_address {
        notes.push(Note::warning(format!(
            "logs pushed to {address} are not checked; the status page of the running exporter shows them"
        )));
    }
    let mut inputs = flags.inputs()?;
    let is_stdin = |pattern: &mut Pattern| pattern.stdin_label().is_some();
    let stdin = (inputs.patterns.extract_if(.., is_stdin))
        .chain(inputs.audit_patterns.extract_if(.., is_stdin))
        .chain(inputs.etcd_patterns.extract_if(.., is_stdin));
    if stdin.count() > 0 {
        notes.push(Note::warning(
            "standard input is not checked, because that would use it up",
        ));
    }

    let zone = flags.reading.zone();
    let config = config.unwrap_or_default();
    let (calendar, clock) = (flags.reading.calendar(None), Clock::system());
    let mut follower = Follower::new(inputs, calendar, config, None, clock.clone());
    match flags.witnesses.validate() {
        Ok(credentials) => {
            follower.witnesses =
                (flags.witnesses).start(&credentials, &follower.doorbell, &clock)?;
        }
        Err(why) => notes.push(Note::fault(why)),
    }
    while follower.round(Cause::Wake).is_behind {}
    let service = Service::start(follower, None)?;
    let apiservers = settled_status(&service);
    if flags.witnesses.manifest.is_some() && apiservers.iter().all(|it| it.manifest.is_none()) {
        notes.push(Note::warning(
            "--node.manifest is not checked: it hangs, or no one apiserver is the node's own",
        ));
    }
    let (own, probes) = (service.own_metrics(), service.probes());
    let overview = Overview::new(notes, &own, &apiservers, &probes, &zone, clock.wall());

    // The exit status is the answer, even if no one reads the text.
    let written = io::stdout().write_all(overview.text(&Screen::of_stdout(zone)).as_bytes());
    match overview.faults() {
        0 => Ok(written?),
        1 => Err("the check found a fault".into()),
        faults => Err(format!("the check found {faults} faults").into()),
    }
}

fn state_note(flags: &ServeFlags) -> Note {
    match (&flags.state_dir, &flags.web.otlp_address) {
        (Some(path), _) => match inspect(path) {
            Ok(found) => Note::good(format!("state directory {}: {found}", path.display())),
            Err(why) => Note::fault(format!("state directory {}: {why}", path.display())),
        },
        (None, Some(_)) => {
            let parent = default_parent().map_err(|error| error.to_string());
            match parent.and_then(|parent| inspect(&parent).and(Ok(parent))) {
                Ok(parent) => Note::good(format!("state directory under {}", parent.display())),
                Err(why) => Note::fault(format!("no --state.dir: {why}")),
            }
        }
        (None, None) => Note::no_state_directory(),
    }
}

fn settled_status(service: &Service) -> Vec<ApiserverStatus> {
    let began = Instant::now();
    let may_yet_show_more = |apiserver: &ApiserverStatus| {
        let sources = &apiserver.sources;
        let has_bytes = sources.files.iter().any(|(_, size)| *size > 0);
        let is_unexplained = !sources.streams.is_empty() || has_bytes && sources.faults.is_empty();
        apiserver.has_stream_backlog
            || apiserver.format.is_none() && is_unexplained && began.elapsed() < PATIENCE
    };
    loop {
        // Problems are noted when the logs are searched for, which an earlier round may have done.
        std::thread::sleep(Duration::from_millis(50));
        let is_asking = |probe: &ProbeReport| {
            let latest = probe.status.latest.as_ref();
            latest.is_none_or(|latest| latest.answer == Answer::Silent)
                && began.elapsed() < PATIENCE
        };
        let awaits_probe = service.probes().iter().any(is_asking);
        let apiservers = service.status();
        if !awaits_probe
            && !apiservers
                .iter()
                .flat_map(ApiserverStatus::logs)
                .any(may_yet_show_more)
        {
            return apiservers;
        }
    }
}

//! What the exporter serves, also while a file that hangs holds up its start.

use std::io;
use std::sync::{Arc, OnceLock};

use jiff::tz::TimeZone;

use super::flags::ServeFlags;
use crate::follow::Service;
use crate::hangs;
use crate::metrics::Exposition;
use crate::report::{
    Memory, Note, Overview, Past, PostMortem, Remembered, Report, Screen, Window, name_nodes,
};
use crate::time::Clock;
use crate::web::{Format, ReportFormat, Site};

pub(super) struct Exporter {
    pub flags: ServeFlags,
    /// Until there is one, nothing is known of any apiserver, and a zero would lie.
    pub service: OnceLock<Arc<Service>>,
    pub clock: Clock,
    pub zone: TimeZone,
}

impl Exporter {
    fn post_mortem(&self) -> PostMortem {
        let accounts = self.service.get().into_iter().flat_map(|it| it.accounts());
        let mut pasts = Vec::from_iter(
            accounts.map(|(label, program, account)| Past::new(&label, program, account)),
        );
        name_nodes(&mut pasts);
        PostMortem::new(pasts, Window::default(), self.flags.show_messages)
    }
}

impl Site for Exporter {
    fn write_metrics(&self, format: Format, out: &mut dyn io::Write) -> io::Result<()> {
        let exposition = match self.service.get() {
            Some(service) => service.scrape(self.flags.show_messages),
            None => Exposition::new([], false),
        };
        let exposition = (exposition.with_hung_files(hangs::hung())).with_process_metrics();
        match format {
            Format::Text => exposition.write_text(out),
            Format::OpenMetrics => exposition.write_open_metrics(out),
        }
    }

    fn status_page(&self) -> String {
        let complaints = hangs::hung().into_iter().filter_map(hangs::complaint);
        let mut notes = Vec::from_iter(complaints.map(Note::fault));
        let keeps_state = self.flags.state_dir.is_some() || self.flags.web.otlp_address.is_some();
        notes.extend((!keeps_state).then(Note::no_state_directory));
        let overview = match self.service.get() {
            Some(service) => {
                let apiservers = service.status();
                let (own, probes) = (service.own_metrics(), service.probes());
                let now = self.clock.wall();
                Overview::new(notes, &own, &apiservers, &probes, &self.zone, now)
            }
            None => Overview::before_start(notes),
        };
        let (screen, path) = (
            Screen::plain(self.zone.clone()),
            &self.flags.web.telemetry_path,
        );
        overview.page(&self.post_mortem(), &screen, path, self.flags.show_messages)
    }

    fn report(&self, format: ReportFormat) -> Option<String> {
        let apiservers = self.service.get()?.status();
        let apiservers = apiservers.into_iter().map(|status| Remembered {
            problems: status.judgement.open_problems(),
            apiserver: status.name,
            current_state: status.current_state,
            runs: status.runs,
        });
        let memory = Memory {
            apiservers: apiservers.collect(),
            window: Window::default(),
            top: None,
            shows_messages: self.flags.show_messages,
        };
        let report = Report {
            post_mortem: self.post_mortem(),
            logs: None,
            memory,
        };
        let screen = Screen::plain(self.zone.clone());
        Some(match format {
            ReportFormat::Text => report.text(&screen),
            ReportFormat::Json => report.json().unwrap_or_default(),
            ReportFormat::Html => report.page(&screen),
        })
    }

    /// A restart would not cure a file that hangs.
    fn is_healthy(&self) -> bool {
        self.service.get().is_none_or(|it| it.is_healthy())
    }

    fn is_ready(&self) -> bool {
        self.service.get().is_some_and(|it| it.is_ready())
    }
}

//! Follows a process from its start lines until it is ready.

use super::knowledge::Lifecycle;
use super::process::StartLine;
use super::readiness::{self, Readiness};
use super::run::{Milestone, Phase};
use super::state::check_names;
use super::visibility::{self, Visibility};
use crate::bytes::Text;
use crate::clock::Times;
use crate::detect::event::{Emit, Event};
use crate::detect::sighting::{Happening, Program, Sighting};
use crate::detect::text::message::Message;
use crate::time::Micros;

fn tell_addresses(happening: Happening, addresses: &[u8], message: &Message, emit: &mut Emit) {
    let is_plain = |byte: &u8| byte.is_ascii_hexdigit() || b".: ".contains(byte);
    if addresses.iter().all(is_plain) {
        let sighting = Sighting::of(Program::Apiserver, happening, message.record.message);
        emit(Event::Sighting(&sighting.about("", addresses)));
    }
}

impl Lifecycle {
    #[cold]
    pub(super) fn start(
        &mut self,
        line: StartLine,
        message: &Message,
        times: Times,
        emit: &mut Emit,
    ) {
        let is_over = self.has_ended() || self.outside.has_killed(&self.runs.current, times.at);
        if is_over || self.process.is_past(line, message.clock) {
            if !is_over && self.process.is_neighbours(line) {
                return;
            }
            self.begin_run(Some(message.clock), emit);
        }
        let (process, runs) = (&mut self.process, &mut self.runs);
        let mut visibility = runs.current.visibility;
        if !process.has_started() {
            if std::mem::take(&mut process.follows_unclean_exit) && !self.may_be_several {
                runs.note_unclean_exit(times.at, emit);
            }
            runs.start(times.at, emit);
            (self.outside.verdict, self.review_due) = (None, None);
            (visibility, process.readiness) = (Visibility::default(), Some(Readiness::default()));
        }
        match line {
            StartLine::Flag(flag) => {
                process.announced.flags = true;
                process.is_verbose |= visibility::verbosity(flag) >= Some(2);
                if let Some(readiness) = &mut process.readiness {
                    readiness.observe_flag(flag);
                }
                visibility = visibility.with_flag(flag);
            }
            StartLine::Host => {
                process.announced.host = true;
                let address = message.text.after(", using ").unwrap_or_default();
                tell_addresses(Happening::Address, address, message, emit);
            }
            StartLine::Version(version) => {
                process.announced.version = true;
                runs.set_version(version, emit);
                process.minor_version = readiness::minor_version(version);
                if let Some(minor) = process.minor_version {
                    visibility = visibility.with_version(minor);
                    if let Some(readiness) = &mut process.readiness {
                        readiness.observe_version(minor);
                    }
                }
            }
        }
        runs.set_visibility(visibility, emit);
    }

    /// The apiserver logs the checks that fail, and publishes its endpoint only while none does.
    #[cold]
    pub(super) fn read_health(&mut self, message: &Message, at: Option<Micros>, emit: &mut Emit) {
        let text = message.text;
        if let Some(addresses) = readiness::endpoints(text) {
            let addresses = addresses.skip("[").unwrap_or(addresses).until(b']');
            tell_addresses(Happening::Endpoints, addresses, message, emit);
        }
        if let Some(checks) = readiness::failed_checks(text) {
            let names = check_names(checks.split(|&byte| byte == b','));
            self.process.failed_checks = at.map(|at| (names, at));
        } else if readiness::endpoints(text).is_some() && self.runs.current.phase == Phase::Ready {
            self.process.failed_checks = None;
            self.runs.confirm_ready();
        }
        self.review_due = None;
    }

    #[inline(never)]
    pub(super) fn progress_to_ready(&mut self, message: &Message, emit: &mut Emit) {
        let (text, clock, process) = (message.text, message.clock, &mut self.process);
        let Some(readiness) = &mut process.readiness else {
            return;
        };
        let looked_ready = readiness.looks_ready();
        let elapsed = clock - process.began.unwrap_or(clock);
        if let Some(address) = text.skip("Serving securely on ")
            && !std::mem::replace(&mut process.announced.serving, true)
        {
            process.serving_address = address.trim_ascii().lossy().parse().ok();
            self.runs.reach(Milestone::Serving, elapsed, emit);
        } else if text.begins("Caches are synced") {
            // In k3s the controllers' caches follow.
            if !process.is_shared || readiness.priority_classes.is_none() {
                self.runs.reach(Milestone::CachesSynced, elapsed, emit);
            }
        } else if let Some(list) = &message.failed_list {
            // The informers of a neighbour, or of OpenShift's own APIs, hold up nothing.
            let is_own = list.is_cache || !process.is_shared && !text.has("/externalversions/");
            if is_own && list.is_built_in() {
                readiness.failed_list = Some(clock);
            }
        } else if let Some(ready) = readiness.observe(text, clock) {
            self.settle(Some(ready), emit);
            self.runs.confirm_ready();
        }
        let readiness = self.process.readiness.as_ref();
        if readiness.is_some_and(|readiness| readiness.looks_ready() != looked_ready) {
            self.review_due = None;
        }
    }
}

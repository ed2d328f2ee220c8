//! One process of the exporter: the real follower, wired as `serve` wires it, but without threads.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;

use super::apiserver::Apiserver;
use super::cast::{AuditLog, Kind, Role};
use super::logs::{CGROUPS, MOUNTS};
use super::manifest;
use super::scene::Scene;
use crate::clock::Calendar;
use crate::config::Config;
use crate::detect::Answer;
use crate::follow::{Cause, Follower, Witnesses};
use crate::hangs::FileKind;
use crate::input::Inputs;
use crate::metrics::{Exposition, Metric};
use crate::push::Inbox;
use crate::state::{Encoder, StateDirectory};
use crate::time::{Clock, Micros, seconds};
use crate::witness::{Boot, ManifestFile, Probe};

pub(super) const STATE: &str = "state";
const ORDER_WINDOW: Duration = Duration::from_secs(5);

pub(super) struct Exporter {
    follower: Follower,
    directory: StateDirectory,
    encoder: Encoder,
    inbox: Option<Arc<Inbox>>,
    started: Micros,
    /// As the scene says, since the real list is of the whole process.
    pub hung: BTreeSet<FileKind>,
}

impl Exporter {
    pub(super) fn start(scene: &Scene, root: &Path, boot: Boot, clock: Clock) -> Self {
        let config = Config::parse(&scene.config).unwrap();
        let directory = StateDirectory::open(&root.join(STATE)).unwrap();
        let saved = directory.load(&config);
        let calendar = Calendar::new(None, TimeZone::UTC, None);
        let inputs = inputs(&scene.roles, &root.join(MOUNTS));
        let mut follower = Follower::new(inputs, calendar, config, saved, clock.clone());
        follower.witnesses = Witnesses {
            probes: probes(&scene.roles),
            boot: Some(boot),
            cgroup_root: root.join(CGROUPS),
            manifest: Some(ManifestFile::new(manifest::path(root))),
        };
        let inbox = scene.takes_pushes.then(|| {
            let (state, doorbell) = (root.join(STATE), follower.doorbell.clone());
            Arc::new(Inbox::open(&state, ORDER_WINDOW, doorbell, clock.clone()).unwrap())
        });
        inbox.iter().for_each(|inbox| follower.read_from(inbox));
        Self {
            follower,
            directory,
            encoder: Encoder::default(),
            inbox,
            started: clock.wall(),
            hung: BTreeSet::new(),
        }
    }

    /// Reads all that there is, however long a busy machine takes over it.
    pub(super) fn catch_up(&mut self) {
        while {
            let look = self.follower.round(Cause::Scrape);
            look.is_behind || look.is_hung
        } {}
    }

    pub(super) fn read_one_round(&mut self) {
        while self.follower.round(Cause::Scrape).is_hung {}
    }

    pub(super) fn probe(&self, apiservers: &[Apiserver]) {
        let probed = apiservers.iter().filter(|it| it.role.is_probed);
        for (probe, apiserver) in self.follower.witnesses.probes.iter().zip(probed) {
            let is_live = match apiserver.readyz {
                Answer::Ready => Some(true),
                Answer::Unready(_) => Some(apiserver.is_live),
                _ => None,
            };
            if apiserver.answers() {
                probe.show_certificate(apiserver.certificate_expiry);
            }
            let now = self.follower.clock.wall();
            probe.answer(apiserver.readyz.clone(), is_live, now);
        }
    }

    pub(super) fn push(&self, request: &str) {
        let inbox = self.inbox.as_ref().unwrap();
        let is_taken = inbox.take(request.as_bytes(), true).is_ok();
        assert!(is_taken, "a push is refused");
        inbox.count_answer(200);
    }

    /// As the web server does.
    pub(super) fn answer_push(&self, status: u16) {
        self.inbox.as_ref().unwrap().count_answer(status);
    }

    /// As `Service::reload` does.
    pub(super) fn reload(&mut self, config: Option<Config>) {
        match config {
            Some(config) => self.follower.reconfigure(config),
            None => (self.follower.own).set(Metric::ConfigReloadSuccessful, &[], 0.0),
        }
    }

    /// As the saver's thread does.
    pub(super) fn save(&mut self) {
        let read_until = (self.inbox.as_ref()).and_then(|it| Some((it.unsaved_until()?, it)));
        let save = (self.follower).encode(&mut self.encoder, self.directory.next_extent());
        if self.hung.contains(&FileKind::State) || self.directory.write(save, false).is_err() {
            self.follower.own.add(Metric::StateSaveErrors, &[], 1);
        } else if let Some((position, inbox)) = read_until {
            inbox.note_save(position);
        }
    }

    pub(super) fn scrape(&mut self) -> String {
        let mut views = Vec::from_iter(self.follower.status().map(|status| status.metrics));
        self.save();
        views.push(self.follower.own_metrics());
        let mut text = Vec::new();
        Exposition::new(views, false)
            .with_hung_files(self.hung.clone())
            .write_text(&mut text)
            .unwrap();
        // The real process metrics would be those of the test.
        let started = format!("process_start_time_seconds {}\n", seconds(self.started));
        String::from_utf8(text).unwrap() + &started
    }
}

fn inputs(roles: &[Role], mounts: &Path) -> Inputs {
    let (mounts, mut inputs) = (mounts.display(), Inputs::default());
    if roles.iter().any(|role| role.kind.is_pod()) {
        let pods = format!("{mounts}/pods/*/kube-apiserver/*.log");
        inputs.patterns.push(pods.parse().unwrap());
    }
    for role in roles {
        let (name, label) = (&role.name, role.label());
        if role.kind == Kind::File {
            let file = format!("{label}={mounts}/files/{name}.log");
            inputs.patterns.push(file.parse().unwrap());
        }
        let audit_path = role.audit_log.map(|log| match log {
            AuditLog::Joined => format!("{label}={mounts}/audit/{name}.log"),
            AuditLog::Unnamed => format!("{mounts}/audit/{name}.log"),
        });
        (inputs.audit_patterns).extend(audit_path.map(|path| path.parse().unwrap()));
    }
    inputs
}

fn probes(roles: &[Role]) -> Vec<Probe> {
    let flag = |role: &Role| match roles {
        [_] => format!("https://{}", role.address()),
        _ => format!("{}=https://{}", role.label(), role.address()),
    };
    let probed = roles.iter().filter(|role| role.is_probed);
    probed.map(|role| Probe::scripted(&flag(role))).collect()
}

//! Plays a scene: moves the node's clock, does each step, and scrapes.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::apiserver::Apiserver;
use super::exporter::{Exporter, STATE};
use super::logs::{DISK, MOUNTS};
use super::manifest;
use super::scene::{Scene, Step};
use super::series::{Scrape, ZERO};
use super::times::{self, STEP, Seconds};
use super::words::Words;
use crate::config::Config;
use crate::hangs::FileKind;
use crate::labels::LabelValue;
use crate::time::{DAY, Micros, SECOND, TestClock};
use crate::witness::Boot;

/// When the apiservers started, unless the scene says otherwise.
const LONG_AGO: Seconds = -3 * 3600;
const ROUTINE_INTERVAL: Seconds = 30;
/// A step's lines are this old at the scrape of the same time, so that no age equals a threshold.
const HEAD_START: Micros = SECOND;

struct Stage<'a> {
    scene: &'a Scene,
    words: &'a Words,
    root: &'a Path,
    clock: TestClock,
    /// How far the node's clock is ahead of Prometheus's.
    clock_error: Micros,
    booted: Micros,
    apiservers: Vec<Apiserver<'a>>,
    exporter: Option<Exporter>,
    /// The exporter gets one round for each scrape, as if it lacked CPU.
    is_starved: bool,
    loses_next_scrape: bool,
}

pub(super) fn play(scene: &Scene, words: &Words) -> Vec<Scrape> {
    let directory = tempfile::tempdir().unwrap();
    let mut steps = BTreeMap::<_, Vec<_>>::new();
    for step in &scene.steps {
        steps.entry(step.at).or_default().push(step);
    }
    let first = (steps.keys().copied()).fold(LONG_AGO, Seconds::min);
    let mut stage = Stage::new(scene, words, directory.path(), first);
    let times = (first..=scene.end).step_by(STEP as usize);
    let scrapes = times.filter_map(|now| stage.pass(now, &steps.remove(&now).unwrap_or_default()));
    scrapes.collect()
}

impl<'a> Stage<'a> {
    fn new(scene: &'a Scene, words: &'a Words, root: &'a Path, first: Seconds) -> Self {
        let wall = ZERO + first * SECOND - HEAD_START;
        let apiservers = (scene.roles.iter()).map(|role| Apiserver::new(role, root, wall));
        let stage = Self {
            scene,
            words,
            root,
            clock: TestClock::at(wall),
            clock_error: 0,
            booted: wall - DAY,
            apiservers: apiservers.collect(),
            exporter: None,
            is_starved: false,
            loses_next_scrape: false,
        };
        fs::create_dir_all(root.join(MOUNTS)).unwrap();
        for folder in ["pods", "files", "audit"] {
            fs::create_dir_all(root.join(DISK).join(folder)).unwrap();
            stage.mount(folder);
        }
        stage
    }

    fn wall(&self) -> Micros {
        self.clock.clock().wall()
    }

    /// Lets one step of time pass. Returns its scrape, if it has one.
    fn pass(&mut self, now: Seconds, steps: &[&Step]) -> Option<Scrape> {
        if now == 0 {
            self.start_exporter();
        }
        self.do_routine(now);
        steps.iter().for_each(|step| self.do_step(step, now));
        let is_scraped = now >= 0 && now % self.scene.interval == 0;
        self.clock.advance(HEAD_START / 2);
        if let Some(exporter) = &mut self.exporter {
            let apiservers = self.apiservers.iter_mut();
            let requests = apiservers.filter_map(|it| it.collector.request(now));
            requests.for_each(|request| exporter.push(&request));
            exporter.probe(&self.apiservers);
            if !self.is_starved {
                exporter.catch_up();
            }
        }
        self.clock.advance(HEAD_START / 2);
        let scrape = is_scraped.then(|| self.scrape());
        self.clock.advance(STEP * SECOND - HEAD_START);
        scrape
    }

    fn do_routine(&mut self, now: Seconds) {
        let wall = self.wall();
        for apiserver in &mut self.apiservers {
            apiserver.set_time(now, wall);
            let role = apiserver.role;
            let is_delivered = (0..=self.scene.end).contains(&(now + apiserver.collector.delay));
            let action = match now {
                // A pushed log begins in mid-run, since a start of long ago would be a backlog.
                LONG_AGO if !role.is_new && role.kind.is_pushed() => "run",
                LONG_AGO if !role.is_new => "start",
                _ if apiserver.is_talking && is_delivered && now % ROUTINE_INTERVAL == 0 => {
                    "routine"
                }
                _ => continue,
            };
            (self.words.expand(action).iter()).for_each(|action| apiserver.act(action));
        }
    }

    fn do_step(&mut self, step: &Step, now: Seconds) {
        self.apiservers.iter_mut().for_each(Apiserver::pause);
        for action in self.words.expand(&step.action) {
            if self.act_on_node(&action, now) {
                continue;
            }
            for apiserver in &mut self.apiservers {
                if step.on.is_empty() || step.on.contains(&apiserver.role.name) {
                    apiserver.act(&action);
                }
            }
        }
    }

    /// Returns false if the action is an apiserver's.
    fn act_on_node(&mut self, action: &str, now: Seconds) -> bool {
        let state = self.root.join(STATE);
        match action.split_once(' ').unwrap_or((action, "")) {
            ("exporter", "starts") => self.start_exporter(),
            ("exporter", "stops") => self.exporter.take().unwrap().save(),
            ("exporter", "dies") => drop(self.exporter.take().unwrap()),
            ("exporter", "starves") => self.is_starved = true,
            ("exporter", "keeps-up") => self.is_starved = false,
            ("lose-scrape", "") => self.loses_next_scrape = true,
            ("delete-state", "") => fs::remove_dir_all(state).unwrap(),
            ("truncate-spool", "") => {
                for file in fs::read_dir(state.join("otlp")).unwrap() {
                    fs::write(file.unwrap().path(), "").unwrap();
                }
            }
            ("state-disk", "breaks") => {
                fs::rename(&state, state.with_extension("away")).unwrap();
                fs::write(state, "").unwrap();
            }
            ("state-disk", "works") => {
                fs::remove_file(&state).unwrap();
                fs::rename(state.with_extension("away"), state).unwrap();
            }
            ("file-hangs", kind) => _ = self.exporter().hung.insert(FileKind::parse(kind).unwrap()),
            ("files-answer", "") => self.exporter().hung.clear(),
            ("reload", config) => self.exporter().reload(Config::parse(config).ok()),
            ("push", request) => self.exporter().push(request),
            ("answer-push", status) => self.exporter().answer_push(status.parse().unwrap()),
            ("mount", folder) => self.mount(folder),
            ("unmount", folder) => fs::remove_file(self.root.join(MOUNTS).join(folder)).unwrap(),
            ("manifest", action) => manifest::act(self.root, action),
            ("node-boots", "") => self.booted = self.wall(),
            ("node-clock-is-off-by", time) => self.set_clock_error(times::parse(time), now),
            _ => return false,
        }
        true
    }

    fn exporter(&mut self) -> &mut Exporter {
        self.exporter.as_mut().expect("the exporter runs")
    }

    fn start_exporter(&mut self) {
        assert!(self.exporter.is_none(), "the exporter runs already");
        let boot = Boot {
            id: self.booted.to_string(),
            began: Some(self.booted),
        };
        let clock = self.clock.clock();
        self.exporter = Some(Exporter::start(self.scene, self.root, boot, clock));
    }

    fn mount(&self, folder: &str) {
        let [disk, mount] = [DISK, MOUNTS].map(|place| self.root.join(place).join(folder));
        symlink(disk, mount).unwrap();
    }

    fn set_clock_error(&mut self, error: Seconds, now: Seconds) {
        self.clock.step(error * SECOND - self.clock_error);
        self.clock_error = error * SECOND;
        let wall = self.wall();
        (self.apiservers.iter_mut()).for_each(|apiserver| apiserver.set_time(now, wall));
    }

    fn scrape(&mut self) -> Scrape {
        let is_lost = std::mem::take(&mut self.loses_next_scrape);
        let text = self.exporter.as_mut().filter(|_| !is_lost).map(|exporter| {
            match self.is_starved {
                true => exporter.read_one_round(),
                false => exporter.catch_up(),
            }
            exporter.scrape().replace(self.root.to_str().unwrap(), "")
        });
        let scraped = self.apiservers.iter().filter(|it| it.role.is_scraped);
        Scrape {
            target: self.scene.target.clone(),
            text,
            apiservers: (scraped.map(|it| (it.role.address(), it.answers()))).collect(),
        }
    }
}

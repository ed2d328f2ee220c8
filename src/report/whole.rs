//! A whole report, from saved logs, from exporters' memories or from both.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::memory::{self, Memory};
use super::post_mortem::{self, PostMortem, Room};
use super::screen::Screen;
use super::sections::{self, Summary};
use super::words::timestamp;
use crate::input::SetAside;

/// What saved logs have shown, apart from their post-mortem.
pub(crate) struct Logs<'a> {
    pub summaries: &'a [Summary],
    /// The files, which are shown by their paths `within` a directory.
    pub aside: &'a SetAside,
    pub within: &'a Path,
}

pub(crate) struct Report<'a> {
    pub post_mortem: PostMortem,
    pub logs: Option<Logs<'a>>,
    /// Of the apiservers that have no log here. It has the window and `--top` too.
    pub memory: Memory,
}

#[derive(Serialize)]
struct Json<'a> {
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    #[serde(flatten)]
    post_mortem: post_mortem::Json<'a>,
    #[serde(flatten)]
    rest: Rest<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Rest<'a> {
    Logs {
        #[serde(flatten)]
        logs: sections::Json<'a>,
        remembered: Vec<memory::Json<'a>>,
    },
    Memory {
        apiservers: Vec<memory::Json<'a>>,
    },
}

impl Report<'_> {
    pub(crate) fn json(&self) -> serde_json::Result<String> {
        let (Memory { window, top, .. }, apiservers) = (&self.memory, self.memory.json());
        let report = Json {
            since: window.since.map(timestamp),
            until: window.until.map(timestamp),
            post_mortem: self.post_mortem.json(),
            rest: match &self.logs {
                Some(logs) => Rest::Logs {
                    logs: sections::json(logs.summaries, logs.aside, *top),
                    remembered: apiservers,
                },
                None => Rest::Memory { apiservers },
            },
        };
        Ok(serde_json::to_string_pretty(&report)? + "\n")
    }

    pub(crate) fn text(&self, screen: &Screen) -> String {
        let top = self.memory.top;
        // Beside the section of a lone apiserver, which has its runs too, the opening shares the screen.
        let is_fixed = self.post_mortem.spans_several_logs() || self.logs.is_none();
        let fixed = is_fixed.then(|| self.post_mortem.text(Room::ample(top), screen));
        self.details(top, screen, &|room| {
            fixed
                .clone()
                .unwrap_or_else(|| self.post_mortem.text(room, screen))
        })
    }

    pub(crate) fn page(&self, screen: &Screen) -> String {
        let details = self.details(self.memory.top.or(Some(5)), screen, &|_| String::new());
        self.post_mortem
            .page(details.trim(), self.memory.top, screen)
    }

    /// Each apiserver by itself, after the `opening`.
    fn details(
        &self,
        top: Option<usize>,
        screen: &Screen,
        opening: &dyn Fn(Room) -> String,
    ) -> String {
        let first = match &self.logs {
            Some(logs) => sections::text(
                logs.summaries,
                (logs.aside, logs.within),
                top,
                screen,
                opening,
            ),
            None => opening(Room::ample(top)),
        };
        let remembers = self.logs.is_none() || !self.memory.apiservers.is_empty();
        match remembers {
            true if first.is_empty() => self.memory.text(screen),
            true => first + "\n" + &self.memory.text(screen),
            false => first,
        }
    }
}

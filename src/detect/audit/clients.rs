//! The heaviest clients of the minutes before a death.

use super::names::shown_user;
use crate::bytes::Text;
use crate::time::{Micros, Period};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Heaviest {
    /// From the first request that it covers to the last.
    pub period: Period,
    /// The one that took the most time comes first.
    pub clients: Vec<Client>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Client {
    pub user: String,
    pub user_agent: String,
    pub requests: u64,
    pub time: Micros,
    /// Otherwise the figures are lower bounds, because it was at times too light to be remembered.
    pub is_exact: bool,
}

impl Heaviest {
    /// For when the configuration no longer allows names that it did.
    pub(crate) fn hide_people(&mut self) {
        for Client { user, .. } in &mut self.clients {
            *user = shown_user(user.as_bytes(), false).lossy().into_owned();
        }
    }
}

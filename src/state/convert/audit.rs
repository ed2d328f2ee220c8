//! What is remembered of an audit log.

use crate::detect::{AuditState, Client, Heaviest, Resources, Saved};
use crate::labels::LabelValue;
use crate::state::scalars::{Time, word};
use crate::state::schema;

impl From<AuditState> for schema::Audit {
    fn from(audit: AuditState) -> Self {
        Self {
            resources: audit.resources.0,
            feed: audit.feed.map(|feed| feed.as_str().to_owned()),
            has_unmarked_events: audit.has_unmarked_events,
            last_request: audit.last_request.map(Time),
        }
    }
}

impl From<schema::Audit> for AuditState {
    fn from(audit: schema::Audit) -> Self {
        Self {
            resources: Resources(audit.resources),
            feed: audit.feed.and_then(|feed| word(&feed)),
            has_unmarked_events: audit.has_unmarked_events,
            last_request: audit.last_request.map(Time::get),
        }
    }
}

impl From<Heaviest> for schema::Heaviest {
    fn from(heaviest: Heaviest) -> Self {
        let clients = heaviest.clients.into_iter().map(|client| schema::Client {
            user: client.user,
            user_agent: client.user_agent,
            requests: client.requests,
            time: Time(client.time),
            is_exact: client.is_exact,
        });
        Self {
            period: heaviest.period.save(),
            clients: clients.collect(),
        }
    }
}

impl From<schema::Heaviest> for Heaviest {
    fn from(heaviest: schema::Heaviest) -> Self {
        let clients = heaviest.clients.into_iter().map(|client| Client {
            user: client.user,
            user_agent: client.user_agent,
            requests: client.requests,
            time: client.time.get(),
            is_exact: client.is_exact,
        });
        Self {
            period: Saved::load(heaviest.period),
            clients: clients.collect(),
        }
    }
}

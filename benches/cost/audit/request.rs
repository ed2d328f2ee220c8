//! Writes a request's events, with their fields in the apiserver's order.

use std::io::{self, Write};

use jiff::{SignedDuration, Timestamp};

use super::clients::Client;

/// A name, and its API group.
pub type Resource = (&'static str, &'static str);

pub struct Request {
    pub id: u64,
    pub client: Client,
    pub verb: &'static str,
    pub resource: Resource,
    pub code: u16,
    pub received: Timestamp,
    pub took: SignedDuration,
    /// The latency annotation that has most of a slow request's time.
    pub slow_part: Option<(&'static str, SignedDuration)>,
}

impl Request {
    /// Returns the number of events.
    pub fn write(&self, out: &mut impl Write) -> io::Result<usize> {
        let (start, end) = (self.received, self.received + self.took);
        let stages: &[_] = match (self.code, self.verb) {
            (401, _) => &[("ResponseStarted", end)],
            (200, "watch") => &[
                ("RequestReceived", start),
                ("ResponseStarted", start),
                ("ResponseComplete", end),
            ],
            _ => &[("RequestReceived", start), ("ResponseComplete", end)],
        };
        let (id, subject) = (self.id, self.subject());
        for &(stage, time) in stages {
            let (status, annotations) = match stage {
                "RequestReceived" => Default::default(),
                _ => (self.status(), self.annotations()),
            };
            writeln!(
                out,
                r#"{{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"{:08x}-5d1c-4e0a-9b7f-{:012x}","stage":"{stage}",{subject}{status},"requestReceivedTimestamp":"{start:.6}","stageTimestamp":"{time:.6}"{annotations}}}"#,
                id >> 32,
                id >> 16
            )?;
        }
        Ok(stages.len())
    }

    /// The fields that all stages share.
    fn subject(&self) -> String {
        let Client {
            user,
            program,
            address,
            ..
        } = &self.client;
        let (verb, (resource, group)) = (self.verb, self.resource);
        let (root, group) = match group {
            "" => ("/api".into(), String::new()),
            _ => (
                format!("/apis/{group}"),
                format!(r#","apiGroup":"{group}""#),
            ),
        };
        let object = format!("cart-{}", self.id % 100_000);
        let (rest, name) = match verb {
            "list" => (r"?limit=500\u0026resourceVersion=0".into(), String::new()),
            "watch" => (
                r"?allowWatchBookmarks=true\u0026timeoutSeconds=496\u0026watch=true".into(),
                String::new(),
            ),
            "create" => Default::default(),
            _ => (format!("/{object}"), format!(r#","name":"{object}""#)),
        };
        format!(
            r#""requestURI":"{root}/v1/namespaces/storefront/{resource}{rest}","verb":"{verb}","user":{user},"sourceIPs":["{address}"],"userAgent":"{program}/v1.32.3 (linux/amd64) kubernetes/32cc146","objectRef":{{"resource":"{resource}","namespace":"storefront"{name}{group},"apiVersion":"v1"}}"#
        )
    }

    fn status(&self) -> String {
        let (code, verb, (resource, group)) = (self.code, self.verb, self.resource);
        let failure = match code {
            401 => r#""status":"Failure","message":"Unauthorized","reason":"Unauthorized","#.into(),
            403 => format!(
                r#""status":"Failure","message":"{resource} is forbidden: User cannot {verb} resource \"{resource}\" in API group \"{group}\" in the namespace \"storefront\"","reason":"Forbidden","details":{{"kind":"{resource}"}},"#
            ),
            _ => String::new(),
        };
        format!(r#","responseStatus":{{"metadata":{{}},{failure}"code":{code}}}"#)
    }

    fn annotations(&self) -> String {
        let (decision, reason) = match self.code {
            401 | 429 => return String::new(),
            403 => ("forbid", ""),
            _ => ("allow", self.client.reason.as_str()),
        };

        let latency = self.slow_part.map(|(part, time)| {
            let parts = [
                (part, as_in_go(time)),
                ("response-write", "1.983µs".into()),
                ("serialize-response-object", "85.027µs".into()),
                ("total", as_in_go(self.took)),
            ];
            (parts.map(|(part, time)| format!(r#""apiserver.latency.k8s.io/{part}":"{time}","#)))
                .concat()
        });
        format!(
            r#","annotations":{{{}"authorization.k8s.io/decision":"{decision}","authorization.k8s.io/reason":"{reason}"}}"#,
            latency.unwrap_or_default()
        )
    }
}

/// For a time of whole microseconds, between a millisecond and a minute.
fn as_in_go(time: SignedDuration) -> String {
    match time.as_micros() as f64 {
        micros @ ..1e6 => format!("{}ms", micros / 1e3),
        micros => format!("{}s", micros / 1e6),
    }
}

//! Audit events to order, with their keys in the apiserver's order.

use std::fmt;

use jiff::Timestamp;
use serde_json::{Value, json};

pub const REQUESTS: &str = "audit_requests_total";
/// A service account, whose name is shown even while people's are hidden.
pub const ROBOT: &str = "system:serviceaccount:shop:robot";
/// What no metric, page, report or saved byte may hold.
pub const SECRET: &str = "c2VjcmV0LXBhc3N3b3Jk";

#[derive(Clone)]
pub struct Event {
    pub stage: &'static str,
    pub verb: String,
    /// Empty for refused credentials.
    pub user: String,
    pub user_agent: String,
    pub source_ips: Vec<&'static str>,
    pub object: Value,
    pub status: Value,
    /// The size of each of its two bodies. At zero it has none.
    pub body_bytes: usize,
    /// In microseconds.
    pub end: i64,
    pub took: i64,
    pub annotations: Value,
}

impl Event {
    /// A list of pods that has ended well at `end`, after 10 ms.
    pub fn of(user: &str, end: i64) -> Self {
        Self {
            stage: "ResponseComplete",
            verb: "list".to_owned(),
            user: user.to_owned(),
            user_agent: "tool/v1.2 (linux/amd64)".to_owned(),
            source_ips: vec!["192.0.2.7"],
            object: json!({"resource": "pods", "apiVersion": "v1"}),
            status: json!({"metadata": {}, "code": 200}),
            body_bytes: 0,
            end,
            took: 10_000,
            annotations: json!({"authorization.k8s.io/decision": "allow"}),
        }
    }

    pub fn now(user: &str) -> Self {
        Self::of(user, Timestamp::now().as_microsecond())
    }

    pub fn asking(mut self, verb: &str, resource: &str) -> Self {
        (self.verb, self.object["resource"]) = (verb.to_owned(), resource.into());
        self
    }

    pub fn answered(mut self, code: u16) -> Self {
        self.status["code"] = code.into();
        self
    }

    pub fn at_stage(self, stage: &'static str) -> Self {
        Self { stage, ..self }
    }

    pub fn lasting(self, milliseconds: i64) -> Self {
        let took = milliseconds * 1000;
        Self { took, ..self }
    }

    pub fn spending(mut self, part: &str, time: &str) -> Self {
        self.annotations[format!("apiserver.latency.k8s.io/{part}")] = time.into();
        self
    }

    pub fn with_bodies(self, body_bytes: usize) -> Self {
        Self { body_bytes, ..self }
    }

    /// With its newline.
    pub fn line(&self) -> String {
        format!("{self}\n")
    }

    /// It has what could mislead a reader that skips it: brackets and quotes in strings, and the keys that follow it.
    fn body(&self) -> Value {
        let item = json!({"data": SECRET, "note": "}]\\\"{", "stageTimestamp": "2001-01-01T00:00:00.000000Z"});
        let count = self.body_bytes.div_ceil(item.to_string().len());
        json!({"kind": "SecretList", "items": vec![item; count], "user": {"username": "system:forged"}})
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let time = |micros| {
            json!(format!(
                "{:.6}",
                Timestamp::from_microsecond(micros).unwrap()
            ))
        };
        let body = (self.body_bytes > 0).then(|| self.body());
        let user = match self.user.as_str() {
            "" => json!({}),
            name => json!({"username": name, "groups": ["system:authenticated"]}),
        };
        let fields = [
            ("apiVersion", json!("audit.k8s.io/v1")),
            ("level", json!("Metadata")),
            ("auditID", json!(format!("{:032x}", self.end))),
            ("stage", json!(self.stage)),
            ("requestURI", json!("/api/v1/pods?limit=500")),
            ("verb", json!(self.verb)),
            ("user", user),
            ("sourceIPs", json!(self.source_ips)),
            ("userAgent", json!(self.user_agent)),
            ("objectRef", self.object.clone()),
            ("responseStatus", self.status.clone()),
            ("requestObject", json!(body)),
            ("responseObject", json!(body)),
            ("requestReceivedTimestamp", time(self.end - self.took)),
            ("stageTimestamp", time(self.end)),
            ("annotations", self.annotations.clone()),
        ];
        out.write_str(r#"{"kind":"Event""#)?;
        for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            write!(out, r#","{key}":{value}"#)?;
        }
        out.write_str("}")
    }
}

pub fn log(events: impl IntoIterator<Item = Event>) -> String {
    events.into_iter().map(|event| event.line()).collect()
}

//! A webhook that notes when each alert was first delivered.

use std::sync::{Arc, Mutex};
use std::thread;

use axum::Router;
use axum::routing::post;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use jiff::Timestamp;
use serde_json::Value;

use crate::support::{items, text};

#[derive(Clone, Debug)]
pub struct Delivery {
    /// Without the operator's prefix.
    pub receiver: String,
    pub alert: Value,
    pub at: Timestamp,
}

pub struct Inbox {
    pub url: String,
    deliveries: Arc<Mutex<Vec<Delivery>>>,
}

impl Inbox {
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let inbox = Self {
            url: format!("http://{}/", listener.local_addr().unwrap()),
            deliveries: Arc::default(),
        };
        let deliveries = Arc::clone(&inbox.deliveries);
        let note = async move |body: String| {
            let notification: Value = serde_json::from_str(&body).unwrap();
            let receiver = text(&notification["receiver"]).rsplit('/').next().unwrap();
            let alerts = items(&notification["alerts"]).iter().map(|alert| Delivery {
                receiver: receiver.to_owned(),
                alert: alert.clone(),
                at: Timestamp::now(),
            });
            deliveries.lock().unwrap().extend(alerts);
        };
        let service = TowerToHyperService::new(Router::new().route("/", post(note)));
        let serve = async move {
            let listener = tokio::net::TcpListener::from_std(listener).unwrap();
            while let Ok((stream, _)) = listener.accept().await {
                let stream = TokioIo::new(stream);
                tokio::spawn(http1::Builder::new().serve_connection(stream, service.clone()));
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_io()
            .build();
        thread::spawn(move || runtime.unwrap().block_on(serve));
        inbox
    }

    /// The first delivery of an alert with these labels, in the form that `wait_for` takes.
    pub fn find(&self, labels: &[(&str, &str)]) -> Result<Delivery, String> {
        let deliveries = self.deliveries.lock().unwrap();
        let found = deliveries.iter().find(|delivery| {
            let has = |(name, value): &(&str, &str)| delivery.alert["labels"][name] == *value;
            labels.iter().all(has)
        });
        found
            .cloned()
            .ok_or_else(|| format!("no {labels:?} in {deliveries:#?}"))
    }
}

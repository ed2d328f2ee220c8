//! Takes Alertmanager's notifications, at the address in the shipped route.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

use crate::monitoring::describe;
use crate::support::{items, text};

pub struct Receiver {
    notifications: Arc<Mutex<Vec<Value>>>,
}

impl Receiver {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:5001").unwrap();
        let notifications = Arc::new(Mutex::new(Vec::new()));
        let received = Arc::clone(&notifications);
        thread::spawn(move || {
            for stream in listener.incoming() {
                let notification = accept(&stream.unwrap());
                received.lock().unwrap().push(notification);
            }
        });
        Self { notifications }
    }

    /// Each notification sent to a receiver so far, as the alerts in it.
    pub fn sent_to(&self, receiver: &str) -> Vec<Vec<String>> {
        let notifications = self.notifications.lock().unwrap();
        notifications
            .iter()
            .filter(|notification| notification["receiver"] == receiver)
            .map(|notification| {
                let alerts = notification["alerts"].as_array().unwrap();
                let mut alerts: Vec<_> = alerts.iter().map(describe_sent).collect();
                alerts.sort();
                alerts
            })
            .collect()
    }

    /// The text of each alert in the latest notification.
    pub fn latest_descriptions(&self, receiver: &str) -> Vec<String> {
        let notifications = self.notifications.lock().unwrap();
        let latest = notifications.iter().rfind(|n| n["receiver"] == receiver);
        let alerts = latest.map_or(&[][..], |latest| items(&latest["alerts"]));
        let description = |alert: &Value| text(&alert["annotations"]["description"]).to_owned();
        alerts.iter().map(description).collect()
    }
}

fn describe_sent(alert: &Value) -> String {
    let description = describe(&alert["labels"]);
    if alert["status"] == "firing" {
        description
    } else {
        format!("resolved: {description}")
    }
}

fn accept(mut stream: &TcpStream) -> Value {
    let mut request = BufReader::new(stream);
    let headers = request.by_ref().lines().map(Result::unwrap);
    let length = headers
        .take_while(|header| !header.is_empty())
        .filter_map(|header| header.strip_prefix("Content-Length: ")?.parse().ok())
        .last()
        .expect("a Content-Length header");
    let notification = serde_json::from_reader(request.take(length)).unwrap();
    stream
        .write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")
        .unwrap();
    notification
}

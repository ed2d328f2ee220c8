//! Watches that begin by sending every object, among the clients before a death.

use serde_json::{Value, json};

use crate::logs::{EPOCH, Folder, fatal, start};
use crate::running::reported;
use crate::support::audit::Event;

fn watch(user: &str, stage: &'static str, query: &str) -> String {
    let event = Event::of(user, (EPOCH + 50) * 1_000_000).asking("watch", "pods");
    event.at_stage(stage).line().replace("limit=500", query)
}

/// The number of audited requests, and each of the death's clients with its own.
fn counted(audit_log: &str) -> (Value, Value) {
    let folder = Folder::new();
    let main = folder.write("api.log", &(start(0, "v1.35.4") + &fatal(100, "boom")));
    let reports = reported(&[&main, &folder.write("audit.log", audit_log)]);
    let clients = reports[0]["runs"][0]["heaviest_clients"]["clients"].as_array();
    let clients = (clients.unwrap().iter()).map(|each| json!([each["user"], each["requests"]]));
    let audited = reports.iter().find(|each| each["audit"].is_object());
    (
        audited.unwrap()["audit"]["requests"].clone(),
        clients.collect(),
    )
}

const STREAMED: &str = r"allowWatchBookmarks=true\u0026sendInitialEvents=true\u0026watch=true";

#[test]
fn a_streamed_list_is_load_at_its_start_and_a_request_at_its_end() {
    let log = [
        watch("informer", "RequestReceived", STREAMED).repeat(5),
        watch("informer", "ResponseStarted", STREAMED).repeat(5),
        watch("informer", "ResponseComplete", STREAMED).repeat(2),
        watch("plain", "ResponseStarted", "sendInitialEvents=false").repeat(9),
        watch("plain", "ResponseComplete", "sendInitialEvents=false"),
    ];
    let clients = json!([["informer", 5], ["plain", 1]]);
    assert_eq!(counted(&log.concat()), (json!(3), clients));
}

#[test]
fn it_is_load_at_its_end_if_the_policy_records_no_starts() {
    let log = watch("informer", "ResponseComplete", STREAMED).repeat(2);
    assert_eq!(counted(&log), (json!(2), json!([["informer", 2]])));
}

//! The status page, as a document.

use rustix::process::Signal;

use crate::logs::*;
use crate::running::*;
use crate::support::{Exporter, append, wait_for_page};

pub const MARKUP: &str = "<img src=x><script>document.title='run'</script> & \"more\"";

#[test]
fn it_follows_the_apiserver_through_its_life() {
    let folder = Folder::new();
    let log = folder.write("a.log", &tls(0, "10.0.0.1"));
    let exporter = Exporter::start(&["--log.path", &log, "--web.telemetry-path=/m"]);
    let mut page = wait_for_page(&exporter, ">unknown<");
    let later = line(40, 'I', "a.go", "later");
    for (lines, state) in [
        (start(10, "v1.33.1"), ">starting<"),
        (ready(14) + &later, ">ready_unconfirmed<"),
        (fatal(50, "secret: bind: address already in use"), ">dead<"),
    ] {
        append(log.as_ref(), lines);
        page = wait_for_page(&exporter, state);
    }
    assert_says(
        &page,
        &[
            "href=\"./m\"",
            "no --state.dir",
            "a.log",
            "klog text, CRI",
            "v1.33.1",
            "2024-03-05 10:00:10 UTC",
            "4.0 s",
            "does not log TLS handshake errors or traces",
            "<code>-v=2</code>",
            RISK,
            "port_in_use",
            "10:00:50",
            "--web.show-messages",
        ],
    );
    assert!(!page.contains("secret"), "{page}");
    assert!(page.len() < 12_000, "{} bytes", page.len());
}

#[test]
fn messages_need_the_flag_and_all_text_is_escaped() {
    let folder = Folder::new();
    let log = folder.write("<i>.log", &(start(0, "v1.30.0<i>") + &fatal(1, MARKUP)));
    let missing = folder.path("<i>-missing.log");
    let exporter = Exporter::start(&[
        "--log.path",
        &log,
        "--log.path",
        &missing,
        "--web.show-messages",
    ]);
    let page = wait_for_page(&exporter, ">dead<");
    assert_says(
        &page,
        &[
            "&lt;i&gt;-missing.log: no such file",
            "v1.30.0&lt;i&gt;",
            "&lt;img src=x&gt;",
            "&amp; &quot;more&quot;",
        ],
    );
    assert!(
        !["<i>", "<img", "<script"]
            .iter()
            .any(|tag| page.contains(tag)),
        "{page}"
    );
}

#[test]
fn a_refused_reload_is_shown() {
    let folder = Folder::new();
    let config = folder.write("config.yaml", "");
    let exporter = Exporter::start(&["--log.path", EXAMPLE, "--config.file", &config]);
    assert!(!wait_for_page(&exporter, ">dead<").contains("refused"));
    folder.write("config.yaml", "limts: {}\n");
    exporter.signal(Signal::HUP);
    wait_for_page(&exporter, "the configuration file was refused");
}

#[test]
fn it_needs_the_password_of_the_metrics() {
    let folder = Folder::new();
    let users = format!(
        "basic_auth_users: {{user: '{}'}}\n",
        bcrypt::hash("password", 4).unwrap()
    );
    let exporter = Exporter::start(&[
        "--log.path",
        EXAMPLE,
        "--web.config.file",
        &folder.write("web.yaml", &users),
    ]);
    assert_eq!(exporter.get("/"), (401, "Unauthorized\n".to_owned()));
}

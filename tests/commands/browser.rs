//! The status page in Chromium. With `SCREENSHOTS` set to a directory, the pictures are kept there.

use std::fs;
use std::io::Read;
use std::process::Command;

use flate2::read::ZlibDecoder;

use crate::logs::*;
use crate::page::MARKUP;
use crate::running::*;
use crate::support::{Exporter, process};

fn chromium(exporter: &Exporter, flags: &[&str]) -> String {
    let profile = Folder::new();
    let mut command = Command::new("chromium");
    command
        .args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
        ])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
        ])
        .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        .args(
            rustix::process::geteuid()
                .is_root()
                .then_some("--no-sandbox"),
        )
        .arg(format!("--user-data-dir={}", profile.path("")))
        .args(flags)
        .arg(format!("http://{}/", exporter.address()));
    process::run(&mut command)
}

/// The colour of a PNG's first pixel, which no filter changes.
fn corner(png: &[u8]) -> [u8; 3] {
    let data = png.windows(4).position(|kind| kind == b"IDAT").unwrap() + 4;
    let mut start = [0; 4];
    ZlibDecoder::new(&png[data..data + 1024])
        .read_exact(&mut start)
        .unwrap();
    [start[1], start[2], start[3]]
}

#[test]
#[ignore = "needs chromium"]
fn the_page_is_light_or_dark_and_runs_nothing_from_the_log() {
    let folder = Folder::new();
    let logs = [
        format!("--log.path=cp1={EXAMPLE}"),
        format!(
            "--log.path=cp2={}",
            folder.write(
                "a.log",
                &(start(0, "v1.17.0") + &fatal(1, MARKUP) + &start(9, "v1.17.0") + &ready(12))
            )
        ),
        format!("--log.path=cp3={}", folder.path("missing.log")),
        "--web.show-messages".to_owned(),
    ];
    let exporter = Exporter::start(&logs);
    exporter.wait_for(&[
        ("fatal_events_total", 2),
        ("time_to_ready_seconds_count", 3),
    ]);

    let document = chromium(&exporter, &["--dump-dom"]);
    assert_says(
        &document,
        &[
            "<title>apiserver-log-exporter</title>",
            "cp1",
            "etcd_unavailable",
            "cp2",
            "<samp>&lt;img src=x&gt;",
            "cp3",
        ],
    );
    assert!(
        !document.contains("<img") && !document.contains("<script"),
        "{document}"
    );

    let kept = std::env::var("SCREENSHOTS").unwrap_or(folder.path(""));
    for (name, scheme, size, background) in [
        ("light", 1, "1000,1100", [0xf5, 0xf6, 0xf8]),
        ("dark", 0, "1000,1100", [0x10, 0x13, 0x18]),
        ("narrow", 1, "420,1500", [0xf5, 0xf6, 0xf8]),
    ] {
        let picture = format!("{kept}/{name}.png");
        let flags = [
            format!("--screenshot={picture}"),
            format!("--window-size={size}"),
            format!("--blink-settings=preferredColorScheme={scheme}"),
        ];
        chromium(&exporter, &flags.each_ref().map(String::as_str));
        assert_eq!(corner(&fs::read(picture).unwrap()), background, "{name}");
    }
}

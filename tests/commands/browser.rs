//! The status page and the post-mortem in Chromium. With `SCREENSHOTS` set to a directory, the pictures are kept there.

use std::fs;
use std::io::Read;
use std::process::Command;

use flate2::read::ZlibDecoder;

use crate::logs::*;
use crate::page::MARKUP;
use crate::post_mortem::recording;
use crate::running::*;
use crate::support::{Exporter, process};

fn chromium(url: &str, flags: &[&str]) -> String {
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
        .arg(url);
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

    let url = format!("http://{}/", exporter.address());
    let document = chromium(&url, &["--dump-dom"]);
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

    assert_says(&document, &["class=\"lanes\"", "class=\"down\""]);
    take_pictures(&url, "status", &folder);
}

#[test]
#[ignore = "needs chromium"]
fn the_post_mortem_fits_a_phone_and_runs_nothing_from_the_log() {
    let folder = Folder::new();
    let logs = recording("quorum-lost");
    let page = output(&["report", "--format=html", "--log.timezone=UTC", &logs]);
    take_pictures(
        &format!("file://{}", folder.write("outage.html", &page)),
        "post-mortem",
        &folder,
    );

    let long = format!("{MARKUP} {}", "x".repeat(300));
    let hostile = folder.write(
        &format!("<b>{}/apiserver.log", "n".repeat(200)),
        &(start(0, "v1.17.0") + &fatal(1, &long)),
    );
    let page = output(&["report", "--format=html", &logs, &hostile]);
    let document = chromium(
        &format!("file://{}", folder.write("hostile.html", &page)),
        &["--dump-dom"],
    );
    assert_says(
        &document,
        &[
            "&lt;b&gt;nnn",
            "<samp>&lt;img src=x&gt;",
            "etcd no_leader on cp2 and cp3",
        ],
    );
    assert!(
        ["<img", "<script", "href=", "src=\""]
            .iter()
            .all(|it| !document.contains(it)),
        "{document}"
    );

    // A window cannot be as narrow as a phone, but a frame can. Its parent measures it.
    let measure = "const page = frames[0].document; page.querySelectorAll('details').forEach(it => it.open = true); \
        const lanes = [...page.querySelectorAll('.track')].map(it => it.getBoundingClientRect().width); \
        document.title = `overflow ${page.documentElement.scrollWidth > 360}, wide lanes ${lanes.length > 6 && Math.min(...lanes) > 150}`";
    let parent =
        format!("<iframe src=hostile.html width=360 height=640 onload=\"{measure}\"></iframe>");
    let flags = ["--dump-dom", "--allow-file-access-from-files"];
    let measured = chromium(
        &format!("file://{}", folder.write("phone.html", &parent)),
        &flags,
    );
    assert_says(
        &measured,
        &["<title>overflow false, wide lanes true</title>"],
    );
}

fn take_pictures(url: &str, page: &str, folder: &Folder) {
    let kept = std::env::var("SCREENSHOTS").unwrap_or(folder.path(""));
    for (name, scheme, size, background) in [
        ("light", 1, "1000,1100", [0xf5, 0xf6, 0xf8]),
        ("dark", 0, "1000,1100", [0x10, 0x13, 0x18]),
        ("narrow", 1, "420,1500", [0xf5, 0xf6, 0xf8]),
    ] {
        let picture = format!("{kept}/{page}-{name}.png");
        let flags = [
            format!("--screenshot={picture}"),
            format!("--window-size={size}"),
            format!("--blink-settings=preferredColorScheme={scheme}"),
        ];
        chromium(url, &flags.each_ref().map(String::as_str));
        assert_eq!(corner(&fs::read(picture).unwrap()), background, "{name}");
    }
}

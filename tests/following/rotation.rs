//! Plain files under logrotate, and files that come and go.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::node::*;
use crate::support::{COMPRESSIONS, Exporter, compressed};

#[test]
fn a_writer_that_reopens_long_after_the_rename_loses_nothing() {
    let node = Node::new();
    let log = node.path("api.log");
    let mut writer = open(&log);
    let exporter = node.follow("api.log");
    exporter.scrape();
    // Without delaycompress, logrotate deletes the file that is still being written.
    for (round, compresses) in [(1, false), (2, true)] {
        writer.write_all(tls_errors(5).as_bytes()).unwrap();
        let rotated = rotate(&log, &format!("-2026010{round}"));
        open(&log);
        if compresses {
            gzip(&rotated);
        }
        exporter.wait_for(&[(TLS_ERRORS, round * 8 - 3)]);
        writer.write_all(tls_errors(3).as_bytes()).unwrap();
        writer = open(&log);
        exporter.wait_for(&[(TLS_ERRORS, round * 8), (GAPS, 0)]);
    }
    drop(exporter);
    node.follow("api.log")
        .scrape()
        .assert(&[(TLS_ERRORS, 16), (GAPS, 0)]);
}

#[test]
fn copytruncate_is_exact_even_if_the_file_has_regrown() {
    let node = Node::new();
    let log = node.path("api.log");
    append(&log, tls_errors(10));
    let exporter = node.follow("api.log");
    exporter.wait_for(&[(TLS_ERRORS, 10)]);
    exporter.signal(rustix::process::Signal::STOP);
    append(&log, tls_errors(5));
    fs::copy(&log, with_suffix(&log, ".1")).unwrap();
    File::create(&log).unwrap();
    append(&log, tls_errors(100));
    exporter.signal(rustix::process::Signal::CONT);
    exporter.wait_for(&[(TLS_ERRORS, 115), ("records_total", 115), (GAPS, 0)]);
}

#[test]
fn a_truncation_without_a_copy_is_a_gap_and_reading_goes_on() {
    // Without O_APPEND the writer leaves a hole where the old lines were.
    for appends in [true, false] {
        let node = Node::new();
        let log = node.path("api.log");
        let mut writer = File::options()
            .create(true)
            .write(true)
            .append(appends)
            .open(&log)
            .unwrap();
        writer.write_all(tls_errors(10).as_bytes()).unwrap();
        let exporter = node.follow("api.log");
        exporter.wait_for(&[(TLS_ERRORS, 10)]);
        File::create(&log).unwrap();
        writer.write_all(tls_errors(10).as_bytes()).unwrap();
        exporter.wait_for(&[(TLS_ERRORS, 20), (GAPS, 1)]);
    }
}

#[test]
fn files_with_the_same_lines_are_still_different_files() {
    let node = Node::new();
    let (log, lines) = (node.path("api.log"), tls_errors(1).repeat(10));
    append(&log, &lines);
    let exporter = node.follow("api.log");
    for round in 1..6 {
        exporter.wait_for(&[(TLS_ERRORS, round * 10), (GAPS, 0)]);
        let rotated = rotate(&log, &format!(".20260102-15040{round}"));
        append(&log, &lines);
        gzip(&rotated);
    }
    exporter.wait_for(&[(TLS_ERRORS, 60), (GAPS, 0)]);
}

#[test]
fn a_new_file_that_reuses_the_inode_is_read_from_its_start() {
    let node = Node::new();
    let log = node.path("api.log");
    append(&log, tls_errors(3));
    node.follow("api.log").scrape().assert(&[(TLS_ERRORS, 3)]);
    // Overwriting keeps the inode on every file system.
    fs::write(&log, tls_errors(7)).unwrap();
    node.follow("api.log")
        .scrape()
        .assert(&[(TLS_ERRORS, 10), (GAPS, 1)]);
}

#[test]
fn a_directory_that_appears_later_is_read_whole() {
    let node = Node::new();
    let exporter = node.follow_with("later/logs/api.log", &["--log.start-at=end"]);
    exporter.wait_for(&[("exporter_files_unreadable", 1)]);
    append(&node.path("staging/logs/api.log"), tls_errors(4));
    fs::rename(node.path("staging"), node.path("later")).unwrap();
    exporter.wait_for(&[
        (TLS_ERRORS, 4),
        ("exporter_files_unreadable", 0),
        ("exporter_files_open", 1),
    ]);
}

#[test]
fn a_file_that_several_globs_match_is_counted_once() {
    let node = Node::new();
    append(&node.path("logs/api.log.1"), tls_errors(1));
    append(&node.path("logs/api.log"), tls_errors(2));
    symlink(node.path("logs/api.log"), node.path("logs/current.log")).unwrap();
    symlink(node.path("logs"), node.path("alias")).unwrap();
    let flags =
        ["main=logs/api.log", "logs/*", "./alias/api.log"].map(|glob| format!("--log.path={glob}"));
    let exporter = Exporter::spawn(
        crate::support::command()
            .args(flags)
            .current_dir(node.path("")),
    );
    exporter.scrape().assert(&[
        (TLS_ERRORS, 3),
        ("tls_handshake_errors_total{apiserver=\"main\"}", 3),
    ]);
}

#[test]
fn a_tree_that_is_restored_or_mounted_elsewhere_is_not_counted_again() {
    let node = Node::new();
    let log = node.container_log("api", "a1", 0);
    append(&log, cri(&tls_errors(3)));
    node.follow(PODS).scrape().assert(&[(TLS_ERRORS, 3)]);

    let moved = node
        .path("host")
        .join(log.strip_prefix(node.path("")).unwrap());
    append(
        &moved,
        fs::read_to_string(&log).unwrap() + &cri(&tls_errors(1)),
    );
    node.follow(&format!("host/{PODS}")).scrape().assert(&[
        (TLS_ERRORS, 4),
        (GAPS, 0),
        ("unclean_exits_total", 0),
    ]);
}

#[test]
fn a_tree_that_is_moved_and_linked_is_not_counted_again() {
    for restarts in [false, true] {
        let node = Node::new();
        let log = node.container_log("api", "a1", 0);
        append(&log, cri(&(start() + &tls_errors(3))));
        let exporter = node.follow(PODS);
        exporter.wait_for(&[(TLS_ERRORS, 3)]);
        let running = (!restarts).then_some(exporter);
        fs::rename(node.path("pods"), node.path("big-disk")).unwrap();
        symlink(node.path("big-disk"), node.path("pods")).unwrap();
        append(&log, cri(&(tls_errors(1) + &shutdown())));
        // Only a search finds a new pod, so its start shows that there was one.
        append(&node.container_log("api", "b1", 0), cri(&start()));
        let exporter = running.unwrap_or_else(|| node.follow(PODS));
        exporter.wait_for(&[
            (TLS_ERRORS, 4),
            ("starts_total", 2),
            ("unclean_exits_total", 0),
            (GAPS, 0),
        ]);
    }
}

#[test]
fn a_reworded_glob_keeps_each_files_position() {
    let node = Node::new();
    let follow = |glob: &str| {
        let path = format!("--log.path=api={}", node.path(glob).display());
        Exporter::start(&[path, node.flags(glob).remove(1)]).scrape()
    };
    append(&node.path("a/api.log"), tls_errors(10));
    follow("*/api.log").assert(&[(TLS_ERRORS, 10)]);
    append(&node.path("b/api.log"), tls_errors(20));
    follow("*/api.log").assert(&[(TLS_ERRORS, 30)]);
    // It is now the newer of the two.
    append(&node.path("a/api.log"), tls_errors(1));
    follow("[ab]/api.log").assert(&[(TLS_ERRORS, 31), (GAPS, 0)]);
}

#[test]
fn a_rotation_that_someone_unzips_is_not_counted_again() {
    let node = Node::new();
    let log = node.path("api.log");
    let old = start() + &tls_errors(100);
    append(&log, &old);
    let rotated = rotate(&log, ".1");
    let zipped = gzip(&rotated);
    append(&log, tls_errors(1));
    let exporter = node.follow("api.log");
    let expected = |errors| [(TLS_ERRORS, errors), ("starts_total", 1), (GAPS, 0)];
    exporter.scrape().assert(&expected(101));
    for (errors, half) in (102..).zip([&old[..1000], &old[1000..]]) {
        append(&rotated, half);
        append(&log, tls_errors(1));
        exporter.wait_for(&expected(errors));
    }
    fs::remove_file(zipped).unwrap();
    append(&log, tls_errors(1));
    exporter.wait_for(&expected(104));
    drop(exporter);
    gzip(&rotated);
    node.follow("api.log").scrape().assert(&expected(104));
}

/// As `xz` and its like do it: under the final name from the first byte, and then the original goes.
fn compress(path: &Path, extension: &str, midway: impl FnOnce()) {
    let bytes = compressed(extension, fs::read(path).unwrap());
    let (first, rest) = bytes.split_at(bytes.len() / 2);
    append(&path.with_added_extension(extension), first);
    midway();
    append(&path.with_added_extension(extension), rest);
    fs::remove_file(path).unwrap();
}

#[test]
fn rotations_of_every_compression_count_once_whether_it_is_up_or_down() {
    for extension in COMPRESSIONS {
        let node = Node::new();
        let log = node.path("api.log");
        let rotate_after = |errors, day| {
            append(&log, tls_errors(errors));
            let rotated = rotate(&log, &format!("-2026010{day}"));
            append(&log, tls_errors(1));
            rotated
        };
        let expected = |errors| {
            [
                (TLS_ERRORS, errors),
                (GAPS, 0),
                ("exporter_files_unreadable", 0),
            ]
        };
        compress(&rotate_after(9, 1), extension, || ());
        let exporter = node.follow("api.log");
        exporter.wait_for(&expected(10));
        compress(&rotate_after(9, 2), extension, || {
            _ = exporter.wait_for(&expected(20))
        });
        append(&log, tls_errors(5));
        exporter.wait_for(&expected(25));
        drop(exporter);
        compress(&rotate_after(4, 3), extension, || ());
        compress(&rotate_after(9, 4), extension, || ());
        for _ in 0..2 {
            node.follow("api.log").scrape().assert(&expected(40));
        }
    }
}

#[test]
fn an_xz_rotation_that_an_earlier_release_counted_and_forgot_is_not_counted_again() {
    let node = Node::new();
    let (log, old) = (node.path("api.log"), tls_errors(10));
    append(&log, &old);
    let exporter = node.follow("api.log");
    exporter.wait_for(&[(TLS_ERRORS, 10)]);
    // To such a release, compressing with xz looked like deleting.
    fs::remove_file(rotate(&log, ".1")).unwrap();
    append(&log, tls_errors(1));
    exporter.wait_for(&[(TLS_ERRORS, 11)]);
    drop(exporter);
    node.follow("api.log").scrape().assert(&[(TLS_ERRORS, 11)]);
    append(&node.path("api.log.1.xz"), compressed("xz", old));
    for errors in [12, 13] {
        append(&log, tls_errors(1));
        node.follow("api.log")
            .scrape()
            .assert(&[(TLS_ERRORS, errors), (GAPS, 0)]);
    }
}

#[test]
fn standard_input_is_served_after_it_ends() {
    let mut exporter = Exporter::start(&["--log.path=-"]);
    let mut stdin = exporter.take_stdin();
    stdin.write_all(tls_errors(2).as_bytes()).unwrap();
    exporter.wait_for(&[
        ("tls_handshake_errors_total{apiserver=\"stdin\"}", 2),
        ("exporter_files_open", 1),
    ]);
    stdin.write_all(fatal().trim_end().as_bytes()).unwrap();
    drop(stdin);
    exporter.wait_for(&[("fatal_events_total", 1), ("exporter_files_open", 0)]);
    assert_eq!(exporter.get("/-/healthy").0, 200);
}

//! Archives that are damaged, hostile, too large or about something else.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use tar::EntryType;

use crate::logs::*;
use crate::packing::*;
use crate::running::*;
use crate::support::audit::SECRET;
use crate::support::{command, compressed, gzipped, peak_memory};

const LOG: &str = "kube-apiserver.log";

/// A healthy log, and then a file that does not compress.
fn healthy() -> [Member; 2] {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(20_000).collect();
    [
        file(LOG, start(0, "v1.30.0") + &ready(1)),
        file("core", noise),
    ]
}

fn refusal_of(archive: impl AsRef<[u8]>) -> String {
    let folder = Folder::new();
    refusal(&["report", &save(&folder, "bundle", archive)])
}

#[test]
fn an_archive_that_is_cut_anywhere_is_refused() {
    let subjects = [
        "tar archive",
        "gzip stream",
        "xz stream",
        "zstd stream",
        "bzip2 stream",
        "zip archive",
    ];
    for (format, subject) in FORMATS.into_iter().zip(subjects) {
        let whole = packed(format, &healthy());
        // A tar that is cut at 1,024 ends between two members.
        let last = whole.len() - if format == "tar" { 1024 } else { 1 };
        for length in [600, 1024, 1100, whole.len() / 2, last] {
            let words = format!("bundle: the {subject} is cut short");
            assert_says(&refusal_of(&whole[..length]), &[&words]);
        }
    }
}

#[test]
fn a_changed_byte_is_noticed() {
    for (format, at, subject) in [
        ("tar", 1030, "tar archive"),
        ("tar.gz", 15_000, "gzip stream"),
        ("tar.xz", 15_000, "xz stream"),
        ("tar.zst", 15_000, "zstd stream"),
        ("tar.bz2", 15_000, "bzip2 stream"),
        ("zip", 100, "zip archive"),
    ] {
        let mut archive = packed(format, &healthy());
        archive[at] ^= 1;
        assert_says(
            &refusal_of(archive),
            &[&format!("the {subject} is damaged")],
        );
    }
}

#[test]
fn a_cut_archive_beside_a_log_gives_a_warning() {
    for format in FORMATS {
        let (folder, whole) = (Folder::new(), packed(format, &healthy()));
        let members = [
            file(LOG, fatal(0, "gone")),
            file(&format!("cut.{format}"), &whole[..5000]),
        ];
        save(&folder, &format!("cut.{format}"), &whole[..5000]);
        let outer = save(&folder, "outer.tar", packed("tar", &members));
        for (given, warnings) in [(outer, 1), (folder.path(""), 2)] {
            let ran = run(&["report", &given]);
            assert_says(&ran.stdout, &["died: other gone"]);
            assert_says(
                &ran.stderr,
                &["not searched:", "/cut.", "is cut short"].repeat(warnings),
            );
        }
    }
}

#[test]
fn an_encrypted_zip_is_called_so() {
    let mut zip = packed("zip", &[file(LOG, fatal(0, "gone"))]);
    let entry = memchr::memmem::rfind(&zip, b"PK\x01\x02").unwrap();
    zip[entry + 8] |= 1;
    assert_says(
        &refusal_of(zip),
        &["bundle/kube-apiserver.log: it is encrypted"],
    );
}

#[test]
fn an_archive_without_an_apiserver_log_says_what_it_holds() {
    for names in [
        &["a.txt", "b.txt"][..],
        &["log/kubelet.log"],
        &["ns_web_1/nginx/0.log"],
    ] {
        let members: Vec<_> = names
            .iter()
            .map(|name| file(name, tls(0, "10.0.0.1")))
            .collect();
        let words = [&["no file in it is an apiserver's log"], names].concat();
        assert_says(&refusal_of(packed("tar.gz", &members)), &words);
    }
    for format in FORMATS {
        let folder = Folder::new();
        let empty = save(&folder, &format!("a.{format}"), packed(format, &[]));
        assert_says(&refusal(&["report", &empty]), &["holds no files"]);
    }
    assert_says(
        &refusal_of(packed("zip", &[file("a.txt", "hello\n")])),
        &["error:", "a.txt: no line"],
    );
}

#[test]
fn names_and_links_never_reach_this_machines_files() {
    let folder = Folder::new();
    let secret = folder.write("host/kube-apiserver.log", &fatal(0, "the host's own"));
    let links = [
        symbolic_link("a/kube-apiserver.log", &secret),
        symbolic_link("b/kube-apiserver.log", "../../host/kube-apiserver.log"),
        hard_link("c/kube-apiserver.log", &secret),
    ];
    let archive = save(&folder, "a.tar", packed("tar", &links));
    assert_says(&refusal(&["report", &archive]), &["only links"]);

    let names = [
        "../up/kube-apiserver.log",
        &secret,
        "\x1b[2J\n/kube-apiserver.log",
    ];
    let members = names.map(|name| file(name, start(0, "v1.30.0")));
    save(
        &folder,
        "a.tar",
        packed("tar", &[&members[..], &links[..1]].concat()),
    );
    let before = files_under(folder.path(""));
    let ran = Ran::of(
        command()
            .args(["report", "--format=json", &archive])
            .current_dir(folder.path("host"))
            .env("TMPDIR", folder.path("host")),
    );
    let labels = [
        "a.tar/up/kube-apiserver.log",
        &format!("a.tar{secret}"),
        "a.tar/\u{fffd}[2J /kube-apiserver.log",
    ];
    assert!(
        labels.iter().all(|label| ran.stdout.contains(label)),
        "{ran:?}"
    );
    assert!(
        !ran.stdout.contains("\\u001b") && !ran.stdout.contains("host's own"),
        "{ran:?}"
    );
    assert_eq!(files_under(folder.path("")), before);
    assert_eq!(
        fs::read_to_string(secret).unwrap(),
        fatal(0, "the host's own")
    );
}

#[test]
fn names_headers_logs_and_their_sizes_have_limits() {
    let long = file(&format!("{}{LOG}", "a/".repeat(600)), ready(0));
    assert_says(
        &refusal_of(packed("tar", &[long])),
        &["longer than 1024 bytes"],
    );
    let endless = file(&"a".repeat(5 << 20), "");
    assert_says(
        &refusal_of(packed("tar.gz", &[endless])),
        &["4 MiB of headers"],
    );
    let many: Vec<_> = (0..10_001)
        .map(|at| file(&format!("{at}/{LOG}"), ""))
        .collect();
    assert_says(&refusal_of(packed("tar", &many)), &["over 10000 logs"]);
    let huge = tar_header(LOG, EntryType::Regular, 9 << 30);
    assert_says(
        &refusal_of([&huge.as_bytes()[..], &[b'\n'; 1024]].concat()),
        &["bundle: it needs over"],
    );
}

#[test]
fn a_window_that_is_too_large_is_refused() {
    // A frame's header that asks for 1 GiB.
    let zstd = b"\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00";
    assert_says(
        &refusal_of(zstd),
        &["the zstd stream needs a window of over 64 MiB"],
    );
    // The first block's header has the dictionary's size at 16, and then its own checksum.
    let mut xz = compressed("xz", ready(0));
    xz[16] = 36;
    let checksum = rawzip::crc32(&xz[12..20]);
    xz[20..24].copy_from_slice(&checksum.to_le_bytes());
    assert_says(
        &refusal_of(xz),
        &["the xz stream needs a window of over 64 MiB"],
    );
}

#[test]
fn a_temporary_directory_that_cannot_be_used_is_named() {
    let folder = Folder::new();
    let archive = save(&folder, "a.zip", packed("zip", &healthy()));
    let ran = Ran::of(
        command()
            .args(["report", &archive])
            .env("TMPDIR", folder.path("absent")),
    );
    assert_eq!((ran.code, ran.stdout.as_str()), (1, ""));
    assert_says(
        &ran.stderr,
        &["a.zip", "temporary directory", "absent", "TMPDIR"],
    );
}

#[test]
fn the_temporary_file_does_not_show_an_audit_events_body() {
    let folder = Folder::new();
    let event = format!(
        r#"{{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1","requestObject":{{"data":"{SECRET}"}}}}"#
    );
    let archive = save(
        &folder,
        "a.tgz",
        packed("tar.gz", &[file("audit.log", &event)]),
    );
    let mut child = command()
        .args(["replay", &archive, "-"])
        .env("TMPDIR", folder.path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    // It is more than a pipe holds, so the search has ended when it is written.
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(ready(0).repeat(10_000).as_bytes()).unwrap();
    let open = fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap();
    let is_temporary =
        |link: &_| fs::read_link(link).is_ok_and(|to| to.starts_with(folder.path("")));
    let mut open = open.map(|entry| entry.unwrap().path());
    let stored = fs::read(open.find(is_temporary).unwrap()).unwrap();
    drop(stdin);
    assert!(child.wait().unwrap().success());
    assert_eq!(stored.len(), event.len());
    assert!(!String::from_utf8_lossy(&stored).contains(SECRET));
}

#[test]
fn a_bomb_takes_no_more_memory_than_a_small_archive() {
    let folder = Folder::new();
    let peak = |mebibytes: usize| {
        let member = |name| {
            let header = tar_header(name, EntryType::Regular, (mebibytes as u64) << 20);
            [
                gzipped(header.as_bytes()),
                gzipped(vec![b'x'; 1 << 20]).repeat(mebibytes),
            ]
            .concat()
        };
        let crowd = gzipped(
            tar_header("a", EntryType::Regular, 0)
                .as_bytes()
                .repeat(1000),
        );
        let end = packed("tar.gz", &healthy());
        let bomb = [
            member("kube-apiserver.log.1"),
            member("core"),
            crowd.repeat(mebibytes),
            end,
        ];
        let archive = save(&folder, "bomb", bomb.concat());
        let mut child = command()
            .args(["replay", &archive, "-"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        // It is more than a pipe holds, and "stdin" sorts after the archive's path.
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(ready(0).repeat(10_000).as_bytes()).unwrap();
        let peak = peak_memory(child.id());
        drop(stdin);
        assert!(child.wait().unwrap().success());
        peak
    };
    let (small, large) = (peak(4), peak(256));
    assert!(large < small + 4.0, "{small} MiB grew to {large} MiB");
}

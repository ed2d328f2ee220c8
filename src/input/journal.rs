//! Follows a systemd unit through `journalctl`.

use std::io::{self, ErrorKind, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use super::fault::ReadFault;
use super::piece::Piece;
use super::stream::{JOURNAL, StreamFinder, StreamSender, pump};
use super::wake::Doorbell;
use crate::bytes::{Text, printable, recycle};
use crate::labels::ReadFaultKind;
use crate::time::{Clock, Micros};

const RESTART_DELAY: Duration = Duration::from_secs(2);
/// Far above journald's own limit on a line. A longer entry is handed on in parts.
const LONGEST_ENTRY: usize = 4 << 20;

pub(super) fn finder(
    unit: String,
    starts_at_end: bool,
    doorbell: &Doorbell,
    clock: &Clock,
) -> StreamFinder {
    let (name, muted_before) = (printable(&unit), starts_at_end.then(|| clock.wall()));
    let clock = clock.clone();
    StreamFinder {
        description: format!("journal unit {name}"),
        name,
        kind: JOURNAL,
        doorbell: doorbell.clone(),
        produce: Some(Box::new(move |cursor, sender| {
            follow(&unit, cursor, muted_before, sender, &clock)
        })),
    }
}

/// Reads `unit` from after `cursor`, for ever. Entries older than `muted_before` are muted.
fn follow(
    unit: &str,
    cursor: Option<String>,
    muted_before: Option<Micros>,
    sender: &StreamSender,
    clock: &Clock,
) -> ! {
    let mut entries = Entries {
        cursor,
        resumption: Resumption::Done,
        muted_before,
        unfinished: Vec::new(),
        sender,
        clock,
    };
    loop {
        let fault = match catch_up_and_follow(unit, &mut entries) {
            Ok(complaint) if complaint.contains("permission") => ReadFault::new(
                ReadFaultKind::Permission,
                format_args!("journal unit {unit}"),
                "permission denied; run as root or in the group systemd-journal",
            ),
            Ok(complaint) => {
                if complaint.contains("Failed to seek to cursor") && entries.cursor.take().is_some()
                {
                    sender.mark(Piece::Gap);
                    entries.muted_before = Some(clock.wall());
                }
                ReadFault::new(
                    ReadFaultKind::Io,
                    format_args!("journal unit {unit}"),
                    format_args!("journalctl stopped: {complaint}"),
                )
            }
            Err(error) => {
                let kind = if error.kind() == ErrorKind::NotFound {
                    ReadFaultKind::Missing
                } else {
                    ReadFaultKind::Io
                };
                ReadFault::new(
                    kind,
                    format_args!("journal unit {unit}"),
                    format_args!("cannot run journalctl: {error}"),
                )
            }
        };
        sender.stalled(fault);
        thread::sleep(RESTART_DELAY);
    }
}

/// Returns what journalctl said before it stopped. It stops by itself when we exit.
///
/// `--follow` shows only the latest boot, so what earlier ones logged is read without it.
/// `--merge` would show those too, but with the journals of other machines.
fn catch_up_and_follow(unit: &str, entries: &mut Entries) -> io::Result<String> {
    entries.resumption = match entries.cursor {
        Some(_) => Resumption::CursorMustCome,
        None => Resumption::Done,
    };
    let (mut status, mut complaint) = run_journalctl(unit, &[], entries)?;
    if status.success() {
        if entries.resumption == Resumption::Done && entries.cursor.is_some() {
            entries.resumption = Resumption::CursorMayCome;
        }
        (status, complaint) = run_journalctl(unit, &["--follow", "--no-tail"], entries)?;
    }
    Ok(if complaint.is_empty() {
        status.to_string()
    } else {
        complaint
    })
}

/// Returns its exit status and the start of its standard error.
fn run_journalctl(
    unit: &str,
    flags: &[&str],
    entries: &mut Entries,
) -> io::Result<(ExitStatus, String)> {
    let mut command = Command::new("journalctl");
    command
        .arg(format!("--unit={unit}"))
        .args(["--output=json", "--all", "--no-pager"])
        .args(flags);
    // `--after-cursor` drops an entry unseen when the cursor's own has been vacuumed.
    command.args(
        entries
            .cursor
            .as_ref()
            .map(|cursor| format!("--cursor={cursor}")),
    );
    let mut child = command
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let (Some(output), Some(mut errors)) = (child.stdout.take(), child.stderr.take()) else {
        return Err(io::Error::other("it has no pipes"));
    };
    let complaint = thread::Builder::new().spawn(move || {
        let mut start = Vec::new();
        _ = errors.by_ref().take(1024).read_to_end(&mut start);
        _ = io::copy(&mut errors, &mut io::sink());
        start
            .lossy()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    });
    entries.unfinished.clear();
    let outcome = pump(output, |bytes| entries.feed(bytes));
    if outcome.is_err() {
        _ = child.kill();
    }
    let status = child.wait()?;
    outcome?;
    Ok((status, complaint?.join().unwrap_or_default()))
}

/// What the next entry says about the cursor.
#[derive(Clone, Copy, PartialEq)]
enum Resumption {
    /// Unless it is the cursor's own, entries were vacuumed.
    CursorMustCome,
    /// All up to the cursor was just read. Its entry comes again only if it is of this boot.
    CursorMayCome,
    Done,
}

/// Hands on whole entries only, so that a cursor always stands for all that was handed on.
struct Entries<'a> {
    cursor: Option<String>,
    resumption: Resumption,
    muted_before: Option<Micros>,
    unfinished: Vec<u8>,
    sender: &'a StreamSender,
    clock: &'a Clock,
}

impl Entries<'_> {
    fn feed(&mut self, bytes: &[u8]) {
        let mut pending = std::mem::take(&mut self.unfinished);
        let (whole, rest) =
            bytes.split_at(memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1));
        pending.extend_from_slice(whole);
        if !whole.is_empty() || pending.len() > LONGEST_ENTRY {
            self.hand_on(&pending);
            recycle(&mut pending);
        }
        pending.extend_from_slice(rest);
        self.unfinished = pending;
    }

    fn hand_on(&mut self, mut entries: &[u8]) {
        // A clock that was set back would mute new entries too.
        self.muted_before
            .take_if(|start| *start > self.clock.wall());
        while !entries.is_empty()
            && (self.resumption != Resumption::Done || self.muted_before.is_some())
        {
            let (first, rest) = entries.split_at(entries.len().min(entries.until(b'\n').len() + 1));
            if self.resumption != Resumption::Done {
                let Some(cursor) = field(first, "__CURSOR") else {
                    entries = rest;
                    continue;
                };
                let resumption = std::mem::replace(&mut self.resumption, Resumption::Done);
                if Some(cursor) != self.cursor.as_ref().map(String::as_bytes) {
                    if resumption == Resumption::CursorMustCome {
                        self.sender.mark(Piece::Gap);
                    }
                    continue;
                }
            } else if field(first, "__REALTIME_TIMESTAMP").and_then(Text::number)
                < self.muted_before
            {
                self.emit(first);
            } else {
                self.muted_before = None;
                continue;
            }
            entries = rest;
        }
        if !entries.is_empty() {
            self.emit(entries);
        }
    }

    fn emit(&mut self, bytes: &[u8]) {
        if let Some(cursor) = bytes
            .rsplit(|&byte| byte == b'\n')
            .find_map(|entry| field(entry, "__CURSOR"))
        {
            self.cursor = Some(cursor.lossy().into_owned());
        }
        (self.sender).bytes(bytes, self.muted_before.is_some(), self.cursor.clone());
    }
}

/// A quotation mark inside a message is escaped, so a message cannot pose as a field.
fn field<'a>(entry: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let value = entry
        .after(&format!("\"{name}\""))?
        .trim_ascii_start()
        .skip(":")?;
    Some(value.trim_ascii_start().skip("\"")?.until(b'"'))
}

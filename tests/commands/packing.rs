//! Archives to order, with any names at all.

use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use rawzip::{CompressionMethod, ZipArchiveWriter};
use tar::{EntryType, Header};

use crate::logs::{EPOCH, Folder};
use crate::support::compressed;

pub const FORMATS: [&str; 6] = ["tar", "tar.gz", "tar.xz", "tar.zst", "tar.bz2", "zip"];

#[derive(Clone)]
pub struct Member {
    name: String,
    kind: EntryType,
    /// A file's content, or a link's target.
    bytes: Vec<u8>,
    modified: i64,
}

pub fn file(name: &str, bytes: impl AsRef<[u8]>) -> Member {
    Member {
        name: name.to_owned(),
        kind: EntryType::Regular,
        bytes: bytes.as_ref().to_vec(),
        modified: EPOCH,
    }
}

pub fn symbolic_link(name: &str, target: &str) -> Member {
    Member {
        kind: EntryType::Symlink,
        ..file(name, target)
    }
}

pub fn hard_link(name: &str, target: &str) -> Member {
    Member {
        kind: EntryType::Link,
        ..file(name, target)
    }
}

impl Member {
    pub fn modified(self, modified: i64) -> Self {
        Self { modified, ..self }
    }
}

/// The folder's files and links, in the reverse of the order in which a directory is searched.
pub fn members_of(folder: &Folder) -> Vec<Member> {
    let root = folder.path("");
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter();
    let mut members = Vec::new();
    for entry in entries.map(Result::unwrap) {
        let name = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
        if let Ok(target) = fs::read_link(entry.path()) {
            members.push(Member {
                kind: EntryType::Symlink,
                ..file(name, target.as_os_str().as_bytes())
            });
        } else if entry.file_type().is_file() {
            members.push(file(name, fs::read(entry.path()).unwrap()));
        }
    }
    members.reverse();
    members
}

/// `format` is one of [`FORMATS`].
pub fn packed(format: &str, members: &[Member]) -> Vec<u8> {
    match format.split_once('.') {
        Some((inner, extension)) => compressed(extension, packed(inner, members)),
        None if format == "zip" => zip(members),
        None => {
            let mut archive: Vec<u8> = members.iter().flat_map(tar_entry).collect();
            archive.extend([0; 1024]);
            archive
        }
    }
}

pub fn tar_header(name: &str, kind: EntryType, size: u64) -> Header {
    let mut header = Header::new_gnu();
    // `set_path` would refuse a hostile name.
    let length = name.len().min(100);
    header.as_old_mut().name[..length].copy_from_slice(&name.as_bytes()[..length]);
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header
}

fn tar_entry(member: &Member) -> Vec<u8> {
    let mut blocks = Vec::new();
    let mut add = |kind, bytes: &[u8]| {
        let mut header = tar_header(&member.name, kind, bytes.len() as u64);
        header.set_mtime(member.modified.cast_unsigned());
        header.set_cksum();
        blocks.extend(header.as_bytes().iter().chain(bytes));
        blocks.resize(blocks.len().next_multiple_of(512), 0);
    };
    if member.name.len() > 100 {
        add(EntryType::GNULongName, member.name.as_bytes());
    }
    if member.kind.is_file() {
        add(member.kind, &member.bytes);
    } else {
        add(EntryType::GNULongLink, &member.bytes);
        add(member.kind, &[]);
    }
    blocks
}

fn zip(members: &[Member]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut bytes);
    for member in members {
        let mode = if member.kind.is_symlink() {
            0o120_777
        } else {
            0o100_644
        };
        let (mut entry, config) = archive
            .new_file(member.name.as_str())
            .compression_method(CompressionMethod::DEFLATE)
            .last_modified(rawzip::time::UtcDateTime::from_unix(member.modified))
            .unix_permissions(mode)
            .start()
            .unwrap();
        let mut writer = config.wrap(flate2::write::DeflateEncoder::new(
            &mut entry,
            Default::default(),
        ));
        writer.write_all(&member.bytes).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

/// Returns the path.
pub fn save(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>) -> String {
    let path = folder.write(name, "");
    fs::write(&path, bytes).unwrap();
    path
}

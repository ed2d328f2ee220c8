//! What happens to log files on a node.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use flate2::{Compression, write::GzEncoder};

pub const COMPRESSIONS: [&str; 4] = ["gz", "xz", "zst", "bz2"];

/// Opens a log to append to it, and first creates it and its directories if they are missing.
pub fn open(path: &Path) -> File {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    File::options()
        .create(true)
        .append(true)
        .open(path)
        .unwrap()
}

pub fn append(path: &Path, text: impl AsRef<[u8]>) {
    open(path).write_all(text.as_ref()).unwrap();
}

pub fn gzipped(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// `extension` is one of [`COMPRESSIONS`].
pub fn compressed(extension: &str, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let bytes = bytes.as_ref();
    match extension {
        "gz" => gzipped(bytes),
        "xz" => {
            let options = lzma_rust2::XzOptions::with_preset(1);
            let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), options).unwrap();
            encoder.write_all(bytes).unwrap();
            encoder.finish().unwrap()
        }
        "zst" => {
            ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
        }
        "bz2" => {
            let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
            encoder.write_all(bytes).unwrap();
            encoder.finish().unwrap()
        }
        _ => panic!("{extension} is no compression"),
    }
}

pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

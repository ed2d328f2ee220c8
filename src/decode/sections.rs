//! The sections of `minikube logs`, which sorts an apiserver's containers by their ids and not by their times.

use super::component::Component;
use crate::bytes::Text;
use crate::repair::paste;

/// The first section begins within this much of the file.
const OPENING_BYTES: usize = 4096;
/// klog's header has no year, so two dates that are this many months apart have New Year between them.
const HALF_A_YEAR: i64 = 6;

/// What stands between `==> ` and ` <==`.
pub(super) fn title(line: &[u8]) -> Option<&[u8]> {
    let (marks, title) = line.cut("==> ")?;
    let is_opening = marks.iter().all(|byte| b"*> \t\xef\xbb\xbf".contains(byte));
    title
        .trim_ascii_end()
        .strip_suffix(b" <==")
        .filter(|_| is_opening)
}

/// Whether a file that begins with these bytes has a section before any record.
pub(crate) fn has_sections(start: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(&start[..start.len().min(OPENING_BYTES)]);
    let text = paste::undecorated(text.as_bytes());
    let before_records = paste::split_at_header(&text).map_or(&text[..], |(before, _)| before);
    before_records
        .split(|&byte| byte == b'\n')
        .any(|line| title(line).is_some())
}

/// The `file` in parts, of which each but the first is another container's. The oldest comes first.
pub(crate) fn by_container(file: &[u8]) -> Vec<Vec<u8>> {
    let (text, ..) = encoding_rs::UTF_8.decode(file);
    let text = paste::undecorated(text.as_bytes());
    let (mut others, mut containers) = (Vec::new(), Vec::<(&[u8], Vec<u8>)>::new());
    let mut is_in_container = false;
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if let Some(title) = title(line) {
            let id = title
                .cut(" [")
                .filter(|(name, _)| Component::of(name) == Component::Apiserver);
            containers.extend(id.map(|(_, id)| (id.until(b']'), Vec::new())));
            is_in_container = id.is_some();
        }
        match containers.last_mut().filter(|_| is_in_container) {
            Some((_, lines)) => lines.extend_from_slice(line),
            None => others.extend_from_slice(line),
        }
    }
    if containers.len() < 2 {
        return vec![file.to_vec()];
    }
    let months = containers.iter().filter_map(|(_, lines)| first_time(lines));
    let latest_month = months.map(|(month, _)| month).max().unwrap_or(0);
    containers.sort_by_cached_key(|(id, lines)| {
        let time = first_time(lines)
            .map(|(month, rest)| (latest_month - month > HALF_A_YEAR, month, rest.to_vec()));
        // A container that only refused its flags has no time, and failed last unless another one runs.
        (is_running(id, &others), time.is_none(), time)
    });
    let mut parts: Vec<_> = containers.into_iter().map(|(_, lines)| lines).collect();
    others.push(b'\n');
    parts[0].splice(..0, others);
    parts
}

/// The month of the first header in `lines`, and the rest of its time as text.
fn first_time(lines: &[u8]) -> Option<(i64, &[u8])> {
    let mut lines = lines.split(|&byte| byte == b'\n');
    let (_, header) = lines.find_map(paste::split_at_header)?;
    Some((
        header.get(1..3)?.number()?,
        header.get(3.."I0102 15:04:05.000000".len())?,
    ))
}

/// By the table in the section `container status`, which has the first 13 digits of each id.
fn is_running(id: &[u8], sections: &[u8]) -> bool {
    let id = id[..id.len().min(12)].lossy();
    let mut rows = sections.split(|&byte| byte == b'\n');
    !id.is_empty() && rows.any(|row| row.trim_ascii_start().begins(&id) && row.has(" Running "))
}

//! Plants a secret in an audit event, and searches for it in whatever the exporter writes or serves.

use std::fs;
use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use flate2::read::MultiGzDecoder;

use super::audit::{Event, ROBOT, SECRET};
use super::{Exporter, PAGES};

/// How many bytes of the secret count as a leak.
const TELLING: usize = 9;

/// The cases of a property test. `SECRET_SEED` gives others than the usual ones.
pub fn seeds(count: u64) -> impl Iterator<Item = u64> {
    let first = std::env::var("SECRET_SEED").map_or(0, |seed| seed.parse().unwrap());
    first..first + count
}

/// An event with the secret in both bodies, in one to six pieces that are cut anywhere.
pub fn event_in_pieces(rng: &mut Rng) -> Vec<String> {
    let mut event = Event::now(ROBOT)
        .with_bodies(rng.usize(1..3000))
        .to_string();
    // Real bodies are mostly one long string.
    event = event.replacen(SECRET, &SECRET.repeat(rng.usize(1..200)), 1);
    let mut cuts = Vec::from_iter((0..rng.usize(0..6)).map(|_| rng.usize(1..event.len())));
    cuts.extend([0, event.len()]);
    cuts.sort();
    cuts.dedup();
    cuts.windows(2)
        .map(|cut| event[cut[0]..cut[1]].to_owned())
        .collect()
}

/// Whether `bytes` hold a part of the secret: as it is or gzipped, as text or in base64.
pub fn has_secret(bytes: &[u8]) -> bool {
    let mut all = bytes.to_vec();
    // What comes before any damage is searched too.
    _ = MultiGzDecoder::new(bytes).read_to_end(&mut all);
    SECRET.as_bytes().windows(TELLING).any(|part| {
        let forms = [part, &BASE64_STANDARD.encode(part).into_bytes()].map(<[u8]>::to_vec);
        forms
            .iter()
            .any(|form| memchr::memmem::find(&all, form).is_some())
    })
}

/// The names of the files under `directory` that hold the secret.
pub fn files_with_secret(directory: &Path) -> Vec<String> {
    let files = walkdir::WalkDir::new(directory).into_iter().flatten();
    let leaking = files.filter(|file| fs::read(file.path()).is_ok_and(|bytes| has_secret(&bytes)));
    leaking
        .map(|file| file.file_name().display().to_string())
        .collect()
}

/// The places that hold the secret, among all that `exporter` serves, logs and has saved in `state`.
pub fn leaks(exporter: &Exporter, state: &Path) -> Vec<String> {
    // The scrape comes first, because it makes a save.
    let paths = ["/metrics"].into_iter().chain(PAGES);
    let served = Vec::from_iter(paths.map(|path| (path, exporter.get(path).1)));
    let texts = served.into_iter().chain([("its log", exporter.stderr())]);
    let leaking = texts.filter(|(_, text)| has_secret(text.as_bytes()));
    let mut places = Vec::from_iter(leaking.map(|(place, _)| place.to_owned()));
    places.extend(files_with_secret(state));
    places
}

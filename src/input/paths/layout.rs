//! What a path says about a log file: whose it is, and where it stands among its rotations.

use std::cmp::Reverse;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use once_cell::sync::Lazy;
use regex::Regex;

use crate::bytes::Text;
use crate::input::compression::{Compression, first_bytes};
use crate::time::{Micros, since_epoch};

/// As in Linux, a longer chain of links is a loop.
const MOST_LINKS: usize = 40;
/// Enough of a file for [`leading_time`].
pub(in crate::input) const TIME_BYTES: u64 = 64;
pub(in crate::input) const APISERVER_CONTAINER: &str = "kube-apiserver";

/// A file's place among its rotations. Older ones sort first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::input) enum Age {
    Numbered(Reverse<u32>),
    Dated(String),
    Live,
}

/// A file's name, taken apart.
#[derive(Debug, PartialEq)]
pub(in crate::input) struct FileName {
    /// The name of the live file.
    pub base: String,
    pub age: Age,
    /// As its extension claims.
    pub compression: Option<Compression>,
}

impl FileName {
    pub(in crate::input) fn parse(name: &str) -> Self {
        // kubelet's `.20260102-150405`, logrotate's `-20260102`, and lumberjack's `-2026-01-02T15-04-05.000`.
        static DATED: Lazy<Regex> = Lazy::new(|| {
            let suffix = r"[.-]([0-9]{8}(?:-?[0-9]{2,10})?|[0-9]{4}-[0-9]{2}-[0-9]{2})()";
            let infix = r"-([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9.-]{12})(\.[a-z]+)";
            Regex::new(&format!("(?:{suffix}|{infix})$")).expect("the pattern is valid")
        });
        let (plain, extension) = name.rsplit_once('.').unwrap_or_default();
        let compression = Compression::of_extension(extension).filter(|_| !plain.is_empty());
        let name = if compression.is_some() { plain } else { name };
        let may_be_dated = name.bytes().filter(u8::is_ascii_digit).count() >= 8;
        let dated = may_be_dated.then(|| DATED.captures(name)).flatten();
        let (base, age) = if let Some((whole, [date, extension])) =
            dated.map(|found| found.extract())
            && whole.len() < name.len()
        {
            (
                format!("{}{extension}", &name[..name.len() - whole.len()]),
                Age::Dated(date.to_owned()),
            )
        } else if let Some((base, number)) = name.rsplit_once('.')
            // `apiserver-1.34` and `node-10.0.0.1` are not rotations.
            && base.ends_with(|last: char| !last.is_ascii_digit())
            && let Some(number) = small_number(number)
        {
            (base.to_owned(), Age::Numbered(Reverse(number)))
        } else {
            (name.to_owned(), Age::Live)
        };
        Self {
            base,
            age,
            compression,
        }
    }

    pub(in crate::input) fn of(path: &Path) -> Self {
        Self::parse(&path.file_name().unwrap_or_default().to_string_lossy())
    }

    /// The `N` of kubelet's `N.log`, which counts the container's restarts.
    pub(in crate::input) fn restart(&self) -> Option<u32> {
        small_number(self.base.strip_suffix(".log")?)
    }
}

fn small_number(text: &str) -> Option<u32> {
    u32::try_from(text.as_bytes().number()?).ok()
}

/// The files that one writer, or one pod's container, has written in turn.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Home {
    pub directory: PathBuf,
    /// The live file's name. `None` stands for every `N.log` in a directory of kubelet's.
    pub base: Option<String>,
}

impl Home {
    /// In kubelet's layout.
    pub(in crate::input) fn pod_uid(&self) -> Option<&str> {
        let [_, _, uid] = pod_of(&self.directory).filter(|_| self.base.is_none())?;
        Some(uid)
    }

    /// The live file, or kubelet's directory.
    pub(in crate::input) fn path(&self) -> PathBuf {
        let mut path = self.directory.clone();
        path.extend(&self.base);
        path
    }

    /// Where it leads now, since a link may have taken its directory's place.
    pub(in crate::input) fn resolved(&self) -> Option<Self> {
        Some(Self {
            directory: fs::canonicalize(&self.directory).ok()?,
            base: self.base.clone(),
        })
    }

    /// Whether the two differ at most in where their tree is mounted.
    pub(in crate::input) fn may_have_moved_to(&self, other: &Self) -> bool {
        let (own, others) = (
            self.directory.components().rev(),
            other.directory.components().rev(),
        );
        self.base == other.base && (self.base.is_some() || own.take(2).eq(others.take(2)))
    }
}

/// A path with its links followed.
#[derive(Debug)]
pub(in crate::input) struct Located {
    pub home: Home,
    pub name: FileName,
    /// `namespace/pod`, in kubelet's layout.
    pub pod: Option<String>,
}

impl Located {
    /// Links may dangle, as they do in the middle of a rotation.
    pub(in crate::input) fn of(path: &Path) -> Self {
        let mut located = Self::without_following(path);
        for link in links(path) {
            // Under Docker, kubelet's file is a link too.
            if located.pod.is_some() {
                break;
            }
            located = Self::without_following(&link);
        }
        located
    }

    pub(in crate::input) fn without_following(path: &Path) -> Self {
        let parent = path
            .parent()
            .filter(|parent| !parent.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let directory = fs::canonicalize(parent).or_else(|_| std::path::absolute(parent));
        let directory = directory.unwrap_or_else(|_| parent.to_owned());
        Self::within(directory, FileName::of(path))
    }

    /// Asks nothing of the file system.
    pub(in crate::input) fn within(directory: PathBuf, name: FileName) -> Self {
        let pod = name.restart().and_then(|_| pod_of(&directory));
        let pod = pod.map(|[namespace, pod, _]| format!("{namespace}/{pod}"));
        let base = pod.is_none().then(|| name.base.clone());
        Self {
            home: Home { directory, base },
            name,
            pod,
        }
    }

    /// The `apiserver` label. `path` is the file as the user named it.
    pub(in crate::input) fn label(&self, path: &Path, given: Option<&str>) -> String {
        let label = self.pod.as_deref().or(given).map(str::to_owned);
        let label = label.unwrap_or_else(|| {
            path.with_file_name(FileName::of(path).base)
                .display()
                .to_string()
        });
        crate::bytes::printable(&label)
    }

    /// Whether it is another container of the apiserver's pod, which would share its label.
    pub(in crate::input) fn is_sidecar(&self) -> bool {
        let directory = &self.home.directory;
        self.pod.is_some()
            && !directory.ends_with(APISERVER_CONTAINER)
            && directory.with_file_name(APISERVER_CONTAINER).is_dir()
    }
}

/// Each path that `path` leads to in turn, if it is a link.
pub(in crate::input) fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &Path| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(follow(path), move |link| follow(link)).take(MOST_LINKS)
}

/// The device and inode numbers, which all names of one file share.
pub(in crate::input) fn inode_of(path: &Path) -> Option<(u64, u64)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.dev(), metadata.ino()))
}

/// Reads `NAMESPACE_POD_UID/CONTAINER`. None of the three may hold an underscore.
fn pod_of(container: &Path) -> Option<[&str; 3]> {
    let name = container.parent()?.file_name()?.to_str()?;
    match name.split('_').collect::<Vec<_>>()[..] {
        [namespace, pod, uid]
            if ![namespace, pod, uid].contains(&"") && !namespace.contains('.') =>
        {
            Some([namespace, pod, uid])
        }
        _ => None,
    }
}

/// A time in the file's life, for putting pod directories in order. A copied tree keeps the
/// container runtime's timestamps, but not its files' times.
pub(in crate::input) fn written_around(path: &Path) -> Micros {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => first_bytes(path, TIME_BYTES)
            .and_then(|start| leading_time(&start))
            .unwrap_or_else(|| metadata.modified().map_or(0, since_epoch)),
        _ => 0,
    }
}

/// The container runtime's timestamp at the `start` of a file.
pub(in crate::input) fn leading_time(start: &[u8]) -> Option<Micros> {
    let time: jiff::Timestamp = start.until(b' ').lossy().parse().ok()?;
    Some(time.as_microsecond())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotations_share_a_base_and_sort_oldest_first() {
        for names in [
            &["0.log.20260102-150405.gz", "0.log.20260102-160000", "0.log"][..],
            &["a.log.10.gz", "a.log.9.gz", "a.log.1", "a.log"],
            &["a.log-20251231.gz", "a.log-20260101", "a.log"],
            &[
                "k3s-2026-01-02T15-04-05.000.log.gz",
                "k3s-2026-01-03T01-00-00.000.log",
                "k3s.log",
            ],
            &["a.log.3.zst", "a.log.2.bz2", "a.log.1.xz", "a.log"],
            &["messages.2", "messages.1", "messages"],
        ] {
            let parsed: Vec<_> = names.iter().map(|name| FileName::parse(name)).collect();
            assert!(
                parsed
                    .iter()
                    .all(|name| name.base == names[names.len() - 1]),
                "{parsed:?}"
            );
            assert!(parsed.is_sorted_by(|a, b| a.age < b.age), "{parsed:?}");
        }
    }

    #[test]
    fn versions_addresses_and_temporary_files_are_not_rotations() {
        for name in [
            "apiserver-1.34",
            "node-10.0.0.1",
            "0.log.tmp",
            "0.log.20260102-150405.tmp",
            ".gz",
            ".1",
        ] {
            assert_eq!(
                FileName::parse(name),
                FileName {
                    base: name.to_owned(),
                    age: Age::Live,
                    compression: None
                }
            );
        }
    }

    #[test]
    fn the_label_is_the_pod_else_the_name_else_the_path() {
        let label = |path: &str, given| Located::of(Path::new(path)).label(Path::new(path), given);
        assert_eq!(
            label(
                "/none/kube-system_api-a_1f/kube-apiserver/3.log.1",
                Some("x")
            ),
            "kube-system/api-a"
        );
        assert_eq!(label("/none/api.log.1", Some("x")), "x");
        assert_eq!(label("none/api.log.2.gz", None), "none/api.log");
    }
}

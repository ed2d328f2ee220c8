//! The static pod's manifest, which exists only once a scene has written it.

use std::fs;
use std::path::{Path, PathBuf};

const KUBEADM: &str = include_str!("../manifests/kubeadm-1.34.yaml");

pub(super) fn path(root: &Path) -> PathBuf {
    root.join("manifests/kube-apiserver.yaml")
}

pub(super) fn act(root: &Path, action: &str) {
    let path = path(root);
    match action.split_once(' ').unwrap_or((action, "")) {
        ("is-kubeadms", "") => {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, KUBEADM).unwrap();
        }
        ("gains", rest) => {
            let [line, indent, text] = Vec::from_iter(rest.splitn(3, ' '))[..] else {
                panic!("{action:?} lacks a line, an indent or a text");
            };
            let old = fs::read_to_string(&path).unwrap();
            let mut lines = Vec::from_iter(old.lines());
            let new = " ".repeat(indent.parse().unwrap()) + text;
            lines.insert(line.parse::<usize>().unwrap() - 1, &new);
            fs::write(path, lines.join("\n")).unwrap();
        }
        ("is-copied", "") => _ = fs::copy(&path, path.with_extension("yaml.bak")).unwrap(),
        ("is-removed", "") => fs::remove_file(path).unwrap(),
        _ => panic!("{action:?} is nothing that happens to a manifest"),
    }
}

//! Names each log's node as the input does: by its pod, its host, its file or its folder.

use std::collections::{BTreeSet, HashMap};

use crate::detect::Program;
use crate::detect::kubelet::static_pod_of;
use crate::input::is_hosted;
use crate::problems::past::Account;

/// The words of a path that are the same on every node.
#[rustfmt::skip]
const COMMON_WORDS: &[&str] = &[
    "", "kube", "apiserver", "etcd", "kubelet", "k3s", "journal", "syslog", "messages", "previous", "current", "log",
    "logs", "txt", "json", "var", "lib", "pods", "containers", "kubernetes", "exporter", "state", "tar", "gz", "zip",
];

/// One log's account, and where it is from.
pub(crate) struct Past {
    /// Its `apiserver` label, which is a pod or a path.
    pub label: String,
    /// Where it was found, as a path.
    pub place: String,
    /// The host or the pod that its envelopes name.
    pub instance: Option<String>,
    pub program: Program,
    pub account: Account,
    /// Empty until [`name_nodes`].
    pub node: String,
}

impl Past {
    pub(crate) fn new(label: &str, program: Program, account: Account) -> Self {
        Self {
            label: label.to_owned(),
            place: label.to_owned(),
            instance: None,
            program,
            account,
            node: String::new(),
        }
    }

    /// The name that its pod or its host gives it.
    fn own_name(&mut self) -> Option<String> {
        let mut steps = self.label.rsplit('/');
        let (pod, namespace) = (steps.next()?, steps.next());
        let is_pod = |name: &str| name.starts_with("kube-apiserver-") || name.starts_with("etcd-");
        let node_of = |pod| Some(static_pod_of(pod).1?.to_owned());
        match namespace.filter(|_| is_pod(pod)) {
            Some(namespace) if !is_hosted(namespace) => return node_of(pod),
            Some(namespace) if steps.next().is_none() && !pod.contains('.') => {
                let plane = &mut self.account.chronicle.control_plane;
                if plane.is_empty() {
                    namespace.clone_into(plane);
                }
                return Some(pod.to_owned());
            }
            _ => {}
        }
        let of_kubelet = self
            .account
            .chronicle
            .subjects()
            .filter(|_| self.program == Program::Kubelet);
        let instance = self.instance.as_deref();
        let mut pods = of_kubelet.chain(instance.into_iter().flat_map(|it| it.split(['/', ' '])));
        pods.find_map(node_of).or(instance.map(str::to_owned))
    }

    fn folder(&self) -> &str {
        self.place.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// The shortest first: what is telling in its file's name, in its folder's, and then with outer folders.
    fn names_by_place(&self) -> Vec<String> {
        let is_common = |word: &str| COMMON_WORDS.contains(&word);
        let is_joint = |it: char| matches!(it, '-' | '_' | '.');
        let mut steps = self.place.rsplit('/');
        let words = steps.next().unwrap_or("").split_inclusive(is_joint);
        let file: String = words
            .filter(|word| !is_common(word.trim_end_matches(is_joint)))
            .collect();
        let mut names = Vec::from_iter(
            Some(file.trim_end_matches(is_joint).to_owned()).filter(|it| !it.is_empty()),
        );
        let mut path = String::new();
        for folder in steps.filter(|folder| !folder.split(is_joint).all(is_common)) {
            path = if path.is_empty() {
                folder.to_owned()
            } else {
                format!("{folder}/{path}")
            };
            names.push(path.clone());
        }
        names
    }
}

pub(crate) fn name_nodes(all: &mut [Past]) {
    let own = Vec::from_iter(all.iter_mut().map(Past::own_name));
    let by_place = Vec::from_iter(all.iter().map(Past::names_by_place));
    // A name tells logs apart if only one folder has it, and a folder takes the name of its only pod or host.
    let (mut folders, mut hosts) = (
        HashMap::<_, BTreeSet<_>>::new(),
        HashMap::<_, BTreeSet<_>>::new(),
    );
    for ((past, own), names) in all.iter().zip(&own).zip(&by_place) {
        for name in own.as_ref().map_or(&names[..], std::slice::from_ref) {
            let whose = own.as_ref().map_or(past.folder(), |_| &past.label);
            folders
                .entry((name, past.program))
                .or_default()
                .insert(whose);
        }
        let ends = past.place.match_indices('/').map(|(end, _)| end);
        for folder in ends.chain([0]).map(|end| &past.place[..end]) {
            hosts.entry(folder).or_default().extend(own);
        }
    }
    let names = all
        .iter()
        .zip(&own)
        .zip(&by_place)
        .map(|((past, own), names)| {
            let is_telling = |name: &&String| folders[&(*name, past.program)].len() == 1;
            let only_host = hosts
                .get(past.folder())
                .filter(|hosts| hosts.len() == 1)
                .and_then(|it| it.first().copied());
            let is_free = |host: &&String| !folders.contains_key(&(*host, past.program));
            match own {
                // Two clusters' pods can have one name, and then their labels begin with what tells them apart.
                Some(own)
                    if !is_telling(&own)
                        && past.label.matches('/').count() > 1
                        && past.instance.is_none() =>
                {
                    let outer = past.label.rsplitn(3, '/').last().unwrap_or("");
                    (format!("{outer}/{own}"), Some(outer.to_owned()))
                }
                Some(own) => (own.clone(), None),
                None => {
                    let name = only_host.filter(is_free).or(names.iter().find(is_telling));
                    (name.unwrap_or(&past.label).clone(), None)
                }
            }
        });
    let names = Vec::from_iter(names);
    for (past, (node, plane)) in all.iter_mut().zip(names) {
        past.node = node;
        if let Some(plane) = plane {
            past.account.chronicle.control_plane = plane;
        }
    }
}

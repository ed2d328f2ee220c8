//! What could be the cause of an incident, or its effect. Each program has its own rules.

mod apiserver;
mod calls;
mod etcd;
mod kubelet;
mod suspect;

pub(super) use suspect::{Clue, End, Rank, Scene, Scope, Suspect, Weight};

pub(super) fn all(scene: &Scene) -> Vec<Suspect> {
    let mut all = apiserver::suspects(scene);
    all.extend(etcd::suspects(scene));
    all.extend(kubelet::suspects(scene));
    all
}

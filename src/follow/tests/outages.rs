//! Which ends of a run are deaths, and which pods are down.

use std::fs;

use super::scene::*;
use crate::detect::FatalReason::{Hung, LivenessKill, NodeReset, OomKilled};
use crate::detect::{Answer, State};
use crate::metrics::Metric;
use crate::time::{DAY, HOUR, SECOND};
use crate::witness::Boot;

const PANIC: &str = "panic: boom";

fn hanging() -> Scene {
    let mut scene = Scene::ready();
    scene.answer(Answer::Silent, None, 11);
    assert_eq!(
        (scene.state(), scene.deaths()),
        (State::Unresponsive, vec![])
    );
    scene
}

fn set_oom_kills(scene: &mut Scene, kills: u32) {
    let uid = STATIC_POD.rsplit('_').next().unwrap();
    let pod = scene.path(&format!("cgroup/kubepods/pod{uid}"));
    fs::create_dir_all(&pod).unwrap();
    fs::write(pod.join("memory.events"), format!("oom_kill {kills}\n")).unwrap();
    scene.wait(SECOND);
}

fn ready_with_a_cgroup() -> Scene {
    let mut scene = Scene::ready();
    set_oom_kills(&mut scene, 4);
    // The search for the cgroup is repeated only so often.
    scene.answer(Answer::Ready, None, 31);
    scene
}

#[test]
fn a_frozen_apiserver_that_is_killed_has_hung() {
    let mut scene = hanging();
    scene.start(&[START]);
    assert_eq!(
        (scene.deaths(), scene.total(Metric::UncleanExits)),
        (vec![Hung], 1)
    );
}

#[test]
fn a_hang_makes_a_death_of_its_own_runs_shutdown_and_of_no_other() {
    let mut scene = hanging();
    scene.log(&[SHUTDOWN]);
    assert_eq!(scene.deaths(), [Hung]);
    scene.answer(Answer::Silent, None, 15);
    scene.start(&[START]);
    scene.log(&[SHUTDOWN]);
    assert_eq!(
        (scene.state(), scene.deaths()),
        (State::Stopped, vec![Hung])
    );
}

#[test]
fn a_hang_explains_nothing_an_hour_later() {
    for ending in [SHUTDOWN, START] {
        let mut scene = hanging();
        scene.clock.advance(HOUR);
        scene.write(&[ending]);
        scene.restart();
        assert_eq!(scene.deaths(), [], "{ending}");
    }
}

#[test]
fn an_oom_kill_needs_no_next_start_and_explains_the_hang_before_it() {
    let mut scene = ready_with_a_cgroup();
    scene.answer(Answer::Silent, None, 11);
    set_oom_kills(&mut scene, 6);
    scene.answer(Answer::Refused, None, 4);
    assert_eq!(
        (scene.state(), scene.deaths()),
        (State::Dead, vec![OomKilled])
    );
    scene.start(&[START]);
    assert_eq!(
        (scene.deaths(), scene.total(Metric::UncleanExits)),
        (vec![OomKilled], 1)
    );
}

#[test]
fn an_oom_kill_that_the_apiserver_outlives_was_a_sidecars() {
    let mut scene = ready_with_a_cgroup();
    set_oom_kills(&mut scene, 5);
    scene.wait(3 * SECOND);
    scene.log(&[CHATTER]);
    scene.start(&[START]);
    assert_eq!(
        (scene.deaths(), scene.total(Metric::UncleanExits)),
        (vec![], 1)
    );
}

#[test]
fn a_stop_is_a_death_only_if_livez_has_failed_for_long_enough() {
    for (is_live, seconds, deaths) in [
        (false, 10, 0),
        (false, 16, 1),
        (false, 80, 1),
        (true, 80, 0),
    ] {
        let mut scene = Scene::ready();
        scene.answer(failing(), Some(is_live), seconds);
        scene.log(&[SHUTDOWN]);
        assert_eq!(scene.deaths(), [LivenessKill].repeat(deaths), "{seconds} s");
    }
}

#[test]
fn a_stop_that_cannot_be_kubelets_is_no_liveness_kill() {
    let stopping = "systemd[1]: Stopping kube-apiserver.service - Kubernetes API Server...";
    let k3s =
        r#"time="2024-10-04T00:00:00Z" level=info msg="Starting k3s v1.31.1+k3s1 (452dbbc1)""#;
    for (tag, first, last, deaths) in [
        ("kube-apiserver", CHATTER, CHATTER, 1),
        ("kube-apiserver", CHATTER, stopping, 0),
        ("k3s", k3s, CHATTER, 0),
    ] {
        let mut scene = Scene::new(STATIC_POD, Some(URL));
        scene.journal_tag = Some(tag);
        scene.start(&[first, START, SERVING, CLASSES]);
        scene.answer(Answer::Ready, None, 5);
        scene.answer(failing(), Some(false), 80);
        scene.log(&[last, SHUTDOWN]);
        let state = [State::Stopped, State::Dead][deaths];
        let expected = (state, [LivenessKill].repeat(deaths));
        assert_eq!((scene.state(), scene.deaths()), expected, "{tag}: {last}");
    }
}

#[test]
fn a_liveness_kill_is_the_runs_only_death_and_names_the_check() {
    let mut scene = Scene::ready();
    scene.answer(failing(), Some(false), 80);
    scene.log(&[SHUTDOWN]);
    let death = scene.status().runs.current.kill.unwrap();
    assert_eq!(
        (scene.state(), &*death.detail),
        (State::Dead, "failing check etcd")
    );
    scene.log(&[PANIC]);
    scene.start(&[START]);
    assert_eq!(
        (scene.deaths(), scene.total(Metric::UncleanExits)),
        (vec![LivenessKill], 0)
    );
}

#[test]
fn sparse_failures_of_livez_make_a_series_but_distant_ones_do_not() {
    for (gap, deaths) in [(25 * SECOND, 1), (HOUR, 0)] {
        let mut scene = Scene::ready();
        scene.answer(failing(), Some(false), 1);
        scene.wait(gap);
        scene.answer(failing(), Some(false), 1);
        scene.wait(25 * SECOND);
        scene.log(&[SHUTDOWN]);
        assert_eq!(scene.deaths(), [LivenessKill].repeat(deaths));
    }
}

#[test]
fn only_a_deployments_pod_that_has_shut_down_is_gone_while_its_log_stays() {
    let hosted = |name| format!("tenant_{name}_{HOSTED_UID}");
    let generated = "api-5d8f7c9b64-x2k9p";
    for (pod, ending, state) in [
        (hosted(generated), SHUTDOWN, State::Unknown),
        (hosted(generated), PANIC, State::Dead),
        (hosted("api-0"), SHUTDOWN, State::Stopped),
        (
            STATIC_POD.replace("api", generated),
            SHUTDOWN,
            State::Stopped,
        ),
    ] {
        let mut scene = Scene::new(&pod, None);
        scene.start(&[START, SERVING, CLASSES]);
        scene.log(&[ending]);
        scene.wait(HOUR);
        assert_eq!(scene.state(), state, "{pod}");
        scene.start(&[START]);
        assert_eq!(scene.state(), State::Starting, "{pod}");
    }
}

#[test]
fn a_static_pod_whose_log_goes_is_awaited_for_good() {
    let mut scene = Scene::ready();
    scene.log(&[SHUTDOWN]);
    fs::remove_dir_all(scene.path("pods")).unwrap();
    scene.wait(HOUR);
    scene.restart();
    (0..3).for_each(|_| scene.wait(DAY));
    assert_eq!(scene.state(), State::Stopped);
}

#[test]
fn a_boot_is_blamed_without_further_evidence_only_for_a_log_that_is_this_nodes() {
    for (is_pod, deaths, state) in [(true, 1, State::Dead), (false, 0, State::Ready)] {
        let mut scene = Scene::ready();
        let now = scene.clock.clock().wall();
        let mut apiservers = scene.follower.apiservers.by_name.values_mut();
        let pipeline = &mut apiservers.next().unwrap().processor.pipeline;
        let kill = Boot::current(now).unwrap().kill(now, now, is_pod);
        pipeline.lifecycle_mut().note_kill(kill);
        scene.wait(10 * SECOND);
        assert_eq!(scene.deaths(), [NodeReset].repeat(deaths));
        scene.log(&[CHATTER]);
        assert_eq!(scene.state(), state);
    }
}

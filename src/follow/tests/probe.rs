//! What the probe's answers make of the state and of the time to ready.

use super::scene::*;
use crate::detect::{Answer, State};
use crate::time::{HOUR, MINUTE, SECOND};

#[test]
fn it_tells_unready_from_unresponsive_from_dead() {
    let mut scene = Scene::ready();
    scene.answer(failing(), Some(true), 1);
    assert_eq!(scene.status().current_state.failing_checks, ["etcd"]);
    scene.answer(Answer::Silent, None, 10);
    assert_eq!(scene.state(), State::Unready);
    scene.answer(Answer::Silent, None, 1);
    assert_eq!(scene.state(), State::Unresponsive);
    assert!(scene.status().current_state.failing_checks.is_empty());

    // It has recovered from the hang, so nothing says what has killed it.
    scene.answer(Answer::Ready, None, 1);
    scene.answer(Answer::Refused, None, 10);
    assert_eq!((scene.state(), scene.deaths()), (State::Dead, vec![]));
}

#[test]
fn a_start_lasts_until_the_probe_passes_whatever_the_log_suggests() {
    let mut scene = Scene::new(STATIC_POD, Some(URL));
    scene.start(&[START]);
    scene.answer(Answer::Silent, None, 12);
    assert_eq!(scene.state(), State::Starting);
    scene.log(&[SERVING, CLASSES]);
    scene.answer(failing(), None, 30);
    assert_eq!(
        (scene.state(), scene.time_to_ready()),
        (State::Starting, None)
    );
    scene.answer(Answer::Ready, None, 1);
    assert_eq!(scene.time_to_ready(), Some(44 * SECOND + SECOND / 2));
}

#[test]
fn time_that_the_probe_did_not_watch_is_no_part_of_a_start() {
    for is_clock_step in [false, true] {
        let mut scene = Scene::new(STATIC_POD, Some(URL));
        scene.start(&[START, SERVING, CLASSES]);
        scene.answer(failing(), None, 8);
        match is_clock_step {
            true => scene.clock.step(MINUTE),
            false => scene.clock.advance(MINUTE),
        }
        scene.answer(Answer::Ready, None, 1);
        assert_eq!(scene.time_to_ready(), Some(8 * SECOND + SECOND / 2));
    }
}

#[test]
fn an_apiserver_that_moves_to_another_port_is_not_dead() {
    let mut scene = Scene::ready();
    scene.log(&[SHUTDOWN]);
    scene.answer(Answer::Refused, None, 5);
    assert_eq!(scene.state(), State::Stopped);
    scene.start(&[START, &SERVING.replace("6443", "8443"), CLASSES]);
    scene.answer(Answer::Refused, None, 5);
    assert_eq!(
        (scene.state(), scene.has_reached()),
        (State::ReadyUnconfirmed, false)
    );
}

#[test]
fn an_outage_outlasts_an_exporter_that_saves_nothing() {
    let mut scene = Scene::ready();
    scene.answer(Answer::Refused, None, 30);
    scene.restart_without_state();
    scene.answer(Answer::Refused, None, 5);
    assert_eq!(scene.state(), State::Dead);
    scene.wait(2 * HOUR);
    scene.answer(Answer::Refused, None, 1);
    assert_eq!((scene.state(), scene.deaths()), (State::Dead, vec![]));
}

#[test]
fn a_port_that_never_answered_counts_only_if_the_log_names_it() {
    let hosted = &*format!("tenant_api_{HOSTED_UID}");
    for (pod, bound, url, counts) in [
        (STATIC_POD, "[::]:6443", URL, true),
        (STATIC_POD, "0.0.0.0:6443", "https://localhost:6443", true),
        (STATIC_POD, "127.0.0.1:6443", URL, true),
        (hosted, "192.0.2.1:6443", "https://192.0.2.1:6443", true),
        (STATIC_POD, "127.0.0.1:6444", URL, false),
        (STATIC_POD, "192.0.2.1:6443", URL, false),
        (STATIC_POD, "0.0.0.0:6443", "https://[::1]:6443", false),
        (STATIC_POD, "[::]:6443", "https://192.0.2.2:6443", false),
        (STATIC_POD, "[::]:6443", "https://api.example:6443", false),
        (STATIC_POD, "[::]:6443", "https://127.0.0.1:6443/a", false),
        (hosted, "[::]:6443", URL, false),
        (hosted, "127.0.0.1:6443", URL, false),
    ] {
        let mut scene = Scene::new(pod, Some(url));
        scene.start(&[START, &SERVING.replace("[::]:6443", bound), CLASSES]);
        scene.wait(MINUTE);
        scene.answer(Answer::Refused, None, 5);
        assert_eq!(scene.state() == State::Dead, counts, "{pod} {bound} {url}");
    }
}

#[test]
fn an_old_log_proves_nothing_of_a_closed_port() {
    let mut scene = Scene::new(STATIC_POD, Some(URL));
    scene.start(&[START, SERVING, CLASSES]);
    scene.wait(2 * HOUR);
    scene.answer(Answer::Refused, None, 5);
    assert!(!scene.has_reached());
}

#[test]
fn a_log_that_goes_on_disproves_the_address_for_the_rest_of_the_run() {
    let mut scene = Scene::new(STATIC_POD, Some(URL));
    scene.start(&[START, SERVING, CLASSES]);
    scene.answer(Answer::Refused, None, 5);
    scene.log(&[CHATTER]);
    scene.answer(Answer::Refused, None, 1);
    assert_eq!(scene.state(), State::ReadyUnconfirmed);
    scene.restart();
    scene.answer(Answer::Refused, None, 30);
    assert_eq!(
        (scene.state(), scene.has_reached()),
        (State::ReadyUnconfirmed, false)
    );
}

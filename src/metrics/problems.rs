//! Shows a judgement as gauges.

use super::built_in::Metric;
use super::declaration::NO_VALUE;
use super::store::Store;
use crate::labels::LabelValue;
use crate::problems::Judgement;
use crate::time::seconds;

impl Store {
    /// `provider` is empty unless a cloud runs the apiserver. Until the log `is_caught_up`, only open problems
    /// are shown, because the rest of the log may hold what keeps an alert firing.
    pub(crate) fn show_problems(
        &mut self,
        judgement: &Judgement,
        (control_plane, provider): (&str, &str),
        is_caught_up: bool,
    ) {
        let problems = judgement.problems();
        for problem in problems.iter().filter(|it| it.is_open || is_caught_up) {
            let (kind, reason, subject) =
                (problem.kind.as_str(), &problem.reason, &problem.subject);
            let labels = [
                kind,
                reason,
                subject,
                control_plane,
                provider,
                &problem.detail,
            ]
            .map(label);
            let duration = problem.duration.filter(|it| *it > 0 || is_caught_up);
            for (gauge, time) in [
                (Metric::ProblemAge, problem.age),
                (Metric::ProblemDuration, duration),
            ] {
                time.into_iter()
                    .for_each(|time| self.set(gauge, &labels[..5], seconds(time)));
            }
            if problem.is_open || !problem.detail.is_empty() {
                self.set(Metric::ProblemInfo, &labels, problem.is_open.into());
            }
        }
        let whose = [control_plane, provider].map(label);
        let amounts = [
            (Metric::LostStarts, judgement.lost_starts as f64),
            (Metric::RecentTimeToReady, seconds(judgement.time_to_ready)),
            (Metric::RecentEtcdTime, seconds(judgement.etcd_time)),
            (Metric::RecentThrottled, judgement.throttled.0 as f64),
            (Metric::HandshakeSurge, judgement.handshake_surge.0 as f64),
        ];
        for (gauge, amount) in amounts
            .into_iter()
            .filter(|(_, it)| *it > 0.0 || is_caught_up)
        {
            self.set(gauge, &whose, amount);
        }
        if let Some(is_expected) = judgement.is_expected_up {
            self.set(Metric::ExpectedUp, &whose[..1], is_expected.into());
        }
        if let Some(is_serving) = judgement.is_serving.filter(|_| is_caught_up) {
            self.set(Metric::Serving, &whose[..1], is_serving.into());
        }
        if let Some(time) = judgement.not_serving_for {
            self.set(Metric::NotServing, &whose, seconds(time));
        }
        if let Some(member) = &judgement.member {
            let labels = [control_plane, &member.id, member.role.as_str()].map(label);
            self.set(Metric::MemberInfo, &labels, 1.0);
        }
    }
}

fn label(value: &str) -> &[u8] {
    if value.is_empty() { NO_VALUE } else { value }.as_bytes()
}

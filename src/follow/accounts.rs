//! The past of every live log, for the post-mortem.

use super::apiserver::Apiserver;
use super::follower::Follower;
use super::sides::only;
use crate::detect::Program;
use crate::problems::past::Account;

impl Follower {
    /// Each with its label. A member's log has that of its apiserver.
    pub(super) fn accounts(&self) -> Vec<(String, Program, Account)> {
        let sole = only(&self.apiservers).filter(|_| only(&self.etcd_logs).is_some());
        let own = self
            .apiservers
            .by_name
            .values()
            .map(|log| (log, log, Program::Apiserver));
        let members = self.etcd_logs.by_name.iter().map(|(name, log)| {
            let whose = self.apiservers.by_name.get(name).or(sole).unwrap_or(log);
            (log, whose, Program::Etcd)
        });
        let read = own
            .chain(members)
            .filter(|(log, ..)| log.processor.last_time().is_some());
        read.map(|(log, whose, program)| (whose.name.clone(), program, log.account(whose)))
            .collect()
    }
}

impl Apiserver {
    fn account(&self, whose: &Self) -> Account {
        let pipeline = &self.processor.pipeline;
        let chronicle = self.processor.problems.chronicle.clone();
        let mut account = Account::new(chronicle, pipeline.runs(), pipeline.member());
        account.chronicle.control_plane = whose.named_control_plane().unwrap_or_default();
        account.until = match self.gone_since {
            None => Some(self.log_time(self.clock.wall())),
            Some(_) => self.processor.last_time(),
        };
        if let Some(manifest) = &self.watch.manifest {
            account.note_manifest(manifest, self.clock.wall());
        }
        account
    }
}

//! A save costs what has changed, however much the state holds.

use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::node::*;

/// The inode tells a journal that was added to from one that was written anew.
fn inode_and_length(node: &Node) -> (u64, u64) {
    let journal = fs::metadata(node.path(JOURNAL)).unwrap();
    (journal.ino(), journal.len())
}

#[test]
fn a_few_lines_cost_the_same_few_bytes_in_a_large_state() {
    let cost = |apiservers: u32, subnets: u32| {
        let node = Node::new();
        let log = |pod: u32| node.container_log(&format!("api-{pod}"), "a1", 0);
        let lines = cri(&(start() + &from_subnets(subnets)));
        (0..apiservers).for_each(|pod| append(&log(pod), &lines));
        let exporter = node.follow(PODS);
        exporter.wait_for(&[(TLS_ERRORS, apiservers * subnets)]);
        let (inode, before) = inode_and_length(&node);
        for _ in 0..10 {
            append(&log(0), cri(&(from_subnets(3) + &trace().concat())));
            exporter.scrape();
        }
        drop(exporter);
        let (same_inode, after) = inode_and_length(&node);
        assert_eq!(same_inode, inode);
        (node.follow(PODS).scrape()).assert(&[(TLS_ERRORS, apiservers * subnets + 30)]);
        (after - before) / 10
    };
    let (small, large) = (cost(1, 3), cost(20, 1000));
    assert!((1..2048).contains(&large), "{large} bytes a save");
    assert!(large < small * 2, "{small} bytes a save, then {large}");
}

#[test]
fn the_journal_is_written_anew_before_it_grows_large() {
    let node = Node::new();
    let (log, mut random) = (node.path("api.log"), fastrand::Rng::with_seed(1));
    append(&log, start());
    let exporter = node.follow("api.log");
    exporter.scrape();
    let (mut longest, mut rounds) = (0, 0);
    // An unfinished line is saved as it is, and this one cannot be compressed.
    while inode_and_length(&node).1 >= longest {
        longest = inode_and_length(&node).1;
        assert!(longest < 2 << 20, "{longest} bytes");
        let noise: String = (0..50_000).map(|_| random.alphanumeric()).collect();
        append(&log, format!("\n{}{noise}", tls_errors(1)));
        exporter.scrape();
        rounds += 1;
    }
    append(&log, format!("\n{}", tls_errors(1)));
    exporter.scrape();
    drop(exporter);
    fs::remove_file(&log).unwrap();
    (node.follow("api.log").scrape()).assert(&[(TLS_ERRORS, rounds + 1)]);
}

#![no_main]

use apiserver_log_exporter::invariants::any_spool_can_be_read;

libfuzzer_sys::fuzz_target!(|input: &[u8]| any_spool_can_be_read(input));

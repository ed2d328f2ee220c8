#![no_main]

use apiserver_log_exporter::invariants::a_request_is_refused_or_read_once;

libfuzzer_sys::fuzz_target!(|input: &[u8]| a_request_is_refused_or_read_once(input));

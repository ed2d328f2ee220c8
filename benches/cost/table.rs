//! The Markdown that the benchmark prints.

use std::fmt;
use std::process::Command;

use crate::error::Result;
use crate::programs;

pub const HEADER: &str =
    "| Row | Measure | Target | Measured | mtail | Result |\n|---|---|---|---|---|---|";

/// One target and how it went.
pub struct Row {
    pub measure: String,
    pub target: String,
    pub measured: String,
    /// `None` where mtail's program does not do the same job.
    pub mtail: Option<String>,
    pub met: bool,
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            measure,
            target,
            measured,
            ..
        } = self;
        let mtail = self.mtail.as_deref().unwrap_or_default();
        let result = if self.met { "met" } else { "**missed**" };
        write!(
            f,
            "| {measure} | {target} | {measured} | {mtail} | {result} |"
        )
    }
}

/// The hardware and the versions, without which the figures mean little.
pub fn preamble() -> Result<String> {
    let cpuinfo = std::fs::read_to_string("/proc/cpuinfo")?;
    let model = cpuinfo
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(':'))
        .map_or(std::env::consts::ARCH, |(_, model)| model.trim());
    let cores = std::thread::available_parallelism()?;
    let (mtail, rg) = (version(programs::MTAIL)?, version(programs::RIPGREP)?);
    let jq = version(programs::JQ)?;
    Ok(format!(
        "{model}, {cores} cores; mtail {mtail} with GOMAXPROCS=1; ripgrep {rg}; jq {jq}. CPU is user plus system time."
    ))
}

fn version(program: &str) -> Result<String> {
    let output = Command::new(program)
        .arg("--version")
        .output()
        .map_err(|error| {
            format!("cannot run {program} ({error}); on Debian: apt-get install mtail ripgrep jq")
        })?;
    let text = String::from_utf8_lossy(&output.stdout);
    let number = text.split_whitespace().find(|word| word.contains('.'));
    let number = number.unwrap_or("of unknown version");
    Ok(number.trim_start_matches("jq-").to_owned())
}

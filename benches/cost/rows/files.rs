//! How the cost grows with the number of files.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::counts::Counts;
use crate::error::Result;
use crate::generator::Generator;
use crate::process::in_turns;
use crate::programs::Program::Exporter;
use crate::record::Format;
use crate::table::Row;
use crate::workspace::Workspace;

/// Enough that the cost of the start does not hide that of the files.
const FEWER: usize = 500;

/// One apiserver has many files of one line each. Includes the server's start, a save and a scrape.
pub fn tenfold(workspace: &Workspace) -> Result<Vec<Row>> {
    let directory = |number| format!("kube-system_api_{number:032x}/kube-apiserver/0.log");
    let rotation =
        |number| format!("kube-system_api_1/kube-apiserver/0.log.20260102-{number:06}.gz");
    Ok(vec![
        compare(workspace, "pod directories", &directory)?,
        compare(workspace, "gzipped rotations", &rotation)?,
    ])
}

fn compare(workspace: &Workspace, what: &str, name: &dyn Fn(usize) -> String) -> Result<Row> {
    let few = write_files(workspace, FEWER, name)?;
    let many = write_files(workspace, 10 * FEWER, name)?;
    let catch_up = |(pods, counts): &(PathBuf, Counts)| {
        let server = Exporter.follow(workspace, &pods.join("*/kube-apiserver/*.log"))?;
        server.wait_for(counts)?;
        server.cpu_seconds()
    };
    let [few, many] = in_turns([&|| catch_up(&few), &|| catch_up(&many)])?;
    Ok(Row {
        measure: format!("CPU, catching up on {} and on {FEWER} {what}", 10 * FEWER),
        target: "at most 12 times".into(),
        measured: format!("{many:.3} s and {few:.3} s, {:.1} times", many / few),
        mtail: None,
        met: many <= 12.0 * few,
    })
}

/// One apiserver's log, with one TLS error in each file. Returns the directory of the pods.
fn write_files(
    workspace: &Workspace,
    count: usize,
    name: &dyn Fn(usize) -> String,
) -> Result<(PathBuf, Counts)> {
    let (pods, mut generator) = (workspace.scratch_directory()?.keep(), Generator::new(1));
    for number in 0..count {
        let mut text = Vec::new();
        for record in generator.next_tls_error() {
            record.write(Format::Text, &mut text)?;
        }
        write_file(&pods.join(name(number)), &text)?;
    }
    Ok((pods, Exporter.expected(workspace, &generator.counts)))
}

fn write_file(path: &Path, text: &[u8]) -> Result<()> {
    fs::create_dir_all(path.parent().ok_or("a log needs a directory")?)?;
    if path.extension().is_none_or(|extension| extension != "gz") {
        return Ok(fs::write(path, text)?);
    }
    // The glob matches only the live file.
    File::create(path.with_file_name("0.log"))?;
    let mut zipped = GzEncoder::new(File::create(path)?, Compression::default());
    zipped.write_all(text)?;
    Ok(zipped.try_finish()?)
}

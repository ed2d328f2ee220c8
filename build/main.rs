//! Has the linker put the functions in `hot-functions.txt` side by side.
//!
//! Linux maps a program in blocks of 64 KiB or more. Scattered among the rest, the fifth of the code that a running
//! exporter uses keeps two thirds of it resident.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build");
    let setting = |name| env::var(name).unwrap_or_default();
    // The linkers that people choose for their speed, such as mold, cannot place sections.
    let has_own_linker = setting("CARGO_ENCODED_RUSTFLAGS").contains("ld=")
        || setting("RUSTC_LINKER").contains("clang");
    if setting("PROFILE") != "release" || has_own_linker {
        return Ok(());
    }
    let groups = include_str!("hot-functions.txt")
        .split("\n\n")
        .map(|group| {
            let names = group.lines().filter(|line| !line.starts_with('#'));
            let sections = names.map(|name| format!(".text.{name} .text.unlikely.{name}\n"));
            format!("*({})\n", sections.collect::<String>())
        });
    let groups: String = groups.collect();
    let script = Path::new(&setting("OUT_DIR")).join("hot.ld");
    fs::write(
        &script,
        format!("SECTIONS {{ .text.hot : {{ {groups} }} }} INSERT BEFORE .text;\n"),
    )?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    Ok(())
}

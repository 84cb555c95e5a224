//! Embeds the templates of games, and builds the viewer and the dashboard with npm and embeds those.
//! Without npm, or with `WORLDD_VIEWER=off`, the daemon is built without them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

#[path = "../scripts/rpath.rs"]
mod rpath;

/// What the viewer and the dashboard are made from, in `clients/`.
const SOURCES: [&str; 11] = [
    "../scripts/npm.sh",
    "../scripts/viewer.sh",
    "tsconfig.base.json",
    "viewer/tsconfig.json",
    "package-lock.json",
    "typescript/src",
    "viewer/dashboard",
    "viewer/index.html",
    "viewer/package.json",
    "viewer/src",
    "viewer/vite.config.ts",
];

fn main() -> io::Result<()> {
    rpath::main();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let (mut viewer, mut dashboard) = (Vec::new(), Vec::new());
    println!("cargo::rerun-if-env-changed=WORLDD_VIEWER");
    if env::var_os("WORLDD_VIEWER").is_none_or(|value| value != "off") {
        match build([out.join("viewer"), out.join("dashboard")]) {
            Ok(()) => {
                list(&out.join("viewer"), "", &mut viewer)?;
                list(&out.join("dashboard"), "", &mut dashboard)?;
            }
            Err(error) => {
                // A file that is never there has the next build try again.
                let retry = if error.kind() == io::ErrorKind::NotFound {
                    "env-changed=PATH"
                } else {
                    "changed=retry"
                };
                println!("cargo::rerun-if-{retry}");
                println!("cargo::warning=building without the viewer: {error}");
            }
        }
    }
    write(&out.join("viewer.rs"), viewer)?;
    write(&out.join("dashboard.rs"), dashboard)?;

    let mut games = Vec::new();
    println!("cargo::rerun-if-changed=../games");
    list(&fs::canonicalize("../games")?, "", &mut games)?;
    write(&out.join("games.rs"), games)
}

fn write(file: &Path, mut entries: Vec<String>) -> io::Result<()> {
    entries.sort();
    fs::write(file, format!("&[{}]", entries.join(", ")))
}

fn build(targets: [PathBuf; 2]) -> io::Result<()> {
    for source in SOURCES {
        // Cargo takes one that is missing for changed, and would link the daemon anew at every build.
        if Path::new("../clients").join(source).exists() {
            println!("cargo::rerun-if-changed=../clients/{source}");
        }
    }
    let output = Command::new("sh").arg("../scripts/viewer.sh").args(targets).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    let last_lines: Vec<_> = said.lines().rev().filter(|line| !line.trim().is_empty()).take(8).collect();
    let cause = last_lines.into_iter().rev().collect::<Vec<_>>().join(" ");
    match output.status.code() {
        Some(0) => Ok(()),
        Some(127) => Err(io::Error::new(io::ErrorKind::NotFound, cause)),
        _ => Err(io::Error::other(cause)),
    }
}

fn list(folder: &Path, prefix: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{prefix}/{}", entry.file_name().display());
        if entry.file_name() == "worldd-data" {
            // A game has been played where it lies.
        } else if entry.file_type()?.is_dir() {
            list(&entry.path(), &path, entries)?;
        } else {
            entries.push(format!("({path:?}, include_bytes!({:?}))", entry.path()));
        }
    }
    Ok(())
}

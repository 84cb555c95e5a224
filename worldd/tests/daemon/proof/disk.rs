//! A disk that stalls or fails on demand, under the real daemon and the real RocksDB. `disk.c` is its other half.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rustix::io::Errno;
use tempfile::TempDir;

use crate::support::{Daemon, Folder};

/// The disk of one data folder. It is sound until it is told otherwise.
pub struct Disk {
    orders: TempDir,
    root: PathBuf,
}

impl Disk {
    pub fn under(folder: &Folder) -> Self {
        // The system's temporary folder may forbid running what is in it.
        let orders = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/daemon/proof/disk.c");
        let mut compiler = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
        compiler.args(["-shared", "-fPIC", source, "-ldl", "-o"]).arg(orders.path().join("disk.so"));
        assert!(compiler.status().unwrap().success());
        // The kernel names open files by their real paths.
        let root = folder.0.path().canonicalize().unwrap().join(folder.data().file_name().unwrap());
        Self { orders, root }
    }

    /// Has a program use this disk.
    pub fn mount(&self, mut command: Command) -> Command {
        command.env("LD_PRELOAD", self.file("disk.so"));
        command.env("DISK_ORDERS", self.orders.path()).env("DISK_ROOT", &self.root);
        command
    }

    /// As [`Folder::serve`].
    pub fn serve(&self, folder: &Folder, flags: &str) -> Daemon {
        let line = format!("serve --listen 127.0.0.1:0 --http 127.0.0.1:0 {flags}");
        folder.spawn(self.mount(folder.command(line.trim())))
    }

    /// From now on, the sync of a file that contains `text` waits. With no text, every sync does.
    pub fn hold_syncs(&self, text: &str) {
        self.order("gate", text);
    }

    pub fn release_syncs(&self) {
        self.remove(&["gate", "held"]);
    }

    /// Whether a sync has had to wait since the last release.
    pub fn is_holding(&self) -> bool {
        self.file("held").exists()
    }

    /// From now on, writes fail and store nothing.
    pub fn fail_writes(&self, error: Errno) {
        self.order("writes", &error.raw_os_error().to_string());
    }

    /// From now on, syncs fail, also those that are held. What was written stays in the file.
    pub fn fail_syncs(&self, error: Errno) {
        self.order("syncs", &error.raw_os_error().to_string());
    }

    /// Whether a call has failed since the last mend.
    pub fn has_failed(&self) -> bool {
        self.file("failed").exists()
    }

    /// Ends the failures.
    pub fn mend(&self) {
        self.remove(&["writes", "syncs", "failed"]);
    }

    /// In one step, since the daemon is looking.
    fn order(&self, name: &str, text: &str) {
        fs::write(self.file("draft"), text).unwrap();
        fs::rename(self.file("draft"), self.file(name)).unwrap();
    }

    fn remove(&self, names: &[&str]) {
        names.iter().for_each(|name| _ = fs::remove_file(self.file(name)));
    }

    fn file(&self, name: &str) -> PathBuf {
        self.orders.path().join(name)
    }
}

#[test]
fn the_disk_fails_only_its_own_files_and_only_until_it_is_mended() {
    let folder = Folder::new();
    let (disk, inside) = (Disk::under(&folder), folder.data().join("file"));
    fs::create_dir(folder.data()).unwrap();
    let write_and_sync = |file: &PathBuf| {
        let mut command = disk.mount(Command::new("dd"));
        command.args(["if=/dev/zero", "count=1", "conv=fdatasync", &format!("of={}", file.display())]);
        let output = command.env("LC_ALL", "C").output().unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
    };
    disk.fail_writes(Errno::NOSPC);
    assert_eq!((write_and_sync(&folder.0.path().join("outside")), disk.has_failed()), (Ok(()), false));
    assert!(write_and_sync(&inside).unwrap_err().contains("No space left") && disk.has_failed());
    assert_eq!(inside.metadata().unwrap().len(), 0);
    disk.mend();
    disk.fail_syncs(Errno::IO);
    assert!(write_and_sync(&inside).unwrap_err().contains("Input/output error"));
    assert_eq!(inside.metadata().unwrap().len(), 512);
    disk.mend();
    assert_eq!((write_and_sync(&inside), disk.has_failed()), (Ok(()), false));
}

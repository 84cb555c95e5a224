//! Backups in a real MinIO, on loopback.

use std::net::TcpListener;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::*;
use crate::support::{Killed, Ran, wait_for};

const KEY: &str = "worldd-tests";
const SECRET: &str = "a/secret+of-the-tests";

/// It has the bucket `saves`.
struct Minio {
    process: Killed,
    url: String,
    folder: TempDir,
}

impl Minio {
    fn start() -> Self {
        let script = format!(
            ". {}/../scripts/conda.sh; PATH=$PATH:$cache/minio/bin; command -v minio",
            env!("CARGO_MANIFEST_DIR")
        );
        let found =
            String::from_utf8(Command::new("sh").args(["-c", &script]).output().unwrap().stdout).unwrap();
        assert!(!found.is_empty(), "run scripts/services.sh");
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        // It can't pick a port itself, and another test may take the one that was free.
        wait_for(|| {
            let folder = TempDir::new().unwrap();
            fs::create_dir_all(folder.path().join("disk/saves")).unwrap();
            let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
            let mut command = Command::new(found.trim());
            command.args(["server", "--quiet", "--address", &address]).arg(folder.path().join("disk"));
            command
                .env_clear()
                .env("HOME", folder.path())
                .env("MINIO_UPDATE", "off")
                .env("MINIO_BROWSER", "off");
            command.env("MINIO_ROOT_USER", KEY).env("MINIO_ROOT_PASSWORD", SECRET);
            let process = Killed(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
            let mut minio = Self { process, url: format!("http://{address}"), folder };
            let has_started = wait_for(|| match minio.process.0.try_wait().unwrap() {
                Some(_) => Some(false),
                None => agent.get(format!("{}/minio/health/cluster", minio.url)).call().ok().map(|_| true),
            });
            has_started.then_some(minio)
        })
    }

    fn command(&self, folder: &Folder, line: &str) -> Command {
        let mut command = folder.command(line);
        command
            .env("AWS_ENDPOINT_URL_S3", &self.url)
            .env("AWS_REGION", "us-east-1")
            .env("AWS_SESSION_TOKEN", "");
        command.env("AWS_ACCESS_KEY_ID", KEY).env("AWS_SECRET_ACCESS_KEY", SECRET);
        command
    }

    #[track_caller]
    fn json(&self, folder: &Folder, line: &str) -> Value {
        let ran = run(&mut self.command(folder, &format!("{line} --json")));
        assert_eq!(ran.status, 0, "{line}: {}", ran.stderr);
        ran.stdout.parse().unwrap()
    }
}

fn run(command: &mut Command) -> Ran {
    let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[test]
fn a_bucket_serves_for_all_that_a_folder_does() {
    let (minio, folder, place) = (Minio::start(), built(), "s3://saves/our+world/é&1");
    folder.json("fill --min -128,200,-128 --max 127,247,127 stone,dirt,sand,glass");
    let first = minio.json(&folder, &format!("backup {place}"));

    // This daemon has no key, so the command hands it one.
    let daemon = folder.serve("");
    folder.json("fill --min 0,300,0 --max 1,300,1 lamp");
    let second = minio.json(&folder, &format!("backup {place} --keep-last 1"));
    assert!(
        second["added_bytes"].as_u64().unwrap() * 3 < first["added_bytes"].as_u64().unwrap(),
        "{first} {second}"
    );
    assert_eq!(second["pruned"][0], first["id"]);
    let hash = folder.hash_of("");
    folder.json("fill --min 0,200,0 --max 40,220,40 air");
    minio.json(&folder, &format!("restore {place} --min 0,200,0 --max 40,220,40"));
    assert_eq!(folder.hash_of(""), hash);
    drop(daemon);

    // Behind MinIO's back, an object is a folder.
    let segments = minio.folder.path().join("disk/saves/our+world/é&1/segments");
    fs::remove_dir_all(fs::read_dir(segments).unwrap().next().unwrap().unwrap().path()).unwrap();
    let other = Folder::new();
    for line in [format!("restore {place}"), format!("backups {place} --check")] {
        let ran = run(&mut minio.command(&other, &line));
        assert!(ran.status == 1 && (ran.stdout + &ran.stderr).contains("it is missing"), "{line}");
    }
    let mut serve = minio.command(&folder, "serve --listen 127.0.0.1:0 --http 127.0.0.1:0");
    serve.env("WORLDD_BACKUP_TARGET", place).env("WORLDD_BACKUP_EVERY", "1s");
    let daemon = folder.spawn(serve);
    wait_for(|| (daemon.api.ok("GET", "backups", "")["backups"].as_array()?.len() > 1).then_some(()));
    drop(daemon);
    minio.json(&other, &format!("restore {place}"));
    assert_eq!(other.hash_of(""), hash);

    let fails = |minio_command: &mut Command, part: &str| {
        let ran = run(minio_command);
        let is_discreet = [KEY, "secret+", "X-Amz"].iter().all(|secret| !ran.stderr.contains(secret));
        assert!(ran.status == 1 && ran.stderr.contains(part) && is_discreet, "{}", ran.stderr);
    };
    fails(&mut minio.command(&folder, "backup s3://absent"), "make the bucket first");
    let mut backup = minio.command(&folder, "backup s3://saves");
    fails(backup.env("AWS_SECRET_ACCESS_KEY", "another secret+"), "SignatureDoesNotMatch");
    fails(backup.env("AWS_SECRET_ACCESS_KEY", ""), "needs a key");
    let mut backup = minio.command(&folder, "backup s3://saves");
    drop(minio);
    fails(&mut backup, "can't reach the bucket saves at http://127.0.0.1");
}

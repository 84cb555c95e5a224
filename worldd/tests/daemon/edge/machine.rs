//! `worldd doctor`, completions, and settings from the environment.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use super::tls::Authority;
use super::*;

const DOCTOR: &str = "doctor --json --listen 127.0.0.1:0 --http 127.0.0.1:0";

fn worldd(folder: &Folder) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_worldd"));
    command.current_dir(&folder.0);
    command
}

/// What is not well, each as "check status: finding; mend". A test's machine may be short of buffers, files or space.
fn complaints(mut command: Command) -> Vec<String> {
    let output = command.output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap();
    let has_failed = findings.iter().any(|finding| finding["status"] == "failed");
    assert_eq!(
        (output.status.code(), &report["passed"]),
        (Some(has_failed.into()), &Value::from(!has_failed))
    );
    let is_machines = |finding: &Value| {
        finding["status"] == "warning"
            && ["udp_buffers", "open_files", "disk"].iter().any(|check| finding["check"] == *check)
    };
    let line = |finding: &Value| {
        let [check, status, found, mend] =
            ["check", "status", "found", "mend"].map(|key| finding[key].as_str().unwrap());
        format!("{check} {status}: {found}; {mend}")
    };
    findings.iter().filter(|finding| finding["status"] != "ok" && !is_machines(finding)).map(line).collect()
}

#[track_caller]
fn assert_complains(command: Command, start: &str, part: &str) {
    let found = complaints(command);
    assert!(matches!(&found[..], [only] if only.starts_with(start) && only.contains(part)), "{found:?}");
}

#[test]
fn the_doctor_finds_each_fault_and_changes_nothing() {
    let (folder, authority) = (Folder::new(), Authority::new());
    let doctor = |variables: &[(&str, &str)]| {
        let mut command = folder.command(DOCTOR);
        command.envs(variables.iter().copied());
        command
    };
    let set_mode =
        |file: &std::path::Path, mode| std::fs::set_permissions(file, Permissions::from_mode(mode)).unwrap();
    assert_eq!(complaints(doctor(&[])), [""; 0]);
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 0);

    assert_complains(doctor(&[("WORLDD_TICK_RATE", "5")]), "config failed", "from 15 to 60");
    assert_complains(doctor(&[("WORLDD_GAME", "nowhere")]), "config failed", "worldd check");
    assert_complains(doctor(&[("WORLDD_TIKC_RATE", "30")]), "config warning", "WORLDD_TICK_RATE");
    assert_complains(doctor(&[("WORLDD_WEB_HOSTS", "example.org")]), "privacy warning", "tls.proxies");
    assert_complains(doctor(&[("WORLDD_TLS_PROXIES", "0.0.0.0/0")]), "privacy warning", "claim any address");
    assert_complains(
        doctor(&[("WORLDD_RESERVE_MEGABYTES", "4000000000")]),
        "disk failed",
        "edits are refused",
    );
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("doctor --json --listen 127.0.0.1:0 --http {}", taken.local_addr().unwrap());
    assert_complains(folder.command(&line), "ports failed", "set `http`");
    let mut limited = Command::new("sh");
    limited
        .args(["-c", r#"ulimit -n 200 && exec "$0" "$@""#])
        .arg(doctor(&[]).get_program())
        .args(doctor(&[]).get_args());
    assert_complains(limited, "open_files failed", "LimitNOFILE");
    std::fs::write(folder.data(), "").unwrap();
    assert_complains(doctor(&[]), "disk failed", "--data");
    std::fs::remove_file(folder.data()).unwrap();

    let tls = [("WORLDD_TLS_CERTIFICATE", "chain.pem"), ("WORLDD_TLS_KEY", "key.pem")];
    assert_complains(doctor(&tls), "certificate failed", "No such file");
    authority.issue(2001).install(&folder);
    set_mode(&folder.0.path().join("key.pem"), 0o640);
    assert_complains(doctor(&tls), "certificate failed", "expired at 2001");
    authority.issue(2200).install(&folder);
    assert_complains(
        doctor(&[tls[0], tls[1], ("WORLDD_WEB_HOSTS", "example.org")]),
        "certificate warning",
        "not for example.org",
    );

    let daemon = serve(&folder, "");
    assert_eq!(complaints(doctor(&tls)), [""; 0]);
    let text = folder.run("doctor").stdout;
    assert!(
        text.contains(&daemon.api.endpoint.cert_sha256) && !text.contains(&daemon.api.endpoint.admin_token),
        "{text}"
    );
    set_mode(&folder.data().join("admin-token"), 0o640);
    assert_complains(doctor(&tls), "secrets failed", "chmod go-rwx");
}

#[test]
fn the_environment_lies_between_the_file_and_the_flags() {
    let folder = Folder::new();
    write(
        &folder,
        "edge.toml",
        "data = 'elsewhere'\n[world]\nname = 'file'\nseed = 1\nambient = 1\nborder = 100",
    );
    let variables = [
        ("WORLDD_CONFIG", "edge.toml"),
        ("WORLDD_WORLD_NAME", "main"),
        ("WORLDD_WORLD_SEED", "2"),
        ("WORLDD_WORLD_AMBIENT", "2"),
        ("WORLDD_LISTEN", "127.0.0.1:0"),
        ("WORLDD_HTTP", "127.0.0.1:0"),
    ];
    let mut command = worldd(&folder);
    command.args(["serve", "--seed", "3"]).envs(variables).env("WORLDD_DATA", folder.data());
    let _daemon = folder.spawn(command);
    let settings =
        worldd(&folder).args(["settings", "--json"]).env("WORLDD_DATA", folder.data()).output().unwrap();
    let info: Value = serde_json::from_slice(&settings.stdout).unwrap();
    let found = ["/seed", "/ambient", "/border"].map(|path| info.pointer(path).map(Value::to_string));
    assert_eq!(found.map(|value| value.unwrap_or_default()), ["3", "2", "100"], "{info}");
}

#[test]
fn bash_completes_commands_and_flags() {
    let folder = Folder::new();
    write(&folder, "worldd.bash", &folder.run("completions Bash").stdout);
    let complete = |words: &str| {
        let script = format!(
            "source worldd.bash; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _worldd worldd ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo -n ${{COMPREPLY[@]}}"
        );
        String::from_utf8(
            Command::new("bash").current_dir(&folder.0).args(["-c", &script]).output().unwrap().stdout,
        )
        .unwrap()
    };
    assert_eq!(["worldd doct", "worldd serve --tick"].map(complete), ["doctor", "--tick-rate"]);
    for shell in ["zsh", "fish"] {
        assert!(folder.run(&format!("completions {shell}")).stdout.contains("tick-rate"));
    }
    folder.assert_fails("completions cmd", 2, "possible values");
}

#[test]
fn the_packaged_settings_are_valid() {
    let mut command = Folder::new().command(DOCTOR);
    let folder = env!("CARGO_MANIFEST_DIR");
    command.current_dir(folder).args(["--config", "../packaging/worldd.toml"]);
    assert_eq!(complaints(command), [""; 0]);
}

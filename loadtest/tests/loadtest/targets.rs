//! The ways to name a server, and to be let in.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};
use worldd_client::Endpoint;
use worldd_loadtest::Daemon;

use crate::harness::{limited_tester, run, tester, write};

const SMALL: &str = "--players 3 --seconds 1 --view-radius 2 --json";

#[test]
fn a_loopback_server_needs_no_credentials() {
    let daemon = Daemon::start(2).unwrap();
    let Endpoint { quic, http, .. } = daemon.endpoint();
    // A proxy that takes connections and never answers.
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut tester = tester(&format!("{SMALL} --server {quic} --http {http}"));
    tester.env("ALL_PROXY", format!("http://{}", proxy.local_addr().unwrap()));
    let run = run(tester.env_remove("NO_PROXY").env_remove("no_proxy"));
    run.assert_passed();
    run.assert_positive(&["server.rss_bytes"]);
    run.assert_says(0, "fresh connections' views");
}

#[test]
fn players_fall_back_to_the_token_where_guests_are_refused() {
    for setting in ["guests.enabled = false", "guests.teleport = false"] {
        let folder = tempfile::tempdir().unwrap();
        let config = folder.path().join("worldd.toml");
        fs::write(&config, setting).unwrap();
        let daemon = Daemon::start_with(2, &["--config", config.to_str().unwrap()]).unwrap();
        let Endpoint { quic, http, cert_sha256, admin_token, .. } = daemon.endpoint();
        let mut tester =
            tester(&format!("{SMALL} --server {quic} --http {http} --cert-sha256 {cert_sha256}"));
        run(&mut tester).assert_says(1, "give --admin-token");

        let run = run(tester.env("WORLDD_ADMIN_TOKEN", admin_token));
        run.assert_passed();
        run.assert_says(0, "Guests were refused");
    }
}

#[test]
fn a_load_test_token_admits_that_many_into_a_fork() {
    let folder = tempfile::tempdir().unwrap();
    let config = write(folder.path(), "worldd.toml", "guests.enabled = false\nguests.teleport = false");
    let daemon = Daemon::start_with(2, &["--config", config.to_str().unwrap()]).unwrap();
    let worldd = |line: &str| {
        let mut command = Command::new(Daemon::binary().unwrap());
        run(command.args(line.split(' ')).arg("--json").arg("--data").arg(daemon.data_dir())).json()
    };
    let Endpoint { quic, http, cert_sha256, .. } = daemon.endpoint();
    let with_token = |flags: &str, issued: &Value| {
        let mut tester =
            tester(&format!("{flags} --server {quic} --http {http} --cert-sha256 {cert_sha256}"));
        run(tester.env("WORLDD_LOAD_TOKEN", issued["token"].as_str().unwrap()))
    };
    let (before, issued) = (worldd("census"), worldd("token --load-test 3 --address 127.0.0.1"));
    let passed = with_token(SMALL, &issued);
    passed.assert_passed();
    passed.assert_says(0, &format!("played in {}", issued["world"].as_str().unwrap()));
    assert_eq!(worldd("census"), before);

    let too_many = with_token(SMALL, &worldd("token --load-test 2 --address 127.0.0.1"));
    assert_eq!((too_many.status, too_many.number("connect_failures")), (Some(1), 1.0));
    with_token(&format!("{SMALL} --shard 1/2"), &issued).assert_says(2, "no --load-token");
    run(tester(SMALL).args(["--load-token", "any"])).assert_says(2, "name that with --server");
}

#[test]
fn every_transport_reaches_a_daemon_with_a_certificate() {
    let (folder, made) =
        (tempfile::tempdir().unwrap(), rcgen::generate_simple_self_signed(["localhost".into()]).unwrap());
    let trusted = write(folder.path(), "certificate.pem", &made.cert.pem());
    write(folder.path(), "key.pem", &made.signing_key.serialize_pem());
    let config =
        write(folder.path(), "worldd.toml", "tls = { certificate = 'certificate.pem', key = 'key.pem' }");
    let scenario =
        "transports = { quic = 1, webtransport = 1, websocket = 1 }\nbehaviours.any.edits_per_second = 5";
    let scenario = write(folder.path(), "all.toml", scenario);
    let daemon = Daemon::start_with(2, &["--config", config.to_str().unwrap()]).unwrap();
    run(tester(SMALL).arg("--scenario").arg(&scenario).arg("--data").arg(daemon.data_dir())).assert_passed();

    let Endpoint { quic, http, admin_token, .. } = daemon.endpoint();
    let https = http.replace("http://127.0.0.1", "https://localhost");
    let mut tester = tester(&format!("{SMALL} --server {quic} --http {https} --admin-token {admin_token}"));
    run(tester.arg("--scenario").arg(&scenario)).assert_says(1, "invalid peer certificate");
    let run = run(tester.env("SSL_CERT_FILE", trusted));
    run.assert_passed();
    run.assert_positive(&["transports.websocket", "transports.webtransport", "server.rss_bytes"]);
}

#[test]
fn wrong_credentials_end_the_run_before_it_begins() {
    let daemon = Daemon::start(2).unwrap();
    let Endpoint { quic, http, .. } = daemon.endpoint();
    let server = format!("{SMALL} --server {quic} --http {http}");
    run(tester(&server).args(["--admin-token", "guess"])).assert_says(1, "the token is wrong");
    run(tester(&server).args(["--cert-sha256", &"0".repeat(64)])).assert_says(1, "not the pinned");
}

#[test]
fn a_server_off_loopback_is_refused_without_credentials() {
    // This address is reserved for documentation. Were the guard to fail, the lack of open files would still end the
    // run before it opened a socket.
    let guarded = |flags| limited_tester("-n 64", flags);
    run(&mut guarded("--server 192.0.2.1:5566")).assert_says(2, "not on loopback");

    let folder = tempfile::tempdir().unwrap();
    let endpoint = json!({
        "quic": "192.0.2.1:5566", "http": "http://192.0.2.1:5566",
        "cert_sha256": "0".repeat(64), "admin_token": "", "pid": 1,
    });
    fs::write(folder.path().join("endpoint.json"), endpoint.to_string()).unwrap();
    run(guarded("--data").arg(folder.path())).assert_says(2, "not on loopback");
}

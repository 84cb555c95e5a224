use std::fs::File;
use std::process::{Command, Stdio};

use serde_json::Value;
use worldd_client::{Client, Endpoint, Options};

use super::{items, scripted};
use crate::support::{Folder, Killed, block_on, wait_for};

/// It tries to pose as a field.
const NAME: &str = "Eve\" level=error";

/// Runs a daemon whose script fails in a player's name. Returns all that it has logged, and what it has kept of that.
fn logged(prepare: impl FnOnce(&mut Command)) -> (String, Vec<Value>) {
    let folder = scripted();
    let path = folder.0.path().join("log");
    let mut command = folder.command("serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --game game");
    prepare(command.env_remove("WORLDD_LOG").stdout(Stdio::null()).stderr(File::create(&path).unwrap()));
    let _daemon = Killed(command.spawn().unwrap());
    let endpoint = wait_for(|| Endpoint::read(folder.data()).ok());
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let kept = || {
        let request = agent.get(format!("{}/v1/logs?limit=1500", endpoint.http));
        let request = request.header("Authorization", format!("Bearer {}", endpoint.admin_token));
        items(&request.call().unwrap().body_mut().read_json::<Value>().unwrap()["lines"]).to_vec()
    };
    let has_shout = || kept().iter().any(|line| line["message"].as_str().unwrap().contains("shouts"));
    block_on(async {
        let options = Options::new(endpoint.quic, endpoint.cert_sha256.parse().unwrap()).view_radius(1);
        let mut client =
            Client::connect(options.name(NAME).admin_token(&endpoint.admin_token)).await.unwrap();
        client.wait_for_view().await.unwrap();
        client.say("/shout").unwrap();
        client.run_until(|_| has_shout()).await.unwrap();
    });
    let (kept, text) = (kept(), std::fs::read_to_string(path).unwrap());
    assert!(!text.contains(&endpoint.admin_token));
    (text, kept)
}

#[test]
fn json_lines_are_what_the_dashboard_gets() {
    let by_flag =
        logged(|command| _ = command.args(["--log-format", "json"]).env("WORLDD_LOG_FORMAT", "text"));
    for (text, mut kept) in [by_flag, logged(|command| _ = command.env("WORLDD_LOG_FORMAT", "JSON"))] {
        let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        kept.iter_mut().for_each(|line| _ = line.as_object_mut().unwrap().remove("number").unwrap());
        assert!(kept.iter().all(|line| lines.contains(line)));
        let shout = lines.iter().find(|line| line["message"].as_str().unwrap().contains("shouts")).unwrap();
        assert_eq!([&shout["level"], &shout["target"]], ["error", "script"]);
        assert!(shout["message"].as_str().unwrap().contains(&format!("{NAME} shouts\n")), "{shout}");
    }
}

#[test]
fn in_text_each_event_is_one_line_and_no_level_shows_a_token() {
    let (text, _) =
        logged(|command| _ = command.env("WORLDD_LOG_FORMAT", "").env("WORLDD_LOG", "info,worldd=trace"));
    assert!(
        text.lines().all(|line| humantime::parse_rfc3339(line.split(' ').next().unwrap()).is_ok()),
        "{text}"
    );
    let shout = text.lines().find(|line| line.contains("shouts")).unwrap();
    assert!(shout.contains(&format!(" ERROR main: scripts/main.luau:8: {NAME} shouts\\n")), "{shout}");
}

#[test]
fn a_daemon_that_cannot_start_says_so_in_its_format() {
    let folder = Folder::new();
    let ran = folder.run("serve --config missing.toml --log-format json");
    let line: Value = serde_json::from_str(&ran.stderr).unwrap();
    assert!(
        ran.status == 1
            && line["level"] == "error"
            && line["message"].as_str().unwrap().contains("missing.toml")
    );
    folder.assert_fails("serve --log-format xml", 2, "possible values: text, json");
}

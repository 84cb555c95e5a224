//! What browsers get from the HTTP port: pages, login links, and refusals of other sites.

use std::io::Read;

use serde_json::{Value, json};

use crate::support::{Daemon, Folder};

fn get(daemon: &Daemon, path: &str, headers: &[(&str, &str)]) -> (u16, String) {
    daemon.api.raw("GET", path, headers, "").unwrap()
}

#[test]
fn another_sites_page_or_name_gets_nothing_even_with_the_token() {
    let folder = Folder::new();
    std::fs::write(folder.0.path().join("web.toml"), "web.hosts = ['play.example.org']").unwrap();
    let daemon = folder.serve("--generator void --config web.toml");
    let bearer = format!("Bearer {}", daemon.api.endpoint.admin_token);
    for path in ["/", "/connect", "/metrics", "/v1/worlds/main/census"] {
        for (header, status, mend) in [
            (("Origin", "https://other.example.org"), 403, "web.origins"),
            (("Host", "other.example.org"), 403, "web.hosts"),
            (("Origin", &daemon.api.endpoint.http), 200, ""),
            (("Host", "Play.Example.org"), 200, ""),
        ] {
            let answer = get(&daemon, path, &[header, ("Authorization", &bearer)]);
            assert!(answer.0 == status && answer.1.contains(mend), "{path} with {header:?}: {answer:?}");
        }
    }
    assert_eq!(get(&daemon, "/healthz", &[("Host", "other.example.org")]).0, 200);

    let proxied = get(&daemon, "/connect", &[("Host", "play.example.org"), ("X-Forwarded-Proto", "https")]);
    let ways: Value = serde_json::from_str(&proxied.1).unwrap();
    assert_eq!(ways["websocket"], "wss://play.example.org/play");
    assert_eq!(ways["webtransport"], Value::Null, "its UDP port is on loopback");
    let tunnelled = get(&daemon, "/connect", &[("Host", "localhost:1")]).1;
    assert!(
        tunnelled.contains(r#""webtransport":null"#) && tunnelled.contains("ws://localhost:1/play"),
        "{tunnelled}"
    );
}

#[test]
fn a_login_link_gives_the_token_once() {
    let folder = Folder::new();
    folder.assert_fails("link", 1, "serve");
    let daemon = folder.serve("--generator void");
    assert_eq!(daemon.api.raw("POST", "/v1/login-links", &[], "").unwrap().0, 401);
    let link = folder.json("link");
    let code =
        link["url"].as_str().unwrap().strip_prefix(&format!("{}/#login=", daemon.api.endpoint.http)).unwrap();
    let log_in =
        |code: &str| daemon.api.raw("POST", "/login", &[], &json!({"code": code}).to_string()).unwrap();

    assert_eq!(log_in(&code[1..]).0, 401);
    assert_eq!(log_in(code), (200, json!({"token": daemon.api.endpoint.admin_token}).to_string()));
    let proxied = folder.json("link --world other --url https://play.example.org/")["url"].to_string();
    assert!(proxied.starts_with(r#""https://play.example.org/?world=other#login="#), "{proxied}");
    let again = log_in(code);
    assert!(again.0 == 401 && again.1.contains("worldd link"), "{again:?}");
}

#[test]
fn the_page_is_the_viewer_or_says_how_to_get_it() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let (status, page) = get(&daemon, "/", &[]);
    assert_eq!(status, 200);
    match page.split(" src=\"").nth(1).and_then(|rest| rest.split('"').next()) {
        Some(script) => assert_eq!(get(&daemon, script.trim_start_matches('.'), &[]).0, 200, "{script}"),
        None => assert!(page.contains("npm") && page.contains("make run"), "{page}"),
    }
    assert_eq!(get(&daemon, "/missing.js", &[]).0, 404);
}

#[test]
fn an_operators_folder_is_served_without_its_secrets() {
    let folder = Folder::new();
    let write = |path: &str, text: &str| {
        let path = folder.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    write("web.toml", "web.root = 'site'");
    write("site/index.html", "mine");
    write("site/a level/index.html", "level");
    write("site/game.js", &"play;".repeat(10_000));
    write("site/.env", "secret");
    let daemon = folder.serve("--generator void --config web.toml");
    assert_eq!(get(&daemon, "/?world=main", &[]), (200, "mine".into()));
    assert_eq!(get(&daemon, "/a%20level/", &[]), (200, "level".into()));
    for path in ["/.env", "/../web.toml", "/%2e%2e/web.toml"] {
        assert_eq!(get(&daemon, path, &[]).0, 404, "{path}");
    }
    let packed_size = |host| {
        let mut stream = daemon
            .dial(&format!("GET /game.js HTTP/1.0\r\nHost: {host}\r\nAccept-Encoding: br, gzip\r\n\r\n"));
        stream.read_to_end(&mut Vec::new()).unwrap()
    };
    assert!(packed_size("192.0.2.7") < 1000 && packed_size("localhost") > 50_000);
    drop(daemon);

    let serve = "serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --config web.toml";
    write("site/v1", "");
    folder.assert_fails(serve, 1, "/v1 is one of the daemon's own routes");
    write("web.toml", "web.root = '.'");
    folder.assert_fails(serve, 1, "holds a data folder");
    write("web.toml", "web.root = 'nowhere'");
    folder.assert_fails(serve, 1, "web.root: can't serve");
}

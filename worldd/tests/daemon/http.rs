//! The HTTP API.

use serde_json::json;

use crate::support::Folder;

#[test]
fn only_the_v1_routes_need_the_token() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let status = |path, headers: &[(&str, &str)]| daemon.api.raw("GET", path, headers, "").unwrap().0;
    assert_eq!(["/healthz", "/readyz", "/metrics"].map(|path| status(path, &[])), [200; 3]);
    let token = &daemon.api.endpoint.admin_token;
    for header in ["", "Bearer", "Bearer ", "Bearer guess", token, &format!("Bearer {}", &token[1..])] {
        for path in ["/v1/worlds/main/blocks/0,0,0", "/v1/anything"] {
            assert_eq!(status(path, &[("Authorization", header)]), 401, "{header}");
        }
    }
    assert_eq!(status("/v1/worlds/main", &[("authorization", &format!("bearer  {token}"))]), 200);
}

#[test]
fn an_edit_is_whole_counted_and_applied_once() {
    let folder = Folder::new();
    let api = &folder.serve("--generator void");
    let api = &api.api;
    let body = r#"{"ops": [{"op": "set", "at": [0, 70, 0], "block": " Oak_Slab "},
                           {"op": "fill", "min": [1, 1, 1], "max": [-2, -2, -2], "pattern": "minecraft:stone"}]}"#;
    for (key, edit, changed) in [(Some("a"), 1, 65), (Some("a"), 1, 65), (Some("b"), 2, 0), (None, 3, 0)] {
        assert_eq!(
            api.call("POST", "main/edits", key, body).unwrap(),
            (200, json!({"edit": edit, "changed": changed, "skipped": 0}))
        );
    }
    assert_eq!(api.get("blocks/0,70,0?light=false"), json!({"block": "oak_slab[type=bottom]"}));
    assert_eq!(api.get("census?min=-1%2C-1%2C-1&max=9,9,9")["blocks"], json!({"minecraft:stone": 27}));
    let empty = api.get("census?min=100,0,0&max=30000000,2047,30000000");
    assert_eq!([&empty["non_air"], &empty["min"]], [&json!(0), &json!(null)]);
    crate::support::wait_for(|| (api.metric("worldd_edits_total") == 3.0).then_some(()));
    assert!(
        api.metric("worldd_commit_seconds_count") >= 3.0 && api.metric("process_resident_memory_bytes") > 1e6
    );
}

#[test]
fn every_error_has_a_code_and_a_message() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let set = |at: &str, block: &str| {
        format!(
            r#"{{"ops": [{{"op": "set", "at": [9,9,9], "block": "stone"}}, {{"op": "set", "at": {at}, "block": "{block}"}}]}}"#
        )
    };
    let paste = |blocks| json!({"ops": [{"op": "paste", "blocks": blocks}]}).to_string();
    for (method, route, body, status, code) in [
        ("GET", "main/blocks/1,2", String::new(), 400, "invalid"),
        ("GET", "main/blocks/%ff", String::new(), 400, "invalid"),
        ("GET", "main/blocks/0,-2049,0", String::new(), 400, "out_of_bounds"),
        ("GET", "main/census?min=0,0,0", String::new(), 400, "invalid"),
        ("GET", "nether/blocks/0,0,0", String::new(), 404, "not_found"),
        ("GET", "main/nothing", String::new(), 404, "not_found"),
        ("GET", "main/edits", String::new(), 405, "invalid"),
        ("POST", "main/edits", "{".into(), 400, "invalid"),
        ("POST", "main/edits", "[".repeat(100_000), 400, "invalid"),
        ("POST", "main/edits", set("[0,0]", "stone"), 400, "invalid"),
        ("POST", "main/edits", set("[0,0,0]", "stnoe"), 400, "unknown_block"),
        ("POST", "main/edits", set("[30000001,0,0]", "stone"), 400, "out_of_bounds"),
        ("POST", "main/edits", paste("AAU="), 400, "invalid"),
        ("POST", "main/edits", r#"{"ops": [{"op": "paste"}]}"#.into(), 404, "not_found"),
        ("POST", "main/edits/7/undo", String::new(), 404, "not_found"),
        ("POST", "main/edits/last/undo", String::new(), 400, "invalid"),
        ("POST", "main/redo", String::new(), 404, "not_found"),
        ("POST", "main/rollback", r#"{"since": "1h", "min": [0,0,0]}"#.into(), 400, "invalid"),
        ("POST", "main/rollback", r#"{"since": "1h", "playr": "ann"}"#.into(), 400, "invalid"),
        ("DELETE", "main/jobs/99", String::new(), 404, "not_found"),
        ("GET", "main/history/0,0,0?limit=0", String::new(), 400, "invalid"),
        ("GET", "main/history/0,0,0?limt=5", String::new(), 400, "invalid"),
        ("GET", "main/export?min=0,0,0&max=1,1,1&format=zip", String::new(), 400, "invalid"),
        ("GET", "main/export?min=0,0,0&max=99999,1,99999&format=vox", String::new(), 413, "too_large"),
        ("GET", "main/map?min=0,0,0&max=1,1,1&scale=0", String::new(), 400, "invalid"),
        ("PUT", "main/settings", r#"{"history_days": 9999}"#.into(), 400, "invalid"),
        ("POST", "main/pregen", r#"{"min": [0,0,0], "max": [9999,0,9999]}"#.into(), 413, "too_large"),
        ("PUT", "main", r#"{"generator": "flat"}"#.into(), 409, "conflict"),
        ("PUT", "new", r#"{"generator": "moon"}"#.into(), 400, "invalid"),
    ] {
        let (found, answer) = daemon.api.call(method, route, None, &body).unwrap();
        assert_eq!((found, answer["error"]["code"].as_str()), (status, Some(code)), "{route}: {answer}");
        assert!(answer["error"]["message"].as_str().is_some_and(|message| message.len() > 10));
    }
    assert_eq!(daemon.api.get("census")["non_air"], 0);
}

#[test]
fn light_is_settled_for_every_acknowledged_edit_and_an_undo_is_applied_once() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator flat");
    let post = |route: &str, key, body: &str| {
        daemon.api.call("POST", &format!("main/{route}"), key, body).unwrap().1
    };
    let set = |x, block| json!({"ops": [{"op": "set", "at": [x, 5, 0], "block": block}]}).to_string();
    let light = || daemon.api.get("blocks/0,5,0")["light"].clone();
    let red = post("edits", None, &set(-3, "red_lamp"))["edit"].clone();
    post("edits", None, &set(5, "blue_lamp"));
    assert_eq!(light(), json!({"sky": 15, "r": 12, "g": 0, "b": 10}));
    for _ in 0..2 {
        assert_eq!(
            post(&format!("edits/{red}/undo"), Some("once"), ""),
            json!({"edit": 3, "changed": 1, "skipped": 0})
        );
    }
    assert_eq!(light(), json!({"sky": 15, "r": 0, "g": 0, "b": 10}));
    assert_eq!(folder.json("settings --light off")["light"], false);
    assert_eq!(daemon.api.get("blocks/0,5,0"), json!({"block": "air"}));
}

//! The routes with the tag `access`.

use super::Contract;
use crate::people::join;
use crate::support::{Folder, block_on};

#[test]
fn every_operation_answers_as_the_file_says() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator flat");
    let mut api = Contract::new(&daemon);
    block_on(async {
        let _ann = join(daemon.named("ann")).await;
        assert_eq!(api.ok("GET /v1/players", "").json()["players"][0]["position"][1], 1.0);
    });
    let key = format!(r#"{{"key": "{}"}}"#, "ab".repeat(16));
    for (line, body, status) in [
        ("PUT /v1/players/ann/role", r#"{"role": "moderator"}"#, 200),
        ("PUT /v1/players/ann/role", "", 400),
        ("PUT /v1/players/ann/role", r#"{"role": "king"}"#, 400),
        ("PUT /v1/players/ann/mute", r#"{"seconds": 60, "reason": "noise"}"#, 200),
        ("PUT /v1/players/ann/mute", r#"{"seconds": 18446744073709551615}"#, 400),
        ("PUT /v1/players/ann/key", &key, 200),
        ("POST /v1/bans", r#"{"target": "ann"}"#, 200),
        ("POST /v1/bans", r#"{"target": "192.0.2.7/24", "seconds": 5}"#, 200),
        ("POST /v1/bans", r#"{"target": "nobody"}"#, 404),
        ("PUT /v1/allow-list/ann", "", 200),
        ("PUT /v1/allow-list", r#"{"enforced": false}"#, 200),
        ("GET /v1/players/ann", "", 200),
        ("GET /v1/roles", "", 200),
        ("GET /v1/bans", "", 200),
        ("GET /v1/allow-list", "", 200),
        ("DELETE /v1/allow-list/ann", "", 200),
        ("DELETE /v1/bans/192.0.2.0%2F24", "", 200),
        ("DELETE /v1/bans/192.0.2.0%2F24", "", 404),
        ("DELETE /v1/players/ann/mute", "", 200),
        ("PUT ~/regions/town", r#"{"min": [0, 0, 0], "max": [9, 9, 9], "members": ["ann"]}"#, 200),
        ("PUT ~/regions/town", r#"{"min": [0, 0, 0], "max": [9, 9999, 9]}"#, 400),
        ("PUT /v1/worlds/nether/regions/town", r#"{"min": [0, 0, 0], "max": [9, 9, 9]}"#, 404),
        ("DELETE ~/regions/town/members/ann", "", 200),
        ("PUT ~/regions/town/members/ann", "", 200),
        ("GET ~/regions", "", 200),
        ("DELETE ~/regions/town", "", 200),
        ("POST /v1/announcements", r#"{"text": "Lunch"}"#, 200),
        ("POST /v1/announcements", r#"{"text": " "}"#, 400),
        ("POST /v1/tokens", r#"{"name": "bob", "role": "visitor", "seconds": 60}"#, 200),
        ("POST /v1/tokens", r#"{"name": "operator"}"#, 400),
        ("POST /v1/load-tokens", r#"{"players": 2, "address": "127.0.0.1"}"#, 200),
        ("POST /v1/load-tokens", r#"{"players": 0, "address": "127.0.0.1"}"#, 400),
        ("DELETE /v1/players/ann", "", 200),
        ("GET /v1/players/ann", "", 404),
        ("GET /v1/audit?limit=50", "", 200),
        ("GET /v1/audit?limit=0", "", 400),
        ("POST /v1/token-key", "", 200),
        ("POST /v1/admin-token", "", 200),
        ("GET /v1/bans", "", 401),
    ] {
        assert_eq!(api.call(line, body).status, status, "{line} {body}");
    }
    api.assert_all_met(|tag| tag == "access");
}

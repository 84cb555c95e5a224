//! A file as the editor drops it: in over HTTP, and pasted over the wire.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use worldd_client::{BlockPos, Client};
use worldd_voxel::Volume;

use crate::openapi::Contract;
use crate::support::{Folder, block_on};

#[test]
fn a_dropped_file_is_previewed_and_then_pasted_as_the_players_own_edit() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let mut api = Contract::new(&daemon);
    api.ok("PUT /v1/worlds/yard", r#"{"generator": "void"}"#);
    let post = json!({"op": "fill", "min": [0, 0, 0], "max": [0, 2, 0], "pattern": "color:aa5500"});
    api.ok("POST /v1/worlds/yard/edits", json!({"ops": [post]}).to_string());
    let file = api.ok("GET /v1/worlds/yard/export?min=0,0,0&max=1,2,0&format=vox", "").body;

    block_on(async {
        let options = daemon.options().admin_token(&daemon.api.endpoint.admin_token);
        let mut client = Client::connect(options).await.unwrap();
        let route = format!("~/clipboard?player={}", client.player_id());
        let put = api.ok(&format!("PUT {route}"), file).json();
        assert_eq!([&put["non_air"], &put["has_air"]], [&json!(3), &json!(false)]);
        // The world does not have this key yet, so a preview can't look it up.
        assert_eq!(put["colors"], json!({"color:aa5500": [0xaa, 0x55, 0]}));
        let volume =
            Volume::decode(&BASE64_STANDARD.decode(put["blocks"].as_str().unwrap()).unwrap()).unwrap();
        assert_eq!(json!([volume.bounds.min(), volume.bounds.max()]), json!([put["min"], put["max"]]));
        assert_eq!(api.ok(&format!("GET {route}"), "").json()["blocks"], put["blocks"]);
        assert_eq!(api.call("GET ~/clipboard", "").status, 404);

        let at = BlockPos::new(4, 5, 4);
        let paste = json!({"ops": [{"op": "paste", "at": at, "skip_air": true}]});
        assert_eq!(client.bulk(paste).await.unwrap().changed, 3);
        let change = &daemon.api.get("history/4,7,4")["changes"][0];
        assert_eq!([&change["after"], &change["player"]], ["color:aa5500", &client.player_id().to_string()]);
        assert_eq!(client.undo().await.unwrap().changed, 3);
    });
}

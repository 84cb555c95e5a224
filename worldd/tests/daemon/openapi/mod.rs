//! `docs/openapi.json` against the daemon.

mod access;
mod backups;
mod contract;
mod exchanges;
mod games;
mod insight;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, json};

pub use self::contract::Contract;
use self::contract::entries;
use crate::support::Folder;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

/// The router can't list its paths, so they are read from its source: each a literal, or the name of a constant.
fn routed_paths() -> BTreeSet<String> {
    let source = |folder: &str| {
        let files = std::fs::read_dir(Path::new(CRATE).join("src").join(folder)).unwrap();
        files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()).collect::<String>()
    };
    let (routers, constants) = (source("http") + &source("web"), source("net"));
    for unread in [".nest(", ".nest_service(", ".route_service("] {
        assert!(!routers.contains(unread), "teach this test to read {unread}");
    }
    let paths = routers.split(".route(").skip(1).map(|call| {
        let argument = call.split(',').next().unwrap().trim();
        let literal = match argument.starts_with('"') {
            true => argument,
            false => constants.split_once(&format!("const {argument}: &str =")).expect(argument).1,
        };
        // OpenAPI has no way to say that a parameter takes the rest of the path.
        literal.split('"').nth(1).unwrap().replace("{*", "{")
    });
    // These are routed from a table.
    let table = routers.split_once("pub const ROUTES").unwrap().1.split_once("];").unwrap().0;
    let listed = table.split('"').filter(|text| text.starts_with("/v1/")).map(|path| path.replace("{*", "{"));
    paths.chain(listed).collect()
}

/// A path that fits the template, though it names no world or tile that there is.
fn instance(template: &str) -> String {
    let fill = |segment| match segment {
        "{at}" => "0,0,0",
        "{hash}" => "00000000000000000000000000000000",
        _ if segment.starts_with('{') => "7",
        _ => segment,
    };
    template.split('/').map(fill).collect::<Vec<_>>().join("/")
}

#[test]
fn the_daemon_serves_the_file_and_it_lists_just_the_routers_paths_and_methods() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let mut api = Contract::new(&daemon);
    let served = api.ok("GET /openapi.json", "");
    assert!(served.body == std::fs::read(Path::new(CRATE).join("../docs/openapi.json")).unwrap());
    assert_eq!(api.file["info"]["version"], env!("CARGO_PKG_VERSION"));

    let mut listed = BTreeMap::<_, BTreeSet<_>>::new();
    api.operations()
        .into_iter()
        .for_each(|(method, path, _)| _ = listed.entry(path).or_default().insert(method));
    // Pages are answered before the router is asked.
    listed.remove("/");
    assert_eq!(listed.keys().cloned().collect::<BTreeSet<_>>(), routed_paths());

    let error = json!({"$ref": "#/components/schemas/Error"});
    for (path, methods) in listed {
        let answer = api.send(&format!("PATCH {}", instance(&path)), b"");
        let allowed = answer.header("allow").split(',').filter(|method| *method != "HEAD").map(String::from);
        assert_eq!((answer.status, allowed.collect()), (405, methods), "{path}");
        api.validate(&error, &answer.json()).unwrap();
    }
    let unknown = api.send("GET ~/nothing", b"");
    assert_eq!((unknown.status, api.validate(&error, &unknown.json())), (404, Ok(())));
}

#[test]
fn every_operation_is_guarded_as_the_file_says() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator void");
    let mut api = Contract::new(&daemon);
    for (method, path, operation) in api.operations() {
        let line = format!("{method} {}", instance(&path));
        api.headers = Vec::new();
        assert_eq!(api.call(&line, "").status == 401, operation["security"] != json!([]), "{line}");
        api.headers = vec![("Origin", "http://elsewhere.example".into())];
        assert_eq!(api.call(&line, "").status == 403, operation["responses"].get("403").is_some(), "{line}");
    }
}

#[test]
fn every_op_takes_and_needs_just_the_fields_of_its_schema() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator flat");
    let mut api = Contract::new(&daemon);
    api.ok("POST ~/copy", r#"{"min": [0, 0, 0], "max": [1, 1, 1]}"#);
    let samples = json!({
        "at": [0, 5, 0], "min": [0, 0, 0], "max": [3, 3, 3], "center": [0, 5, 0], "from": [0, 5, 0], "to": [3, 6, 2],
        "radius": 1.5, "height": 2, "hollow": true, "by": 1, "passes": 2, "direction": "east", "count": 2,
        "degrees": -90, "axis": "x", "rotate": 180, "mirror": "z", "block": "stone", "pattern": "stone,dirt",
        "leave": "sand", "mask": "!glass", "skip_air": true, "settle": false, "seed": u64::MAX,
        "blocks": api.ok("GET ~/clipboard", "").json()["blocks"],
    });
    let mut edit = |op: &Value| api.call("POST ~/edits", json!({"ops": [op]}).to_string());

    // The daemon's own errors say which ops and fields it knows.
    let mut words_after = |op: Value, lead: &str| {
        let answer = edit(&op).json();
        let (_, list) = answer["error"]["message"].as_str().unwrap().split_once(lead).unwrap();
        let words = list.split(" at line").next().unwrap().split(", ").map(|word| word.replace('`', ""));
        words.collect::<BTreeSet<_>>()
    };
    let ops = words_after(json!({"op": "nothing"}), "expected one of ");
    let fields = ops.iter().map(|op| words_after(json!({"op": op, "degrees": 0, "axis": "x"}), "it takes "));
    let taken: BTreeMap<_, _> = ops.iter().cloned().zip(fields).collect();

    let schemas = api.file["components"]["schemas"]["Op"]["oneOf"].as_array().unwrap();
    let schemas: Vec<_> = schemas.iter().map(|schema| api.resolve(schema).clone()).collect();
    assert_eq!(schemas.len(), taken.len());
    for schema in schemas {
        let name = schema["properties"]["op"]["const"].as_str().unwrap();
        let fields =
            entries(&schema["properties"]).map(|(field, _)| field.clone()).filter(|field| field != "op");
        assert_eq!(fields.collect::<BTreeSet<_>>(), taken[name], "{name}");

        let mut whole = json!({"op": name});
        taken[name].iter().for_each(|field| whole[field] = samples[field].clone());
        if name == "move" {
            whole["by"] = json!([0, 1, 0]);
        }
        api.ok("POST ~/edits", json!({"ops": [whole]}).to_string());
        for field in &taken[name] {
            let mut op = whole.clone();
            op.as_object_mut().unwrap().remove(field);
            let answer = api.call("POST ~/edits", json!({"ops": [op]}).to_string());
            assert_eq!(answer.status == 200, answer.objection.is_none(), "{name} without {field}");
        }
    }
}

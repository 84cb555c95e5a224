//! The reference and the type definitions say what there is.

use std::collections::BTreeSet;

use crate::harness::{Harness, once};

#[test]
fn the_reference_is_fresh() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/script-reference.md");
    if std::env::var_os("WORLDD_BLESS").is_some() {
        std::fs::write(path, worldd_script::reference()).unwrap();
    }
    let is_fresh = std::fs::read_to_string(path).is_ok_and(|page| page == worldd_script::reference());
    assert!(is_fresh, "{path} is stale: run this test with WORLDD_BLESS=1");
}

/// The names one tab into the declaration that starts with a line.
fn members(definitions: &str, head: &str) -> BTreeSet<String> {
    let lines = definitions.lines().skip_while(|line| *line != head).skip(1);
    let name = |line: &str| {
        let line = line.strip_prefix('\t')?.trim_start_matches("function ");
        Some(line[..line.find([':', '(', '<'])?].to_owned())
            .filter(|name| name.starts_with(char::is_alphabetic))
    };
    lines.take_while(|line| line.starts_with('\t')).filter_map(name).collect()
}

#[test]
fn the_definitions_have_all_that_a_sandbox_has() {
    let definitions = worldd_script::definitions();
    let libraries =
        "analytics blocks chat files game json nodes paths physics room rooms storage task timers";
    let libraries = libraries.split(' ').map(|name| (format!("declare {name}: {{"), name.to_owned()));
    let values = [
        ("Vec3", "vec3(0, 0, 0)"),
        ("Quat", "quat(vec3(0, 1, 0), 0)"),
        ("Noise", "noise({})"),
        ("Chunk", "blocks.chunk(vec3(0, 0, 0))"),
        ("Storage", "storage.game"),
        ("Query", "query"),
    ];
    let types = values.map(|(name, value)| {
        (format!("declare extern type {name} with"), format!("{value}, getmetatable({value})"))
    });
    for (head, tables) in libraries.chain(types) {
        let code = format!("for _, it in {{ {tables} }} do for name in it do print(name) end end");
        let mut harness = Harness::new(&once("local query = game.watch({})", &code));
        harness.run(1);
        let mut found: BTreeSet<_> =
            harness.lines().into_iter().filter(|it| it.starts_with(char::is_alphabetic)).collect();
        // It is nil in a persistent world.
        found.extend((tables == "room").then(|| "kind".into()));
        assert_eq!(members(&definitions, &head), found, "{head}");
    }
}

/// A script can't list a node's methods or the globals, so this reads the prelude.
#[test]
fn every_method_and_global_of_the_prelude_is_documented() {
    let luaus_own = ["pcall", "xpcall", "print", "require"];
    let (definitions, mut count) = (worldd_script::definitions(), 0);
    let methods = members(&definitions, "declare extern type Node with");
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/luau")).unwrap() {
        for line in std::fs::read_to_string(file.unwrap().path()).unwrap().lines() {
            let path = line.trim_start_matches("function ").split([' ', '(', '<', ',']).next().unwrap();
            let is_documented = match path.split('.').collect::<Vec<_>>()[..] {
                ["Node", name] => methods.contains(name),
                ["G", "coroutine"] => true,
                ["G", name] => {
                    luaus_own.contains(&name) || definitions.contains(&format!("\ndeclare {name}: "))
                }
                _ => continue,
            };
            assert!(is_documented, "{path}");
            count += 1;
        }
    }
    assert!(count > methods.len());
}

/// Luau's compiler does not take `declare`, so each declaration is put as a type.
#[test]
fn every_type_in_the_definitions_parses_and_is_declared() {
    let definitions = worldd_script::definitions();
    let (mut source, mut declared) = (String::new(), BTreeSet::from(["A", "T"]));
    for line in definitions.lines().filter(|line| !line.trim().starts_with("--")) {
        let words: Vec<_> = line.split([' ', ':']).collect();
        source += &match words[..] {
            ["declare", "extern", "type", name, "with"] => {
                declared.insert(name);
                "do".into()
            }
            ["export", "type", name, ..] => {
                declared.insert(name);
                line.into()
            }
            ["declare", ..] => line.replacen("declare", "local", 1),
            ["\tfunction", ..] => format!("local {line} end"),
            _ if line.starts_with('\t') && !line.ends_with(',') && !line.contains("(hook: ") => {
                format!("local {line}")
            }
            _ => line.into(),
        };
        source.push('\n');
    }
    mlua::chunk::Compiler::new().compile(&source).unwrap();
    let names = source
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|it| it.starts_with(char::is_uppercase));
    assert_eq!(names.filter(|name| !declared.contains(name)).collect::<Vec<_>>(), [""; 0]);
}

//! The kit's files are all built in, and its pages name all that it has.

use std::collections::BTreeSet;
use std::path::Path;

use worldd_script::KIT_FILES;

fn read(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

#[test]
fn every_file_of_the_kit_is_built_in() {
    let names = |folder: &'static str| {
        let entries =
            std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("kit").join(folder)).unwrap();
        let files = entries.map(Result::unwrap).filter(|entry| entry.path().is_file());
        files.map(move |entry| format!("{folder}{}", entry.file_name().display()))
    };
    let found: BTreeSet<_> = names("").chain(names("classes/")).collect();
    assert_eq!(found, KIT_FILES.iter().map(|(name, _)| name.to_string()).collect());
}

#[test]
fn the_pages_name_every_function_and_class_that_games_may_use() {
    let pages = ["kit", "levels", "matches", "combat", "items", "ai"]
        .map(|page| read(&format!("../../docs/{page}.md")));
    let (listed, text, mut count) = (pages[0].clone(), pages.concat(), 0);
    for (file, source) in KIT_FILES {
        let module = file
            .trim_end_matches(".luau")
            .replace("effects", "stats")
            .replace("_flow", "")
            .replace("_state", "");
        let is_public = listed.contains(&format!("\n| `{module}` |")) || module.starts_with("classes/");
        for line in source.lines().filter(|_| is_public) {
            let own = format!("function {}.", module.trim_start_matches("classes/"));
            let class = line.strip_prefix("actors.class(\"").or(line.strip_prefix("described(\""));
            let wanted = match (class, line.starts_with(&own)) {
                (Some(rest), _) => format!("`{}`", rest.split('"').next().unwrap()),
                (_, true) if !line[own.len()..].starts_with('_') && module != "classes/looks" => {
                    line["function ".len()..=line.find('(').unwrap()].into()
                }
                _ => continue,
            };
            assert!(text.contains(&wanted), "no page has {wanted}");
            count += 1;
        }
    }
    assert!(count > 100, "{count}");
}

#[test]
fn the_specification_has_each_trait_and_command_with_its_fields() {
    let (page, declared) = (read("../../docs/presentation.md"), read("../game/kit/presentation.toml"));
    let mut part = String::new();
    for line in declared.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            let name = line.split('"').nth(1).unwrap();
            let start =
                page.find(&format!("### `{name}`")).or(page.find(&format!("\n| `{name}` |"))).expect(name);
            let start = if line.ends_with("particles]") { page.find("## Particles").unwrap() } else { start };
            part = page[start + 1..].split("\n#").next().unwrap().into();
            continue;
        }
        let key = line.split(' ').next().unwrap();
        let is_setting = ["saved", "from", "rate", "type", "max", "of", "audience"].contains(&key);
        assert!(is_setting || part.contains(&format!("`{}`", key.trim_start_matches("fields."))), "{line}");
    }
}

//! The type definitions and the reference, made from the prelude's own signatures and `---` comments.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::prelude::{COMMON, GENERATOR, ROOM, TESTING};

/// Something that the prelude documents.
struct Item {
    section: &'static str,
    /// A global's table, a type, `hooks`, or nothing for a global function or a type.
    owner: &'static str,
    name: &'static str,
    form: Form,
    doc: String,
}

enum Form {
    /// Its generics, its parameters and its results.
    Function(String, String, String),
    Value(String),
    Type(String),
}

/// The API as a file of Luau definitions, for editors.
pub fn definitions() -> String {
    let items = items();
    let mut members = BTreeMap::<_, Vec<_>>::new();
    items.iter().for_each(|item| members.entry(item.owner).or_default().push(item));
    let mut out =
        String::from("-- The script API of worldd, for editors. `worldd check` keeps it up to date.\n");
    for item in &members[""] {
        let (name, doc) = (item.name, comment(&item.doc, ""));
        _ = match (&item.form, members.get(name)) {
            (Form::Type(body), Some(methods)) => {
                let fields = body.trim_matches(['{', '}', ' ']).split(", ").filter(|field| !field.is_empty());
                let fields: String = fields.map(|field| format!("\t{field}\n")).collect();
                let methods: String = methods.iter().map(|method| method.as_method()).collect();
                write!(out, "\n{doc}declare extern type {name} with\n{fields}{methods}end\n")
            }
            (Form::Type(body), None) => write!(out, "\n{doc}export type {name} = {body}\n"),
            _ => write!(out, "\n{doc}declare {name}: {}\n", item.as_type()),
        };
    }
    let hook = |hook: &&Item| format!("((hook: \"{}\", handler: {}) -> ())", hook.name, hook.as_type());
    let on = members["hooks"].iter().map(hook).collect::<Vec<_>>().join("\n\t\t& ");
    for (owner, members) in
        members.iter().filter(|(owner, _)| owner.starts_with(char::is_lowercase) && **owner != "hooks")
    {
        let member = |it: &&Item| {
            format!(
                "{}\t{}: {},\n",
                comment(&it.doc, "\t"),
                it.name,
                if it.name == "on" { on.clone() } else { it.as_type() }
            )
        };
        _ = write!(out, "\ndeclare {owner}: {{\n{}}}\n", members.iter().map(member).collect::<String>());
    }
    out
}

/// The same, as a page of the manual.
pub fn reference() -> String {
    let mut out = String::from(
        "# Script reference\n\nAll that a script can call, generated from the bindings. [Scripts](scripts.md) says how they run.\n",
    );
    for section in items().chunk_by(|a, b| a.section == b.section) {
        _ = write!(out, "\n## {}\n\n", section[0].section);
        for item in section.iter().filter(|item| !item.name.starts_with("__")) {
            _ = writeln!(out, "{}", format!("- `{}` {}", item.as_shown(), item.doc).trim_end());
        }
    }
    out
}

impl Item {
    fn as_type(&self) -> String {
        match &self.form {
            Form::Function(generics, parameters, results) => {
                let parameters = parameters.replace("...: A...", "A...").replace("...: ", "...");
                format!("{generics}({parameters}) -> {}", if results.is_empty() { "()" } else { results })
            }
            Form::Value(text) | Form::Type(text) => text.clone(),
        }
    }

    fn as_method(&self) -> String {
        format!("{}\tfunction {}{}\n", comment(&self.doc, "\t"), self.name, self.signature("self"))
    }

    fn as_shown(&self) -> String {
        let Self { owner, name, .. } = *self;
        match &self.form {
            Form::Type(body) if body == "{}" => name.into(),
            Form::Type(body) => format!(
                "{name} = {}",
                body.split_whitespace().collect::<Vec<_>>().join(" ").replace(", }", " }")
            ),
            Form::Value(text) => format!("{owner}.{name}: {text}"),
            _ if owner.is_empty() || owner == "hooks" => format!("{name}{}", self.signature("")),
            _ => format!("{owner}{}{name}{}", if self.is_method() { ':' } else { '.' }, self.signature("")),
        }
    }

    fn is_method(&self) -> bool {
        self.owner.starts_with(char::is_uppercase)
    }

    /// With `receiver` in the place of a method's first parameter.
    fn signature(&self, receiver: &str) -> String {
        let Form::Function(generics, parameters, results) = &self.form else { return String::new() };
        let others = parameters.split_once(", ").map_or("", |(_, others)| others);
        let parameters = match self.is_method() {
            true => {
                [receiver, others].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
            }
            false => parameters.clone(),
        };
        format!("{generics}({parameters}){}{results}", if results.is_empty() { "" } else { ": " })
    }
}

fn comment(doc: &str, indent: &str) -> String {
    if doc.is_empty() { String::new() } else { format!("{indent}--- {doc}\n") }
}

fn items() -> Vec<Item> {
    let (mut items, mut section) = (Vec::new(), "");
    let mut lines = [ROOM, COMMON, GENERATOR, TESTING].into_iter().flat_map(str::lines);
    while let Some(line) = lines.next() {
        section = line.strip_prefix("--# ").unwrap_or(section);
        let Some(doc) = line.strip_prefix("---") else { continue };
        let line = lines.next().expect("a comment is followed by what it documents");
        let (path, form) =
            if let Some((name, body)) = line.strip_prefix("type ").and_then(|rest| rest.split_once(" = ")) {
                let rest = std::iter::from_fn(|| lines.next().filter(|line| *line != "}"))
                    .map(|line| format!("{line}\n"));
                (
                    name,
                    Form::Type(if body == "{" {
                        format!("{{\n{}}}", rest.collect::<String>())
                    } else {
                        body.into()
                    }),
                )
            } else if let Some(rest) = line.strip_prefix("function ") {
                let start = rest.find(['<', '(']).expect("a function has parameters");
                (&rest[..start], function(&rest[start..], ": "))
            } else {
                let (path, cast) = line
                    .split_once(" = ")
                    .zip(line.split_once(" :: "))
                    .map(|(a, b)| (a.0, b.1))
                    .expect("a value has a type");
                let cast = if path.starts_with("hooks.") { &cast[2..cast.len() - 2] } else { cast };
                (path, if cast.starts_with('(') { function(cast, " -> ") } else { Form::Value(cast.into()) })
            };
        let (owner, name) =
            path.trim_start_matches("G.").split_once('.').unwrap_or(("", path.trim_start_matches("G.")));
        items.push(Item { section, owner, name, form, doc: doc.trim().into() });
    }
    items
}

/// Reads `<generics>(parameters)`, and the results that follow an `arrow`.
fn function(text: &str, arrow: &str) -> Form {
    let (start, mut depth) = (text.find('(').expect("a function has parameters"), 0);
    let closes = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ')' && depth == 0
    };
    let end = text.find(closes).expect("its parentheses are closed");
    let results = text[end + 1..].strip_prefix(arrow).filter(|results| *results != "()").unwrap_or_default();
    Form::Function(text[..start].into(), text[start + 1..end].into(), results.into())
}

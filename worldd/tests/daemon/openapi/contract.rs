//! Sends requests to a daemon, and holds each request and its answer against the OpenAPI file that it serves.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::support::Daemon;

pub struct Contract {
    /// With every object closed. The file leaves answers open so that they may grow, but must name all that they hold.
    pub file: Value,
    /// Each operation's id with each status that it has given.
    pub met: BTreeSet<(String, u16)>,
    /// What is sent with each request. At first it is the token.
    pub headers: Vec<(&'static str, String)>,
    site: String,
    agent: ureq::Agent,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// What the file has against the request.
    pub objection: Option<String>,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Contract {
    pub fn new(daemon: &Daemon) -> Self {
        let (endpoint, (_, text)) =
            (&daemon.api.endpoint, daemon.api.raw("GET", "/openapi.json", &[], "").unwrap());
        let mut file = serde_json::from_str(&text).unwrap();
        close_objects(&mut file);
        Self {
            file,
            met: BTreeSet::new(),
            headers: vec![("Authorization", format!("Bearer {}", endpoint.admin_token))],
            site: endpoint.http.clone(),
            agent: ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into(),
        }
    }

    /// Each a method, a path's template and the operation.
    pub fn operations(&self) -> Vec<(String, String, Value)> {
        let operations = entries(&self.file["paths"]).flat_map(|(path, item)| {
            entries(item).map(|(method, operation)| (method.to_uppercase(), path.clone(), operation.clone()))
        });
        operations.collect()
    }

    /// Fails unless each operation of these tags has given each of its statuses that is no error.
    #[track_caller]
    pub fn assert_all_met(&self, is_meant: impl Fn(&str) -> bool) {
        for (method, path, operation) in self.operations() {
            let id = operation["operationId"].as_str().unwrap();
            let statuses = entries(&operation["responses"]).map(|(status, _)| status.parse().unwrap());
            for status in
                statuses.filter(|status| *status < 400 && is_meant(operation["tags"][0].as_str().unwrap()))
            {
                assert!(
                    self.met.contains(&(id.into(), status)),
                    "no request here gets {status} from {method} {path}"
                );
            }
        }
    }

    /// Makes a request that must succeed.
    #[track_caller]
    pub fn ok(&mut self, line: &str, body: impl AsRef<[u8]>) -> Answer {
        let answer = self.call(line, body);
        assert_eq!(answer.status, 200, "{line}: {}", String::from_utf8_lossy(&answer.body));
        answer
    }

    /// Fails if the file does not foresee the answer, or forbids a request that the daemon took.
    #[track_caller]
    pub fn call(&mut self, line: &str, body: impl AsRef<[u8]>) -> Answer {
        let (method, target) = parse(line);
        let (path, query) = target.split_once('?').unwrap_or((&target, ""));
        let (operation, mut given) = self
            .operations()
            .into_iter()
            .filter(|(listed, ..)| listed == method)
            .find_map(|(_, template, operation)| Some((operation, path_parameters(&template, path)?)))
            .unwrap_or_else(|| panic!("the file lacks {line}"));
        given.extend(
            query.split('&').filter_map(|pair| pair.split_once('=')).map(|(n, v)| ("query", n.into(), v)),
        );
        let keys =
            self.headers.iter().filter(|(name, _)| *name == "Idempotency-Key" || name.starts_with("If-"));
        given.extend(keys.map(|(name, value)| ("header", name.to_string(), value.as_str())));

        let mut answer = self.send(line, body.as_ref());
        answer.objection = self.check_request(&operation, &given, body.as_ref()).err();
        assert!(
            answer.status >= 400 || answer.objection.is_none(),
            "{line} was taken: {:?}",
            answer.objection
        );
        if let Err(fault) = self.check_answer(&operation, &answer) {
            panic!("{line} gave {} {:.300}: {fault}", answer.status, String::from_utf8_lossy(&answer.body));
        }
        self.met.insert((operation["operationId"].as_str().unwrap().into(), answer.status));
        answer
    }

    /// Checks nothing. `line` is a method and a target, in which `~` stands for `/v1/worlds/main`.
    pub fn send(&self, line: &str, body: &[u8]) -> Answer {
        let (method, target) = parse(line);
        let request = Request::builder().method(method).uri(format!("{}{target}", self.site));
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let (parts, mut body) = self.agent.run(request.body(body).unwrap()).unwrap().into_parts();
        let (status, body) = (parts.status.as_u16(), body.read_to_vec().unwrap());
        Answer { status, headers: parts.headers, body, objection: None }
    }

    pub fn validate(&self, schema: &Value, value: &Value) -> Result<(), String> {
        const NAME: &str = "urn:worldd:schema";
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler.enable_format_assertions();
        compiler
            .add_resource(NAME, json!({"allOf": [schema], "components": self.file["components"]}))
            .unwrap();
        let index = compiler.compile(NAME, &mut schemas).unwrap();
        schemas.validate(value, index).map_err(|error| format!("{error:#}"))
    }

    pub fn resolve<'a>(&'a self, value: &'a Value) -> &'a Value {
        value["$ref"].as_str().map_or(value, |target| self.file.pointer(&target[1..]).unwrap())
    }

    fn check_request(&self, operation: &Value, given: &[Parameter<'_>], body: &[u8]) -> Result<(), String> {
        let listed =
            || operation["parameters"].as_array().into_iter().flatten().map(|listed| self.resolve(listed));
        let is = |listed: &Value, (place, name, _): &Parameter<'_>| {
            listed["in"] == *place && listed["name"] == *name
        };
        for parameter @ (_, name, text) in given {
            let schema = &listed()
                .find(|listed| is(listed, parameter))
                .ok_or(format!("no parameter {name}"))?["schema"];
            let typed = serde_json::from_str(text).ok().filter(|_| self.resolve(schema)["type"] != "string");
            self.validate(schema, &typed.unwrap_or(json!(text.replace("%2F", "/"))))?;
        }
        let is_missing =
            |listed: &&Value| listed["required"] == true && !given.iter().any(|given| is(listed, given));
        if let Some(missing) = listed().find(is_missing) {
            return Err(format!("{} is missing", missing["name"]));
        }
        match operation["requestBody"].get("content") {
            _ if body.is_empty() && operation["requestBody"]["required"] != true => Ok(()),
            Some(content) => self.check_json(content, body),
            None => Err("it takes no body".into()),
        }
    }

    fn check_answer(&self, operation: &Value, answer: &Answer) -> Result<(), String> {
        let listed =
            operation["responses"].get(answer.status.to_string()).ok_or("the status is not listed")?;
        let listed = self.resolve(listed);
        for (name, header) in entries(&listed["headers"]) {
            match header.get("schema") {
                Some(schema) => self.validate(schema, &json!(answer.header(name)))?,
                None => self.check_json(&header["content"], answer.header(name).as_bytes())?,
            }
        }
        let Some(content) = listed.get("content") else {
            return if answer.body.is_empty() { Ok(()) } else { Err("no body is listed".into()) };
        };
        let kind = answer.header("content-type").split(';').next().unwrap();
        content.get(kind).or(content.get("*/*")).ok_or(format!("the type {kind} is not listed"))?;
        self.check_json(content, &answer.body)?;
        if answer.status < 400 {
            return Ok(());
        }
        let code = format!("`{}`", answer.json()["error"]["code"].as_str().unwrap());
        let is_named = listed["description"].as_str().unwrap().contains(&code);
        if is_named { Ok(()) } else { Err(format!("the status's description lacks {code}")) }
    }

    fn check_json(&self, content: &Value, bytes: &[u8]) -> Result<(), String> {
        let Some(media) = content.get("application/json") else { return Ok(()) };
        self.validate(&media["schema"], &serde_json::from_slice(bytes).map_err(|error| error.to_string())?)
    }
}

/// Those of an object, and none of anything else.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Its place, its name and its text.
type Parameter<'a> = (&'static str, String, &'a str);

fn parse(line: &str) -> (&str, String) {
    let (method, target) = line.split_once(' ').unwrap();
    (method, target.replace('~', "/v1/worlds/main"))
}

/// `None` if the path does not fit the template.
fn path_parameters<'a>(template: &str, path: &'a str) -> Option<Vec<Parameter<'a>>> {
    let mut parameters = Vec::new();
    for (expected, segment) in template.split('/').zip(path.split('/')) {
        match expected.strip_prefix('{') {
            Some(name) => parameters.push(("path", name.replace('}', ""), segment)),
            None if expected == segment => {}
            None => return None,
        }
    }
    (template.matches('/').count() == path.matches('/').count()).then_some(parameters)
}

fn close_objects(value: &mut Value) {
    match value {
        Value::Object(object) => {
            object.values_mut().for_each(close_objects);
            if object.contains_key("properties") {
                object.entry("additionalProperties").or_insert(false.into());
            }
        }
        Value::Array(items) => items.iter_mut().for_each(close_objects),
        _ => {}
    }
}

//! The files that are served at `/`: the operator's own folder, or a game's client over the viewer that the build embedded.
//! The dashboard is served beside any of them.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use worldd_protocol::short_hash;

use super::Web;
use crate::games::Games;
use crate::net::Site;
use crate::{Error, ErrorKind};

/// Each a path and its content. The build script writes this, and leaves it empty without npm.
const VIEWER: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/viewer.rs"));
const DASHBOARD: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/dashboard.rs"));
const NO_VIEWER: &[(&str, &[u8])] = &[(INDEX, include_bytes!("no_viewer.html"))];
const INDEX: &str = "/index.html";

/// The viewer's page is here too, where a game's client does not hide it.
const VIEWER_INDEX: &str = "/viewer.html";

/// What the viewer may load. An operator's own pages are left to set their own.
const VIEWER_POLICY: &str =
    "default-src 'self'; connect-src *; img-src 'self' blob: data:; base-uri 'none'; ";

/// The dashboard's page. Its other files lie below it.
const DASHBOARD_PATH: &str = "/dashboard";

/// It holds the admin token, so it talks to the daemon alone, and no text can become markup.
const DASHBOARD_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; frame-ancestors 'none'";

/// The limits on an operator's folder, which is held in memory.
const MAX_BYTES: u64 = 256 << 20;
const MAX_FILES: usize = 10_000;
const MAX_DEPTH: usize = 16;

/// The paths of the API, which no file may hide.
const RESERVED: [&str; 9] =
    ["v1", "content", "connect", "play", "login", "healthz", "readyz", "metrics", "openapi.json"];

pub struct Pages {
    files: BTreeMap<String, Arc<Page>>,
    policy: &'static str,
    dashboard: BTreeMap<String, Arc<Page>>,
    /// The files of a game's client, with that game's hash.
    client: Mutex<(String, BTreeMap<String, Arc<Page>>)>,
}

struct Page {
    content: Bytes,
    tag: String,
    /// Made when it is first asked for, and `None` if it saves little.
    gzipped: OnceLock<Option<Bytes>>,
}

impl Pages {
    pub fn new(root: Option<&Path>) -> Result<Self, Error> {
        let mut dashboard = embedded(DASHBOARD);
        dashboard.remove(INDEX).map(|page| dashboard.insert(DASHBOARD_PATH.into(), page));
        let Some(root) = root else {
            let mut files = embedded(VIEWER);
            files.insert(VIEWER_INDEX.into(), files[INDEX].clone());
            return Ok(Self { files, policy: VIEWER_POLICY, dashboard, client: Mutex::default() });
        };
        let mut pages = Self { files: BTreeMap::new(), policy: "", dashboard, client: Mutex::default() };
        pages.read(root, "", &mut 0).map_err(|error| {
            Error::new(ErrorKind::Invalid, format!("web.root: can't serve {}: {error}", root.display()))
        })?;
        Ok(pages)
    }

    /// A file, and the policy that goes with it.
    fn find(&self, path: &str, games: Option<&Games>) -> Option<(Arc<Page>, &'static str)> {
        if let Some(page) = self.dashboard.get(path) {
            return Some((page.clone(), DASHBOARD_POLICY));
        }
        let own = || Some((self.files.get(path)?.clone(), self.policy));
        let is_reserved = path.split('/').nth(1).is_some_and(|first| RESERVED.contains(&first));
        let package = games.filter(|_| self.policy == VIEWER_POLICY && !is_reserved).and_then(Games::live);
        let Some((game, root)) =
            package.as_ref().and_then(|it| Some((&it.game, it.game.manifest.client.as_ref()?)))
        else {
            return own();
        };
        let Some(content) = game.files.get(&format!("{root}{path}")) else { return own() };
        let mut client = self.client.lock();
        if client.0 != game.hash {
            *client = (game.hash.clone(), BTreeMap::new());
        }
        Some((client.1.entry(path.into()).or_insert_with(|| Page::new(content.clone())).clone(), ""))
    }

    fn read(&mut self, folder: &Path, prefix: &str, bytes: &mut u64) -> io::Result<()> {
        let refuse = |cause: String| Err(io::Error::other(cause));
        if prefix.matches('/').count() > MAX_DEPTH {
            return refuse(format!("{prefix} lies over {MAX_DEPTH} folders deep"));
        }
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('.') {
                continue;
            }
            let path = format!("{prefix}/{name}");
            let named = |error: io::Error| io::Error::other(format!("{path}: {error}"));
            let kind = std::fs::metadata(entry.path()).map_err(named)?;
            *bytes += kind.len();
            if prefix.is_empty() && RESERVED.contains(&&*name) {
                return refuse(format!("{path} is one of the daemon's own routes"));
            } else if name == crate::data_dir::ADMIN_TOKEN {
                return refuse(format!("it holds a data folder, and would give away {path}"));
            } else if *bytes > MAX_BYTES || self.files.len() == MAX_FILES {
                return refuse(format!("it has over {} MiB or {MAX_FILES} files", MAX_BYTES >> 20));
            } else if kind.is_dir() {
                self.read(&entry.path(), &path, bytes)?;
            } else if kind.is_file() {
                let page = Page::new(std::fs::read(entry.path()).map_err(named)?.into());
                self.files.insert(path, page);
            }
        }
        Ok(())
    }
}

fn embedded(files: &'static [(&str, &[u8])]) -> BTreeMap<String, Arc<Page>> {
    let files = if files.is_empty() { NO_VIEWER } else { files };
    files.iter().map(|(path, content)| (path.to_string(), Page::new(Bytes::from_static(content)))).collect()
}

impl Page {
    fn new(content: Bytes) -> Arc<Self> {
        let tag = format!("W/\"{}\"", hex::encode(short_hash(&content)));
        Arc::new(Self { tag, content, gzipped: OnceLock::new() })
    }

    fn gzipped(&self) -> Option<Bytes> {
        let compress = || {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
            let gzipped = encoder.write_all(&self.content).and_then(|()| encoder.finish()).ok()?;
            (gzipped.len() < self.content.len() / 10 * 9).then(|| gzipped.into())
        };
        self.gzipped.get_or_init(compress).clone()
    }
}

/// Answers a request for a file, and passes any other on.
pub async fn serve(State(web): State<Arc<Web>>, request: Request, next: Next) -> Response {
    let mut path = percent_decode_str(request.uri().path()).decode_utf8_lossy().into_owned();
    if path.ends_with('/') {
        path.push_str(&INDEX[1..]);
    }
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    let Some((page, policy)) = is_read.then(|| web.pages.find(&path, web.games.as_deref())).flatten() else {
        // Its addresses are relative, and would lead astray from there.
        if is_read && path.strip_suffix(INDEX) == Some(DASHBOARD_PATH) {
            return Redirect::temporary(&format!("..{DASHBOARD_PATH}")).into_response();
        }
        return next.run(request).await;
    };
    let policy = match policy {
        DASHBOARD_POLICY => policy.into(),
        // A page in another site's frame would join with its own origin.
        _ => format!("{policy}frame-ancestors 'self' {}", web.gateway.sites.origins().join(" ")),
    };
    let name = if path == DASHBOARD_PATH { INDEX } else { &path };
    let headers = [
        (header::CONTENT_TYPE, mime_guess::from_path(name).first_or_octet_stream().to_string()),
        (header::CONTENT_SECURITY_POLICY, policy.trim_end().into()),
        (header::CACHE_CONTROL, "no-cache".into()),
        (header::ETAG, page.tag.clone()),
    ];
    if request.headers().get(header::IF_NONE_MATCH).map(HeaderValue::as_bytes) == Some(page.tag.as_bytes()) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    let (content, vary) = (page.content.clone(), [(header::VARY, "Accept-Encoding")]);
    let gzipped = match wants_gzip(&request) {
        true => tokio::task::spawn_blocking(move || page.gzipped()).await.ok().flatten(),
        false => None,
    };
    match gzipped {
        Some(gzipped) => (headers, vary, [(header::CONTENT_ENCODING, "gzip")], gzipped).into_response(),
        None => (headers, vary, content).into_response(),
    }
}

/// On loopback it would only cost time.
fn wants_gzip(request: &Request) -> bool {
    let codings = request.headers().get(header::ACCEPT_ENCODING).and_then(|codings| codings.to_str().ok());
    codings.is_some_and(|codings| codings.split(',').any(|coding| coding.trim() == "gzip"))
        && !request.extensions().get::<Site>().is_some_and(Site::is_loopback)
}

//! `worldd doctor`: what would keep a daemon from starting, or trouble it later, and the mend for each.

use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::SystemTime;

use rustix::fs::Access;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::Serialize;
use serde_json::json;
use worldd_protocol::{CertHash, ENDPOINT_FILE};

use crate::cli::Report;
use crate::cli::args::{Cli, ServeArgs};
use crate::config::address;
use crate::data_dir::{ADMIN_TOKEN, CERTIFICATE, DataDir};
use crate::games::Loader;
use crate::net::{Issued, SOCKET_BUFFER_BYTES, Site, enlarge_buffers};
use crate::web::{Pages, Places};
use crate::{Config, Endpoint};

/// Beyond the reserve. The store writes tables of 64 MB, and a compaction needs many at once.
const AMPLE_FREE_MEGABYTES: u64 = 2000;

/// The data folder's files that hold a token or a key.
const SECRETS: [&str; 4] = [ADMIN_TOKEN, CERTIFICATE, ENDPOINT_FILE, "token-key"];

/// With room for fewer WebSockets than this and than `players.max`, the limit on open files is too low.
const AMPLE_WEBSOCKETS: u32 = 1000;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    status: Status,
    found: String,
    mend: Option<String>,
}

pub fn run(cli: &Cli, args: &ServeArgs) -> Report {
    let mut findings = Vec::new();
    let loaded = Config::load(args.config.as_deref());
    let mut config = loaded.clone().unwrap_or_default();
    args.apply(cli, &mut config);
    let stray = |stray| warning("config", stray, "rename or unset the variable");
    findings.extend(Config::stray_variables().into_iter().map(stray));
    match loaded.and_then(|_| config.check()) {
        Ok(()) => {
            findings.extend([settings(&config), ports(&config), privacy(&config), disk(&config)]);
            findings.extend(certificates(&config).into_iter().chain(secrets(&config)));
        }
        Err(error) => findings.push(failed(
            "config",
            error,
            "correct that setting; the checks that need it were skipped",
        )),
    }
    findings.extend([udp_buffers(), open_files(&config)]);

    let line = |Finding { check, status, found, mend }: &Finding| {
        let status = ["ok", "warning", "FAILED"][*status as usize];
        let mend = mend.as_ref().map_or(String::new(), |mend| format!("\n{:21}mend: {mend}", ""));
        format!("{status:8} {check:11} {found}{mend}")
    };
    let failures =
        Vec::from_iter(findings.iter().filter(|it| it.status == Status::Failed).map(|it| it.check));
    let text = Vec::from_iter(findings.iter().map(line)).join("\n");
    Report {
        failure: (!failures.is_empty()).then(|| format!("these checks failed: {}", failures.join(", "))),
        ..Report::new(text, json!({"passed": failures.is_empty(), "findings": findings}))
    }
}

fn settings(config: &Config) -> Finding {
    if let Some(Err(error)) = config.game.as_ref().map(|game| Loader::new(config).load(game)) {
        return failed("config", crate::games::invalid(error), "run `worldd check` on the game");
    }
    match Pages::new(config.web.root.as_deref()) {
        Ok(_) => ok("config", "the settings are valid"),
        Err(error) => failed("config", error, "correct web.root, or what is in that folder"),
    }
}

fn ports(config: &Config) -> Finding {
    let is_alive = |endpoint: &Endpoint| {
        let pid = i32::try_from(endpoint.pid).ok().and_then(Pid::from_raw);
        pid.is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
    };
    if let Some(Endpoint { pid, quic, http, .. }) = Endpoint::read(&config.data).ok().filter(is_alive) {
        return ok("ports", format!("a daemon runs on this folder, as process {pid}, at {quic} and {http}"));
    }
    let find = |key, text| address(key, text).map_err(std::io::Error::other);
    let udp = find("listen", &config.listen).and_then(UdpSocket::bind).map(drop);
    let tcp = find("http", &config.http).and_then(TcpListener::bind).map(drop);
    for (protocol, key, place, bound) in
        [("UDP", "listen", &config.listen, udp), ("TCP", "http", &config.http, tcp)]
    {
        let Err(error) = bound else { continue };
        let mend = match error.kind() {
            std::io::ErrorKind::PermissionDenied => "a port below 1024 needs CAP_NET_BIND_SERVICE".into(),
            _ => format!("stop what has that port, or set `{key}` to another address of this machine"),
        };
        return failed("ports", format!("can't listen on {protocol} {place}: {error}"), mend);
    }
    ok("ports", format!("UDP {} and TCP {} are free", config.listen, config.http))
}

fn privacy(config: &Config) -> Finding {
    let is_local = address("http", &config.http).is_ok_and(|http| http.ip().to_canonical().is_loopback());
    let proxies = &config.tls.proxies;
    if proxies.iter().any(|range| range.trim().ends_with("/0")) {
        let found = "every address counts as a proxy, so anybody may use clear text and claim any address";
        warning("privacy", found, "list only the proxies' own addresses in tls.proxies")
    } else if config.tls.certificate.is_some() {
        ok("privacy", "HTTP has TLS")
    } else if !proxies.is_empty() {
        ok("privacy", format!("a proxy has TLS: {}", proxies.join(", ")))
    } else if !is_local {
        let found =
            format!("HTTP on {} is not encrypted, so other machines can't use the admin API", config.http);
        warning("privacy", found, "set tls.certificate, or name a proxy in tls.proxies")
    } else if config.web.hosts.is_empty() {
        ok("privacy", "HTTP is on loopback")
    } else {
        let found =
            "web.hosts suggests a proxy, whose clients would all have its address and be exempt from limits";
        warning("privacy", found, "set tls.proxies = [\"127.0.0.1\"]")
    }
}

fn disk(config: &Config) -> Finding {
    let (data, reserve) = (&config.data, u64::from(config.reserve_megabytes));
    let folder = data.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
    let writable = rustix::fs::access(folder, Access::WRITE_OK | Access::EXEC_OK);
    let usable = if folder.is_dir() { writable } else { Err(Errno::NOTDIR) };
    let space = match usable.and_then(|()| rustix::fs::statvfs(folder)) {
        Ok(space) => space,
        Err(error) => {
            let found = format!("can't write in {}: {error}", folder.display());
            return failed("disk", found, "run as the folder's owner, or name another with --data");
        }
    };
    let (free, ample) =
        (space.f_bavail.saturating_mul(space.f_frsize) / 1_000_000, reserve + AMPLE_FREE_MEGABYTES);
    let found = format!("{free} MB are free for {}", data.display());
    let mend = format!("free some space, or move the data folder; keep {ample} MB or more");
    match free {
        _ if free < reserve => {
            failed("disk", format!("{found}, which is under reserve_megabytes, so edits are refused"), mend)
        }
        _ if free < ample => warning("disk", found, mend),
        _ => ok("disk", found),
    }
}

fn certificates(config: &Config) -> Vec<Finding> {
    let pinned =
        config.data.join(CERTIFICATE).exists().then(|| match DataDir(config.data.clone()).certificate() {
            Ok(pinned) => ok("certificate", format!("native clients pin {}", CertHash::of(&pinned.der))),
            Err(error) => failed("certificate", error, "restore the file, and run as the folder's owner"),
        });
    let issued = config.tls.files().map(|files| match Issued::read(files) {
        Ok(issued) => judge(&issued, &config.web.hosts),
        Err(error) => failed(
            "certificate",
            error,
            "name PEM files that the daemon may read in tls.certificate and tls.key",
        ),
    });
    let findings = Vec::from_iter(pinned.into_iter().chain(issued));
    if findings.is_empty() {
        vec![ok("certificate", "one for native clients is made at the first start")]
    } else {
        findings
    }
}

fn judge(issued: &Issued, hosts: &[String]) -> Finding {
    let (now, renew) = (SystemTime::now(), "renew it; a running daemon reads the new files by itself");
    let mut hosts = hosts.iter().filter_map(|host| Site::parse(host.trim()));
    let uncovered = hosts.find(|host| !issued.covers(&host.name) && !issued.names.contains(&host.name));
    match (issued.complaint(now), uncovered) {
        (Some(complaint), _) if !issued.is_valid(now) => {
            failed("certificate", complaint, format!("check the clock, or {renew}"))
        }
        (Some(complaint), _) => warning("certificate", complaint, renew),
        _ if issued.names.is_empty() => warning(
            "certificate",
            "it names no host, so browsers refuse it",
            "have it issued with a subjectAltName",
        ),
        (_, Some(Site { name, .. })) => {
            let found = format!("it is not for {name}, which is in web.hosts");
            warning("certificate", found, "have it issued for that name too")
        }
        _ => ok("certificate", format!("TLS is {}", issued.summary())),
    }
}

fn secrets(config: &Config) -> Vec<Finding> {
    let own = SECRETS.map(|name| (config.data.join(name), 0o077, "go-rwx"));
    // A group is the usual way to share a certificate's key with a service.
    let key = config.tls.files().map(|[_, key]| (key.to_owned(), 0o007, "o-rwx"));
    let exposed = own.into_iter().chain(key).filter_map(|(file, others, change)| {
        let mode = file.metadata().ok()?.permissions().mode() & 0o777;
        let found = format!("{} is open to other users, with the mode {mode:o}", file.display());
        (mode & others != 0).then(|| failed("secrets", found, format!("chmod {change} {file:?}")))
    });
    let mut findings = Vec::from_iter(exposed);
    if config.data.join(ADMIN_TOKEN).exists()
        && let Err(error) = DataDir(config.data.clone()).admin_token()
    {
        findings.push(failed(
            "secrets",
            error,
            "run as the folder's owner, or delete the file to get a new token",
        ));
    }
    if findings.is_empty() { vec![ok("secrets", "no token or key is open to other users")] } else { findings }
}

fn udp_buffers() -> Finding {
    match UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|socket| enlarge_buffers(&socket)) {
        Ok([receive, send]) => {
            let found = format!("UDP buffers have {receive} bytes to receive and {send} to send");
            let mend = format!(
                "for hundreds of players, run `sysctl -w net.core.rmem_max={SOCKET_BUFFER_BYTES} \
                 net.core.wmem_max={SOCKET_BUFFER_BYTES}`, and put both in /etc/sysctl.d"
            );
            if receive.min(send) < SOCKET_BUFFER_BYTES {
                warning("udp_buffers", found, mend)
            } else {
                ok("udp_buffers", found)
            }
        }
        Err(error) => failed(
            "udp_buffers",
            format!("can't open a UDP socket: {error}"),
            "bring loopback up, and allow UDP",
        ),
    }
}

fn open_files(config: &Config) -> Finding {
    let Places { plain, websockets, files } = Places::claim(config.limits.http_connections);
    let found =
        format!("{files} open files leave room for {plain} HTTP connections and {websockets} WebSockets");
    let mend = "raise the hard limit: LimitNOFILE=65536 in a systemd unit, or `ulimit -Hn 65536` as root";
    match websockets {
        _ if files < Places::LEAST_FILES => {
            failed("open_files", format!("{files} open files are too few for a large store"), mend)
        }
        _ if websockets < config.players.max.min(AMPLE_WEBSOCKETS) => warning("open_files", found, mend),
        _ => ok("open_files", found),
    }
}

fn ok(check: &'static str, found: impl ToString) -> Finding {
    Finding { check, status: Status::Ok, found: found.to_string(), mend: None }
}

fn warning(check: &'static str, found: impl ToString, mend: impl ToString) -> Finding {
    Finding { status: Status::Warning, mend: Some(mend.to_string()), ..ok(check, found) }
}

fn failed(check: &'static str, found: impl ToString, mend: impl ToString) -> Finding {
    Finding { status: Status::Failed, ..warning(check, found, mend) }
}

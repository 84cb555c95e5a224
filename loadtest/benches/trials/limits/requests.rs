//! The limits of the HTTP API, and of the files that come through it.

use std::io::{BufRead, BufReader, Cursor, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use worldd_client::Endpoint;

use super::{Judge, Outcome, PATIENCE};

const MEBIBYTE: usize = 1 << 20;
const HUGE_BOX: &str = "min=-9000000,-2000,-9000000&max=9000000,2000,9000000";

enum Body {
    Whole(Vec<u8>),
    /// Only its length is sent.
    Declared(u64),
    /// That many mebibytes, with no length in front and no end. The last one breaks the limit.
    Chunked(usize),
}

pub fn run(judge: &mut Judge<'_>) -> Result<()> {
    let mut refuse = |what: &str, line: &str, body: Body| {
        let outcome = send(judge.daemon.endpoint(), &line.replace('~', "/v1/worlds/main"), "", body);
        judge.enter(what, outcome)
    };
    let (text, none) = (|text: String| Body::Whole(text.into()), || Body::Whole(Vec::new()));
    let list = |field: &str, item: &str, count| {
        text(format!(r#"{{"{field}": [{}{item}]}}"#, format!("{item},").repeat(count)))
    };
    let op = |fields: &str| list("ops", &format!(r#"{{"op": {fields}}}"#), 0);
    let fill = |max: &str, pattern: &str| {
        op(&format!(r#""fill", "min": [0, 0, 0], "max": [{max}], "pattern": "{pattern}""#))
    };
    let set = r#"{"op":"set","at":[0,0,0],"block":"air"}"#;

    refuse("a body of 1 TB", "POST ~/edits", Body::Declared(1 << 40))?;
    refuse("a body of 257 MiB in pieces", "POST ~/edits", Body::Chunked(257))?;
    refuse("a file of 257 MiB in pieces", "PUT ~/clipboard", Body::Chunked(257))?;
    refuse("a login of 1 MiB", "POST /login", Body::Chunked(1))?;
    refuse("a URL of 1 MiB", &format!("GET ~/census?{}", "a".repeat(MEBIBYTE)), none())?;
    refuse("65,537 ops", "POST ~/edits", list("ops", set, 65_536))?;
    refuse("5 million ops", "POST ~/edits", list("ops", set, 5_000_000))?;
    refuse("JSON a million deep", "PUT /v1/storage/project/deep", text("[".repeat(1_000_000)))?;
    refuse("a fill of 10¹² cells", "POST ~/edits", fill("99999, 99, 99999", "air"))?;
    refuse("a pattern of 10 MB", "POST ~/edits", fill("1, 1, 1", &("air,".repeat(2_500_000) + "air")))?;
    let stack = r#""stack", "min": [0, 0, 0], "max": [0, 0, 0], "direction": "east", "count": 1000000000"#;
    refuse("a stack of 10⁹", "POST ~/edits", op(stack))?;
    refuse("16,385 hashes", "POST ~/hashes", list("chunks", "[0,0,0]", 16_384))?;
    refuse("25 million hashes", "POST ~/hashes", list("chunks", "[0,0,0]", 25_000_000))?;
    for route in ["census?", "export?format=scene&", "map?"] {
        let name = route.split('?').next().unwrap_or(route);
        refuse(&format!("the {name} of 10¹⁸ cells"), &format!("GET ~/{route}{HUGE_BOX}"), none())?;
    }
    for route in ["pregen", "copy"] {
        let area = r#"{"min": [0, 0, 0], "max": [9000000, 2000, 9000000]}"#;
        refuse(&format!("a {route} of 10¹⁷ cells"), &format!("POST ~/{route}"), text(area.into()))?;
    }
    refuse("a stored value of 100 MB", "PUT /v1/storage/project/large", list("a", "0", 50_000_000))?;
    refuse(
        "a stored key of 10 kB",
        &format!("PUT /v1/storage/project/{}", "a".repeat(10_000)),
        text("1".into()),
    )?;
    refuse("a room's options of 100 MB", "POST /v1/rooms", {
        text(format!(r#"{{"kind": "main", "options": {{"a": [{}0]}}}}"#, "0,".repeat(50_000_000)))
    })?;
    refuse("a .schem that inflates past 1 GiB", "PUT ~/clipboard", Body::Whole(bomb(b"\x0a\0\0", 1100)?))?;
    refuse("a .vox of 2³¹ voxels", "PUT ~/clipboard", Body::Whole(huge_vox()))?;
    let snapshot = |mebibytes: usize| {
        let entry = bomb(&((mebibytes * MEBIBYTE) as u64).to_le_bytes(), mebibytes)?;
        anyhow::Ok(Body::Whole([&b"worldd snapshot\x01"[..], &entry].concat()))
    };
    refuse("a snapshot's entry past 1 GiB", "PUT /v1/worlds/new/snapshot", snapshot(1100)?)?;
    refuse("a game that unpacks past 250 MiB", "PUT /v1/game", Body::Whole(zip_bomb(300)?))?;

    let header = format!("X: {}\r\n", "a".repeat(4 * MEBIBYTE));
    judge.enter("a header of 4 MiB", send(judge.daemon.endpoint(), "GET /v1/rooms", &header, none()))
}

/// The time counts from the last byte or piece that is sent, or from the first if the answer comes before that.
fn send(endpoint: &Endpoint, line: &str, headers: &str, body: Body) -> Outcome {
    let stream = TcpStream::connect(endpoint.http.trim_start_matches("http://"))?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let framing = match &body {
        Body::Whole(bytes) => format!("Content-Length: {}", bytes.len()),
        Body::Declared(length) => format!("Content-Length: {length}"),
        Body::Chunked(_) => "Transfer-Encoding: chunked".into(),
    };
    let token = &endpoint.admin_token;
    let head = format!(
        "{line} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer {token}\r\n{headers}{framing}\r\n\r\n"
    );
    let write = |mut stream: &TcpStream| {
        stream.write_all(head.as_bytes())?;
        match &body {
            Body::Whole(bytes) => stream.write_all(bytes)?,
            Body::Declared(_) => {}
            Body::Chunked(mebibytes) => {
                let piece = format!("{MEBIBYTE:x}\r\n{}\r\n", " ".repeat(MEBIBYTE));
                (1..*mebibytes).try_for_each(|_| stream.write_all(piece.as_bytes()))?;
                let last = Instant::now();
                _ = stream.write_all(piece.as_bytes());
                return Ok(last);
            }
        }
        std::io::Result::Ok(Instant::now())
    };
    thread::scope(|scope| {
        let (start, writer) = (Instant::now(), scope.spawn(|| write(&stream)));
        let (mut reader, mut status, mut rest) = (BufReader::new(&stream), String::new(), String::new());
        let (read, answered) = (reader.read_line(&mut status), Instant::now());
        _ = stream.shutdown(Shutdown::Write);
        _ = reader.read_to_string(&mut rest);
        let sent = writer.join().ok().and_then(Result::ok).filter(|sent| *sent < answered);
        read.context("no answer came")?;

        let error: Option<Value> =
            rest.split_once("\r\n\r\n").and_then(|(_, body)| serde_json::from_str(body).ok());
        let status = status.split(' ').nth(1).unwrap_or_default();
        let said = format!(
            "{status} {}",
            error.unwrap_or_default()["error"]["message"].as_str().unwrap_or_default()
        );
        ensure!(["400", "413", "414", "422", "431"].contains(&status), "it was answered with {said}");
        Ok((answered - sent.unwrap_or(start), said))
    })
}

/// Gzip of a start and then zeros.
fn bomb(start: &[u8], mebibytes: usize) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(start)?;
    write_zeros(&mut encoder, mebibytes)?;
    Ok(encoder.finish()?)
}

fn zip_bomb(mebibytes: usize) -> Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("game.toml", zip::write::SimpleFileOptions::default().compression_level(Some(1)))?;
    write_zeros(&mut archive, mebibytes)?;
    Ok(archive.finish()?.into_inner())
}

fn write_zeros(file: &mut impl Write, mebibytes: usize) -> Result<()> {
    let zeros = vec![0; MEBIBYTE];
    Ok((0..mebibytes).try_for_each(|_| file.write_all(&zeros))?)
}

fn huge_vox() -> Vec<u8> {
    let words = |words: &[i32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let size = [b"SIZE", &words(&[12, 0, i32::MAX, i32::MAX, i32::MAX])[..]].concat();
    let model = [size, [b"XYZI", &words(&[8, 0, i32::MAX, 1 << 24])[..]].concat()].concat();
    [b"VOX ", &words(&[150])[..], b"MAIN", &words(&[0, model.len() as i32]), &model].concat()
}

//! The least that streaming can cost: a QUIC server that sends and reads one datagram per connection and step.
//!
//! It is a process of its own, so that its CPU time is apart from its clients'. It prints its addresses and its
//! certificate, serves its figures as the daemon does, and ends when its input does.

use std::future::poll_fn;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream, UdpSocket};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::rustls::pki_types::PrivatePkcs8KeyDer;
use quinn::{Connection, Endpoint, EndpointConfig, ServerConfig, TokioRuntime, rustls};
use tokio::time::{Instant, MissedTickBehavior, interval};
use worldd_client::CertHash;
use worldd_protocol::{ALPN, quic};

use crate::child::Tethered;
use crate::metrics::{CPU_SECONDS, RESIDENT_BYTES};
use crate::net::{Alarm, Line, Peer};
use crate::process::{cpu_seconds, resident_bytes};
use crate::scenario::STEP;
use crate::swarm::{Order, Seat};
use crate::target::{JOIN_TIMEOUT, Target};

/// About the sizes of a player's move, and of the movement of ten others.
static MOVE: [u8; 64] = [0; _];
static MOVEMENT: [u8; 200] = [0; _];

const RECEIVE_BUFFER_BYTES: usize = 8 << 20;

/// The server's process, from the tester's side.
pub struct Floor {
    _process: Tethered,
    pub target: Target,
}

impl Floor {
    pub fn start() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("floor-server").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Tethered::spawn(command).context("can't start the floor's server")?;
        let mut lines = BufReader::new(process.child.stdout.take().expect("it is piped")).lines();
        let mut read = || anyhow::Ok(lines.next().context("the floor's server has ended")??);
        let target = Target::new(&read()?, &read()?, Some(read()?.parse()?), None)?;
        Ok(Self { _process: process, target })
    }
}

/// A client's whole life.
pub async fn play(mut seat: Seat, line: Line, seconds: u32) {
    let outcome = exchange(&mut seat, &line, seconds).await;
    seat.leave(outcome);
}

/// Is the server, on one thread.
pub fn serve() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _context = runtime.enter();
    let identity = rcgen::generate_simple_self_signed(["floor".to_owned()])?;
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    #[allow(deprecated, reason = "the daemon uses ring")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut tls = rustls::ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key.into())?;
    tls.alpn_protocols = vec![ALPN.into()];
    // The daemon's way with acknowledgements, or this would not be the least that it can cost.
    let mut config = ServerConfig::with_crypto(quic::PatientAcks::new(QuicServerConfig::try_from(tls)?));
    config.transport_config(Arc::new(quic::transport()));
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    socket2::SockRef::from(&socket).set_recv_buffer_size(RECEIVE_BUFFER_BYTES)?;
    let endpoint = Endpoint::new(EndpointConfig::default(), Some(config), socket, Arc::new(TokioRuntime))?;
    let (http, hash) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, CertHash::of(identity.cert.der()));
    writeln!(io::stdout(), "{}\nhttp://{}\n{hash}", endpoint.local_addr()?, http.local_addr()?)?;
    std::thread::spawn(move || http.incoming().for_each(|client| _ = client.and_then(report_figures)));

    let connections = Arc::default();
    runtime.spawn(accept(endpoint, Arc::clone(&connections)));
    runtime.spawn(broadcast(connections));
    runtime.block_on(runtime.spawn_blocking(|| io::copy(&mut io::stdin(), &mut io::sink())))??;
    Ok(())
}

async fn accept(endpoint: Endpoint, connections: Arc<Mutex<Vec<Connection>>>) {
    while let Some(incoming) = endpoint.accept().await {
        let connections = connections.clone();
        tokio::spawn(async move {
            let Ok(connection) = incoming.await else { return };
            connections.lock().push(connection.clone());
            while connection.read_datagram().await.is_ok() {}
        });
    }
}

async fn broadcast(connections: Arc<Mutex<Vec<Connection>>>) {
    let mut steps = interval(STEP);
    steps.set_missed_tick_behavior(MissedTickBehavior::Skip);
    loop {
        steps.tick().await;
        connections.lock().retain(|connection| connection.send_datagram(MOVEMENT[..].into()).is_ok());
    }
}

/// Answers any HTTP request with the figures.
fn report_figures(mut client: TcpStream) -> io::Result<()> {
    BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
    let body =
        format!("{CPU_SECONDS} {}\n{RESIDENT_BYTES} {}\n", cpu_seconds(), resident_bytes().unwrap_or(0));
    let head = format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    client.write_all((head + &body).as_bytes())
}

async fn exchange(seat: &mut Seat, line: &Line, seconds: u32) -> Result<()> {
    let (turn, due) = seat.turn_to_join().await;
    let (peer, mut alarm) = (line.bare(due + JOIN_TIMEOUT).await?, Alarm::default());
    seat.joined(due);
    drop(turn);

    loop {
        tokio::select! {
            listened = listen(&peer, &mut alarm, Instant::now() + JOIN_TIMEOUT, false) => listened.map(drop)?,
            order = seat.orders.recv() => match order {
                Some(Order::Start(start)) => perform(seat, &peer, &mut alarm, start, seconds).await?,
                _ => return Ok(()),
            },
        }
    }
}

async fn perform(
    seat: &mut Seat,
    peer: &Peer,
    alarm: &mut Alarm,
    start: Instant,
    seconds: u32,
) -> Result<()> {
    listen(peer, alarm, start, false).await?;
    peer.take_bytes();
    let mut due = start;
    while due < start + Duration::from_secs(seconds.into()) {
        seat.tally().lag.record_since(due);
        // Steps that it is late for are left out.
        due += STEP * (1 + due.elapsed().div_duration_f64(STEP) as u32);
        let bytes = listen(peer, alarm, due, true).await?;
        let (wire, mut tally) = (peer.take_bytes(), seat.tally());
        tally.window.bytes += bytes;
        tally.window.wire += wire;
    }
    seat.came_to_rest();
    Ok(())
}

/// Sends a move if it `moves`, and returns the bytes of the datagrams that have come by a time.
async fn listen(peer: &Peer, alarm: &mut Alarm, until: Instant, mut moves: bool) -> Result<u64> {
    let (mut bytes, is_lazy) = (0, moves);
    poll_fn(|context| {
        loop {
            let now = Instant::now();
            let ((), due) = peer.visit(context, (now, until), is_lazy, |visit| {
                let mut datagrams = visit.connection.datagrams();
                if std::mem::take(&mut moves) {
                    visit.has_output |= datagrams.send(MOVE[..].into(), true).is_ok();
                }
                bytes += std::iter::from_fn(|| datagrams.recv())
                    .map(|datagram| datagram.len() as u64)
                    .sum::<u64>();
            });
            let due = due?;
            if now >= until {
                return Poll::Ready(Ok(bytes));
            }
            ready!(alarm.poll(context, due));
        }
    })
    .await
}

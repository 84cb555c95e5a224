//! Clients that flood, stall or send garbage, each from a loopback address of its own.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;
use rand::{Rng, RngExt, SeedableRng};
use rand_pcg::Pcg64;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream, UdpSocket};
use tokio::time::sleep;
use worldd_client::{BlockPos, Endpoint, Transform};
use worldd_protocol::{Action, ClientMessage, MAX_STEPS};

use crate::peer::{Peer, Stranger, address};

/// Every flood is a burst and then this pause, which bounds it. The bursts are far over the daemon's limits.
const PAUSE: Duration = Duration::from_millis(10);

/// How many connections a client that stalls keeps open.
const HOARD: usize = 40;

#[derive(Clone, Copy, Debug)]
pub enum Habit {
    Edits,
    Messages,
    Datagrams,
    Teleports,
    NeverReads,
    BadFrames,
    NeverLogsIn,
    BadPackets,
    SlowRequests,
    BadRequests,
}

#[derive(Default)]
pub struct Tally {
    pub connections: AtomicU64,
    pub messages: AtomicU64,
}

struct Hostile {
    number: u8,
    stranger: Stranger,
    quic: SocketAddr,
    http: SocketAddr,
    random: Pcg64,
    tally: Arc<Tally>,
}

impl Habit {
    pub const ALL: [Self; 10] = [
        Self::Edits,
        Self::Messages,
        Self::Datagrams,
        Self::Teleports,
        Self::NeverReads,
        Self::BadFrames,
        Self::NeverLogsIn,
        Self::BadPackets,
        Self::SlowRequests,
        Self::BadRequests,
    ];

    /// Starts a client that comes back whenever it is thrown out, for as long as the runtime lasts.
    pub fn spawn(self, endpoint: &Endpoint, number: u8, tally: Arc<Tally>) -> Result<()> {
        let (stranger, http) =
            (Stranger::new(endpoint, number)?, endpoint.http.trim_start_matches("http://").parse()?);
        let random = Pcg64::seed_from_u64(number.into());
        let mut hostile = Hostile { number, stranger, quic: endpoint.quic, http, random, tally };
        tokio::spawn(async move {
            loop {
                _ = hostile.act(self).await;
                sleep(5 * PAUSE).await;
            }
        });
        Ok(())
    }
}

impl Hostile {
    async fn act(&mut self, habit: Habit) -> Result<()> {
        let home = BlockPos::new(20_000 + 200 * i32::from(self.number), 300, 0);
        let edit = |request: u64| {
            let cells = vec![(home.offset(2, 0, 0), ["glass", "lamp"][request as usize % 2].into())];
            ClientMessage::Request { request, action: Action::Edit { grid: 0, cells } }
        };
        match habit {
            Habit::Edits => self.flood(home, true, 100, |count, _| edit(count)).await,
            Habit::NeverReads => self.flood(home, false, 100, |count, _| edit(count)).await,
            Habit::Messages => {
                let message = |count: u64, _: &mut Pcg64| match count % 5 {
                    0 => ClientMessage::Say("spam ".repeat(200)),
                    1 => ClientMessage::Complete { id: count as u32, text: "/t".into() },
                    2 => ClientMessage::SetViewRadius(count as u8 % 32 + 1),
                    3 => ClientMessage::SetHorizon(count as u16 % 8192),
                    _ => ClientMessage::Ping(count as u32),
                };
                self.flood(home, true, 100, message).await
            }
            Habit::Teleports => {
                let far = |_, random: &mut Pcg64| {
                    let [x, z] = [(); 2].map(|()| random.random_range(1e5..2e7));
                    ClientMessage::TeleportRequest(Transform::at([x, 70.0, z]))
                };
                self.flood(home, true, 1, far).await
            }
            Habit::Datagrams => {
                let (peer, mut first) = (self.join(home).await?, 1);
                peer.drain();
                loop {
                    for _ in 0..20 {
                        let commands = std::iter::repeat_n(0, MAX_STEPS).collect();
                        peer.connection
                            .send_datagram_wait(ClientMessage::Steps { first, commands }.encode(1))
                            .await?;
                        first += MAX_STEPS as u64;
                    }
                    self.pause(20).await;
                }
            }
            Habit::BadFrames => {
                let mut peer =
                    if self.random.random() { self.join(home).await? } else { self.connect().await? };
                let length: u32 = self.random.random_range(1..4000);
                peer.output.write_all(&[&length.to_le_bytes(), &self.garbage(length)[..]].concat()).await?;
                self.pause(1).await;
                peer.connection.closed().await;
                Ok(())
            }
            Habit::NeverLogsIn => {
                let mut hoard = VecDeque::new();
                loop {
                    if let Ok(mut peer) = self.connect().await {
                        _ = peer.output.write_all(&[200, 0]).await;
                        hoard.push_front(peer);
                        hoard.truncate(HOARD);
                        self.pause(1).await;
                    }
                    sleep(10 * PAUSE).await;
                }
            }
            Habit::BadPackets => {
                let socket = UdpSocket::bind(address(self.number)).await?;
                loop {
                    for count in 0..20 {
                        let mut packet = self.garbage(1200);
                        // Half of them begin as the first packet of a handshake does.
                        if count % 2 == 0 {
                            packet[..6].copy_from_slice(&[0xc0, 0, 0, 0, 1, 8]);
                            packet[14..18].copy_from_slice(&[0, 0, 0x44, 0x9e]);
                        }
                        socket.send_to(&packet, self.quic).await?;
                    }
                    self.pause(20).await;
                }
            }
            Habit::SlowRequests => {
                let mut hoard = VecDeque::new();
                loop {
                    if let Ok(mut stream) = self.dial().await {
                        _ = stream.write_all(b"POST /login HTTP/1.1\r\nHost: localhost\r\nX: ").await;
                        hoard.push_front(stream);
                        hoard.truncate(HOARD);
                    }
                    hoard.retain(|stream| stream.try_write(b"x").is_ok());
                    self.pause(hoard.len() as u64).await;
                    sleep(10 * PAUSE).await;
                }
            }
            Habit::BadRequests => {
                let mut stream = self.dial().await?;
                for path in ["/", "/connect", "/metrics", "/v1/rooms", "/nothing"].repeat(4) {
                    let request = format!(
                        "GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer guess\r\n\r\n"
                    );
                    stream.write_all(request.as_bytes()).await?;
                }
                stream.write_all(&self.garbage(1000)).await?;
                self.pause(21).await;
                Ok(stream.read_to_end(&mut Vec::new()).await.map(drop)?)
            }
        }
    }

    async fn flood(
        &mut self,
        home: BlockPos,
        reads: bool,
        burst: u64,
        make: impl Fn(u64, &mut Pcg64) -> ClientMessage,
    ) -> Result<()> {
        let mut peer = self.join(home).await?;
        let _unread = if reads {
            peer.drain();
            peer.input.drain();
            None
        } else {
            Some(peer.input)
        };
        for first in (1..).step_by(burst as usize) {
            let frames =
                Vec::from_iter((first..first + burst).map(|count| make(count, &mut self.random).encode(1)));
            peer.output.write_all(&frames.concat()).await?;
            self.pause(burst).await;
        }
        Ok(())
    }

    /// It moves away from the tester's players, whose checker would take its edits for mistakes.
    async fn join(&mut self, home: BlockPos) -> Result<Peer> {
        let mut peer = self.connect().await?;
        peer.log_in("").await?;
        peer.send(ClientMessage::TeleportRequest(Transform::at(home.corner()))).await?;
        Ok(peer)
    }

    async fn connect(&self) -> Result<Peer> {
        self.tally.connections.fetch_add(1, Relaxed);
        self.stranger.connect().await
    }

    async fn dial(&self) -> Result<TcpStream> {
        self.tally.connections.fetch_add(1, Relaxed);
        let socket = TcpSocket::new_v4()?;
        socket.bind(address(self.number))?;
        Ok(socket.connect(self.http).await?)
    }

    async fn pause(&self, sent: u64) {
        self.tally.messages.fetch_add(sent, Relaxed);
        sleep(PAUSE).await;
    }

    fn garbage(&mut self, length: u32) -> Vec<u8> {
        let mut bytes = vec![0; length as usize];
        self.random.fill_bytes(&mut bytes);
        bytes
    }
}

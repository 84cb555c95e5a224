//! The relay for datagrams.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use tokio::net::UdpSocket;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::pipe::{MTU, Pipe, UDP_HEADERS};
use super::{Link, Shared};

/// Larger datagrams are dropped, as a path would drop them.
const MAX_DATAGRAM: usize = MTU - UDP_HEADERS;

/// So that a socket loses no burst. The system may give less.
const RECEIVE_BUFFER_BYTES: usize = 4 << 20;

/// A link that has been silent for this long is forgotten, as in a NAT.
const IDLE: Duration = Duration::from_secs(120);

const INBOX_PACKETS: usize = 1024;

pub fn bind(ip: IpAddr) -> io::Result<std::net::UdpSocket> {
    let socket = std::net::UdpSocket::bind((ip, 0))?;
    _ = socket2::SockRef::from(&socket).set_recv_buffer_size(RECEIVE_BUFFER_BYTES);
    socket.set_nonblocking(true)?;
    Ok(socket)
}

pub async fn serve(
    front: std::net::UdpSocket,
    server: SocketAddr,
    link: Link,
    counts: Shared,
) -> io::Result<()> {
    let front = Arc::new(UdpSocket::from_std(front)?);
    let (mut links, mut opened) = (HashMap::<SocketAddr, mpsc::Sender<Vec<u8>>>::default(), 0);
    let mut buffer = [0; MTU];
    loop {
        let Ok((length @ ..=MAX_DATAGRAM, client)) = front.recv_from(&mut buffer).await else { continue };
        if links.get(&client).is_none_or(mpsc::Sender::is_closed) {
            links.retain(|_, inbox| !inbox.is_closed());
            // Without a socket the client gets no answer, and says so.
            let Ok(back) = connect(server) else { continue };
            let (sender, inbox) = mpsc::channel(INBOX_PACKETS);
            tokio::spawn(carry(front.clone(), client, inbox, back, Pipe::pair(link, opened, &counts)));
            links.insert(client, sender);
            opened += 1;
        }
        _ = links[&client].send(buffer[..length].to_vec()).await;
    }
}

/// A socket that is open to no more than it needs to reach `server`.
pub fn socket_towards(server: SocketAddr) -> io::Result<std::net::UdpSocket> {
    bind(match server.ip() {
        ip if ip.is_loopback() => ip,
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    })
}

fn connect(server: SocketAddr) -> io::Result<UdpSocket> {
    let socket = socket_towards(server)?;
    socket.connect(server)?;
    UdpSocket::from_std(socket)
}

/// One client's link.
async fn carry(
    front: Arc<UdpSocket>,
    client: SocketAddr,
    mut inbox: mpsc::Receiver<Vec<u8>>,
    back: UdpSocket,
    [mut up, mut down]: [Pipe; 2],
) {
    let (mut buffer, mut alarm) = ([0; MTU], pin!(sleep_until(Instant::now() + IDLE)));
    loop {
        tokio::select! {
            Some(bytes) = inbox.recv() => up.push_datagram(Instant::now(), &bytes),
            received = back.recv(&mut buffer) => {
                // An error only tells of a datagram that found nobody.
                if let Ok(length @ ..=MAX_DATAGRAM) = received {
                    down.push_datagram(Instant::now(), &buffer[..length]);
                }
            }
            () = &mut alarm => {
                if up.next_due().or(down.next_due()).is_none() {
                    return;
                }
            }
        }
        let now = Instant::now();
        while let Some(bytes) = up.pop(now) {
            _ = back.send(&bytes).await;
        }
        while let Some(bytes) = down.pop(now) {
            _ = front.send_to(&bytes, client).await;
        }
        let due = [up.next_due(), down.next_due()].into_iter().flatten().min().unwrap_or(now + IDLE);
        if due != alarm.deadline() {
            alarm.as_mut().reset(due);
        }
    }
}

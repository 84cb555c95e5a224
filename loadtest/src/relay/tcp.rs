//! The relay for streams.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{Instant, sleep, sleep_until};

use super::pipe::{MTU, Pipe, TCP_HEADERS};
use super::{Link, Shared};

pub const SEGMENT_BYTES: usize = MTU - TCP_HEADERS;

/// The kernel would otherwise hold megabytes before the bottleneck, and the server would never feel it.
const RECEIVE_BUFFER_BYTES: u32 = 32 << 10;

/// The pause after a failure to accept, as for want of files.
const RETRY: Duration = Duration::from_millis(100);

pub async fn serve(
    listener: std::net::TcpListener,
    server: SocketAddr,
    link: Link,
    counts: Shared,
) -> io::Result<()> {
    let (listener, mut opened) = (TcpListener::from_std(listener)?, 0);
    loop {
        let Ok((client, _)) = listener.accept().await else {
            sleep(RETRY).await;
            continue;
        };
        tokio::spawn(carry(client, server, link.round_trip, Pipe::pair(link, opened, &counts)));
        opened += 1;
    }
}

/// One client's link.
async fn carry(
    mut client: TcpStream,
    server: SocketAddr,
    handshake: Duration,
    pipes: [Pipe; 2],
) -> io::Result<()> {
    sleep(handshake).await;
    let socket = if server.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_recv_buffer_size(RECEIVE_BUFFER_BYTES)?;
    let mut server = socket.connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((from_client, to_client), (from_server, to_server), [up, down]) =
        (client.split(), server.split(), pipes);
    // Neither way's failure may cut off what the other still has to deliver.
    let (up, down) = tokio::join!(pump(from_client, up, to_server), pump(from_server, down, to_client));
    up.and(down)
}

async fn pump(mut from: ReadHalf<'_>, mut pipe: Pipe, mut to: WriteHalf<'_>) -> io::Result<()> {
    let (mut buffer, mut is_open) = ([0; SEGMENT_BYTES], true);
    while is_open || pipe.next_due().is_some() {
        let now = Instant::now();
        let room = pipe.room_at().filter(|room| *room > now);
        let due = [pipe.next_due(), room].into_iter().flatten().min();
        tokio::select! {
            read = from.read(&mut buffer), if is_open && room.is_none() && !pipe.is_full() => match read {
                Ok(length @ 1..) => pipe.push_segment(Instant::now(), &buffer[..length]),
                _ => is_open = false,
            },
            () = sleep_until(due.unwrap_or(now)), if due.is_some() => {}
        }
        while let Some(bytes) = pipe.pop(Instant::now()) {
            to.write_all(&bytes).await?;
        }
    }
    to.shutdown().await
}

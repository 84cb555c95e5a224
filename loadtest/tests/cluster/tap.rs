//! A TCP relay between a host and etcd or the bucket, which can be made to misbehave.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Open,
    /// Bytes wait, as behind a cable that has been pulled and may be put back.
    Stalled,
    /// Connections are reset.
    Refusing,
    Slow(Duration),
    /// One in three answers is an HTTP error, though the request was carried out.
    Erring,
}

pub struct Tap {
    pub address: SocketAddr,
    mode: Arc<Mutex<Mode>>,
}

impl Tap {
    pub fn to(server: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let tap = Self { address: listener.local_addr().unwrap(), mode: Arc::new(Mutex::new(Mode::Open)) };
        let mode = tap.mode.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(server) else { continue };
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let (from, to, mode) = (from.try_clone().unwrap(), to.try_clone().unwrap(), mode.clone());
                    thread::spawn(move || pump(from, to, &mode));
                }
            }
        });
        tap
    }

    pub fn set(&self, mode: Mode) {
        *self.mode.lock() = mode;
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream, mode: &Mutex<Mode>) {
    static ANSWERS: AtomicU32 = AtomicU32::new(0);
    let mut buffer = vec![0; 1 << 16];
    _ = to.set_nodelay(true);
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        while *mode.lock() == Mode::Stalled {
            thread::sleep(Duration::from_millis(20));
        }
        let (now, is_answer) = (*mode.lock(), buffer.starts_with(b"HTTP/1.1"));
        match now {
            Mode::Refusing => break,
            Mode::Slow(delay) if is_answer => thread::sleep(delay),
            Mode::Erring if is_answer && ANSWERS.fetch_add(1, Ordering::Relaxed).is_multiple_of(3) => {
                _ = to.write_all(b"HTTP/1.1 503 Slow Down\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
                break;
            }
            _ => {}
        }
        if to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
}

//! Whose a connection is: the address of its peer, or behind a proxy the one that the proxy names.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use axum::http::HeaderMap;
use ipnet::IpNet;

use crate::{Error, ErrorKind};

/// Addresses and ranges that the operator has listed.
#[derive(Clone, Debug, Default)]
pub struct Ranges(Vec<IpNet>);

impl Ranges {
    pub fn new(key: &str, listed: &[String]) -> Result<Self, Error> {
        let read = |typed: &String| {
            let single = |address: IpAddr| IpNet::from(address.to_canonical());
            typed.trim().parse().or_else(|_| typed.trim().parse().map(single)).map_err(|_| {
                let like = "an address such as \"127.0.0.1\", or a range such as \"10.0.0.0/8\"";
                Error::new(ErrorKind::Invalid, format!("{key}: {typed:.80?} must be {like}"))
            })
        };
        listed.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|range| range.contains(&address))
    }

    /// A request's client, if these are the proxies.
    ///
    /// Each proxy appends its own peer to `X-Forwarded-For`. So the client is the last entry that is no proxy, and
    /// all before that is only the client's word.
    pub fn client(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let lines = headers.get_all("x-forwarded-for").into_iter().rev();
        let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b',')).map(hop);
        let mut client = peer;
        while self.contains(client)
            && let Some(Some(earlier)) = hops.next()
        {
            client = earlier;
        }
        client
    }
}

/// Some proxies add the port.
fn hop(entry: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(entry).ok()?.trim();
    let with_port = text.parse().map(|socket: SocketAddr| socket.ip());
    with_port.or_else(|_| text.trim_matches(['[', ']']).parse()).ok().map(|address| address.to_canonical())
}

/// What limits count by. One subscriber has a whole /64 of IPv6.
pub fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) if !address.is_loopback() => {
            Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into()
        }
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_proxys_word_counts() {
        let proxies = Ranges::new("", &[" 127.0.0.1".into(), "10.1.2.3/8".into()]).unwrap();
        for (peer, lines, client) in [
            ("192.0.2.1", &["192.0.2.9"][..], "192.0.2.1"),
            ("127.0.0.1", &[], "127.0.0.1"),
            ("127.0.0.1", &["192.0.2.9"], "192.0.2.9"),
            ("127.0.0.1", &["127.0.0.1, 192.0.2.9 ,10.0.0.7"], "192.0.2.9"),
            ("127.0.0.1", &["192.0.2.8", "192.0.2.9:4711"], "192.0.2.9"),
            ("127.0.0.1", &["é, [2001:db8::1]:80"], "2001:db8::1"),
            ("127.0.0.1", &["::ffff:192.0.2.9"], "192.0.2.9"),
            ("10.0.0.7", &["192.0.2.9, unknown"], "10.0.0.7"),
        ] {
            let header =
                |line: &&str| ("x-forwarded-for".parse().unwrap(), line.as_bytes().try_into().unwrap());
            let found = proxies.client(peer.parse().unwrap(), &lines.iter().map(header).collect());
            assert_eq!(found.to_string(), client, "{lines:?}");
        }
        assert!(
            Ranges::new("tls.proxies", &["proxy.example.org".into()])
                .unwrap_err()
                .message
                .contains("tls.proxies")
        );
    }

    #[test]
    fn ipv6_counts_by_its_first_half() {
        let of = |text: &str| subscriber(text.parse().unwrap()).to_string();
        assert_eq!(
            ["2001:db8:1:2:3:4:5:6", "::ffff:192.0.2.9", "::1"].map(of),
            ["2001:db8:1:2::", "192.0.2.9", "::1"]
        );
    }
}

//! The steps up to the welcome.

use std::time::Instant;

use ring::signature::{ED25519, UnparsedPublicKey};
use worldd_protocol::{CertHash, Channel, ClientMessage, Frame, ServerMessage, VERSIONS, verify_proof};

use super::peer::{Login, Peer, describe};
use super::{Stop, failure};
use crate::net::Transport;

const CONTEXT: &[u8] = b"worldd login 1";

pub fn connection(peer: &mut Peer) -> Result<(), Stop> {
    if peer.accept() {
        return Ok(());
    }
    failure(
        "a WebSocket at /play; or a WebTransport session at /play, or QUIC with the ALPN worldd/1, that writes on a \
         two-way stream and allows two one-way ones",
        format!("nothing within {:?}", peer.patience.for_client),
    )
}

pub fn hello(peer: &mut Peer) -> Result<(), Stop> {
    let expected = "a size-prefixed ClientFrame with a Hello, in epoch 0";
    let hello = match next(peer, expected)? {
        ClientMessage::Hello(hello) => hello,
        other => return failure(expected, describe(&other)),
    };
    if !hello.versions.contains(VERSIONS.end()) {
        return failure(
            format!("a min_version and a max_version that take in {}", VERSIONS.end()),
            format!("{} and {}", hello.versions.start(), hello.versions.end()),
        );
    }
    peer.hello = Some(hello);
    Ok(())
}

pub fn proof(peer: &mut Peer) -> Result<(), Stop> {
    let (Login { transport, nonce, binding, .. }, key) = peer
        .login
        .zip(peer.hello.as_ref().map(|hello| hello.public_key))
        .expect("the steps before have passed");
    peer.send(Channel::Control, ServerMessage::Challenge { nonce });
    let expected = "a Proof in epoch 0, to answer the Challenge";
    let signature = match next(peer, expected)? {
        ClientMessage::Proof { signature } => signature,
        other => return failure(expected, describe(&other)),
    };
    if verify_proof(&key, binding, &nonce, &signature) {
        return Ok(());
    }

    let statement = |binding: &[u8]| [CONTEXT, binding, &nonce].concat();
    let raw = |hash: &str| statement(&hex::decode(hash).unwrap_or_default());
    let of = |text: &str| raw(&CertHash::of(text.as_bytes()).to_string());
    let (quic, http) = (peer.endpoint.quic, peer.endpoint.http.trim_start_matches("http://"));
    let mistakes = [
        ("the nonce alone", nonce.to_vec()),
        ("the text and the nonce, without a binding", statement(&[])),
        ("the binding in hexadecimal, not its 32 bytes", statement(binding.to_string().as_bytes())),
        (
            "the pinned certificate's hash, which is the binding only over native QUIC",
            raw(&peer.endpoint.cert_sha256),
        ),
        ("the hash of the host without its port", of(&quic.ip().to_string())),
        ("the hash of the host without its port", of("localhost")),
        ("the hash of the HTTP address, which is not what was dialled", of(http)),
        ("the host's text, not its hash", statement(http.as_bytes())),
    ];
    let key = UnparsedPublicKey::new(&ED25519, key);
    let signed = mistakes.iter().find(|(_, bytes)| key.verify(bytes, &signature[..]).is_ok());
    let source =
        if transport == Transport::Quic { "the certificate" } else { "the host and port that were dialled" };
    failure(
        format!(
            "an Ed25519 signature of the text \"worldd login 1\", the SHA-256 of {source}, and the nonce: {}",
            hex::encode(raw(&binding.to_string()))
        ),
        format!(
            "a signature of {}",
            signed.map_or("other bytes, or by another key than the Hello's", |it| it.0)
        ),
    )
}

fn next(peer: &mut Peer, expected: &str) -> Result<ClientMessage, Stop> {
    match peer.next_frame(expected, Instant::now() + peer.patience.for_answer)? {
        Frame { epoch: 0, message } => Ok(message),
        Frame { epoch, message } => failure(expected, format!("{} in epoch {epoch}", describe(&message))),
    }
}

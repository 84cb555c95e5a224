//! The real program: its commands, HTTP, QUIC on loopback and RocksDB.

mod building;
mod clipboards;
mod commands;
mod crashes;
mod embedding;
mod games;
mod http;
mod imports;
mod nodes;
mod openapi;
mod quic;
mod support;
mod transports;
mod web;

//! The real program: its commands, HTTP, QUIC on loopback and RocksDB.

mod access;
mod backups;
mod building;
mod clipboards;
mod commands;
mod crashes;
mod edge;
mod embedding;
mod faults;
mod games;
mod http;
mod imports;
mod insight;
mod nodes;
mod openapi;
mod people;
mod proof;
mod quic;
mod support;
mod transports;
mod web;

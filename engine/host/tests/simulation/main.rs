//! A host, its store and its clients in one thread, on a fake network and a fake disk, driven by a seed.

mod access;
mod building;
mod chaos;
mod checkers;
mod clients;
mod clipboards;
mod durability;
mod faults;
mod games;
mod guards;
mod harness;
mod history;
mod horizon;
mod jobs;
mod light;
mod logins;
mod nodes;
mod overload;
mod saved_nodes;
mod ships;
mod society;
mod streaming;
mod walking;
mod wire;
mod writes;

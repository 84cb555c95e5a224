//! A host, its store and its clients in one thread, on a fake network and a fake disk, driven by a seed.

mod building;
mod chaos;
mod clients;
mod clipboards;
mod durability;
mod games;
mod guards;
mod harness;
mod history;
mod jobs;
mod light;
mod logins;
mod nodes;
mod saved_nodes;
mod ships;
mod walking;
mod wire;
mod writes;

//! Running the daemon.

use std::path::Path;

use serde_json::json;

use super::args::{Cli, ServeArgs};
use super::dev::Watcher;
use super::{Report, in_world, print};
use crate::web::LINK_LIFE;
use crate::{Config, Error, Server};

/// With `watched`, that folder is the game, and the daemon follows it.
pub fn run(cli: &Cli, args: &ServeArgs, watched: Option<&Path>) -> Result<(), Error> {
    let mut config = args.config.as_ref().map_or(Ok(Config::default()), Config::read)?;
    if watched.is_some() && config.data == Config::default().data {
        config.data = watched.iter().fold(config.data, |data, game| game.join(data));
    }
    args.apply(cli, &mut config);
    config.game = watched.map(Into::into).or(config.game);
    let (data, world) = (config.data.clone(), config.world.name.clone());
    let watcher = watched.map(|game| Watcher::new(game, &data));
    let mut builder = Server::builder(config).stop_on_signals();
    builder.extras = args.extras(watched.is_some());
    let server = builder.start()?;
    // A signal may have stopped it already.
    if let (Some(endpoint), Ok(info)) = (server.endpoint(), server.world(&world).info()) {
        let (data, quic, http, hash) = (data.display(), endpoint.quic, &endpoint.http, &endpoint.cert_sha256);
        let page = in_world(&format!("{http}/"), &info.name);
        let link = in_world(&server.login_link().unwrap_or_default(), &info.name);
        let minutes = LINK_LIFE.as_secs() / 60;
        let game = server
            .games
            .live()
            .map_or(String::new(), |it| format!("the game {:?} in ", it.game.manifest.name));
        let ending = if watched.is_some() { "Saved files take effect at once. " } else { "" };
        let text = format!(
            "worldd serves {game}the world {:?} ({}, seed {}, spawn {}) from {data}\n\
             \x20 play      {page}\n\
             \x20 build     {link}\n\
             \x20           logs you in as the operator, once, within {minutes} minutes; `worldd link` prints another\n\
             \x20 clients   {quic} (QUIC), certificate {hash}\n\
             \x20 HTTP API  {http}/v1, with the admin token in {data}/endpoint.json\n\
             {ending}Ctrl-C saves and stops.",
            info.name, info.generator, info.seed, info.spawn,
        );
        let json =
            json!({"quic": quic, "http": http, "cert_sha256": hash, "login_link": link, "world": info});
        print(cli, Report::new(text, json));
    }
    watcher.into_iter().for_each(|watcher| watcher.follow(&server));
    server.wait().inspect(|()| tracing::info!("saved and stopped"))
}

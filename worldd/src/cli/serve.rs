//! Running the daemon.

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use serde_json::json;

use super::args::{Cli, NewWorldArgs, address};
use super::dev::Watcher;
use super::{Report, in_world, print};
use crate::server::Extras;
use crate::web::LINK_LIFE;
use crate::{Config, Error, Server};

#[derive(Args)]
pub struct ServeArgs {
    /// A TOML file of settings, which WORLDD_* variables and flags override [default: $WORLDD_CONFIG]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The UDP address for players; port 0 picks a free one [default: 127.0.0.1:5566]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<String>,
    /// The TCP address for HTTP [default: 127.0.0.1:5566]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<String>,
    /// Ticks per second [default: 60]
    #[arg(long, value_name = "HZ", value_parser = value_parser!(u16).range(15..=60))]
    tick_rate: Option<u16>,
    /// The largest view radius [default: 8]
    #[arg(long, value_name = "CHUNKS", value_parser = value_parser!(u8).range(1..=32))]
    view_radius: Option<u8>,
    /// Record every room in this folder, for `worldd replay`
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Print no login link, for where the output goes to a log
    #[arg(long)]
    no_login_link: bool,
    #[command(flatten)]
    new: NewWorldArgs,
}

impl ServeArgs {
    pub fn extras(&self, is_dev: bool) -> Extras {
        Extras {
            is_dev,
            fixed: [self.tick_rate.is_some(), self.view_radius.is_some()],
            record: self.record.clone(),
        }
    }

    /// Puts the flags on top of the settings of the file and the environment.
    pub fn apply(&self, cli: &Cli, config: &mut Config) {
        fn set<T: Clone>(setting: &mut T, flag: &Option<T>) {
            flag.iter().for_each(|value| setting.clone_from(value));
        }
        set(&mut config.data, &cli.data);
        set(&mut config.game, &cli.game.clone().map(Some));
        set(&mut config.world.name, &cli.world);
        set(&mut config.listen, &self.listen);
        set(&mut config.http, &self.http);
        set(&mut config.tick_rate, &self.tick_rate);
        set(&mut config.view_radius, &self.view_radius);
        set(&mut config.world.generator, &self.new.generator.clone().map(Some));
        set(&mut config.world.seed, &self.new.seed.map(|seed| Some(seed.cast_signed())));
    }
}

/// With `watched`, that folder is the game, and the daemon follows it.
pub fn run(cli: &Cli, args: &ServeArgs, watched: Option<&Path>) -> Result<(), Error> {
    let mut config = Config::load(args.config.as_deref())?;
    Config::stray_variables().iter().for_each(|stray| tracing::warn!("{stray}"));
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
        let site = endpoint.https.as_ref().unwrap_or(http);
        let page = in_world(&format!("{site}/"), &info.name);
        let link = (!args.no_login_link).then(|| server.login_link()).flatten();
        let link = link.map(|link| in_world(&link.replacen(http, site, 1), &info.name));
        let minutes = LINK_LIFE.as_secs() / 60;
        let build = link.as_ref().map_or("`worldd link` prints a link that logs you in".into(), |link| {
            format!(
                "{link}\n{:12}logs you in as the operator, once, within {minutes} minutes; `worldd link` prints another",
                ""
            )
        });
        let game = server
            .games
            .live()
            .map_or(String::new(), |it| format!("the game {:?} in ", it.game.manifest.name));
        let ending = if watched.is_some() { "Saved files take effect at once. " } else { "" };
        let text = format!(
            "worldd serves {game}the world {:?} ({}, seed {}, spawn {}) from {data}\n\
             \x20 play      {page}\n\
             \x20 build     {build}\n\
             \x20 watch     {site}/dashboard; `worldd dashboard` prints a link that logs you in\n\
             \x20 clients   {quic} (QUIC), certificate {hash}\n\
             \x20 HTTP API  {site}/v1, with the admin token in {data}/endpoint.json\n\
             {ending}Ctrl-C saves and stops.",
            info.name, info.generator, info.seed, info.spawn,
        );
        let json = json!({"quic": quic, "http": http, "https": endpoint.https, "cert_sha256": hash, "login_link": link, "world": info});
        print(cli, Report::new(text, json));
    }
    watcher.into_iter().for_each(|watcher| watcher.follow(&server));
    server.wait().inspect(|()| tracing::info!("saved and stopped"))
}

//! The commands for players, roles, bans, regions and tokens.

use std::net::IpAddr;

use axum::http::Method;
use clap::builder::BoolishValueParser;
use clap::{ArgGroup, Args, Subcommand, ValueEnum};
use serde_json::{Value, json};
use worldd_host::{AccessOp, Actor, HostRequest, Record};

use super::Report;
use super::args::{Area, Cli};
use super::target::{self, Missing, with_world};
use crate::data_dir::ADMIN_TOKEN;
use crate::http::access::{AUDIT_ENTRIES, request_for};
use crate::http::bodies::to_json;
use crate::keyring::{LoadTokenRequest, Signer, TokenRequest, new_secret};
use crate::{Error, Role, World};

/// A player is named by their name or their id.
#[derive(Subcommand)]
pub enum AccessCommand {
    /// List who is playing, or show one player
    Players {
        /// Their name or id
        player: Option<String>,
    },
    /// Give a player a role, or list those who have one
    Role {
        /// Their name or id
        #[arg(requires = "role")]
        player: Option<String>,
        /// visitor, builder, moderator, admin, or none for that of guests
        #[arg(value_parser = given_role)]
        role: Option<GivenRole>,
    },
    /// End a player's connection
    Kick {
        /// Their name or id
        player: String,
        /// What they are told
        reason: Option<String>,
    },
    /// Keep a player from talking
    Mute {
        /// Their name or id
        player: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// Let a player talk again
    Unmute {
        /// Their name or id
        player: String,
    },
    /// Keep a player or some addresses out
    Ban {
        /// A name, an id, an address, or a range such as 203.0.113.0/24
        target: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// Lift a ban
    Unban {
        /// A name, an id, an address or a range
        target: String,
    },
    /// List the bans
    Bans,
    /// Put a player on the allow list
    Allow {
        /// Their name or id
        player: String,
    },
    /// Take a player off the allow list
    Disallow {
        /// Their name or id
        player: String,
    },
    /// Show the allow list, or say whether only it and the staff may join
    Allowlist {
        #[arg(value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
        enforced: Option<bool>,
    },
    /// List the world's protected regions
    Regions,
    /// Keep a box for its members and the staff, or change such a region
    Protect {
        /// Its name
        name: String,
        #[command(flatten)]
        area: Area,
        /// The lowest role that builds in it without being a member [default: moderator]
        #[arg(long)]
        role: Option<Role>,
    },
    /// Remove a region
    Unprotect {
        /// Its name
        name: String,
    },
    /// Make a player a member of a region
    Trust(Member),
    /// Take a member out of a region
    Untrust(Member),
    /// Tell all players something
    Announce {
        /// What to say
        text: String,
    },
    /// Give a player another key, in the place of a lost or stolen one
    Rebind {
        /// Their name or id
        player: String,
        /// The id that the new key has by itself
        key: String,
    },
    /// Remove all that is stored about a player, but for their builds
    Erase {
        /// Their name or id
        player: String,
        /// Say that you mean it
        #[arg(long, required = true)]
        yes: bool,
    },
    /// Show what admins and moderators have done, newest first
    Audit {
        /// How many entries
        #[arg(long, value_name = "N", default_value_t = AUDIT_ENTRIES)]
        limit: u32,
    },
    /// Print a signed token for a player or a load test, or replace a secret
    Token(TokenArgs),
}

#[derive(Clone, Copy)]
pub struct GivenRole(Option<Role>);

#[derive(Args)]
pub struct Terms {
    /// What they are told
    reason: Option<String>,
    /// For how long, such as 2h or 7d [default: for good]
    #[arg(long = "for", value_name = "SPAN", value_parser = seconds)]
    seconds: Option<u64>,
}

#[derive(Args)]
pub struct Member {
    /// The region's name
    region: String,
    /// The player's name or id
    player: String,
}

#[derive(Args)]
#[command(group(ArgGroup::new("purpose").required(true).args(["name", "load_test", "rotate"])))]
pub struct TokenArgs {
    /// The player's name or id; a name that nobody has makes a new player
    name: Option<String>,
    /// Also give them this role
    #[arg(long, conflicts_with_all = ["load_test", "rotate"])]
    role: Option<Role>,
    /// How long it lasts, such as 12h [default: 30d, or 30m for a load test]
    #[arg(long = "for", value_name = "SPAN", value_parser = seconds, conflicts_with = "rotate")]
    seconds: Option<u64>,
    /// Let so many bots into a fork of the world, which goes when the token ends
    #[arg(long, value_name = "N", requires = "address")]
    load_test: Option<u32>,
    /// Where the bots come from
    #[arg(long, value_name = "IP", conflicts_with_all = ["name", "rotate"])]
    address: Option<IpAddr>,
    /// Replace the admin token, or the key that has signed all tokens so far
    #[arg(long, ignore_case = true)]
    rotate: Option<Rotated>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Rotated {
    Admin,
    Key,
}

pub fn run(cli: &Cli, command: &AccessCommand) -> Result<Report, Error> {
    use AccessCommand as C;
    let world = cli.world.clone().unwrap_or_else(|| "main".into());
    let op = match command {
        C::Token(args) => return token(cli, args),
        C::Players { player } => {
            player.clone().map_or(AccessOp::Players {}, |player| AccessOp::Player { player })
        }
        C::Role { player: Some(player), role: Some(role) } => {
            AccessOp::Role { player: player.into(), role: role.0 }
        }
        C::Role { .. } => AccessOp::Roles {},
        C::Kick { player, reason } => AccessOp::Kick { player: player.into(), reason: reason.clone() },
        C::Mute { player, terms } => {
            AccessOp::Mute { player: player.into(), seconds: terms.seconds, reason: terms.reason.clone() }
        }
        C::Unmute { player } => AccessOp::Unmute { player: player.into() },
        C::Ban { target, terms } => {
            AccessOp::Ban { target: target.into(), seconds: terms.seconds, reason: terms.reason.clone() }
        }
        C::Unban { target } => AccessOp::Unban { target: target.into() },
        C::Bans => AccessOp::Bans {},
        C::Allow { player } => AccessOp::Allow { player: player.into() },
        C::Disallow { player } => AccessOp::Disallow { player: player.into() },
        C::Allowlist { enforced } => {
            enforced.map_or(AccessOp::AllowList {}, |enforced| AccessOp::EnforceList { enforced })
        }
        C::Regions => AccessOp::Regions { world },
        C::Protect { name, area, role } => {
            let (min, max) = (area.bounds().min(), area.bounds().max());
            AccessOp::Protect { world, name: name.into(), min, max, role: *role, members: None }
        }
        C::Unprotect { name } => AccessOp::Unprotect { world, name: name.into() },
        C::Trust(Member { region, player }) => {
            AccessOp::Trust { world, name: region.into(), player: player.into() }
        }
        C::Untrust(Member { region, player }) => {
            AccessOp::Untrust { world, name: region.into(), player: player.into() }
        }
        C::Announce { text } => AccessOp::Announce { text: text.into() },
        C::Rebind { player, key } => AccessOp::Rebind { player: player.into(), key: key.into() },
        C::Erase { player, .. } => AccessOp::Erase { player: player.into() },
        C::Audit { limit } => AccessOp::Audit { limit: *limit },
    };
    let answer = either(cli, request_for(&op), |world| ask(world, op.clone()))?;
    Ok(Report::new(if let AccessOp::Kick { .. } = op { "done".into() } else { op.describe(&answer) }, answer))
}

fn token(cli: &Cli, args: &TokenArgs) -> Result<Report, Error> {
    let post = |route: &str, body: Value| (Method::POST, route.to_owned(), body.to_string().into_bytes());
    let (&TokenArgs { role, seconds, .. }, data) = (args, target::existing(cli)?);
    let record = |world: &World, act| {
        world.backend.request(HostRequest::Record(Record::new(&Actor::operator(), act, "done"))).map(drop)
    };
    let answer = match (args.name.clone(), args.load_test.zip(args.address), args.rotate) {
        (Some(name), ..) => {
            let request = TokenRequest { name, role, seconds };
            either(cli, post("tokens", json!(request)), |world| {
                Signer::open(&data)?.issue(request, |op| ask(world, op))
            })?
        }
        (_, Some((players, address)), _) => {
            let request = json!(LoadTokenRequest { world: cli.world.clone(), players, address, seconds });
            target::daemon(cli)?.call_route(Method::POST, "load-tokens", request.to_string().as_bytes())?
        }
        (_, _, Some(Rotated::Admin)) => either(cli, post("admin-token", json!({})), |world| {
            record(world, "token --rotate admin")?;
            Ok(json!({"admin_token": new_secret(&data, ADMIN_TOKEN)?}))
        })?,
        _ => either(cli, post("token-key", json!({})), |world| {
            record(world, "token --rotate key")?;
            Signer::open(&data)?.rotate().map(|()| json!({}))
        })?,
    };
    let token = answer["token"].as_str().or(answer["admin_token"].as_str());
    Ok(Report::new(token.unwrap_or("no token that was made so far is good any more"), answer.clone()))
}

/// Calls a route of the daemon, or with none works on the store.
fn either(
    cli: &Cli,
    (method, route, body): (Method, String, Vec<u8>),
    on_store: impl FnOnce(&World) -> Result<Value, Error>,
) -> Result<Value, Error> {
    with_world(cli, None, Missing::Fail, |world| match world.is_remote() {
        true => target::daemon(cli)?.call_route(method, &route, &body),
        false => on_store(world),
    })
}

fn ask(world: &World, op: AccessOp) -> Result<Value, Error> {
    world.backend.request(HostRequest::Access(Actor::operator(), op)).map(to_json)
}

fn given_role(text: &str) -> Result<GivenRole, String> {
    if text.trim().eq_ignore_ascii_case("none") {
        Ok(GivenRole(None))
    } else {
        text.parse().map(Some).map(GivenRole)
    }
}

fn seconds(text: &str) -> Result<u64, &'static str> {
    let span = humantime::parse_duration(&text.trim().to_ascii_lowercase());
    span.map(|span| span.as_secs()).map_err(|_| "give a span such as 90s, 2h or 7d")
}

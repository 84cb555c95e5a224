//! How players get in, and what they find. A scout goes ahead to learn it.

use anyhow::{Context, Result, bail, ensure};
use tokio::time::timeout;
use worldd_client::{Client, CloseCode, DVec3, Error, Identity, Options};

use crate::args::Usage;
use crate::ground::{self, Ground};
use crate::plan::Plan;
use crate::target::{JOIN_TIMEOUT, Target};

/// A scout looks this many chunks above and below the spawn for the ground.
const SCOUT_RADIUS: u8 = 2;

#[derive(Clone)]
pub struct Entrance {
    /// A guest's, or those of a load test's bot.
    options: Options,
    /// The operator's.
    token: Option<String>,
    is_load_test: bool,
    takes_guests: bool,
    has_ground: bool,
    /// Where players start. It is the world that is edited and checked.
    pub room: String,
    pub spawn: DVec3,
    /// What was asked for, or the server's largest if that is less.
    pub view_radius: u8,
}

impl Entrance {
    /// Finds the way in, with one player at a time.
    pub async fn scout(target: &Target, plan: &Plan) -> Result<Self> {
        let guest = Options::new(target.address(), target.certificate().await?).view_radius(plan.view_radius);
        if let Some(token) = target.token().filter(|_| target.is_load_test()) {
            let entrance = Self::look(&guest.admin_token(token), None, plan).await?;
            ensure!(
                entrance.has_ground,
                "there is no ground at the spawn, and a load test's players can't fly"
            );
            return Ok(Self { is_load_test: true, ..entrance });
        }
        let Some(token) = target.token() else {
            let entrance = Self::look(&guest, None, plan).await.map_err(|error| match is_denial(&error) {
                true => error.context("give --admin-token, so that players can join and teleport"),
                false => error,
            })?;
            ensure!(
                entrance.has_ground,
                "there is no ground at the spawn; give --admin-token, so that players can fly"
            );
            return Ok(entrance);
        };
        // The token goes first: one that is merely present must not unlock a server that also takes guests.
        let entrance = Self::look(&guest, Some(token), plan).await?;
        match Self::look(&guest, None, plan).await {
            Err(error) if is_denial(&error) => Ok(Self { takes_guests: false, ..entrance }),
            as_guest => as_guest.map(|_| entrance),
        }
    }

    /// Whether a player flies, as only operators can.
    pub fn flies(&self, wants_to: bool) -> bool {
        self.token.is_some() && (wants_to || !self.has_ground)
    }

    /// The options for a player whom the server has never met.
    pub fn newcomer(&self, name: String, flies: bool) -> Options {
        let token = self.token.as_deref().filter(|_| flies || !self.takes_guests);
        with_new_key(&self.options, token).name(name).connect_timeout(JOIN_TIMEOUT)
    }

    /// Where the run could not be as it was asked for, or went easy on the server.
    pub fn notes(&self, plan: &Plan) -> impl Iterator<Item = String> {
        let wants_to_fly = plan.scenario.settings.behaviours.values().any(|behaviour| behaviour.fly);
        let radius = self.view_radius;
        let notes = [
            self.is_load_test.then(|| format!("Players had a load-test token, and played in {}.", self.room)),
            (radius < plan.view_radius).then(|| format!("The server allows a view radius of only {radius}.")),
            self.flies(wants_to_fly)
                .then(|| "Players who flew had the admin token, and no limit on reach or rate.".into()),
            (wants_to_fly && self.token.is_none()).then(|| "With no admin token, nobody flew.".into()),
            (!self.takes_guests).then(|| {
                "Guests were refused, so players had the admin token and no limit on reach or rate.".into()
            }),
        ];
        notes.into_iter().flatten()
    }

    async fn look(guest: &Options, token: Option<&str>, plan: &Plan) -> Result<Self> {
        let mut scout =
            Client::connect(with_new_key(guest, token).name("scout").view_radius(SCOUT_RADIUS)).await?;
        let spawn = scout.position();
        let look = async {
            scout.teleport(spawn).await?;
            scout.run_until(|scout| scout.has_view() && scout.world().player().is_some()).await
        };
        let looked = timeout(JOIN_TIMEOUT, look).await;
        let mut commands =
            plan.scenario.settings.behaviours.values().flat_map(|behaviour| &behaviour.commands);
        let misfit = commands.find_map(|command| command.value(scout.world()).err());
        let entrance = Self {
            // One table of shapes serves all players, and none of them draws anything.
            options: guest.clone().shapes_of(scout.world()).interpolation(false),
            token: token.map(String::from),
            is_load_test: false,
            takes_guests: true,
            has_ground: ground::find(scout.world(), spawn, SCOUT_RADIUS) != Ground::Unseen,
            room: scout.room().into(),
            spawn,
            view_radius: plan.view_radius.min(scout.rules().max_view_radius),
        };
        scout.close().await;
        looked.context("the server does not answer a teleport with a view")??;
        match misfit {
            Some(misfit) => bail!(Usage(format!("{}: {misfit:#}", plan.scenario.source.name))),
            None => Ok(entrance),
        }
    }
}

fn with_new_key(options: &Options, admin_token: Option<&str>) -> Options {
    admin_token.into_iter().fold(options.clone().identity(Identity::generate()), Options::admin_token)
}

fn is_denial(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::Closed { code: CloseCode::Denied, .. } | Error::Refused(_)))
}

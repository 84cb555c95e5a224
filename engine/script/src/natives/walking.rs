//! Walkers and paths.

use mlua::Result;
use worldd_motion::{WalkCommand, WalkSettings};
use worldd_navigation::{Area, AreaId, Link, LinkId, Outcome as Found, PathRequest, Progress, Travel};
use worldd_schema::DVec3;

use super::Natives;
use super::blocks::area;
use crate::Plain;
use crate::budget::{charge, refund};
use crate::plain::{Node, Options, Outcome, Point};

const EXPANSION_STEPS: u64 = 130;
const DEFAULT_BUDGET: u32 = 1024;
const PATH_KEYS: [&str; 9] =
    ["within", "budget", "max_drop", "slack", "ladders", "swim", "sprint", "gaps", "walker"];

pub fn add(natives: &Natives<'_>) -> Result<()> {
    natives.add("walk", |cx, (node, given): (Node, Plain)| {
        let node = cx.node(node)?;
        let yaw = cx.stage.transform(node).unwrap_or_default().yaw();
        Ok(cx.stage.walk(node, command(&given, yaw)?)?)
    })?;
    natives.add("navigate", |cx, (node, Point(goal), options): (Node, Point, Plain)| {
        let node = cx.node(node)?;
        Ok(cx.stage.navigate(node, request(goal, &options)?)?)
    })?;
    natives.add("progress", |cx, node| {
        let progress = cx.stage.progress(cx.node(node)?);
        let name = progress.map(|progress| match progress {
            Progress::Planning => "planning",
            Progress::Walking => "walking",
            Progress::AtLink { .. } => "at_link",
            Progress::Arrived => "arrived",
            Progress::Stuck => "stuck",
            _ => "unreachable",
        });
        Ok((
            name,
            if let Some(Progress::AtLink { to, .. }) = progress { Plain::from(to) } else { Plain::Nil },
        ))
    })?;
    natives.add("walk_state", |cx, node| {
        let node = cx.node(node)?;
        let Some(state) = cx.stage.walk_state(node) else { return Ok(Plain::Nil) };
        let (settings, on) =
            (cx.stage.get::<WalkSettings>(node).copied().unwrap_or_default(), state.underfoot());
        Ok(Plain::record([
            ("on_ground", state.on_ground().into()),
            ("crouching", state.is_crouching().into()),
            ("swimming", state.is_swimming().into()),
            ("climbing", state.is_climbing().into()),
            ("flying", state.is_flying().into()),
            ("eye", state.eye(&settings).into()),
            ("cell", on.and_then(|on| on.cell).into()),
            ("block", on.filter(|on| on.cell.is_some()).map(|on| cx.stage.key(on.state)).into()),
            ("carrier", state.carrier().into()),
        ]))
    })?;
    natives.add("last_command", |cx, node| {
        Ok(cx.stage.last_command(cx.node(node)?).map(|it| {
            let numbers =
                [("right", it.right), ("forward", it.forward), ("yaw", it.yaw), ("pitch", it.pitch)];
            let buttons = [("jump", it.jump), ("sprint", it.sprint), ("crouch", it.crouch), ("fly", it.fly)];
            Plain::record(
                numbers
                    .map(|(key, it)| (key, it.into()))
                    .into_iter()
                    .chain(buttons.map(|(key, it)| (key, it.into()))),
            )
        }))
    })?;
    natives.add("knock_back", |cx, (node, Point(velocity))| {
        let node = cx.node(node)?;
        Ok(cx.stage.knock_back(node, velocity)?)
    })?;
    add_paths(natives)
}

fn add_paths(natives: &Natives<'_>) -> Result<()> {
    natives.add("find_path", |cx, (Point(from), Point(goal), options): (Point, Point, Plain)| {
        let (request, options) = (request(goal, &options)?, Options::new(&options, PATH_KEYS)?);
        let walker = options.get("walker", |node| {
            let node = cx.node(Node(node.node()?))?;
            Ok(*cx.stage.get::<WalkSettings>(node).ok_or_else(|| format!("node {node} is no walker"))?)
        })?;
        let (walker, budget) = (
            walker.unwrap_or(cx.stage.walk_settings()),
            options.get("budget", Plain::whole)?.unwrap_or(DEFAULT_BUDGET),
        );
        charge(EXPANSION_STEPS * u64::from(budget))?;
        let path = cx.stage.find_path(&walker, from, request);
        refund(EXPANSION_STEPS * u64::from(budget.saturating_sub(path.expansions() + 4)));
        let outcome = match path.outcome() {
            Found::Complete => "complete",
            Found::OutOfBudget => "out_of_budget",
            Found::NoWay => "no_way",
            _ => "no_start",
        };
        let waypoints = path
            .waypoints()
            .iter()
            .map(|it| Plain::record([("position", it.position.into()), ("by", travel(it.by).into())]));
        let sizes = [("length", path.length().into()), ("cost", path.cost().into())];
        Ok(Plain::record(
            [("outcome", outcome.into()), ("waypoints", Plain::list(waypoints))].into_iter().chain(sizes),
        ))
    })?;
    natives.add("set_block_cost", |cx, (block, cost): (Plain, f32)| {
        cx.state_of(block.text()?)?;
        charge(cx.stage.state_count() as u64)?;
        Ok(cx.stage.set_block_cost(block.text()?, cost)?)
    })?;
    natives.add("add_area", |cx, (min, max, cost): (Point, Point, Option<f32>)| {
        charge(500)?;
        Ok(cx.stage.navigator().add_area(Area::costly(area(min, max)?, cost.unwrap_or(f32::INFINITY)))?.0)
    })?;
    natives.add("add_link", |cx, (Point(from), Point(to), options): (Point, Point, Plain)| {
        let options = Options::new(&options, ["by", "cost", "both_ways"])?;
        let link = match options.get("by", Plain::text)? {
            None | Some("walk") => Link::walk(from, to),
            Some("jump") => Link::jump(from, to),
            Some("carry") => Link::carry(from, to),
            Some(_) => return Err("a link is by walk, jump or carry".into()),
        };
        let link = options.apply(link, "cost", Plain::number, |link, cost| link.cost(cost as f32))?;
        let link = options
            .apply(link, "both_ways", Plain::flag, |link, both| if both { link.both_ways() } else { link })?;
        charge(500)?;
        Ok(cx.stage.navigator().add_link(link)?.0)
    })?;
    natives.add("remove_mark", |cx, id: u64| {
        charge(500)?;
        // Areas and links count together, so it is only one of them.
        Ok(_ = (cx.stage.navigator().remove_area(AreaId(id)), cx.stage.navigator().remove_link(LinkId(id))))
    })
}

pub fn command(given: &Plain, yaw: f64) -> Outcome<WalkCommand> {
    let given = Options::new(given, ["right", "forward", "yaw", "pitch", "jump", "sprint", "crouch", "fly"])?;
    let finite = |given: &Plain| match given.number()? {
        number if number.is_finite() => Ok(number),
        number => Err(format!("{number} is not finite").into()),
    };
    let number = |key, default| given.get(key, finite).map(|number| number.unwrap_or(default));
    let button = |key| given.get(key, Plain::flag).map(Option::unwrap_or_default);
    let command = WalkCommand::idle(number("yaw", yaw)?, number("pitch", 0.0)?)
        .moving(number("right", 0.0)?, number("forward", 0.0)?);
    Ok(command
        .jump(button("jump")?)
        .sprint(button("sprint")?)
        .crouch(button("crouch")?)
        .fly(button("fly")?)
        .absolute(true))
}

pub fn request(goal: DVec3, options: &Plain) -> Outcome<PathRequest> {
    let (options, mut request) = (Options::new(options, PATH_KEYS)?, PathRequest::to(goal));
    request = options.apply(request, "within", Plain::number, PathRequest::within)?;
    request = options.apply(request, "budget", Plain::whole, PathRequest::budget)?;
    request = options.apply(request, "max_drop", Plain::number, PathRequest::max_drop)?;
    request = options.apply(request, "slack", Plain::number, PathRequest::slack)?;
    request = options.apply(request, "ladders", Plain::flag, PathRequest::ladders)?;
    request = options.apply(request, "swim", Plain::flag, PathRequest::swim)?;
    request = options.apply(request, "sprint", Plain::flag, PathRequest::sprint)?;
    request = options.apply(request, "gaps", Plain::flag, PathRequest::gaps)?;
    Ok(request.check().map(|()| request)?)
}

fn travel(by: Travel) -> &'static str {
    match by {
        Travel::Walk => "walk",
        Travel::Jump => "jump",
        Travel::Leap => "leap",
        Travel::Drop => "drop",
        Travel::Climb => "climb",
        Travel::Swim => "swim",
        _ => "link",
    }
}

//! Building with light, against Luanti in the same arenas: a sunlit floor, and a dark cave of 48³.

#[path = "../common/mod.rs"]
mod common;
mod room;
mod server;

use anyhow::{Result, ensure};
use common::{luanti, median, note, report};
use worldd_edit::Op;
use worldd_voxel::{BlockBox, BlockPos};

use crate::room::LitRoom;
use crate::server::LitServer;

/// The daemon's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LAMP: BlockPos = BlockPos::new(24, -104, 24);
const BESIDE_LAMP: BlockPos = LAMP.offset(5, 0, 0);

fn main() -> Result<()> {
    let (bulk, whole_lamps) = on_a_server()?;
    let mut room = LitRoom::new(cave())?;
    let (cube, probe) = (cube(32), BlockPos::new(16, 16, 16));
    let mut build = |each_alone| {
        rate(2 * cube.volume(), || {
            let built = room.write(cube.cells(), "stone", each_alone)?;
            ensure!(room.light(probe)?.sky() == 0, "the cube is lit inside");
            let cleared = room.write(cube.cells(), "air", each_alone)?;
            ensure!(room.light(probe)?.sky() == 15, "the sun has not come back");
            Ok(built + cleared)
        })
    };
    let (together, alone) = (build(false)?, build(true)?);
    let mut lamps = |lamp| {
        rate(1, || {
            let placed = room.write([LAMP].into_iter(), lamp, true)?;
            ensure!(room.light(BESIDE_LAMP)?.red() == 10, "the lamp gives no light");
            let removed = room.write([LAMP].into_iter(), "air", true)?;
            ensure!(room.light(BESIDE_LAMP)?.red() == 0, "the light stays");
            Ok(placed + removed)
        })
    };
    let (white, warm) = (lamps("lamp")?, lamps(room::WARM_LAMP)?);

    let luanti = luanti::measure()?;
    let theirs = luanti
        .as_ref()
        .map(|luanti| [luanti.sunlit_bulk_writes, luanti.sunlit_single_writes, luanti.cave_lamps]);
    let units: [fn(f64) -> String; 3] = [millions, millions, |rate| format!("{:.0} µs", 1e6 / rate)];
    for (what, ours, work, target) in [
        ("bulk fill, with history, commit and a client", bulk, 0, Some(5.0)),
        ("single blocks in sunlight, 32³ in a tick", together, 1, Some(5.0)),
        ("  with light settled after each block", alone, 1, None),
        ("a white lamp in a cave, placed and removed", white, 2, Some(3.0)),
        ("  a lamp of three different levels", warm, 2, None),
        ("  white, with history, two commits and a client", whole_lamps, 2, None),
    ] {
        let (show, ratio) = (units[work], theirs.map(|theirs| ours / theirs[work]));
        let figure = show(ours) + &ratio.map_or(String::new(), |ratio| format!(", {ratio:.1}×"));
        match target.zip(ratio) {
            Some((target, ratio)) => report(what, figure, &format!("{target}×"), ratio >= target),
            None => note(what, figure),
        }
    }
    for (index, what) in
        ["bulk write with light", "set_node in sunlight", "lamp in a cave"].iter().enumerate()
    {
        theirs.inspect(|theirs| note(&format!("Luanti's {what}"), units[index](theirs[index])));
    }
    Ok(())
}

/// Cells filled, and lamps placed and removed, per CPU-second.
fn on_a_server() -> Result<(f64, f64)> {
    let (mut server, block) = (LitServer::new(BlockPos::new(24, 24, 24))?, cube(48));
    server.edit(
        Op::fill(BlockBox::new([-64, 0, -64].into(), [111, 0, 111].into()), "air"),
        block.min(),
        15,
    )?;
    let bulk = rate(2 * block.volume(), || {
        let probe = BlockPos::new(24, 24, 24);
        Ok(server.edit(Op::fill(block, "stone"), probe, 0)?
            + server.edit(Op::fill(block, "air"), probe, 15)?)
    })?;
    let mut server = LitServer::new(LAMP)?;
    server.edit(Op::fill(cave(), "air"), LAMP, 0)?;
    let lamps = rate(1, || {
        Ok(server.edit(Op::set(LAMP, "lamp"), BESIDE_LAMP, 10)?
            + server.edit(Op::set(LAMP, "air"), BESIDE_LAMP, 0)?)
    })?;
    Ok((bulk, lamps))
}

/// Units per CPU-second: the median of nine stretches of 0.2 s. A round does `units`, and says how long it took.
fn rate(units: u64, mut round: impl FnMut() -> Result<f64>) -> Result<f64> {
    round()?;
    let stretch = |_| {
        let (mut rounds, mut seconds) = (0, 0.0);
        while seconds < 0.2 {
            (rounds, seconds) = (rounds + 1, seconds + round()?);
        }
        Ok((rounds * units) as f64 / seconds)
    };
    (0..9).map(stretch).collect::<Result<_>>().map(median)
}

/// Whole chunks, on a floor whose top is at y = -1.
fn cube(side: i32) -> BlockBox {
    BlockBox::new(BlockPos::default(), [side - 1; 3].into())
}

fn cave() -> BlockBox {
    BlockBox::new(LAMP.offset(-24, -24, -24), LAMP.offset(23, 23, 23))
}

fn millions(rate: f64) -> String {
    format!("{:.2} M/s", rate / 1e6)
}

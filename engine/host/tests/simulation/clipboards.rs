//! Files that the operator puts in clipboards.

use std::sync::Arc;

use rand::RngExt;
use worldd_client::RefusalCode;
use worldd_edit::Op;
use worldd_formats::Format;
use worldd_host::{AdminError, AdminReply, AdminRequest, Change, Clipboard, ErrorKind};
use worldd_voxel::{BlockPos, Chunk, LocalPos, PlayerId, Volume};

use crate::harness::{Sim, TOKEN, ack, area, change, options, settings};

/// Two cells of a block at opposite corners of a box, with air between them.
fn file(format: Format, block: &str) -> Vec<u8> {
    let (mut volume, mut chunk) = (Volume::new(area([0, 0, 0], [2, 1, 3])), Chunk::AIR);
    let state = volume.table.intern(&block.parse().unwrap()).unwrap();
    for at in [volume.bounds.min(), volume.bounds.max()] {
        chunk.set(at.local(), state);
    }
    volume.insert([0, 0, 0].into(), chunk);
    worldd_formats::write(format, &volume, &|_| [1, 2, 3]).unwrap().bytes
}

fn clipboard(reply: Result<AdminReply, AdminError>) -> Result<Arc<Clipboard>, AdminError> {
    reply.map(
        |reply| if let AdminReply::Clipboard(clipboard) = reply { clipboard } else { panic!("{reply:?}") },
    )
}

fn put(sim: &mut Sim, player: Option<PlayerId>, file: Vec<u8>) -> Result<Arc<Clipboard>, AdminError> {
    clipboard(sim.ask(AdminRequest::SetClipboard(player, file.into())))
}

fn get(sim: &mut Sim, player: Option<PlayerId>) -> Result<Arc<Clipboard>, AdminError> {
    clipboard(sim.ask(AdminRequest::Clipboard(player)))
}

fn id_of(sim: &mut Sim, index: usize) -> Option<PlayerId> {
    let node = sim.node_of(index);
    sim.on_stage(move |stage| stage.owner(node))
}

fn paste(at: [i32; 3]) -> serde_json::Value {
    serde_json::json!({"ops": [Op::paste().at(at)]})
}

#[test]
fn a_player_pastes_and_undoes_a_file_of_each_format_and_nobody_else_has_it() {
    let mut sim = Sim::new(0, "flat", settings());
    (0..2).for_each(|index| _ = sim.join(options(index).admin_token(TOKEN)));
    let (player, before) = (id_of(&mut sim, 0), sim.hash(area([-16; 3], [16; 3])));
    for (format, block) in Format::ALL.into_iter().zip(["minecraft:tuff", "color:aa5500", "glass"]) {
        let loaded = put(&mut sim, player, file(format, block)).unwrap();
        assert_eq!((loaded.bounds, loaded.non_air), (area([0, 0, 0], [2, 1, 3]), 2), "{format}");
        assert_eq!(loaded.has_air, Some(format != Format::Vox));
        assert_eq!(get(&mut sim, player).unwrap().encoded, loaded.encoded);

        assert_eq!(sim.act(0, |session| session.bulk(paste([4, 5, 4]))).unwrap().changed, 2);
        sim.assert_converged();
        assert_eq!(sim.seen(1, BlockPos::new(6, 6, 7)), Some(block));
        sim.act(0, |session| session.undo()).unwrap();
        assert_eq!(sim.hash(area([-16; 3], [16; 3])), before);
    }
    assert_eq!(sim.act(1, |session| session.bulk(paste([4, 5, 4]))).unwrap_err().code, RefusalCode::Nothing);
    assert_eq!(get(&mut sim, None).unwrap_err().kind, ErrorKind::NotFound);

    sim.act(1, |session| session.copy(area([0, 0, 0], [1, 1, 1]))).unwrap();
    let other = id_of(&mut sim, 1);
    let copied = get(&mut sim, other).unwrap();
    assert_eq!((copied.non_air, Volume::decode(&copied.encoded).unwrap().non_air()), (4, 4));
}

#[test]
fn a_clipboard_gives_a_guest_no_right_to_paste() {
    let mut sim = Sim::with_player();
    let guest = id_of(&mut sim, 0);
    put(&mut sim, guest, file(Format::Scene, "glass")).unwrap();
    assert_eq!(sim.act(0, |session| session.bulk(paste([4, 5, 4]))).unwrap_err().code, RefusalCode::Denied);
}

#[test]
fn a_file_is_read_by_a_worker_and_is_answered_only_once_it_is_durable() {
    let mut sim = Sim::with_player();
    put(&mut sim, None, file(Format::Scene, "glass")).unwrap();
    let keys =
        |sim: &mut Sim| Volume::decode(&get(sim, None).unwrap().encoded).unwrap().table.keys()[1].to_string();

    // Not even a bad file is answered by the tick alone.
    sim.hold_results = true;
    let bad = sim.call(AdminRequest::SetClipboard(None, "nonsense".into()));
    sim.run(20);
    assert!(sim.replies.is_empty());
    sim.hold_results = false;
    sim.reply_to(bad).unwrap_err();

    sim.hold_syncs = true;
    sim.call(AdminRequest::SetClipboard(None, file(Format::Scene, "lamp").into()));
    sim.run(20);
    assert!(sim.replies.is_empty());
    sim.hold_syncs = false;
    sim.crash();
    assert_eq!(keys(&mut sim), "glass");

    put(&mut sim, None, file(Format::Scene, "lamp")).unwrap();
    sim.crash();
    assert_eq!(keys(&mut sim), "lamp");
}

#[test]
fn pastes_and_files_take_effect_in_the_order_in_which_they_came() {
    let mut sim = Sim::new(0, "void", settings());
    sim.weather.max_delay_ticks = 5;
    let pastes = [(0, "glass"), (16, "lamp"), (32, "stone")].map(|(x, block)| {
        sim.call(AdminRequest::SetClipboard(None, file(Format::Scene, block).into()));
        (sim.call(change(Change::Ops(vec![Op::paste().at([x, 0, 0])]))), x, block)
    });
    for (call, x, block) in pastes {
        ack(sim.reply_to(call));
        assert_eq!(sim.block(BlockPos::new(x, 0, 0)), block);
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_leaves_the_clipboard_as_it_was() {
    let mut sim = Sim::new(0, "void", settings());
    let (whole, schem) = (file(Format::Scene, "glass"), file(Format::Schem, "glass"));
    let kept = put(&mut sim, None, whole.clone()).unwrap();
    let mut flipped = whole.clone();
    flipped[30] ^= 1;
    for (bytes, cause) in [
        (&b""[..], "the file is empty"),
        (b"PK\x03\x04....", "the file is a zip archive: unpack it"),
        (b"dear diary", "give a Sponge .schem, a MagicaVoxel .vox or a .scene"),
        (&schem[..schem.len() / 2], "the file is cut short"),
        (&flipped, "fails its checksum"),
    ] {
        let error = put(&mut sim, None, bytes.into()).unwrap_err();
        assert!(error.kind == ErrorKind::Invalid && error.message.contains(cause), "{error:?}");
    }
    assert_eq!(get(&mut sim, None).unwrap().encoded, kept.encoded);
    assert_eq!(sim.jobs(), []);
}

#[test]
fn a_build_over_the_limit_is_refused() {
    let mut sim = Sim::new(0, "void", settings());
    // Noise of 256 blocks takes over 4 KiB a chunk, and yet the file is small, since its chunks are alike.
    let (mut volume, mut chunk) = (Volume::new(area([0; 3], [511, 127, 511])), Chunk::AIR);
    let intern = |color| volume.table.intern(&format!("color:0000{color:02x}").parse().unwrap()).unwrap();
    let states: Vec<_> = (0..256).map(intern).collect();
    LocalPos::all().for_each(|at| _ = chunk.set(at, states[sim.random.random_range(0..256)]));
    volume.insert([0; 3].into(), chunk);
    let noise = volume.chunks.values().next().unwrap().clone();
    volume.chunks.extend(volume.bounds.chunks().map(|pos| (pos, noise.clone())));
    let bytes = worldd_formats::write(Format::Scene, &volume, &|_| [0; 3]).unwrap().bytes;

    let error = put(&mut sim, None, bytes).unwrap_err();
    assert!(error.kind == ErrorKind::TooLarge && error.message.contains("a clipboard holds 32"), "{error:?}");
    assert_eq!(get(&mut sim, None).unwrap_err().kind, ErrorKind::NotFound);
}

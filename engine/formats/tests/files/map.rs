//! Maps, decoded again and looked at pixel by pixel.

use std::io::Cursor;

use worldd_formats::map::{Canvas, Paint, PaintKind};
use worldd_voxel::{BlockBox, BlockPos, Chunk, ChunkPos, LocalPos, StateId};

use crate::common::{area, assert_fails};

const AIR: StateId = StateId::AIR;
const SAND: StateId = StateId(1);
const WATER: StateId = StateId(2);
const RED_GLASS: StateId = StateId(3);
const BARRIER: StateId = StateId(4);
const PLAIN_SAND: [u8; 4] = [200, 180, 140, 255];

#[test]
fn north_is_up_and_nothing_is_transparent() {
    let block = |at: BlockPos| match [at.x, at.y, at.z] {
        [-4, 5, -17] | [0, 31, -15] | [1, -3, -15] => SAND,
        [_, 9, _] => BARRIER,
        _ => AIR,
    };
    let picture = draw(area([-5, -2, -20], [14, 30, -11]), 3, block);
    assert_eq!((picture[0].len(), picture.len()), (60, 30));
    for (down, row) in picture.iter().enumerate() {
        for (across, pixel) in row.iter().enumerate() {
            assert_eq!(*pixel, if (across / 3, down / 3) == (1, 3) { PLAIN_SAND } else { [0; 4] });
        }
    }
}

#[test]
fn a_tower_casts_a_fading_shadow_to_the_south_east() {
    let is_tower = |at: BlockPos| (10..14).contains(&at.x) && (10..14).contains(&at.z) && at.y <= 16;
    let picture =
        draw(area([0; 3], [47, 31, 47]), 1, |at| if at.y == 0 || is_tower(at) { SAND } else { AIR });
    for (x, z) in [(4, 4), (20, 4), (4, 20), (45, 45)] {
        assert_eq!(picture[z][x], PLAIN_SAND);
    }
    let [near, far] = [18, 23].map(|at| picture[at][at][0]);
    assert!(near < 160 && near < far && far < 200, "{near} and {far}");
}

#[test]
fn slopes_are_brighter_towards_the_sun() {
    let ridge = |at: BlockPos| if at.y <= 10 - (at.x - 24).abs() / 3 { SAND } else { AIR };
    let picture = draw(area([0; 3], [47, 15, 15]), 1, ridge);
    assert!(picture[8][13][0] > 205 && picture[8][35][0] < 195);
}

#[test]
fn water_hides_its_bed_and_darkens_with_depth() {
    let [shallow, deep, abyss] = [1, 10, 90].map(|depth| {
        let sea = |at: BlockPos| if at.y > -depth { WATER } else { SAND };
        draw(area([0, -100, 0], [0; 3]), 1, sea)[0][0]
    });
    assert!(shallow[0] > deep[0] + 40 && deep[2] > abyss[2] + 20, "{shallow:?} {deep:?} {abyss:?}");
    assert_eq!(abyss[3], 255);
}

#[test]
fn glass_tints_what_is_below() {
    let under_glass =
        |floor| draw(area([0; 3], [0, 1, 0]), 1, |at| if at.y == 1 { RED_GLASS } else { floor })[0][0];
    let [r, g, _, alpha] = under_glass(SAND);
    assert!(r > 200 && (60..150).contains(&g) && alpha == 255);
    assert!(matches!(under_glass(AIR), [255, 0, 0, 50..200]));
}

#[test]
fn a_column_is_done_once_covered_or_at_the_bottom() {
    let mut canvas = Canvas::new(area([0, -20, 0], [16, 100, 0]), None).unwrap();
    let mut corner = Chunk::AIR;
    corner.set(LocalPos::new(0, 0, 0), SAND);
    let mut add = |x, y, chunk: &Chunk| canvas.add(ChunkPos::new(x, y, 0), chunk, &paint);
    assert!(!add(0, 7, &Chunk::filled(SAND)), "it is above the area");
    assert!(!add(0, 3, &corner) && !add(0, 2, &Chunk::filled(WATER)) && !add(0, -1, &Chunk::AIR));
    assert!(add(0, -2, &Chunk::AIR));
    assert!(add(1, 3, &corner), "only one cell of this column is in the area");
    assert!(add(2, 3, &Chunk::AIR));
}

#[test]
fn sizes_have_limits() {
    assert_fails(Canvas::new(area([0; 3], [8192, 0, 8191]), None), &["8193 x 8192", "smaller box"]);
    assert_fails(Canvas::new(area([i32::MIN; 3], [i32::MAX; 3]), Some(u32::MAX)), &["limit"]);
    assert_fails(Canvas::new(area([0; 3], [1; 3]), Some(0)), &["scale", "1 or more"]);
    assert_fails(Canvas::new(area([0, 5000, 0], [1, 6000, 1]), None), &["outside the world"]);
}

fn paint(state: StateId) -> Paint {
    let (color, kind) = match state {
        WATER => ([40, 90, 200], PaintKind::Liquid),
        RED_GLASS => ([255, 0, 0], PaintKind::Glass),
        BARRIER => ([1, 2, 3], PaintKind::Clear),
        _ => ([200, 180, 140], PaintKind::Solid),
    };
    Paint { color, kind }
}

/// Rows of pixels. It also checks that stopping when a column is done changes nothing.
fn draw(area: BlockBox, scale: u32, block: impl Fn(BlockPos) -> StateId) -> Vec<Vec<[u8; 4]>> {
    let [png, unhurried] = [true, false].map(|stops| {
        let mut canvas = Canvas::new(area, Some(scale)).unwrap();
        for column in area.columns() {
            for pos in area.chunk_heights().rev().map(|y| column.chunk(y)) {
                let mut chunk = Chunk::AIR;
                LocalPos::all().for_each(|at| _ = chunk.set(at, block(pos.block(at))));
                if canvas.add(pos, &chunk, &paint) && stops {
                    break;
                }
            }
        }
        canvas.png()
    });
    assert_eq!(png, unhurried);
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.chunks(frame.width as usize).map(<[_]>::to_vec).collect()
}

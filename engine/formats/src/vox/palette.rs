//! Colours: their keys, the default palette, and choosing 255 for a file.

use std::collections::BTreeMap;

use worldd_voxel::BlockKey;

pub(super) type Color = [u8; 3];

/// By colour index. Index 0 is the empty cell.
pub(super) type Palette = [Color; 256];

/// The palette of a file that has none: the web's colour cube without black, then ramps of the shades between.
pub(super) fn default() -> Palette {
    let shades = || (0..16u8).rev().map(|shade| shade * 0x11);
    let coarse = || shades().step_by(3);
    let cube = coarse().flat_map(|r| coarse().flat_map(move |g| coarse().map(move |b| [r, g, b])));
    let ramp = |mask: Color| shades().filter(|shade| shade % 0x33 != 0).map(move |s| mask.map(|on| on * s));
    let ramps = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]].into_iter().flat_map(ramp);
    let mut palette = [[0; 3]; 256];
    palette[1..].iter_mut().zip(cube.take(215).chain(ramps)).for_each(|(to, color)| *to = color);
    palette
}

pub(super) fn key([r, g, b]: Color) -> BlockKey {
    format!("color:{r:02x}{g:02x}{b:02x}").parse().expect("hex digits are allowed in a key")
}

/// The colour whose key this is.
pub(super) fn color_of(key: &BlockKey) -> Option<Color> {
    let hex = key.as_str().strip_prefix("color:")?;
    let is_hex = hex.len() == 6 && hex.bytes().all(|digit| digit.is_ascii_hexdigit());
    let [_, color @ ..] = u32::from_str_radix(hex, 16).ok().filter(|_| is_hex)?.to_be_bytes();
    Some(color)
}

/// A palette for colours with these numbers of cells, and for each colour the index of the nearest in it.
///
/// Each entry is the colour whose cells are so far the worst served. So common colours stay exact, a rare one that
/// is unlike the rest is kept too, and up to 255 are all kept.
pub(super) fn choose(cells: &BTreeMap<Color, u64>) -> (Palette, BTreeMap<Color, u8>) {
    struct Wanted {
        color: Color,
        cells: u64,
        index: u8,
        error: u32,
    }
    let unserved =
        |(color, cells): (&Color, &u64)| Wanted { color: *color, cells: *cells, index: 0, error: u32::MAX };
    let mut wanted: Vec<_> = cells.iter().map(unserved).collect();
    let mut palette = [[0; 3]; 256];
    for index in 1..=u8::MAX {
        let worst = wanted.iter().max_by_key(|wanted| wanted.cells * u64::from(wanted.error));
        let Some(&Wanted { color: chosen, error: 1.., .. }) = worst else { break };
        palette[usize::from(index)] = chosen;
        for wanted in &mut wanted {
            let error = (0..3).map(|i| u32::from(wanted.color[i].abs_diff(chosen[i])).pow(2)).sum();
            if error < wanted.error {
                (wanted.index, wanted.error) = (index, error);
            }
        }
    }
    (palette, wanted.iter().map(|wanted| (wanted.color, wanted.index)).collect())
}

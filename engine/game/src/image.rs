//! Tiles as PNG files: 16 pixels wide, with their frames one below the other.

use std::io::Cursor;

use png::{ColorType, Decoder, Encoder, Limits, Transformations};
use worldd_blocks::{MAX_FRAMES, Tile};

/// For the decoder's own buffers, such as a compressed colour profile.
const MAX_DECODER_BYTES: usize = 4 << 20;

/// A tile as a PNG file, with its frames one below the other.
pub fn tile_png(tile: &Tile) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 16, 16 * tile.frames() as u32);
    encoder.set_color(ColorType::Rgba);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(tile.bytes())?;
        writer.finish()
    });
    written.expect("a tile is a whole image, and memory takes any write");
    bytes
}

/// Reads any kind of PNG. The error goes on from the file's name.
pub(crate) fn read_png(bytes: &[u8]) -> Result<Tile, String> {
    if !bytes.starts_with(b"\x89PNG") {
        return Err("is not a PNG file; export it as one".into());
    }
    let damaged = |error| format!("is damaged: {error}");
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), Limits { bytes: MAX_DECODER_BYTES });
    decoder.set_transformations(Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    if width != 16 || height % 16 != 0 || height as usize > 16 * MAX_FRAMES {
        return Err(format!(
            "is {width}x{height}; a tile is 16 pixels wide, and 16 high for each of up to {MAX_FRAMES} frames"
        ));
    }
    let mut reader = decoder.read_info().map_err(damaged)?;
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        return Err("is an animated PNG; put its frames one below the other in a still one".into());
    }
    let mut pixels = vec![0; 16 * height as usize * 4];
    let frame = reader.next_frame(&mut pixels).map_err(damaged)?;
    let rgba = |pixel: &[u8]| match *pixel {
        [red, green, blue, alpha] => [red, green, blue, alpha],
        [red, green, blue] => [red, green, blue, 255],
        [grey, alpha] => [grey, grey, grey, alpha],
        _ => [pixel[0], pixel[0], pixel[0], 255],
    };
    let pixels = pixels[..frame.buffer_size()].chunks_exact(frame.color_type.samples());
    Tile::from_bytes(&pixels.flat_map(rgba).collect::<Vec<_>>())
        .map_err(|error| format!("is damaged: {error}"))
}

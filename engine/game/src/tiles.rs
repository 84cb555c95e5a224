//! The tiles of a block file: from PNG files, painters, or rows of characters.

use std::collections::BTreeMap;

use worldd_blocks::{MAX_FRAMES, Style, Texture, Tile};

use crate::document::{Node, Table, clean};
use crate::folder::Folder;
use crate::image::read_png;
use crate::{GameError, suggest};

/// Minecraft's blocks have about a thousand.
const MAX_TILES: usize = 4096;

/// What any tile may add to its source.
const MODIFIERS: [&str; 3] = ["tint", "turn", "frame_millis"];

/// A game's named tiles, and the files read so far.
pub(crate) struct Tiles<'a> {
    folder: &'a Folder,
    named: BTreeMap<String, Texture>,
    files: BTreeMap<String, Texture>,
    count: usize,
}

impl<'a> Tiles<'a> {
    pub fn new(folder: &'a Folder) -> Self {
        Self { folder, named: BTreeMap::new(), files: BTreeMap::new(), count: 0 }
    }

    /// Reads a `[tiles]` section.
    pub fn define_all(&mut self, section: Node<'_>) -> Result<(), GameError> {
        for (name, node) in section.any_table()?.entries {
            let texture = self.texture(node)?;
            if self.named.insert(name.clone(), texture).is_some() {
                return Err(node.error(format!("another file already has a tile named {name:?}; rename one")));
            }
        }
        Ok(())
    }

    /// A tile's name, a PNG file's path, a colour, or a table that describes a tile.
    pub fn texture(&mut self, node: Node<'_>) -> Result<Texture, GameError> {
        match node.value.as_str().map(clean) {
            Some(text) if text.starts_with('#') => Ok(Texture::flat(node.color()?)),
            Some(text) if !self.named.contains_key(&text) && text.contains(['.', '/', '\\']) => {
                self.file(node)
            }
            Some(_) => self.named(node),
            None if node.value.is_table() => self.described(node),
            None => Err(node.expected("a tile's name, a PNG file's path, a colour or a table")),
        }
    }

    fn described(&mut self, node: Node<'_>) -> Result<Texture, GameError> {
        let sources = ["name", "file", "style", "rows"];
        let table = node.table(&[&sources[..], &["color", "accent", "palette"], &MODIFIERS].concat())?;
        let (source, value) = table.one_of(&sources)?;
        for (key, owner) in [("color", "style"), ("accent", "style"), ("palette", "rows")] {
            if let Some(stray) = table.get(key).filter(|_| owner != source) {
                return Err(stray.error(format!("{key} goes only with {owner}; to colour a tile, use tint")));
            }
        }
        let mut texture = match source {
            "name" => self.named(value)?,
            "file" => self.file(value)?,
            "rows" => self.counted(node, Texture::new(drawn(value, &table)?))?,
            _ => {
                let (style, color) =
                    (value.choice(Style::ALL)?, table.need("color", "\"#ff8800\"")?.color()?);
                let accent = table.get("accent").map(Node::color).transpose()?;
                let two_tone = |accent| Texture::painted_with(style, color, accent);
                self.counted(node, accent.map_or_else(|| Texture::painted(style, color), two_tone))?
            }
        };
        if let Some(tint) = table.get("tint") {
            texture = texture.tint(tint.color()?);
        }
        if let Some(turn) = table.get("turn") {
            let degrees = turn.whole(-360..=360).ok().filter(|degrees| degrees % 90 == 0);
            let degrees = degrees.ok_or_else(|| turn.expected("0, 90, 180 or 270 degrees"))?;
            texture = texture.turned((degrees / 90).rem_euclid(4) as u8);
        }
        if let Some(millis) = table.get("frame_millis") {
            texture = texture.frame_millis(millis.whole(0..=u16::MAX.into())? as u16);
        }
        Ok(texture)
    }

    fn named(&self, node: Node<'_>) -> Result<Texture, GameError> {
        let name = clean(node.text()?);
        let names = self.named.keys().map(String::as_str);
        let unknown = || node.error(format!("there is no tile named {name:?}{}", suggest(&name, names)));
        self.named.get(&name).cloned().ok_or_else(unknown)
    }

    fn file(&mut self, node: Node<'_>) -> Result<Texture, GameError> {
        let inside = self.folder.find(node.text()?).map_err(|cause| node.error(cause))?;
        if let Some(texture) = self.files.get(&inside) {
            return Ok(texture.clone());
        }
        let bytes = self.folder.read(&inside).map_err(|cause| node.error(cause))?;
        let tile = read_png(&bytes).map_err(|cause| node.error(format!("{inside:?} {cause}")))?;
        let texture = self.counted(node, Texture::new(tile))?;
        self.files.insert(inside, texture.clone());
        Ok(texture)
    }

    fn counted(&mut self, node: Node<'_>, texture: Texture) -> Result<Texture, GameError> {
        self.count += 1;
        if self.count > MAX_TILES {
            return Err(
                node.error(format!("a game may have at most {MAX_TILES} tiles; name one and tint it"))
            );
        }
        Ok(texture)
    }
}

/// A tile from rows of 16 characters, each a colour of the palette. A dot is transparent.
fn drawn(rows: Node<'_>, table: &Table<'_>) -> Result<Tile, GameError> {
    let mut palette = BTreeMap::from([('.', [0; 4])]);
    for entry in table.need("palette", "{ r = \"#ff0000\" }")?.children()? {
        let mark = entry.key.parse().map_err(|_| entry.error("each key of a palette is one character"))?;
        palette.insert(mark, entry.rgba()?);
    }
    let mut pixels = Vec::new();
    for (index, row) in rows.text()?.split_whitespace().enumerate() {
        let fault = |problem: String| rows.error_at(row, format!("row {} {problem}", index + 1));
        if row.chars().count() != 16 {
            return Err(fault(format!(
                "has {} characters, and needs 16; a dot is transparent",
                row.chars().count()
            )));
        }
        for mark in row.chars() {
            pixels.extend(
                palette.get(&mark).ok_or_else(|| fault(format!("has {mark:?}, which the palette lacks")))?,
            );
        }
    }
    let count = pixels.len() / 64;
    let fault = |_| {
        rows.error(format!("there are {count} rows; a tile has 16 for each of up to {MAX_FRAMES} frames"))
    };
    Tile::from_bytes(&pixels).map_err(fault)
}

//! The records of a file, which its specification calls chunks.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::graph::Transform;
use super::palette::{self, Palette};
use super::{MAGIC, check_nodes};
use crate::FileError;

/// What an import needs of a file, borrowed from its bytes.
pub(super) struct Document<'a> {
    pub models: Vec<Model<'a>>,
    /// Whether the models are the frames of an animation, as they were before there were scene graphs.
    pub is_pack: bool,
    pub nodes: HashMap<u32, Node<'a>>,
    pub hidden_layers: HashSet<u32>,
    pub palette: Palette,
    /// The colour indices that are more than a plain colour, such as glass or metal.
    pub materials: BTreeSet<u8>,
}

#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    pub size: [u32; 3],
    /// Each is x, y, z and a colour index.
    pub voxels: &'a [[u8; 4]],
}

pub(super) struct Node<'a> {
    pub is_hidden: bool,
    /// The key frames after the first.
    pub later_frames: u32,
    pub kind: NodeKind<'a>,
}

pub(super) enum NodeKind<'a> {
    Transform { child: u32, layer: u32, transform: Transform },
    Group { children: &'a [[u8; 4]] },
    Shape { model: Option<u32> },
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, FileError> {
        // Versions 150 and 200 are laid out alike, and unknown records can be skipped, so any version is tried.
        let mut file = Cursor(bytes.get(MAGIC.len() + 4..).ok_or(FileError::CutShort)?);
        let (id, _, children) = file.record().ok_or(FileError::CutShort)?;
        if id != *b"MAIN" {
            return Err(FileError::damaged("it does not start with a MAIN chunk"));
        }
        // Writers that stream their output leave the length of the children at 0.
        let mut records = if children.0.is_empty() { file } else { children };

        let mut document = Self {
            models: Vec::new(),
            is_pack: false,
            nodes: HashMap::default(),
            hidden_layers: HashSet::default(),
            palette: palette::default(),
            materials: BTreeSet::new(),
        };
        let mut size = None;
        while !records.0.is_empty() {
            let (id, content, _) = records.record().ok_or(FileError::CutShort)?;
            let malformed =
                || FileError::damaged(format!("one of its {} chunks is malformed", id.escape_ascii()));
            document.add(&id, content, &mut size).ok_or_else(malformed)?;
            check_nodes(document.models.len().max(document.nodes.len()).max(document.hidden_layers.len()))?;
        }
        Ok(document)
    }

    fn add(&mut self, id: &[u8; 4], mut content: Cursor<'a>, size: &mut Option<[u32; 3]>) -> Option<()> {
        match id {
            b"PACK" => self.is_pack = true,
            b"SIZE" => *size = Some([content.word()?, content.word()?, content.word()?]),
            b"XYZI" => self.models.push(Model { size: size.take()?, voxels: content.words()? }),
            b"RGBA" => {
                let colors = content.take(255 * 4)?.as_chunks().0;
                self.palette[1..].iter_mut().zip(colors).for_each(|(to, [r, g, b, _])| *to = [*r, *g, *b]);
            }
            b"nTRN" | b"nGRP" | b"nSHP" => {
                let number = content.word()?;
                self.nodes.insert(number, read_node(id, content)?).is_none().then_some(())?;
            }
            b"LAYR" => {
                let layer = content.word()?;
                if content.is_hidden()? {
                    self.hidden_layers.insert(layer);
                }
            }
            // These are only counted, so a malformed one does no harm.
            b"MATL" | b"MATT" => self.materials.extend(special_material(id, content)),
            // IMAP among them: it orders the editor's swatches, and changes no voxel's colour.
            _ => {}
        }
        Some(())
    }
}

fn read_node<'a>(id: &[u8; 4], mut content: Cursor<'a>) -> Option<Node<'a>> {
    let is_hidden = content.is_hidden()?;
    let (kind, frames) = match id {
        b"nTRN" => {
            let [child, _reserved, layer, frames] =
                [content.word()?, content.word()?, content.word()?, content.word()?];
            let [rotation, translation] = if frames > 0 { content.values(["_r", "_t"])? } else { [None; 2] };
            (
                NodeKind::Transform { child, layer, transform: Transform::parse(rotation, translation)? },
                frames,
            )
        }
        b"nGRP" => (NodeKind::Group { children: content.words()? }, 0),
        _ => {
            let frames = content.word()?;
            (NodeKind::Shape { model: if frames > 0 { Some(content.word()?) } else { None } }, frames)
        }
    };
    Some(Node { is_hidden, later_frames: frames.saturating_sub(1), kind })
}

/// The colour index that a material is for, unless the material is the plain one.
fn special_material(id: &[u8; 4], mut content: Cursor) -> Option<u8> {
    let index = u8::try_from(content.word()?).ok()?;
    let is_special = match id {
        b"MATT" => content.word()? != 0,
        _ => content.values(["_type"])?[0]? != "_diffuse",
    };
    (is_special && index > 0).then_some(index)
}

/// What is left of some bytes. Numbers are of 32 bits, little-endian.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    /// A record's id, content and children.
    fn record(&mut self) -> Option<([u8; 4], Self, Self)> {
        let (id, content, children) = (self.word()?, self.word()?, self.word()?);
        Some((id.to_le_bytes(), Self(self.take(content)?), Self(self.take(children)?)))
    }

    /// Reads a dictionary, and returns the values of these keys.
    fn values<const N: usize>(&mut self, keys: [&str; N]) -> Option<[Option<&'a str>; N]> {
        let mut values = [None; N];
        for _ in 0..self.word()? {
            let (key, value) = (self.string()?, self.string()?);
            if let Some(place) = keys.iter().position(|wanted| wanted.as_bytes() == key) {
                values[place] = Some(str::from_utf8(value).ok()?.trim());
            }
        }
        Some(values)
    }

    fn is_hidden(&mut self) -> Option<bool> {
        Some(self.values(["_hidden"])? == [Some("1")])
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        let length = self.word()?;
        self.take(length)
    }

    /// A count, and that many items of four bytes.
    fn words(&mut self) -> Option<&'a [[u8; 4]]> {
        let bytes = self.word()?.checked_mul(4)?;
        Some(self.take(bytes)?.as_chunks().0)
    }

    fn word(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    fn take(&mut self, bytes: u32) -> Option<&'a [u8]> {
        self.0.split_off(..bytes as usize)
    }
}

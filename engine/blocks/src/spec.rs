//! One state's preset and settings, and the defaults that fill the gaps between them.

use std::borrow::Cow;

use worldd_voxel::{BlockKey, Face, Optics};

use crate::def::Settings;
use crate::geometry::covered;
use crate::turn::face_named;
use crate::{BlockState, DrawMode, Hiding, Preset, Sounds, Texture};

const DEFAULT_COLOR: [u8; 3] = [160; 3];
const DEFAULT_FRICTION: f32 = 0.6;

/// Slabs and stairs shade what lies under them, but their own cell must stay lit to be drawn.
const PARTIAL_OPACITY: u8 = 2;

/// All that decides what a state means. Only `describe` builds quads and paints tiles.
pub(crate) struct Spec<'a> {
    pub preset: Preset,
    pub settings: Cow<'a, Settings>,
    pub key: &'a BlockKey,
    pub is_placeholder: bool,
}

impl Spec<'_> {
    pub fn describe(&self) -> BlockState {
        let settings = &*self.settings;
        BlockState {
            look: self.look(),
            collision: self.collision(),
            selection: self.selection(),
            optics: self.optics(),
            friction: settings.friction.unwrap_or(DEFAULT_FRICTION),
            bounce: settings.bounce.unwrap_or(0.0),
            climbable: settings.climbable.unwrap_or(self.preset == Preset::Ladder),
            liquid: self.is_liquid(),
            usable: self.is_usable(),
            replaceable: self.is_replaceable(),
            sounds: settings.sounds.as_deref().cloned().unwrap_or_else(|| Sounds::of("stone")),
            color: settings.color.unwrap_or_else(|| self.main_texture().color()),
            placeholder: self.is_placeholder,
        }
    }

    pub fn optics(&self) -> Optics {
        let is_plain = self.mode() == DrawMode::Opaque && self.settings.parts.is_none();
        let opacity = match self.preset {
            Preset::Leaves | Preset::Liquid => 1,
            Preset::Cube | Preset::Column | Preset::Facing if is_plain => 15,
            Preset::Slab if is_plain && self.value("type") == "double" => 15,
            Preset::Slab | Preset::Stairs if is_plain => PARTIAL_OPACITY,
            _ => 0,
        };
        Optics {
            emission: self.settings.emission.unwrap_or_default(),
            opacity: self.settings.opacity.unwrap_or(opacity),
        }
    }

    pub fn mode(&self) -> DrawMode {
        use Preset::{Barrier, Door, Ladder, Leaves, Liquid, Pane, Plant, Torch, Trapdoor};
        self.settings.draw.unwrap_or(match self.preset {
            Barrier => DrawMode::Invisible,
            Liquid => DrawMode::Translucent,
            Door | Ladder | Leaves | Pane | Plant | Torch | Trapdoor => DrawMode::Cutout,
            _ => DrawMode::Opaque,
        })
    }

    pub fn hiding(&self) -> Hiding {
        self.settings.hiding.unwrap_or(match (self.mode(), self.preset) {
            (DrawMode::Opaque, _) => Hiding::All,
            (DrawMode::Invisible, _)
            | (_, Preset::Leaves | Preset::Plant | Preset::Door | Preset::Trapdoor) => Hiding::Never,
            _ => Hiding::Same,
        })
    }

    pub fn is_liquid(&self) -> bool {
        self.settings.liquid.unwrap_or(self.preset == Preset::Liquid)
    }

    pub fn is_usable(&self) -> bool {
        self.settings.usable.unwrap_or(matches!(self.preset, Preset::Door | Preset::Trapdoor))
    }

    pub fn is_replaceable(&self) -> bool {
        self.settings.replaceable.unwrap_or(self.is_liquid())
    }

    /// The faces that others can join or hang on. They never depend on what settling changes, which is why one
    /// pass of it is final.
    pub fn solid_faces(&self) -> u8 {
        use Preset::{Door, Fence, Ladder, Leaves, Pane, Stairs, Trapdoor, Wall};
        match self.preset {
            Door | Fence | Ladder | Leaves | Pane | Trapdoor | Wall => 0,
            Stairs => {
                let base = if self.value("half") == "top" { Face::Up } else { Face::Down };
                1 << self.facing() as u8 | 1 << base as u8
            }
            _ if self.mode() == DrawMode::Invisible => 0,
            _ => covered(&self.collision()),
        }
    }

    /// A property's value, or nothing.
    pub fn value(&self, name: &str) -> &str {
        value(self.key, name)
    }

    pub fn facing(&self) -> Face {
        face_named(self.value("facing")).unwrap_or(if self.preset == Preset::Torch {
            Face::Up
        } else {
            Face::North
        })
    }

    pub fn texture(&self, face: Face) -> Texture {
        let flat = || Texture::flat(self.settings.color.unwrap_or(DEFAULT_COLOR));
        self.settings.textures[face as usize].clone().unwrap_or_else(flat)
    }

    fn main_texture(&self) -> Texture {
        let top = self.settings.textures[Face::Up as usize].as_ref();
        top.or(self.settings.all_textures().next()).cloned().unwrap_or_else(|| self.texture(Face::Up))
    }
}

/// A property's value, or nothing.
pub(crate) fn value<'a>(key: &'a BlockKey, name: &str) -> &'a str {
    key.properties().find(|(known, _)| *known == name).map_or("", |(_, value)| value)
}

//! A block's declaration, as a game writes it.

use std::sync::Arc;

use worldd_voxel::Face;

use crate::property::clean;
use crate::{Cuboid, DrawMode, Hiding, Preset, Property, Sounds, Texture};

/// A kind of block. What it leaves unsaid comes from its preset, and it is checked when it is declared.
///
/// ```
/// use worldd_blocks::{BlockDef, Property, Registry, Style, Texture};
///
/// let brazier = BlockDef::new("brazier")
///     .texture(Texture::painted(Style::Bricks, [90, 80, 80]))
///     .with("lit", Property::Bool)
///     .when("lit=true", |lit| lit.emission([15, 10, 4]));
/// Registry::builtin().declare(brazier)?;
/// # Ok::<(), worldd_blocks::DeclareError>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlockDef {
    pub(crate) name: String,
    pub(crate) preset: Preset,
    /// Whether it has the preset's default shape and none of its properties, as `water`.
    pub(crate) is_bare: bool,
    pub(crate) properties: Vec<(String, Property)>,
    pub(crate) defaults: Vec<(String, String)>,
    pub(crate) settings: Settings,
    pub(crate) variations: Vec<(String, BlockDef)>,
}

/// A box or a quad of a look.
#[derive(Clone, Debug)]
pub struct Part {
    pub(crate) form: Form,
    pub(crate) texture: Option<Texture>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    Cuboid(Cuboid),
    Quad { corners: [[f32; 3]; 4], uv: [[f32; 2]; 4], both_sides: bool },
}

/// Declares `Settings`, and a method of `BlockDef` for each setting that takes its value as it is.
macro_rules! settings {
    (plain { $($(#[$doc:meta])* $name:ident: $type:ty,)* } other { $($other:ident: $other_type:ty,)* }) => {
        /// What can differ between a block's states. `None` leaves it to the preset.
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Settings {
            pub textures: [Option<Texture>; 6],
            $(pub $name: Option<$type>,)*
            $(pub $other: Option<$other_type>,)*
        }

        impl Settings {
            /// Takes over all that `other` sets.
            pub fn overlay(&mut self, other: &Self) {
                for (own, other) in self.textures.iter_mut().zip(&other.textures) {
                    overlay(own, other);
                }
                $(overlay(&mut self.$name, &other.$name);)*
                $(overlay(&mut self.$other, &other.$other);)*
            }
        }

        impl BlockDef {
            $($(#[$doc])*
            pub fn $name(mut self, $name: $type) -> Self {
                self.settings.$name = Some($name);
                self
            })*
        }
    };
}

impl BlockDef {
    /// A grey opaque cube with no properties.
    pub fn new(name: &str) -> Self {
        Self {
            name: clean(name),
            preset: Preset::Cube,
            is_bare: false,
            properties: Vec::new(),
            defaults: Vec::new(),
            settings: Settings::default(),
            variations: Vec::new(),
        }
    }

    /// Takes a preset's properties, shape and rules.
    pub fn preset(self, preset: Preset) -> Self {
        Self { preset, ..self }
    }

    /// Adds a property.
    pub fn with(mut self, name: &str, property: Property) -> Self {
        self.properties.push((clean(name), property));
        self
    }

    /// Names the value that a property has when a key leaves it out.
    pub fn default_value(mut self, property: &str, value: &str) -> Self {
        self.defaults.push((clean(property), clean(value)));
        self
    }

    /// Changes the states that match a condition, such as `lit=true` or `age=2|3,half=top`. Later ones win.
    ///
    /// `change` may set anything but the preset, properties, defaults and further conditions.
    pub fn when(mut self, condition: &str, change: impl FnOnce(Self) -> Self) -> Self {
        self.variations.push((clean(condition), change(Self::new(""))));
        self
    }

    /// The texture of every face.
    pub fn texture(self, texture: Texture) -> Self {
        self.texture_on(Face::ALL, texture)
    }

    /// The texture of some faces, as they lie when the block faces north or stands upright.
    pub fn texture_on(mut self, faces: impl IntoIterator<Item = Face>, texture: Texture) -> Self {
        for face in faces {
            self.settings.textures[face as usize] = Some(texture.clone());
        }
        self
    }

    /// A look in place of the preset's. It is given facing north or upright, and turns as the preset does.
    pub fn look(mut self, parts: impl IntoIterator<Item = Part>) -> Self {
        self.settings.parts = Some(parts.into_iter().collect());
        self
    }

    /// What bodies can't enter. The default is the boxes of the look.
    pub fn collision(mut self, boxes: impl IntoIterator<Item = Cuboid>) -> Self {
        self.settings.collision = Some(boxes.into_iter().collect());
        self
    }

    /// What a player can point at. The default is the boxes of the look, and the bounds of its quads.
    pub fn selection(mut self, boxes: impl IntoIterator<Item = Cuboid>) -> Self {
        self.settings.selection = Some(boxes.into_iter().collect());
        self
    }

    /// The names of its sounds. The default is those of `stone`.
    pub fn sounds(mut self, sounds: Sounds) -> Self {
        self.settings.sounds = Some(Arc::new(sounds));
        self
    }
}

settings! {
    plain {
        /// How its tiles' alpha is used.
        draw: DrawMode,
        /// Which neighbours' touching quads it hides.
        hiding: Hiding,
        /// The red, green and blue light that it gives, each from 0 to 15.
        emission: [u8; 3],
        /// The light that is lost in it, from 0 to 15.
        opacity: u8,
        /// Its grip, from 0 to 1. The default is 0.6.
        friction: f32,
        /// The share of its speed that a falling body gets back, from 0 to 1.
        bounce: f32,
        /// Whether a body in its cell can climb.
        climbable: bool,
        /// Whether a body in its cell swims.
        liquid: bool,
        /// Whether a click uses it. A door or trapdoor that is not usable does not open.
        usable: bool,
        /// Whether a placed block may take its cell.
        replaceable: bool,
        /// Its colour on maps, and of faces with no texture. The default is the mean of its top.
        color: [u8; 3],
    }
    other {
        parts: Arc<[Part]>,
        collision: Arc<[Cuboid]>,
        selection: Arc<[Cuboid]>,
        sounds: Arc<Sounds>,
    }
}

impl Part {
    /// A box. Each face shows the piece of the block's texture that lies behind it.
    pub fn cuboid(cuboid: Cuboid) -> Self {
        Self { form: Form::Cuboid(cuboid), texture: None }
    }

    /// A quad that shows a whole tile. Its corners, in blocks, are the tile's top left, bottom left,
    /// bottom right and top right.
    pub fn quad(corners: [[f32; 3]; 4]) -> Self {
        let uv = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]];
        Self { form: Form::Quad { corners, uv, both_sides: false }, texture: None }
    }

    /// A texture in place of the block's.
    pub fn texture(self, texture: Texture) -> Self {
        Self { texture: Some(texture), ..self }
    }

    /// Where a quad's corners lie in its tile, from 0 to 1. A box ignores it.
    pub fn uv(mut self, points: [[f32; 2]; 4]) -> Self {
        if let Form::Quad { uv, .. } = &mut self.form {
            *uv = points;
        }
        self
    }

    /// Shows a quad from behind too. A box ignores it.
    pub fn both_sides(mut self) -> Self {
        if let Form::Quad { both_sides, .. } = &mut self.form {
            *both_sides = true;
        }
        self
    }
}

impl Settings {
    pub fn all_textures(&self) -> impl Iterator<Item = &Texture> {
        let parts = self.parts.iter().flat_map(|parts| parts.iter()).map(|part| &part.texture);
        self.textures.iter().chain(parts).flatten()
    }
}

fn overlay<T: Clone>(own: &mut Option<T>, other: &Option<T>) {
    if other.is_some() {
        own.clone_from(other);
    }
}

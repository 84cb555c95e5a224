//! A game that is ready to run: its files, its blocks, its traits and its compiled scripts.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use mlua::chunk::Compiler;
use worldd_blocks::{Catalog, Registry as Blocks};
use worldd_game::{Game, GameError, Place, decode_text, suggest};
use worldd_protocol::ScriptFault;
use worldd_scene::Registry as Traits;
use worldd_voxel::BlockTable;

use crate::prelude::Purpose;
use crate::sandbox::{message, place};
use crate::vm::Vm;
use crate::{KIT_FILES, ScriptGenerator, ScriptLimits, Setting, kit, metered};

/// Luau runs its own function for a call of a global by one of these names, and no option keeps it from that. This
/// goes in front of each script's first line, so that the prelude's are called.
const PREAMBLE: &str = "local pcall, xpcall = pcall, xpcall; ";

/// A game that has passed every check.
pub struct Package {
    /// Its manifest and files.
    pub game: Game,
    /// The server's blocks and its own.
    pub blocks: Arc<Blocks>,
    /// The server's traits and commands, and its own.
    pub traits: Arc<Traits>,
    pub(crate) modules: Arc<Modules>,
}

/// What a sandbox can load, by its path.
#[derive(Clone, Default)]
pub(crate) struct Modules {
    bytecode: BTreeMap<String, Bytes>,
    /// Levels and tables.
    pub data: BTreeMap<String, Bytes>,
    pub assets: Vec<String>,
    has_kit: bool,
}

impl Package {
    /// Declares a game's traits and commands, compiles its scripts, and tries the top level of each that a room
    /// would run. `blocks` has its blocks already.
    pub fn new(
        game: Game,
        blocks: Blocks,
        mut traits: Traits,
        limits: ScriptLimits,
    ) -> Result<Arc<Self>, GameError> {
        let manifest = &game.manifest;
        let at = |line| move |cause| (line, cause);
        let declared = manifest.traits.iter().try_for_each(|it| {
            traits.declare_trait(it.what.schema.clone(), &it.what.defaults).map_err(at(it.line))
        });
        declared
            .and_then(|()| {
                manifest
                    .commands
                    .iter()
                    .try_for_each(|it| traits.declare_command(it.what.clone()).map_err(at(it.line)))
            })
            .map_err(|(line, cause)| game.error(&manifest.path, Some(line), cause))?;
        let scripts = manifest.scripts.iter().map(|path| (path, &game.files[path]));
        let modules = Modules {
            data: manifest.data.iter().map(|path| (path.clone(), game.files[path].clone())).collect(),
            assets: manifest.assets.iter().cloned().collect(),
            ..if manifest.has_kit { Modules::kit() } else { Modules::default() }
        };
        let modules = Arc::new(modules.with(scripts).map_err(|fault| error(&game, fault))?);

        let package = Arc::new(Self { game, blocks: Arc::new(blocks), traits: Arc::new(traits), modules });
        let manifest = &package.game.manifest;
        let rooms = manifest.rooms.iter().map(|(kind, place)| (Some(kind), place));
        for (kind, place) in [(None, &manifest.world)].into_iter().chain(rooms) {
            package.try_out(kind, place, limits).map_err(|fault| error(&package.game, fault))?;
        }
        Ok(package)
    }

    /// The manifest's table for a kind of room. Persistent worlds, and their forks, have `[world]`.
    pub fn place(&self, kind: Option<&str>) -> &Place {
        kind.and_then(|kind| self.game.manifest.rooms.get(kind)).unwrap_or(&self.game.manifest.world)
    }

    /// Whether any room runs a script.
    pub fn has_scripts(&self) -> bool {
        let manifest = &self.game.manifest;
        manifest.rooms.values().chain([&manifest.world]).any(|place| place.script.is_some())
    }

    /// Whether a room must be made anew to go from one game to the other, since clients know what differs.
    pub fn differs_for_clients(&self, other: &Self) -> bool {
        let traits = |package: &Self| {
            package.game.manifest.traits.iter().map(|it| it.what.clone()).collect::<Vec<_>>()
        };
        self.game.blocks_hash != other.game.blocks_hash
            || self.traits.schemas() != other.traits.schemas()
            || traits(self) != traits(other)
    }

    /// The generator in one of its scripts, whose path may have any letter case.
    pub fn generator(
        &self,
        path: &str,
        seed: u64,
        limits: ScriptLimits,
    ) -> Option<Result<ScriptGenerator, ScriptFault>> {
        Some(ScriptGenerator::new(self.modules.clone(), self.modules.find(path)?, seed, limits))
    }

    fn try_out(
        self: &Arc<Self>,
        kind: Option<&String>,
        place: &Place,
        limits: ScriptLimits,
    ) -> Result<(), ScriptFault> {
        if let Some(path) = &place.terrain.generator
            && let Some(generator) = self.generator(path, place.terrain.seed.unwrap_or(0), limits)
        {
            let unknown = |error: worldd_voxel::KeyError| ScriptFault::new(path, 0, error.to_string());
            let (generator, catalog) =
                (generator?, Catalog::new(self.blocks.clone(), BlockTable::default()).map_err(unknown)?);
            generator
                .listed()
                .iter()
                .try_for_each(|block| catalog.resolve(block).map(drop).map_err(unknown))?;
            generator.try_out()?;
        }
        let Some(script) = &place.script else { return Ok(()) };
        let name = kind.map_or("main".into(), |kind| format!("{kind}-1"));
        let setting =
            Setting { name, kind: kind.cloned(), options: Default::default(), tick_rate: 60, limits };
        let vm = Vm::load(Purpose::Room, self, self.modules.clone(), script, &setting, Default::default())?;
        vm.check(script, limits)
    }
}

impl fmt::Debug for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Package").field(&self.game.hash).finish()
    }
}

impl Modules {
    fn kit() -> Self {
        static KIT: LazyLock<Modules> = LazyLock::new(|| {
            let scripts = KIT_FILES.iter().filter(|(name, _)| name.ends_with(".luau"));
            let scripts = scripts.map(|(name, text)| (format!("{}{name}", kit::FOLDER), Bytes::from(*text)));
            let empty = Modules { has_kit: true, ..Modules::default() };
            empty.with(BTreeMap::from_iter(scripts).iter()).expect("the kit is valid Luau")
        });
        KIT.clone()
    }

    /// These and some more.
    pub fn with<'a>(
        mut self,
        scripts: impl Iterator<Item = (&'a String, &'a Bytes)>,
    ) -> Result<Self, ScriptFault> {
        // With `vector` taken for a variable, the compiler makes none by itself.
        let compiler =
            Compiler::new().set_disabled_builtins(metered::NOT_INLINED).add_mutable_global("vector");
        for (path, bytes) in scripts {
            let not_text =
                |line| ScriptFault::new(path, line as u32, "this line is not UTF-8; save the file as UTF-8");
            let source = format!("{PREAMBLE}{}", decode_text(bytes).map_err(not_text)?);
            let bytecode = compiler.compile(source).map_err(|error| {
                let text = format!(":{}", message(&error).trim_start_matches(':'));
                let (_, line, cause) = place(&text).unwrap_or(("", 0, &text[1..]));
                ScriptFault::new(path, line, cause)
            })?;
            self.bytecode.insert(path.clone(), bytecode.into());
        }
        Ok(self)
    }

    pub fn has(&self, path: &str) -> bool {
        self.bytecode.contains_key(path) || self.data.contains_key(path)
    }

    pub fn bytecode(&self, path: &str) -> Option<Bytes> {
        self.bytecode.get(path).cloned()
    }

    /// The module that a script means by a path, which counts from that script's folder.
    pub fn resolve(&self, from: &str, path: &str) -> Result<String, String> {
        let names_kit = path.trim().to_ascii_lowercase().starts_with(kit::FOLDER);
        let mut steps: Vec<_> = if names_kit && self.has_kit { "" } else { from }.split('/').collect();
        steps.pop();
        for step in path.trim().split(['/', '\\']) {
            match step {
                "." => {}
                ".." if steps.pop().is_some() => {}
                "" | ".." => {
                    return Err(format!(
                        "{path:.200?} leaves the game; a path counts from the script, as in \"./util\""
                    ));
                }
                name => steps.push(name),
            }
        }
        let stem = steps.join("/");
        let found =
            ["", ".luau", "/init.luau"].into_iter().find_map(|ending| self.find(&format!("{stem}{ending}")));
        if self.has_kit && found.as_ref().is_some_and(|found| !kit::may_require(from, found)) {
            return Err(format!("{path:?} is the kit's own; its page lists the modules for games"));
        }
        let wanted = format!("{stem:.200}.luau");
        found.ok_or_else(|| {
            if names_kit && !self.has_kit {
                return "a game that uses the kit needs kit = true in its game.toml".into();
            }
            format!(
                "there is no script {wanted:?}{}",
                suggest(&wanted, self.bytecode.keys().map(String::as_str))
            )
        })
    }

    fn find(&self, path: &str) -> Option<String> {
        let exact = self.bytecode.get_key_value(path).map(|(path, _)| path);
        exact.or_else(|| self.bytecode.keys().find(|known| known.eq_ignore_ascii_case(path))).cloned()
    }
}

fn error(game: &Game, fault: ScriptFault) -> GameError {
    game.error(&fault.file, (fault.line > 0).then_some(fault.line as usize), fault.message)
}

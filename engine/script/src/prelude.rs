//! The Luau that runs before a script, and that makes its API.

use std::sync::LazyLock;

use mlua::chunk::Compiler;

macro_rules! luau {
    ($($name:literal),*) => { concat!($(include_str!(concat!("../luau/", $name, ".luau"))),*) };
}

pub const COMMON: &str = luau!("base", "geometry");
pub const ROOM: &str = luau!("tasks", "hooks", "blocks", "nodes", "motion", "room");
pub const GENERATOR: &str = luau!("generator");
pub const TESTING: &str = luau!("testing");
const FINISH: &str = luau!("finish");

/// What a sandbox is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Room,
    Generator,
    Test,
}

impl Purpose {
    pub fn bytecode(self) -> &'static [u8] {
        static ROOMS: LazyLock<Vec<u8>> = LazyLock::new(|| compile(&[COMMON, ROOM, FINISH]));
        static GENERATORS: LazyLock<Vec<u8>> = LazyLock::new(|| compile(&[COMMON, GENERATOR]));
        static TESTS: LazyLock<Vec<u8>> = LazyLock::new(|| compile(&[COMMON, ROOM, TESTING, FINISH]));
        match self {
            Self::Room => &ROOMS,
            Self::Generator => &GENERATORS,
            Self::Test => &TESTS,
        }
    }
}

fn compile(parts: &[&str]) -> Vec<u8> {
    Compiler::new().set_optimization_level(2).compile(parts.concat()).expect("the prelude is valid Luau")
}

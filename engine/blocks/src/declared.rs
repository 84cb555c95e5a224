//! A checked declaration, with its states numbered.

use std::borrow::Cow;

use worldd_voxel::{BlockKey, KeyError, Turn, nearest_name};

use crate::check::check;
use crate::def::Settings;
use crate::property::{Axis, clean};
use crate::spec::Spec;
use crate::turn::{turn_name, turn_value};
use crate::{BlockDef, DeclareError, MAX_BLOCK_STATES, MAX_VARIATIONS, Preset, Property};

const MAX_PROPERTIES: usize = 32;

/// For some axes, by their place, the values that match.
type Condition = Vec<(usize, Vec<usize>)>;

/// A block whose states are numbered from 0.
#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub name: String,
    pub preset: Preset,
    /// Where its states start among all the registry's.
    pub first: usize,
    axes: Vec<Axis>,
    settings: Settings,
    variations: Vec<(Condition, Settings)>,
}

impl Declared {
    pub fn new(def: BlockDef, first: usize) -> Result<Self, DeclareError> {
        BlockKey::new(&def.name, []).map_err(|error| DeclareError::at(&[], error))?;
        check(&def.settings)?;
        let axes = axes(&def)?;
        let BlockDef { name, preset, settings, .. } = def;
        let mut block = Self { name, preset, first, axes, settings, variations: Vec::new() };

        for (name, _) in &def.properties {
            block.check_turns(name).map_err(|problem| DeclareError::at(&["properties", name], problem))?;
        }
        for (name, value) in &def.defaults {
            let (axis, place) =
                block.find(name, value).map_err(|e| DeclareError::at(&["defaults", name], e))?;
            block.axes[axis].default = place;
        }
        if def.variations.len() > MAX_VARIATIONS {
            return Err(DeclareError::at(&["when"], format!("it has over {MAX_VARIATIONS} conditions")));
        }
        for (index, (condition, change)) in def.variations.into_iter().enumerate() {
            let variation = block.variation(&condition, change).map_err(|mut error| {
                error.path.splice(0..0, ["when".to_owned(), index.to_string()]);
                error
            })?;
            block.variations.push(variation);
        }
        Ok(block)
    }

    /// The key of each state.
    pub fn keys(&self) -> Result<Vec<BlockKey>, KeyError> {
        let key = |state| {
            let values =
                self.axes.iter().map(|axis| (axis.name.as_str(), axis.values[axis.of(state)].as_str()));
            BlockKey::new(&self.name, values)
        };
        (0..self.axes.iter().map(|axis| axis.values.len()).product()).map(key).collect()
    }

    /// The state that a key names, with defaults for what it leaves out.
    pub fn strict(&self, key: &BlockKey) -> Result<usize, KeyError> {
        key.properties().try_for_each(|(name, value)| self.find(name, value).map(drop))?;
        Ok(self.lenient(key))
    }

    /// The state that a stored key acts as: what the block no longer has is ignored.
    pub fn lenient(&self, key: &BlockKey) -> usize {
        let default = self.axes.iter().map(|axis| axis.default * axis.stride).sum();
        key.properties().fold(default, |state, (name, value)| self.with(state, name, value))
    }

    /// The state with one value changed, if the block has that property and value.
    pub fn with(&self, state: usize, name: &str, value: &str) -> usize {
        let Some(axis) = self.axis(name) else { return state };
        axis.find(value).map_or(state, |place| state - axis.of(state) * axis.stride + place * axis.stride)
    }

    pub fn axis(&self, name: &str) -> Option<&Axis> {
        self.axes.iter().find(|axis| axis.name == name)
    }

    pub fn spec<'a>(&'a self, state: usize, key: &'a BlockKey) -> Spec<'a> {
        let mut settings = Cow::Borrowed(&self.settings);
        for (condition, change) in &self.variations {
            if condition
                .iter()
                .all(|(axis, places)| places.binary_search(&self.axes[*axis].of(state)).is_ok())
            {
                settings.to_mut().overlay(change);
            }
        }
        Spec { preset: self.preset, settings, key, is_placeholder: false }
    }

    pub fn all_settings(&self) -> impl Iterator<Item = &Settings> {
        self.variations.iter().map(|(_, settings)| settings).chain([&self.settings])
    }

    /// The places of a property and of its value.
    fn find(&self, name: &str, value: &str) -> Result<(usize, usize), KeyError> {
        let Some(index) = self.axes.iter().position(|axis| axis.name == name) else {
            let names: Vec<_> = self.axes.iter().map(|axis| axis.name.as_str()).collect();
            let mut allowed = if names.is_empty() { "none".into() } else { names.join(", ") };
            if let Some(nearest) = nearest_name(name, names.iter().copied()).filter(|_| names.len() > 1) {
                allowed += &format!("; did you mean {nearest:?}?");
            }
            return Err(KeyError::unknown_state(&self.name, format!("property {name:?}"), allowed));
        };
        let axis = &self.axes[index];
        let unknown = || KeyError::unknown_state(&self.name, format!("{name}={value}"), axis.allowed());
        Ok((index, axis.find(value).ok_or_else(unknown)?))
    }

    fn variation(&self, text: &str, change: BlockDef) -> Result<(Condition, Settings), DeclareError> {
        let adds = change.properties.len() + change.defaults.len() + change.variations.len();
        if adds > 0 || change.preset != Preset::Cube {
            return Err(DeclareError::at(
                &[],
                "a condition can't set the preset, properties, defaults or conditions",
            ));
        }
        check(&change.settings)?;
        let mut condition = Condition::new();
        for term in text.split(',') {
            let malformed =
                || DeclareError::at(&["state"], "write a condition as lit=true, or age=2|3,half=top");
            let (name, values) = term.split_once('=').ok_or_else(malformed)?;
            let found: Result<Vec<_>, _> =
                values.split('|').map(|v| self.find(name.trim(), v.trim())).collect();
            let found = found.map_err(|error| DeclareError::at(&["state"], error))?;
            let (axis, mut places) = (found[0].0, found.iter().map(|(_, place)| *place).collect::<Vec<_>>());
            if condition.iter().any(|(earlier, _)| *earlier == axis) {
                let problem = format!("the condition names {} twice; write either value as a|b", name.trim());
                return Err(DeclareError::at(&["state"], problem));
            }
            places.sort_unstable();
            condition.push((axis, places));
        }
        Ok((condition, change.settings))
    }

    /// Turning a build must give states that exist.
    fn check_turns(&self, name: &str) -> Result<(), String> {
        for value in self.axis(name).map_or(&[][..], |axis| &axis.values) {
            for turn in [Turn { mirrored: false, quarters: 1 }, Turn { mirrored: true, quarters: 0 }] {
                let (new_name, new_value) = (turn_name(name, turn), turn_value(name, value, turn));
                if (new_name, &*new_value) != (name, value) && self.find(new_name, &new_value).is_err() {
                    return Err(format!(
                        "turning a build makes {name}={value} into {new_name}={new_value}; \
                         add that, or give the property another name"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// The preset's properties and the block's own, sorted by name.
fn axes(def: &BlockDef) -> Result<Vec<Axis>, DeclareError> {
    let given = if def.is_bare { Vec::new() } else { def.preset.properties() };
    if def.properties.len() > MAX_PROPERTIES {
        return Err(DeclareError::at(&["properties"], format!("it has over {MAX_PROPERTIES} properties")));
    }
    let own = def.properties.iter().map(|(name, property)| (name.as_str(), property));
    let all = given.iter().map(|(name, property)| (*name, property)).chain(own);

    let (mut axes, mut states) = (Vec::<Axis>::new(), 1_u64);
    for (name, property) in all {
        let fault = |problem: String| Err(DeclareError::at(&["properties", name], problem));
        states = states.saturating_mul(property.count());
        if axes.iter().any(|axis| axis.name == name) {
            return fault(format!("it already has the property {name:?}, perhaps from its preset"));
        } else if states == 0 {
            return fault(format!("the property {name:?} needs at least one value"));
        } else if states > MAX_BLOCK_STATES as u64 {
            return fault(format!(
                "with {name:?} it has {states} states, and the limit is {MAX_BLOCK_STATES}"
            ));
        }
        let values = property.values();
        let mut sorted: Vec<_> = values.iter().collect();
        sorted.sort();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            return fault(format!("the property {name:?} lists {:?} twice", pair[0]));
        }
        if let Some(error) =
            values.iter().find_map(|value| BlockKey::new(&def.name, [(name, &**value)]).err())
        {
            return fault(error.to_string());
        }
        let is_int = matches!(property, Property::Int(_));
        axes.push(Axis { name: clean(name), values, is_int, default: 0, stride: 0 });
    }
    axes.sort_by(|a, b| a.name.cmp(&b.name));
    axes.iter_mut().rev().fold(1, |stride, axis| {
        axis.stride = stride;
        stride * axis.values.len()
    });
    Ok(axes)
}

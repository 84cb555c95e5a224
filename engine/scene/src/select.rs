//! Typed reads of several traits at once.

use std::marker::PhantomData;

use worldd_schema::{NodeId, Trait, Transform};

use crate::column::Column;
use crate::{Scene, Slot};

impl Scene {
    /// The nodes that have all the parts of `S`, each with those parts. It reads the scene as it is now.
    ///
    /// `scene.select::<(&Health, Option<&Shield>, OnParent<Ship>, Without<Frozen>)>()` gives
    /// `(NodeId, (&Health, Option<&Shield>, &Ship, ()))`.
    pub fn select<S: Select>(&self) -> impl Iterator<Item = (NodeId, S::Item<'_>)> {
        let source = S::source(self);
        let (listed, all) = match S::candidates(source) {
            Some(listed) => (listed, 0..0),
            None => (&[][..], 0..self.slot_count() as u32),
        };
        let slots = listed.iter().copied().chain(all.map(Slot));
        slots.filter_map(move |slot| Some((self.id_at(slot)?, S::read(source, self, slot)?)))
    }
}

/// A part of a [`Scene::select`]: `&T` for a trait, [`Transform`], [`OnParent`], [`OnAncestor`], [`Without`], an
/// `Option` of a part that may be missing, or a tuple of up to eight parts. It is not for games to implement.
pub trait Select {
    /// What the part gives for one node.
    type Item<'a>;

    #[doc(hidden)]
    type Source<'a>: Copy;

    /// Finds the part's columns, once for all nodes.
    #[doc(hidden)]
    fn source(scene: &Scene) -> Self::Source<'_>;

    /// The only nodes that can have the part, if it knows them.
    #[doc(hidden)]
    fn candidates<'a>(_: Self::Source<'a>) -> Option<&'a [Slot]> {
        None
    }

    #[doc(hidden)]
    fn read<'a>(source: Self::Source<'a>, scene: &'a Scene, slot: Slot) -> Option<Self::Item<'a>>;
}

/// Selects a trait of a node's parent, as `&T`.
#[derive(Debug)]
pub struct OnParent<T>(PhantomData<T>);

/// Selects a trait of the nearest ancestor that has it, as `&T`. A node is not its own ancestor.
#[derive(Debug)]
pub struct OnAncestor<T>(PhantomData<T>);

/// Selects nodes that lack a trait, as `()`.
#[derive(Debug)]
pub struct Without<T>(PhantomData<T>);

/// A column with its type, or nothing for a trait that is not registered.
pub struct Typed<'a, T>(Option<(&'a Column, &'a [T])>);

impl<T> Clone for Typed<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Typed<'_, T> {}

impl<'a, T: Trait> Typed<'a, T> {
    fn new(scene: &'a Scene) -> Self {
        Self(scene.column::<T>().map(|column| (column, column.typed())))
    }

    #[inline]
    fn get(self, slot: Slot) -> Option<&'a T> {
        let (column, values) = self.0?;
        values.get(column.row(slot)?)
    }
}

impl<T: Trait> Select for &T {
    type Item<'a> = &'a T;
    type Source<'a> = Typed<'a, T>;

    fn source(scene: &Scene) -> Typed<'_, T> {
        Typed::new(scene)
    }

    fn candidates<'a>(source: Self::Source<'a>) -> Option<&'a [Slot]> {
        Some(source.0.map_or(&[], |(column, _)| &column.slots))
    }

    fn read<'a>(source: Self::Source<'a>, _: &'a Scene, slot: Slot) -> Option<&'a T> {
        source.get(slot)
    }
}

impl<T: Trait> Select for OnParent<T> {
    type Item<'a> = &'a T;
    type Source<'a> = Typed<'a, T>;

    fn source(scene: &Scene) -> Typed<'_, T> {
        Typed::new(scene)
    }

    fn read<'a>(source: Self::Source<'a>, scene: &'a Scene, slot: Slot) -> Option<&'a T> {
        source.get(scene.parent_at(slot)?)
    }
}

impl<T: Trait> Select for OnAncestor<T> {
    type Item<'a> = &'a T;
    type Source<'a> = Typed<'a, T>;

    fn source(scene: &Scene) -> Typed<'_, T> {
        Typed::new(scene)
    }

    fn read<'a>(source: Self::Source<'a>, scene: &'a Scene, slot: Slot) -> Option<&'a T> {
        scene.lineage(slot).skip(1).find_map(|ancestor| source.get(ancestor))
    }
}

impl<T: Trait> Select for Without<T> {
    type Item<'a> = ();
    type Source<'a> = Typed<'a, T>;

    fn source(scene: &Scene) -> Typed<'_, T> {
        Typed::new(scene)
    }

    fn read<'a>(source: Self::Source<'a>, _: &'a Scene, slot: Slot) -> Option<()> {
        source.get(slot).is_none().then_some(())
    }
}

impl Select for Transform {
    type Item<'a> = Transform;
    type Source<'a> = ();

    fn source(_: &Scene) {}

    fn read<'a>((): Self::Source<'a>, scene: &'a Scene, slot: Slot) -> Option<Transform> {
        scene.transform_at(slot)
    }
}

impl<S: Select> Select for Option<S> {
    type Item<'a> = Option<S::Item<'a>>;
    type Source<'a> = S::Source<'a>;

    fn source(scene: &Scene) -> Self::Source<'_> {
        S::source(scene)
    }

    fn read<'a>(source: Self::Source<'a>, scene: &'a Scene, slot: Slot) -> Option<Self::Item<'a>> {
        Some(S::read(source, scene, slot))
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),+))+) => {$(
        impl<$($part: Select),+> Select for ($($part,)+) {
            type Item<'a> = ($($part::Item<'a>,)+);
            type Source<'a> = ($($part::Source<'a>,)+);

            fn source(scene: &Scene) -> Self::Source<'_> {
                ($($part::source(scene),)+)
            }

            fn candidates<'a>(source: Self::Source<'a>) -> Option<&'a [Slot]> {
                [$($part::candidates(source.$index)),+].into_iter().flatten().min_by_key(|slots| slots.len())
            }

            fn read<'a>(source: Self::Source<'a>, scene: &'a Scene, slot: Slot) -> Option<Self::Item<'a>> {
                Some(($($part::read(source.$index, scene, slot)?,)+))
            }
        }
    )+};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

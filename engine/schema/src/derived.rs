//! What the output of the derive macros calls.

use std::any::type_name;
use std::cell::RefCell;
use std::marker::PhantomData;

use glam::{DVec2, DVec3};

use crate::codec::missing;
pub use crate::codec::no_variant;
use crate::{Bytes, Data, Kind, Misfit, Value};

/// The kind of `T`, as `describe` gives it. Where a type contains itself the kind is opaque, which
/// registering refuses by name; else the stack would overflow.
pub fn kind_of<T>(describe: impl FnOnce() -> Kind) -> Kind {
    thread_local!(static OPEN: RefCell<Vec<(&'static str, usize)>> = const { RefCell::new(Vec::new()) });
    // Names alone are not unique, and `TypeId` would rule out types that borrow.
    let key = (type_name::<T>(), size_of::<T>());
    if OPEN.with_borrow(|open| open.contains(&key)) {
        return Kind::Opaque;
    }
    OPEN.with_borrow_mut(|open| open.push(key));
    let kind = describe();
    OPEN.with_borrow_mut(Vec::pop);
    kind
}

/// Checks that a value is a record.
pub fn record(value: &Value) -> Result<(), Misfit> {
    if matches!(value, Value::Record(_)) { Ok(()) } else { Err(Misfit::expected("a record", value)) }
}

/// A value's variant and content.
pub fn variant(value: &Value) -> Result<(&str, &Value), Misfit> {
    value.as_variant().ok_or_else(|| Misfit::expected("an enum or a union", value))
}

/// Reads a record's field, or else takes its default.
pub fn take_field<T: Data>(
    record: &Value,
    name: &str,
    default: impl FnOnce() -> Option<T>,
) -> Result<T, Misfit> {
    match record.field(name) {
        Some(value) => T::from_value(value).map_err(|error| error.within(name)),
        None => default().ok_or_else(|| missing(name)),
    }
}

/// A copy of a field that need not be `Clone`, out of a struct that may be `Drop`.
pub fn copy<T: Data>(field: &T) -> Option<T> {
    T::from_value(&field.to_value()).ok()
}

/// The error for an index past a trait's last field.
pub fn no_field(index: usize) -> Misfit {
    Misfit::new(format!("there is no field {index}"))
}

/// `(&Probe::<T>(PhantomData)).maybe_default()` is `T`'s default if it has one. Method lookup tries
/// [`WithDefault`] first, as it needs one reference fewer.
pub struct Probe<T>(pub PhantomData<T>);

/// See [`Probe`].
pub trait WithDefault<T> {
    /// The default.
    fn maybe_default(&self) -> Option<T>;
}

impl<T: Default> WithDefault<T> for Probe<T> {
    fn maybe_default(&self) -> Option<T> {
        Some(T::default())
    }
}

/// See [`Probe`].
pub trait WithoutDefault<T> {
    /// Nothing.
    fn maybe_default(&self) -> Option<T> {
        None
    }
}

impl<T> WithoutDefault<T> for &Probe<T> {}

/// Applies `fixed`.
///
/// ```compile_fail,E0277
/// #[derive(worldd_schema::Data)]
/// struct Speed(#[worldd(fixed)] f32);
/// ```
pub fn fixed<T: Integers>(kind: Kind) -> Kind {
    with_leaf(kind, T::FIXED)
}

/// Applies `quantize`.
///
/// ```compile_fail,E0277
/// #[derive(worldd_schema::Data)]
/// struct Score(#[worldd(quantize(min = 0, max = 9, bits = 4))] u32);
/// ```
pub fn quantized<T: Floats>(kind: Kind, min: f64, max: f64, bits: u8) -> Kind {
    with_leaf(kind, Kind::Quantized { min, max, bits })
}

/// Applies `max`.
///
/// ```compile_fail,E0277
/// #[derive(worldd_schema::Data)]
/// struct Score(#[worldd(max = 9)] u32);
/// ```
pub fn limited<T: Growable>(kind: Kind, max: u32) -> Kind {
    with_max(kind, max)
}

/// The types that `fixed` applies to.
#[diagnostic::on_unimplemented(message = "`fixed` is for integers, and `{Self}` is not one")]
pub trait Integers {
    /// The kind of fixed width.
    const FIXED: Kind;
}

/// The types that `quantize` applies to.
#[diagnostic::on_unimplemented(
    message = "`quantize` is for floats and their vectors, and `{Self}` is neither"
)]
pub trait Floats {}

/// The types that `max` applies to.
#[diagnostic::on_unimplemented(
    message = "`max` is for a `String`, `Bytes` or a `Vec`, and `{Self}` is not one"
)]
pub trait Growable {}

macro_rules! fixed_kinds {
    ($($type:ty: $kind:ident),*) => {$(
        impl Integers for $type {
            const FIXED: Kind = Kind::$kind;
        }
    )*};
}

fixed_kinds!(u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32, u64: U64, i64: I64);

macro_rules! containers {
    ($($type:ty $(where $length:ident)?),*) => {$(
        impl<T: Integers $(, const $length: usize)?> Integers for $type {
            const FIXED: Kind = T::FIXED;
        }

        impl<T: Floats $(, const $length: usize)?> Floats for $type {}
    )*};
}

containers!(Option<T>, Box<T>, Vec<T>, [T; N] where N);

impl Floats for f32 {}
impl Floats for f64 {}
impl Floats for DVec2 {}
impl Floats for DVec3 {}

impl Growable for String {}
impl Growable for Bytes {}
impl<T> Growable for Vec<T> {}
impl<T: Growable> Growable for Option<T> {}
impl<T: Growable> Growable for Box<T> {}

fn with_leaf(kind: Kind, leaf: Kind) -> Kind {
    match kind {
        Kind::Vector { length, .. } => Kind::vector(length, leaf),
        Kind::List { of, max_items } => Kind::list(with_leaf(*of, leaf), max_items),
        Kind::Optional(of) => Kind::optional(with_leaf(*of, leaf)),
        _ => leaf,
    }
}

fn with_max(kind: Kind, max: u32) -> Kind {
    match kind {
        Kind::Text { .. } => Kind::Text { max_bytes: max },
        Kind::Bytes { .. } => Kind::Bytes { max_bytes: max },
        Kind::List { of, .. } => Kind::List { of, max_items: max },
        Kind::Optional(of) => Kind::optional(with_max(*of, max)),
        other => other,
    }
}

//! The bytes of each kind of number.

use crate::check::check_quantized;
use crate::wire::{put_int, put_uint, take_array, take_int, take_narrow, take_uint};
use crate::{Kind, Misfit, Value};

/// A whole number from `min` to `max`.
pub(crate) fn integer(value: &Value, min: i128, max: i128) -> Result<i128, Misfit> {
    match value.as_integer().ok_or_else(|| Misfit::expected("a whole number", value))? {
        number if (min..=max).contains(&number) => Ok(number),
        number => Err(Misfit::new(format!("{number} is not from {min} to {max}"))),
    }
}

pub(crate) fn put_number(kind: &Kind, value: &Value, out: &mut Vec<u8>) -> Result<(), Misfit> {
    if let Some((min, max)) = kind.integer_range() {
        let number = integer(value, min, max)?;
        match kind {
            Kind::Uint => put_uint(number as u64, out),
            Kind::Int => put_int(number as i64, out),
            _ => out.extend_from_slice(&number.to_le_bytes()[..width(max)]),
        }
        return Ok(());
    }
    let number = finite(value.as_f64().ok_or_else(|| Misfit::expected("a number", value))?)?;
    match *kind {
        Kind::F32 => out.extend(narrow(number)?.to_le_bytes()),
        Kind::F64 => out.extend(number.to_le_bytes()),
        Kind::Quantized { min, max, bits } => {
            let steps = steps(min, max, bits)?;
            let step = ((number.clamp(min, max) - min) / (max - min) * steps as f64).round() as u64;
            out.extend_from_slice(&step.to_le_bytes()[..width(steps.into())]);
        }
        _ => return Err(not_numbers()),
    }
    Ok(())
}

pub(crate) fn take_number(kind: &Kind, bytes: &mut &[u8]) -> Result<Value, Misfit> {
    Ok(match *kind {
        Kind::Uint => Value::Uint(take_uint(bytes)?),
        Kind::Int => Value::Int(take_int(bytes)?),
        Kind::F32 => Value::Float(finite(f32::from_le_bytes(take_array(bytes)?).into())?),
        Kind::F64 => Value::Float(finite(f64::from_le_bytes(take_array(bytes)?))?),
        Kind::Quantized { min, max, bits } => {
            let steps = steps(min, max, bits)?;
            Value::Float(match take_narrow(width(steps.into()), bytes)? {
                step if step < steps => min + (max - min) * (step as f64 / steps as f64),
                // The sum above can miss `max` by a rounding.
                step if step == steps => max,
                step => return Err(Misfit::new(format!("{step} has over {bits} bits"))),
            })
        }
        _ => {
            let (min, max) = kind.integer_range().ok_or_else(not_numbers)?;
            let (raw, spare_bits) = (take_narrow(width(max), bytes)?, 64 - 8 * width(max));
            if min == 0 { Value::Uint(raw) } else { Value::Int((raw << spare_bits) as i64 >> spare_bits) }
        }
    })
}

/// A vector holds floats, so its integers must be ones that a float holds exactly.
pub(crate) fn component(kind: &Kind, value: &Value) -> Result<f64, Misfit> {
    if kind.integer_range().is_some() {
        integer(value, -1 << 53, 1 << 53)?;
    }
    value.as_f64().ok_or_else(not_numbers)
}

pub(crate) fn not_numbers() -> Misfit {
    Misfit::new("a vector can only hold numbers")
}

/// The nearest `f32`, unless that would turn a finite number into an infinity.
pub(crate) fn narrow(number: f64) -> Result<f32, Misfit> {
    match number as f32 {
        narrow if narrow.is_finite() == number.is_finite() => Ok(narrow),
        _ => Err(Misfit::new(format!("{number:e} is too large for an f32"))),
    }
}

fn finite(number: f64) -> Result<f64, Misfit> {
    if number.is_finite() { Ok(number) } else { Err(Misfit::new(format!("{number} is not a finite number"))) }
}

/// The bytes that hold numbers up to `max`.
fn width(max: i128) -> usize {
    max.ilog2() as usize / 8 + 1
}

fn steps(min: f64, max: f64, bits: u8) -> Result<u64, Misfit> {
    check_quantized(min, max, bits).map(|()| (1 << bits) - 1)
}

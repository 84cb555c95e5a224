//! All the values of one trait, side by side.

use std::any::Any;

use worldd_schema::{Misfit, Trait, Value};

use crate::Slot;

const ABSENT: u32 = u32::MAX;

/// A sparse set: the values are dense, and each slot knows its row.
pub(crate) struct Column {
    pub values: Box<dyn Values>,
    /// Whose each row is.
    pub slots: Vec<Slot>,
    rows: Vec<u32>,
}

/// A column's values without their type, so that a trait need not be a Rust type.
pub(crate) trait Values: Any + Send + Sync {
    fn field(&self, row: usize, field: usize) -> Value;
    fn set_field(&mut self, row: usize, field: usize, value: &Value) -> Result<(), Misfit>;
    fn push_default(&mut self);
    fn push_copy(&mut self, row: usize);
    fn discard(&mut self, row: usize);
    fn bytes(&self) -> usize;
}

impl Column {
    pub fn of<T: Trait>() -> Self {
        Self::new(Box::new(Vec::<T>::new()))
    }

    pub fn new(values: Box<dyn Values>) -> Self {
        Self { values, slots: Vec::new(), rows: Vec::new() }
    }

    #[inline]
    pub fn row(&self, slot: Slot) -> Option<usize> {
        self.rows.get(slot.index()).filter(|row| **row != ABSENT).map(|row| *row as usize)
    }

    #[inline]
    pub fn typed<T: Trait>(&self) -> &[T] {
        let values: &dyn Any = &*self.values;
        values.downcast_ref::<Vec<T>>().expect("the registry gave this type's column")
    }

    /// The values, and whose they are.
    #[inline]
    pub fn typed_mut<T: Trait>(&mut self) -> (&mut Vec<T>, &[Slot]) {
        let values: &mut dyn Any = &mut *self.values;
        (values.downcast_mut().expect("the registry gave this type's column"), &self.slots)
    }

    pub fn put<T: Trait>(&mut self, slot: Slot, value: T) {
        match self.row(slot) {
            Some(row) => self.typed_mut().0[row] = value,
            None => {
                self.typed_mut().0.push(value);
                self.claim_last(slot);
            }
        }
    }

    /// A slot's row, which is made with the trait's default if there is none.
    pub fn row_or_default(&mut self, slot: Slot) -> usize {
        self.row(slot).unwrap_or_else(|| {
            self.values.push_default();
            self.claim_last(slot)
        })
    }

    /// Gives a slot that has no row a copy of another's, and returns the new row.
    pub fn copy(&mut self, from: Slot, to: Slot) -> Option<usize> {
        self.values.push_copy(self.row(from)?);
        Some(self.claim_last(to))
    }

    pub fn take<T: Trait>(&mut self, slot: Slot) -> Option<T> {
        let row = self.release(slot)?;
        Some(self.typed_mut().0.swap_remove(row))
    }

    pub fn discard(&mut self, slot: Slot) {
        if let Some(row) = self.release(slot) {
            self.values.discard(row);
        }
    }

    fn claim_last(&mut self, slot: Slot) -> usize {
        if self.rows.len() <= slot.index() {
            self.rows.resize(slot.index() + 1, ABSENT);
        }
        self.rows[slot.index()] = self.slots.len() as u32;
        self.slots.push(slot);
        self.slots.len() - 1
    }

    /// Gives a slot's row to the last row's owner. The caller moves the value likewise.
    fn release(&mut self, slot: Slot) -> Option<usize> {
        let row = self.row(slot)?;
        self.rows[self.slots.last()?.index()] = row as u32;
        self.rows[slot.index()] = ABSENT;
        self.slots.swap_remove(row);
        Some(row)
    }
}

impl<T: Trait> Values for Vec<T> {
    fn field(&self, row: usize, field: usize) -> Value {
        Trait::get(&self[row], field)
    }

    fn set_field(&mut self, row: usize, field: usize, value: &Value) -> Result<(), Misfit> {
        Trait::set(&mut self[row], field, value)
    }

    fn push_default(&mut self) {
        self.push(T::default());
    }

    fn push_copy(&mut self, row: usize) {
        self.push(self[row].clone());
    }

    fn discard(&mut self, row: usize) {
        self.swap_remove(row);
    }

    fn bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }
}

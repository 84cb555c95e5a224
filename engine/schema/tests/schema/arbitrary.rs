//! Seeded kinds, values and bytes.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_schema::{DQuat, Kind, Name, NodeId, Value};

pub struct Dice(pub Pcg64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64::seed_from_u64(seed))
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }

    pub fn within(&mut self, reach: f64) -> f64 {
        self.0.random_range(-reach..reach)
    }

    pub fn rotation(&mut self) -> DQuat {
        DQuat::from_array([(); 4].map(|()| self.within(1.0))).normalize()
    }

    /// Mostly small bytes, since those get past tags and lengths.
    pub fn bytes(&mut self, most: usize) -> Vec<u8> {
        (0..self.below(most + 1)).map(|_| self.byte()).collect()
    }

    pub fn damage(&mut self, bytes: &mut [u8]) {
        for _ in 0..bytes.len().min(1 + self.below(3)) {
            bytes[self.below(bytes.len())] = self.byte();
        }
    }

    pub fn kind(&mut self, depth: usize) -> Kind {
        match self.below(if depth == 0 { 9 } else { 17 }) {
            0 => Kind::Bool,
            1 | 2 => self.number_kind(),
            3 => Kind::vector(2 + self.below(3) as u8, self.number_kind()),
            4 => Kind::Quaternion,
            5 => Kind::Text { max_bytes: self.below(300) as u32 },
            6 => Kind::Bytes { max_bytes: self.below(300) as u32 },
            7 => Kind::Enum((0..1 + self.below(150)).map(name).collect()),
            8 => Kind::Node,
            9 | 10 => Kind::list(self.kind(depth - 1), self.below(6) as u32),
            11 | 12 => Kind::Record((0..self.below(4)).map(|i| (name(i), self.kind(depth - 1))).collect()),
            13 | 14 => Kind::Union((0..1 + self.below(3)).map(|i| (name(i), self.kind(depth - 1))).collect()),
            _ => match self.kind(depth - 1) {
                optional @ Kind::Optional(_) => optional,
                other => Kind::optional(other),
            },
        }
    }

    /// A value that `kind` carries exactly, but for the last bits of a quaternion.
    pub fn value(&mut self, kind: &Kind) -> Value {
        match kind {
            Kind::Bool => Value::Bool(self.0.random()),
            Kind::Vector { length, of } => Value::Vector((0..*length).map(|_| self.component(of)).collect()),
            Kind::Quaternion => Value::Quaternion(self.rotation()),
            Kind::Text { max_bytes } => {
                let count = self.below(*max_bytes as usize / 4 + 1);
                Value::Text((0..count).map(|_| self.0.random::<char>()).collect())
            }
            Kind::Bytes { max_bytes } => Value::Bytes(self.bytes(*max_bytes as usize)),
            Kind::Enum(names) => Value::Enum(names[self.below(names.len())].clone()),
            Kind::Node => Value::Node(NodeId(self.unsigned(53))),
            Kind::List { of, max_items } => {
                Value::List((0..self.below(*max_items as usize + 1)).map(|_| self.value(of)).collect())
            }
            Kind::Record(fields) => {
                Value::Record(fields.iter().map(|(name, kind)| (name.clone(), self.value(kind))).collect())
            }
            Kind::Union(variants) => {
                let (name, kind) = &variants[self.below(variants.len())];
                Value::Union(name.clone(), Box::new(self.value(kind)))
            }
            Kind::Optional(_) if self.0.random() => Value::None,
            Kind::Optional(of) => self.value(of),
            _ => self.number(kind, 64),
        }
    }

    fn byte(&mut self) -> u8 {
        [self.0.random(), self.below(25) as u8, self.below(3) as u8, 0xff][self.below(4)]
    }

    fn number_kind(&mut self) -> Kind {
        use Kind::*;
        let min = self.within(100.0);
        let quantized =
            Quantized { min, max: min + 101.0 + self.within(100.0), bits: 1 + self.below(32) as u8 };
        [U8, I8, U16, I16, U32, I32, U64, I64, Uint, Int, F32, F64, quantized][self.below(13)].clone()
    }

    fn component(&mut self, kind: &Kind) -> f64 {
        self.number(kind, 53).as_f64().unwrap()
    }

    fn number(&mut self, kind: &Kind, widest: usize) -> Value {
        match *kind {
            Kind::U8 => Value::Uint(self.unsigned(8)),
            Kind::U16 => Value::Uint(self.unsigned(16)),
            Kind::U32 => Value::Uint(self.unsigned(32)),
            Kind::U64 | Kind::Uint => Value::Uint(self.unsigned(widest)),
            Kind::I8 => self.signed(8),
            Kind::I16 => self.signed(16),
            Kind::I32 => self.signed(32),
            Kind::I64 | Kind::Int => self.signed(widest),
            Kind::F32 => Value::Float((self.within(1e6) as f32).into()),
            Kind::F64 => Value::Float(self.within(1e200)),
            Kind::Quantized { min, max, .. } => Value::Float([min, max][self.below(2)]),
            _ => panic!("{kind:?} is no number"),
        }
    }

    /// Of any length up to `bits`, and often at an end of the range.
    fn unsigned(&mut self, bits: usize) -> u64 {
        [0, u64::MAX, self.0.random::<u64>() >> self.below(bits)][self.below(3)] >> (64 - bits)
    }

    fn signed(&mut self, bits: usize) -> Value {
        let magnitude = self.unsigned(bits - 1) as i64;
        Value::Int(if self.0.random() { magnitude } else { !magnitude })
    }
}

pub fn name(index: usize) -> Name {
    format!("n{index}").into()
}

/// Equality, but for the error of packing a quaternion.
pub fn alike(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Quaternion(a), Value::Quaternion(b)) => angle_between(*a, *b) < 0.01_f64.to_radians(),
        (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b)),
        (Value::Record(a), Value::Record(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && alike(&a.1, &b.1))
        }
        (Value::Union(a_name, a), Value::Union(b_name, b)) => a_name == b_name && alike(a, b),
        _ => a == b,
    }
}

/// For small angles. An arc cosine would lose half of the digits.
pub fn angle_between(a: DQuat, b: DQuat) -> f64 {
    2.0 * (a - b).length().min((a + b).length())
}

//! A binary arithmetic coder.

/// Below this the range is widened by a byte.
const NARROW: u32 = 1 << 24;

/// One direction of the coder, so that both can share a model.
pub trait Coder {
    /// Writes `truth` and returns it, or ignores it and returns what is read. `no` is the chance of false, in 65,536ths.
    fn decide(&mut self, no: u32, truth: bool) -> bool;
}

pub struct Encoder<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    /// Its 33rd bit is a carry into `out`.
    low: u64,
    range: u32,
}

impl<'a> Encoder<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { start: out.len(), out, low: 0, range: u32::MAX }
    }

    /// Ends on the number in range that has the most zeros at its end, which need not be written.
    pub fn finish(mut self) {
        self.low = self.low.next_multiple_of(NARROW.into());
        self.shift();
        while self.out.len() > self.start && self.out.pop_if(|byte| *byte == 0).is_some() {}
    }

    fn shift(&mut self) {
        if self.low >> 32 != 0 {
            for byte in self.out[self.start..].iter_mut().rev() {
                *byte = byte.wrapping_add(1);
                if *byte != 0 {
                    break;
                }
            }
        }
        self.out.push((self.low >> 24) as u8);
        self.low = u64::from((self.low as u32) << 8);
    }
}

impl Coder for Encoder<'_> {
    #[inline(always)]
    fn decide(&mut self, no: u32, truth: bool) -> bool {
        let bound = (self.range >> 16) * no;
        self.low += u64::from(if truth { bound } else { 0 });
        self.range = if truth { self.range - bound } else { bound };
        while self.range < NARROW {
            self.shift();
            self.range <<= 8;
        }
        truth
    }
}

pub struct Decoder<'a> {
    bytes: std::slice::Iter<'a, u8>,
    code: u32,
    range: u32,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut decoder = Self { bytes: bytes.iter(), code: 0, range: u32::MAX };
        (0..4).for_each(|_| decoder.shift());
        decoder
    }

    #[inline(always)]
    fn shift(&mut self) {
        self.code = self.code << 8 | self.bytes.next().map_or(0, |byte| u32::from(*byte));
    }
}

impl Coder for Decoder<'_> {
    #[inline(always)]
    fn decide(&mut self, no: u32, _: bool) -> bool {
        let bound = (self.range >> 16) * no;
        let yes = self.code >= bound;
        if yes {
            (self.code, self.range) = (self.code - bound, self.range - bound);
        } else {
            self.range = bound;
        }
        while self.range < NARROW {
            self.shift();
            self.range <<= 8;
        }
        yes
    }
}

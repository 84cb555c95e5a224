//! Rows for x86-64. The portable twin says what each operation does.

use std::arch::asm;
use std::arch::x86_64::*;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row(__m128i);

macro_rules! sse2 {
    ($intrinsic:expr) => {
        // SAFETY: every x86-64 CPU has SSE2, and these intrinsics touch no memory.
        unsafe { $intrinsic }
    };
}

macro_rules! pairwise {
    ($($name:ident: $intrinsic:ident),*) => {$(
        #[inline(always)]
        pub fn $name(self, other: Self) -> Self {
            Self(sse2!($intrinsic(self.0, other.0)))
        }
    )*};
}

impl Row {
    pairwise!(less: _mm_subs_epu8, plus: _mm_adds_epu8, max: _mm_max_epu8);
    pairwise!(equal: _mm_cmpeq_epi8, above: _mm_cmpgt_epi8, and: _mm_and_si128);

    #[inline(always)]
    pub fn load(bytes: &[u8; 16]) -> Self {
        Self(bytemuck::cast(*bytes))
    }

    #[inline(always)]
    pub fn bytes(self) -> [u8; 16] {
        bytemuck::cast(self.0)
    }

    #[inline(always)]
    pub fn splat(byte: u8) -> Self {
        Self::load(&[byte; 16])
    }

    #[inline(always)]
    pub fn without(self, mask: Self) -> Self {
        Self(sse2!(_mm_andnot_si128(mask.0, self.0)))
    }

    #[inline(always)]
    pub fn east<const CELLS: i32>(self) -> Self {
        Self(sse2!(_mm_slli_si128::<CELLS>(self.0)))
    }

    #[inline(always)]
    pub fn west<const CELLS: i32>(self) -> Self {
        Self(sse2!(_mm_srli_si128::<CELLS>(self.0)))
    }

    #[inline(always)]
    pub fn bits(self) -> u16 {
        sse2!(_mm_movemask_epi8(self.0)) as u16
    }

    #[inline(always)]
    pub fn look_up(self, mut table: Self) -> Self {
        if !is_x86_feature_detected!("ssse3") {
            return self.look_up_slowly(table);
        }
        // The intrinsic would be a call here, since code built without SSSE3 can't inline it.
        // SAFETY: the CPU has SSSE3, and the instruction touches only these two registers.
        unsafe {
            asm!("pshufb {}, {}", inout(xmm_reg) table.0, in(xmm_reg) self.0, options(nomem, nostack, preserves_flags));
        }
        table
    }

    #[cold]
    #[inline(never)]
    fn look_up_slowly(self, table: Self) -> Self {
        Self::load(&self.bytes().map(|index| table.bytes()[usize::from(index & 15)]))
    }
}

//! Run-time choice of the instruction set.
//!
//! Kernels are written once with `fearless_simd`. On x86 they are compiled twice, for AVX2 and for
//! the baseline, rather than for all four of its levels: that halves the build, and processors
//! with AVX-512 run the AVX2 code, which is the code that is tested.

use fearless_simd::{Simd, SimdBase, f32x8};

/// Proof of what the processor can do. Kernels take it as an argument, so tests can lower it.
pub(crate) type Cpu = fearless_simd::Level;

/// Runs an expression with the best token that `cpu` allows. All that it calls with the token must
/// be `#[inline(always)]`.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    ($cpu:expr, $simd:pat => $kernel:expr) => {{
        let cpu: $crate::base::simd::Cpu = $cpu;
        if let Some(token) = cpu.as_avx2() {
            let $simd = token;
            fearless_simd::Simd::vectorize(
                token,
                #[inline(always)]
                || $kernel,
            )
        } else {
            let token = cpu.as_sse2().expect("x86-64 includes SSE2");
            let $simd = token;
            fearless_simd::Simd::vectorize(
                token,
                #[inline(always)]
                || $kernel,
            )
        }
    }};
}

#[cfg(target_arch = "x86_64")]
pub(crate) use dispatch;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use fearless_simd::dispatch;

/// The bytes in a line of the cache.
pub(crate) const LINE: usize = 64;
/// How far [`copy_row`] asks ahead: in rows of its source, and in lines of its target.
const ROWS_AHEAD: usize = 3;
const LINES_AHEAD: usize = 16;

/// How close to the processor a line is wanted.
#[derive(Clone, Copy)]
enum Cache {
    First,
    /// It can wait for more lines from memory at once than the first.
    Second,
}

/// Asks for the line at an address to be brought into a cache. It need not exist.
#[inline(always)]
fn prefetch(cpu: Cpu, cache: Cache, address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(_sse2: Sse2, cache: Cache, address: *const u8) {
                match cache {
                    Cache::First => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
                    Cache::Second => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
                }
            }
        );
        hint(cpu.as_sse2().expect("x86-64 includes SSE2"), cache, address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (cpu, cache, address);
}

/// Asks for the bytes that a walk in steps of this slice's length will reach after so many `steps`.
#[inline(always)]
pub(crate) fn prefetch_ahead(cpu: Cpu, bytes: &[u8], steps: usize) {
    let start = bytes.as_ptr().wrapping_add(steps * bytes.len());
    (0..bytes.len())
        .step_by(LINE)
        .for_each(|offset| prefetch(cpu, Cache::First, start.wrapping_add(offset)));
}

/// Copies one of a series of rows that lie `stride` bytes apart, and asks for those to come.
///
/// The processor does not foresee the gaps between the rows, and would wait for memory at each.
/// Asking for a whole row at once, and then calling `memcpy`, gained nothing.
#[inline]
pub(crate) fn copy_row(cpu: Cpu, from: &[u8], stride: usize, to: &mut [u8]) {
    let (Some(first), Some(last)) = (from.first_chunk::<LINE>(), from.last_chunk::<LINE>()) else {
        return to.copy_from_slice(from);
    };
    dispatch!(cpu, simd => {
        // The first and the last line overlap the aligned ones between them.
        let aligned = to.as_ptr().addr().wrapping_neg() % LINE;
        to[..LINE].copy_from_slice(first);
        let lines = to[aligned..].as_chunks_mut::<LINE>().0.iter_mut();
        for (to, from) in lines.zip(from[aligned..].as_chunks().0) {
            let later_row = from.as_ptr().wrapping_add(stride.wrapping_mul(ROWS_AHEAD));
            prefetch(simd.level(), Cache::Second, later_row);
            prefetch(simd.level(), Cache::First, to.as_ptr().wrapping_add(LINES_AHEAD * LINE));
            *to = *from;
        }
        to[from.len() - LINE..].copy_from_slice(last);
    });
}

/// Interleaves the first half of all lanes with the second, as one shuffles cards. That rotates the
/// bits of each lane's index to the left, so `n` riffles transpose a matrix of `1 << n` rows.
#[inline(always)]
pub(crate) fn riffle<S: Simd, V: SimdBase<S>, const N: usize>(deck: [V; N]) -> [V; N] {
    let mut shuffled = deck;
    for at in 0..N / 2 {
        (shuffled[2 * at], shuffled[2 * at + 1]) = deck[at].interleave(deck[N / 2 + at]);
    }
    shuffled
}

/// Mirrors a square about its diagonal. With AVX2, three [`riffle`]s would take twice the shuffles.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(simd: S, square: [f32x8<S>; 8]) -> [f32x8<S>; 8] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        use std::arch::x86_64::{
            __m256, _mm256_permute2f128_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps,
        };

        use bytemuck::cast;
        use fearless_simd::SimdInto;

        fearless_simd::kernel!(
            #[inline(always)]
            fn transposed(_avx2: Avx2, square: [__m256; 8]) -> [__m256; 8] {
                // Swap the two quarters off the diagonal, then riffle all four quarters twice.
                let (mut deck, mut next) = (square, square);
                for at in 0..4 {
                    deck[at] = _mm256_permute2f128_ps::<0x20>(square[at], square[at + 4]);
                    deck[at + 4] = _mm256_permute2f128_ps::<0x31>(square[at], square[at + 4]);
                }
                for _ in 0..2 {
                    for (from, to) in [(0, 0), (1, 2), (4, 4), (5, 6)] {
                        next[to] = _mm256_unpacklo_ps(deck[from], deck[from + 2]);
                        next[to + 1] = _mm256_unpackhi_ps(deck[from], deck[from + 2]);
                    }
                    deck = next;
                }
                deck
            }
        );
        let rows: [[f32; 8]; 8] = cast(transposed(avx2, cast(square.map(|row| row.to_array()))));
        return rows.map(|row| row.simd_into(simd));
    }
    let _ = simd;
    riffle(riffle(riffle(square)))
}

/// Undoes [`riffle`].
#[inline(always)]
pub(crate) fn unriffle<S: Simd, V: SimdBase<S>, const N: usize>(shuffled: [V; N]) -> [V; N] {
    let mut deck = shuffled;
    for at in 0..N / 2 {
        (deck[at], deck[N / 2 + at]) = shuffled[2 * at].deinterleave(shuffled[2 * at + 1]);
    }
    deck
}

/// Every level that this processor can run.
#[cfg(test)]
pub(crate) fn every_cpu() -> [Cpu; 2] {
    [Cpu::baseline(), Cpu::new()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_every_length_and_alignment_are_copied_and_nothing_else() {
        let source: Vec<u8> = (0..=250).cycle().take(300).collect();
        for cpu in every_cpu() {
            for (start, length) in (0..LINE).flat_map(|at| (0..300).map(move |size| (at, size))) {
                let mut found = [255; 400];
                let mut expected = [255; 400];
                copy_row(cpu, &source[..length], usize::MAX, &mut found[start..][..length]);
                expected[start..][..length].copy_from_slice(&source[..length]);
                assert_eq!(found, expected, "{length} bytes at {start}");
            }
        }
    }
}

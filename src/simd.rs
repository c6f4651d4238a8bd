//! Run-time choice of the instruction set.
//!
//! Kernels are written once with `fearless_simd`. On x86 they are compiled twice, for AVX2 and for
//! the baseline, rather than for all four of its levels: that halves the build, and processors
//! with AVX-512 run the AVX2 code, which is the code that is tested.

use fearless_simd::{Simd, SimdBase};

/// Proof of what the processor can do. Kernels take it as an argument, so tests can lower it.
pub(crate) type Cpu = fearless_simd::Level;

/// Runs an expression with the best token that `cpu` allows. All that it calls with the token must
/// be `#[inline(always)]`.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    ($cpu:expr, $simd:pat => $kernel:expr) => {{
        let cpu: $crate::simd::Cpu = $cpu;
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

/// Asks for as many bytes again after a slice to be brought into the cache. They need not exist.
#[inline(always)]
pub(crate) fn prefetch_after(cpu: Cpu, bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn prefetch(_sse2: Sse2, address: *const u8) {
                _mm_prefetch::<_MM_HINT_T0>(address.cast());
            }
        );
        let (sse2, end) = (cpu.as_sse2().expect("x86-64 includes SSE2"), bytes.as_ptr_range().end);
        (0..bytes.len()).step_by(64).for_each(|offset| prefetch(sse2, end.wrapping_add(offset)));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (cpu, bytes);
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

/// Every level that this processor can run.
#[cfg(test)]
pub(crate) fn every_cpu() -> [Cpu; 2] {
    [Cpu::baseline(), Cpu::new()]
}

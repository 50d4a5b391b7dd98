//! Tests of private kernels. Those in `kernels` run on every instruction set that this processor has.

mod kernels;
mod verification;

use fearless_simd::Level as Isa;

use crate::simd::FORCED;

/// Runs `test` with plain integers, and then on each SIMD instruction set.
fn on_every_instruction_set<T>(mut test: impl FnMut() -> T) -> Vec<T> {
    let best = Isa::new();
    #[cfg(target_arch = "x86_64")]
    let sets = [
        best.as_sse2().map(Isa::Sse2),
        best.as_sse4_2().map(Isa::Sse4_2),
        best.as_avx2().map(Isa::Avx2),
        best.as_avx512().map(Isa::Avx512),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let sets = [Some(best)];

    let run = |set| {
        println!("on {set:?}");
        FORCED.set(Some(set));
        let result = test();
        FORCED.set(None);
        result
    };
    [Isa::fallback()].into_iter().chain(sets.into_iter().flatten()).map(run).collect()
}

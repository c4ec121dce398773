//! Attention in one kernel, by the method of Dao and others' FlashAttention: the scores never reach memory.

use alpaka::prelude::*;
use half::bf16;

/// The numbers in a query, a key or a value.
pub const WIDTH: usize = 128;
/// The queries of a frame.
const QUERIES: usize = 128;
/// The keys that it takes at a time.
const KEYS: usize = 128;

/// `softmax(q kᵀ / √WIDTH) v`, for each head. Launch it over the heads and their queries.
///
/// A row's weights are relative to its greatest score so far. Where a greater one comes, all that was summed fades.
#[kernel(fast_math, frame = [1, QUERIES])]
pub fn attention(
    acc: &impl Acc<2>,
    q: View<bf16, 3>,
    k: View<bf16, 3>,
    v: View<bf16, 3>,
    mut out: ViewMut<bf16, 3>,
) {
    let scale = std::f32::consts::LOG2_E / (WIDTH as f32).sqrt();
    for frame in acc.frames() {
        let [head, row] = frame.origin();
        let (k, v) = (k.row(head), v.row(head));
        let [keys, _] = k.extents();
        let queries = acc.load_tile::<_, QUERIES, WIDTH>(q.row(head), [row, 0]);
        let mut greatest = acc.tile::<f32, QUERIES, 1>(f32::NEG_INFINITY);
        let mut total = acc.tile::<f32, QUERIES, 1>(0.0);
        let mut sum = acc.tile::<f32, QUERIES, WIDTH>(0.0);
        for first in (0..keys).step_by(KEYS) {
            let mut scores = acc.tile::<f32, QUERIES, KEYS>(0.0);
            let some_keys = acc.load_tile::<_, KEYS, WIDTH>(k, [first, 0]);
            scores.add_product(&queries, &some_keys.transposed());
            let left = keys - first;
            if left < KEYS {
                scores = scores.map_indexed(
                    |[_, key], score| if key < left { score } else { f32::NEG_INFINITY },
                );
            }
            let best = scores.reduce_rows(|a, b| a.max(b));
            let new_greatest = greatest.zip(&best, |old, best| old.max(best * scale));
            let fade = greatest.zip(&new_greatest, |old, new| (old - new).exp2());
            let weights = scores.zip(&new_greatest, |score, greatest| {
                (score * scale - greatest).exp2()
            });
            let faded = total.zip(&fade, |total, fade| total * fade);
            total = faded.zip(&weights.reduce_rows(|a, b| a + b), |old, new| old + new);
            sum = sum.zip(&fade, |sum, fade| sum * fade);
            let values = acc.load_tile::<_, KEYS, WIDTH>(v, [first, 0]);
            sum.add_product(&weights.cast::<bf16>(), &values);
            greatest = new_greatest;
        }
        let means = sum.zip(&total, |sum, total| (sum / total).cast::<bf16>());
        means.store(&mut out.row(head), [row, 0]);
    }
}

/// What the kernel computes for one query, in `f64`.
pub fn attend(query: &[bf16], keys: &[bf16], values: &[bf16]) -> Vec<f64> {
    let score = |key: &[bf16]| -> f64 {
        let products = query.iter().zip(key).map(|(a, b)| a.to_f64() * b.to_f64());
        (products.sum::<f64>() / (WIDTH as f64).sqrt()).exp()
    };
    let weights = Vec::from_iter(keys.chunks(WIDTH).map(score));
    let mean = |at: usize| {
        let terms = weights.iter().zip(values.chunks(WIDTH));
        terms
            .map(|(weight, value)| weight * value[at].to_f64())
            .sum::<f64>()
            / weights.iter().sum::<f64>()
    };
    (0..WIDTH).map(mean).collect()
}

//! Stable sorting of lists about headers, with one copy of the algorithm.
//!
//! The standard library's sort is compiled anew for each call, which takes 7 KB of code and the time to optimise that.
//! Here each call only compares and swaps. Loops over pixels keep the standard sort, which is faster.

use std::cmp::Ordering;

pub(crate) fn sort_by<T>(list: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    // Most lists come from a header, and are in order already.
    if list.is_sorted_by(|a, b| compare(a, b).is_le()) {
        return;
    }
    let order = sorted_indices(list.len(), &|a, b| compare(&list[a], &list[b]));
    rearrange(order, &mut |a, b| list.swap(a, b));
}

pub(crate) fn sort_by_key<T, K: Ord>(list: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(list, |a, b| key(a).cmp(&key(b)));
}

#[inline(never)]
fn sorted_indices(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..length).collect();
    indices.sort_by(|&a, &b| compare(a, b));
    indices
}

/// Brings the item at `sources[place]` to each place.
#[inline(never)]
fn rearrange(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        // The item that was at `start` is passed round its cycle, up to the place that wants it.
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    #[test]
    fn lists_come_out_as_from_the_standard_sort() {
        let random = &mut Random(1);
        for length in 0..200 {
            let mut found: Vec<_> = (0..length).map(|nth| (random.below(20), nth)).collect();
            let mut expected = found.clone();
            expected.sort_by_key(|pair| pair.0);
            sort_by_key(&mut found, |pair| pair.0);
            assert_eq!(found, expected);
        }
    }
}

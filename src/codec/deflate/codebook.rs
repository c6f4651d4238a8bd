//! Huffman codes for writing.
//!
//! PIZ and DWA have a builder of their own. It sorts up to 65,537 symbols once per chunk, in scratch;
//! this one runs for every small block, on the stack and without branches.

use super::alphabet::*;

/// A code for each of `N` symbols.
pub struct Code<const N: usize> {
    /// Zero for symbols that have no code.
    pub lengths: [u8; N],
}

impl<const N: usize> Code<N> {
    /// A complete code of at most `limit` bits that is best for these counts, or nearly so if the
    /// limit bites. Counts must be below 2^23.
    pub fn fitted(counts: &[u32; N], limit: usize) -> Self {
        const SYMBOL_BITS: u32 = 9;
        let mut keys = [0; N];
        let mut used = 0;
        for (first, group) in (0..).step_by(16).zip(counts.chunks(16)) {
            if group.iter().fold(0, |any, count| any | count) > 0 {
                for (symbol, &count) in (first..).zip(group) {
                    // Overwritten by the next unless the symbol occurs, which saves a branch.
                    keys[used] = count << SYMBOL_BITS | symbol;
                    used += usize::from(count > 0);
                }
            }
        }
        let symbol = |key: u32| (key % (1 << SYMBOL_BITS)) as usize;
        let mut lengths = [0; N];
        if used < 2 {
            // Not all readers take an incomplete code.
            lengths[0] = 1;
            lengths[if used == 1 { symbol(keys[0]).max(1) } else { 1 }] = 1;
            return Self { lengths };
        }
        keys[..used].sort_unstable();
        let mut rarest_first = keys.iter();
        let leaves = leaves_by_depth(&keys.map(|key| key >> SYMBOL_BITS)[..used], limit);
        for length in (1..=limit).rev() {
            for &key in rarest_first.by_ref().take(leaves[length]) {
                lengths[symbol(key)] = length as u8;
            }
        }
        Self { lengths }
    }

    /// The bits that symbols with these counts take.
    #[inline(always)]
    pub fn cost(&self, counts: &[u32; N]) -> usize {
        let bits =
            counts.iter().zip(&self.lengths).map(|(&count, &length)| count * u32::from(length));
        bits.sum::<u32>() as usize
    }

    /// Each symbol's code, in the bit order of the stream.
    #[inline(always)]
    pub fn words(&self) -> [u16; N] {
        let mut counts = [0; LONGEST_CODE + 1];
        visit_lengths(&self.lengths, |_, length| counts[length] += 1);
        let mut next = [0; LONGEST_CODE + 1];
        for length in 1..LONGEST_CODE {
            next[length + 1] = 2 * (next[length] + counts[length]);
        }
        let mut words = [0; N];
        visit_lengths(&self.lengths, |symbol, length| {
            words[symbol] = reversed(next[length], length) as u16;
            next[length] += 1;
        });
        words
    }
}

/// How many leaves the Huffman tree of two or more ascending weights has at each depth.
fn leaves_by_depth(weights: &[u32], limit: usize) -> [usize; LONGEST_CODE + 1] {
    // Merged nodes arise in ascending order too, so the lightest is at the front of one of two queues.
    let mut merged = [u32::MAX; MAIN_SYMBOLS];
    let mut parents = [0u16; MAIN_SYMBOLS];
    let mut leaf = 0;
    let mut node = 0;
    let root = weights.len() - 2;
    for parent in 0..=root {
        let mut sum = 0;
        for _ in 0..2 {
            let (of_leaf, of_node) = (*weights.get(leaf).unwrap_or(&u32::MAX), merged[node]);
            // Overwritten until the node is really taken, which saves a branch.
            parents[node] = parent as u16;
            sum += of_leaf.min(of_node);
            leaf += usize::from(of_leaf <= of_node);
            node += usize::from(of_leaf > of_node);
        }
        merged[parent] = sum;
    }
    // From the root down, each merged node turns a leaf into two deeper ones. One that would pass
    // the limit splits the deepest leaf that can be split instead.
    let mut leaves = [0; LONGEST_CODE + 1];
    let mut depths = [0; MAIN_SYMBOLS];
    leaves[1] = 2;
    for node in (0..root).rev() {
        depths[node] = depths[usize::from(parents[node])] + 1;
        let mut depth = depths[node].min(limit - 1);
        while leaves[depth] == 0 {
            depth -= 1;
        }
        leaves[depth] -= 1;
        leaves[depth + 1] += 2;
    }
    leaves
}

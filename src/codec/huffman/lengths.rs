//! Chooses code lengths: Huffman's, but none above [`LONGEST_FAST`].

use super::{LONGEST_FAST, PerLength};
use crate::base::error::Result;
use crate::base::memory;

/// Weights below this are sorted by counting. Few symbols can be heavier.
const LIGHT: usize = 256;

/// Scratch for [`LengthChooser::choose`].
#[derive(Default)]
pub(super) struct LengthChooser {
    /// Weights in the high halves, and their places in the low halves.
    sorted: Vec<u64>,
    nodes: Vec<u32>,
}

impl LengthChooser {
    /// Replaces two or more weights by lengths, and says how many there are of each.
    pub fn choose(&mut self, weights: &mut [u32]) -> Result<PerLength> {
        let sorted = memory::scratch(&mut self.sorted, weights.len())?;
        sort(weights, sorted);
        let nodes = memory::scratch(&mut self.nodes, weights.len() - 1)?;
        build_tree(sorted, nodes);
        let mut counts = leaves_by_depth(nodes);
        repair_overlong(&mut counts);

        let mut lightest_first = sorted.iter();
        for length in (1..=LONGEST_FAST).rev() {
            for &entry in lightest_first.by_ref().take(counts[length] as usize) {
                weights[entry as u32 as usize] = length as u32;
            }
        }
        Ok(counts)
    }
}

fn sort(weights: &[u32], sorted: &mut [u64]) {
    let mut places = [0u32; LIGHT + 1];
    for &weight in weights {
        places[LIGHT.min(weight as usize)] += 1;
    }
    let mut total = 0;
    for place in &mut places {
        total += std::mem::replace(place, total);
    }
    let heavy = places[LIGHT] as usize;
    for (at, &weight) in weights.iter().enumerate() {
        let place = &mut places[LIGHT.min(weight as usize)];
        sorted[*place as usize] = u64::from(weight) << 32 | at as u64;
        *place += 1;
    }
    sorted[heavy..].sort_unstable();
}

/// Builds Huffman's tree. Inner nodes arise in order of weight, so the two lightest are always at
/// the front of `leaves` or of `nodes`. A node holds its weight, and once merged its parent.
fn build_tree(leaves: &[u64], nodes: &mut [u32]) {
    let mut leaf = 0;
    let mut node = 0;
    for parent in 0..nodes.len() {
        let mut weight = 0;
        for _ in 0..2 {
            let next_leaf = leaves.get(leaf).map_or(u32::MAX, |entry| (entry >> 32) as u32);
            if node < parent && nodes[node] < next_leaf {
                weight += std::mem::replace(&mut nodes[node], parent as u32);
                node += 1;
            } else {
                weight += next_leaf;
                leaf += 1;
            }
        }
        nodes[parent] = weight;
    }
}

/// Counts the leaves at each depth, and the deeper ones at [`LONGEST_FAST`].
fn leaves_by_depth(parents: &[u32]) -> PerLength {
    // The inner nodes of one depth lie together, and the root is last.
    let mut counts = [0; 64];
    let mut start = parents.len() - 1;
    let mut inner = 1;
    let mut depth = 0;
    while inner > 0 {
        depth += 1;
        let deeper = parents[..start].partition_point(|&parent| (parent as usize) < start);
        counts[LONGEST_FAST.min(depth)] += (2 * inner - (start - deeper)) as u32;
        (start, inner) = (deeper, start - deeper);
    }
    counts
}

/// Makes room for the codes that were cut short, by pairing each with the next longest code.
fn repair_overlong(counts: &mut PerLength) {
    let space: u32 = (1..=LONGEST_FAST).map(|at| counts[at] << (LONGEST_FAST - at)).sum();
    for _ in 1 << LONGEST_FAST..space {
        let shorter = counts[..LONGEST_FAST].iter().rposition(|&count| count > 0);
        let shorter = shorter.expect("there are too few symbols to fill the longest length");
        counts[shorter] -= 1;
        counts[shorter + 1] += 2;
        counts[LONGEST_FAST] -= 1;
    }
}

//! Shades for what is not light: data is stretched over its range, and ids get colours.

/// From here on a value is a renderer's word for "nothing was hit", such as 10¹⁰.
const FAR_AWAY: f32 = 1e9;

/// What "far away" becomes in half floats.
const LARGEST_HALF: f32 = 65504.0;

/// One value in this many, at each end, is left out of the range, so that a few strays cannot flatten it.
const RARE: usize = 1000;

/// One primary of a colour that tells an id from its neighbours. Zero stays black.
#[inline(always)]
pub(super) fn id_colour(bits: u32, primary: usize) -> f32 {
    // The multiplier is 2³² over the golden ratio, which sends neighbours far apart. Other ids get 0.2 to 1 of
    // each primary, so that none looks like the background.
    let hash = (bits ^ bits >> 15).wrapping_mul(0x9E37_79B1);
    let byte = (hash >> (8 * (primary + 1))) as u8;
    if bits == 0 { 0.0 } else { 0.2 + f32::from(byte) / 320.0 }
}

/// The values that become black and white.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub low: f32,
    pub high: f32,
}

impl Stretch {
    /// Over the finite values that are not background, from a sample of a picture.
    pub fn over(mut values: Vec<f32>, is_depth: bool) -> Self {
        values.retain(|value| value.is_finite());
        let all = Self::spanning(&values);
        let count = values.len();
        values.retain(|value| value.abs() < FAR_AWAY && value.abs() != LARGEST_HALF);
        let near = Self::spanning(&values);
        let has_far = values.len() < count;
        if is_depth {
            remove_backdrop(&mut values);
        }
        let objects = Self::spanning(&values);
        let rare = values.len() / RARE;
        let usual = objects.map(|_| {
            let last = values.len() - 1;
            Self {
                low: nth_smallest(&mut values, rare),
                high: nth_smallest(&mut values, last - rare),
            }
        });
        // Each is wider than the one before, and is used only if that holds a single value. A distance can
        // really be far, if no other is smaller.
        let candidates = [usual, objects, near.or(all)];
        let found = candidates.into_iter().flatten().find(|range| range.low < range.high);
        let high = match near {
            // A flat object before a far background is half as bright as that.
            Some(only) if has_far && is_depth => 2.0 * only.low,
            Some(only) => only.high,
            None => 1.0,
        };
        found.unwrap_or(Self { low: 0.0, high: high.max(1.0) })
    }

    /// From the least of some values to the greatest. None is NaN.
    fn spanning(values: &[f32]) -> Option<Self> {
        let low = values.iter().copied().reduce(f32::min)?;
        Some(Self { low, high: values.iter().copied().fold(low, f32::max) })
    }

    /// From 0 to 1. NaN is black.
    #[inline(always)]
    pub fn shade(self, value: f32) -> f32 {
        let shade = (value - self.low) / (self.high - self.low);
        if shade > 0.0 { shade.min(1.0) } else { 0.0 }
    }
}

/// The value that sorting would put at this index. It is found without sorting, but reorders them.
pub(super) fn nth_smallest(values: &mut [f32], index: usize) -> f32 {
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}

/// Removes the depths that mean no object: zero, and a far clipping plane. That is one value in many pixels,
/// further from the rest than they are from each other.
fn remove_backdrop(depths: &mut Vec<f32>) {
    let Some(all) = Stretch::spanning(depths) else { return };
    if all.low == 0.0 {
        depths.retain(|&depth| depth > 0.0);
    }
    let rest: Vec<f32> = depths.iter().copied().filter(|&depth| depth < all.high).collect();
    let on_plane = depths.len() - rest.len();
    if let Some(Stretch { low, high }) = Stretch::spanning(&rest)
        && rest.len().min(on_plane) > 1
        && all.high - high > high - low
    {
        *depths = rest;
    }
}

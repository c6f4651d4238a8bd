//! Shades for what is not light: data is stretched over its range, and ids get colours.

/// From here on a value is a renderer's word for "nothing was hit", such as 10¹⁰.
const FAR_AWAY: f32 = 1e9;

/// What "far away" becomes in half floats.
const LARGEST_HALF: f32 = 65504.0;

/// One value in this many, at each end, is left out of the range, so that a few strays cannot flatten it.
const RARE: usize = 1000;

/// A colour that tells an id from its neighbours. Zero stays black.
pub(super) fn id_colour(bits: u32) -> [f32; 3] {
    // The multiplier is 2³² over the golden ratio, which sends neighbours far apart. Other ids get 0.2 to 1 of
    // each primary, so that none looks like the background.
    let [_, red, green, blue] = (bits ^ bits >> 15).wrapping_mul(0x9E37_79B1).to_le_bytes();
    [red, green, blue].map(|byte| if bits == 0 { 0.0 } else { 0.2 + f32::from(byte) / 320.0 })
}

/// The values that become black and white.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    low: f32,
    high: f32,
}

impl Stretch {
    /// Over the finite values that are not background, from a sample of a picture.
    pub fn over(mut values: Vec<f32>, is_depth: bool) -> Self {
        values.retain(|value| value.is_finite());
        values.sort_unstable_by(f32::total_cmp);
        let is_near = |value: &&f32| value.abs() < FAR_AWAY && value.abs() != LARGEST_HALF;
        let near: Vec<f32> = values.iter().filter(is_near).copied().collect();
        let objects = if is_depth { without_backdrop(&near) } else { &near };
        let rare = objects.len() / RARE;
        // Each is wider than the one before, and is used only if that holds a single value.
        let candidates = [&objects[rare..objects.len() - rare], objects, &near];
        match candidates.into_iter().find(|values| values.first() < values.last()) {
            Some(values) => Self { low: values[0], high: values[values.len() - 1] },
            // A distance can really be that large, if no other is smaller.
            None if near.is_empty() && values.first() < values.last() => {
                Self { low: values[0], high: values[values.len() - 1] }
            }
            // A flat object before a far background is half as bright as that.
            None if !near.is_empty() && near.len() < values.len() && is_depth => {
                Self { low: 0.0, high: (2.0 * near[0]).max(1.0) }
            }
            None => Self { low: 0.0, high: near.last().map_or(1.0, |only| only.max(1.0)) },
        }
    }

    /// From 0 to 1. NaN is black.
    #[inline]
    pub fn shade(self, value: f32) -> f32 {
        let shade = (value - self.low) / (self.high - self.low);
        if shade > 0.0 { shade.min(1.0) } else { 0.0 }
    }
}

/// Sorted depths less those that mean no object: zero, and a far clipping plane. That is one value in
/// many pixels, further from the rest than they are from each other.
fn without_backdrop(depths: &[f32]) -> &[f32] {
    let depths = match depths {
        [first, ..] if *first == 0.0 => &depths[depths.partition_point(|&depth| depth <= 0.0)..],
        _ => depths,
    };
    let Some(&furthest) = depths.last() else { return depths };
    let (rest, plane) = depths.split_at(depths.partition_point(|&depth| depth < furthest));
    match rest {
        [nearest, .., last] if plane.len() > 1 && furthest - last > last - nearest => rest,
        _ => depths,
    }
}

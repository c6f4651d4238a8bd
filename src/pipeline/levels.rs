//! Making the smaller levels of a mip or rip map, each from the one before it.
//!
//! The header says how: its filter, which is a box unless one was chosen, and the attributes `envmap` and
//! `wrapmodes`. Ids and their coverage are picked. All else is blended, since a texture of normals or of roughness
//! must be.

use super::resample::{Mapping, Resample};
use crate::base::error::{Result, ensure};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::format::header::Header;
use crate::image::resample::Edge;

/// Makes every level that `header` declares from the full one, which is the first of the result. `shrink` gets
/// the operation for a level, and the larger level to apply it to.
pub(crate) fn all_levels<T>(
    header: &Header,
    full: T,
    mut shrink: impl FnMut(Resample, &T) -> Result<T>,
) -> Result<Vec<T>> {
    ensure!(!header.is_deep(), Argument, "levels cannot be generated for deep data");
    let channels = header.channels().iter().zip(header.meanings());
    let blended = channels.filter(|(_, meaning)| !meaning.role().is_id());
    let blended: Vec<_> = blended.map(|(channel, _)| channel.name.clone()).collect();
    let windows: Vec<Rect> = header.levels().map(|(_, window)| window).collect();

    let mut levels = vec![full];
    for (level, window) in header.levels().skip(1) {
        // A rip map starts each row of levels from the one above; all else follows on.
        let larger = match level.x() {
            0 => header.find_level(Level::rip(0, level.y() - 1))?.0,
            _ => levels.len() - 1,
        };
        let operation = Resample::new(mapping(header, windows[larger], window), blended.clone());
        levels.push(shrink(operation, &levels[larger])?);
    }
    Ok(levels)
}

fn mapping(header: &Header, from: Rect, to: Rect) -> Mapping {
    let filter = header.level_filter();
    let of_environment = |map| Mapping::of_environment(filter, map, from, to);
    let plain = || Mapping::edge_to_edge(filter, header.wrap_modes().map(Edge::Wrap), from, to);
    header.envmap().and_then(of_environment).unwrap_or_else(plain)
}

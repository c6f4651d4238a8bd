//! Headers as the dictionaries that `exrkit.Part` and `exrkit.Channel` are made of.

use exrkit::{ChannelInfo, Header, Meaning};
use pyo3::prelude::*;

use crate::attributes::Found;
use crate::values::{DType, Name, Region, region_of};

#[derive(IntoPyObject)]
pub struct PartFacts<'py> {
    name: Option<Name>,
    data_window: Region,
    display_window: Region,
    channels: Vec<ChannelFacts>,
    compression: String,
    tiles: Option<(usize, usize)>,
    chunk_size: (usize, usize),
    levels: Vec<((usize, usize), Region)>,
    is_deep: bool,
    attributes: Vec<Found<'py>>,
}

#[derive(IntoPyObject)]
struct ChannelFacts {
    name: Name,
    dtype: &'static str,
    role: String,
    view: Option<Name>,
    colour_space: Option<String>,
    sampling: (usize, usize),
}

impl<'py> PartFacts<'py> {
    pub fn new(py: Python<'py>, header: &Header) -> Self {
        let levels = header.levels().map(|(level, rect)| ((level.x(), level.y()), region_of(rect)));
        let tiles = header.tiles().map(|tiles| (tiles.width(), tiles.height()));
        let scan_lines = (header.data_window().width(), header.compression().lines_per_chunk());
        Self {
            name: header.name().map(Name),
            data_window: region_of(header.data_window()),
            display_window: region_of(header.display_window()),
            channels: header
                .channels()
                .iter()
                .zip(header.meanings())
                .map(ChannelFacts::new)
                .collect(),
            compression: header.compression().to_string(),
            tiles,
            chunk_size: tiles.unwrap_or(scan_lines),
            levels: levels.collect(),
            is_deep: header.is_deep(),
            attributes: header.attributes().map(|attribute| Found::new(py, &attribute)).collect(),
        }
    }
}

impl ChannelFacts {
    fn new((info, meaning): (&ChannelInfo, &Meaning)) -> Self {
        Self {
            name: info.name().into(),
            dtype: DType(info.sample_type()).name(),
            role: meaning.role().to_string(),
            view: meaning.view().map(Name::from),
            colour_space: meaning.colour_space().map(ToString::to_string),
            sampling: info.sampling(),
        }
    }
}

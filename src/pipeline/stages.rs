//! What one pass needs of each node: which level, rectangle and channels, and in bands of which height.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::operation::needed_channels;
use super::pass::Demand;
use super::recipe::{Node, NodeSource, Recipe};
use crate::base::error::Result;
use crate::base::geometry::{Rect, common_multiple};
use crate::base::level::Level;
use crate::base::parallel::TASK_BYTES;
use crate::base::text::Text;
use crate::format::chunk::LevelGrid;
use crate::format::header::Header;
use crate::pixels::sample::overflow::Overflows;
use crate::read::{Selection, StoredPart};
use crate::transfer::options::BytesInFlight;

/// A band has about this many bytes once it is decoded, so that it stays in the cache until it is encoded.
const USUAL_BAND_BYTES: usize = 2 * TASK_BYTES;

/// It may have this many to give a codec a whole batch of chunks, and more only if one row of chunks has.
pub(super) const MOST_BAND_BYTES: usize = 4 << 20;

/// One level of one node in a pass. Its pixels are made in bands, each of them once.
pub(super) struct Stage<'g, 'r> {
    pub node: &'g Node<'r>,
    pub level: Level,
    /// The level's place among the node's, and its window.
    pub level_index: usize,
    pub window: Rect,
    /// One for each input of an operation.
    pub links: Vec<Link>,
    pub overflows: &'g Overflows,
    /// Bands start at `top` plus multiples of `band_height`.
    top: i64,
    pub band_height: usize,
    /// Their edges lie on multiples of these, so that no subsampled sample is cut.
    sampling_cell: (usize, usize),
    /// About what a row takes to make. For a file that is all that is decoded, however little is kept.
    pub row_bytes: usize,
    /// The pixels and the channels that something needs.
    pub area: Rect,
    wanted: BTreeSet<Text>,
    /// With the channels that each band has.
    pub header: Header,
}

/// How an operation or a demand takes the pixels of a stage.
pub(super) struct Link {
    pub stage: usize,
    /// With the channels that it takes, or `None` if it takes none.
    pub header: Option<Header>,
    /// Outside this, it gets zeros.
    pub kept: Rect,
}

impl Link {
    /// The pixels that are assembled when these are asked for, or `None` if nothing is.
    pub fn fitted(&self, rect: Rect) -> Option<Rect> {
        let header = self.header.as_ref().filter(|_| !rect.is_empty())?;
        Some(rect.grown_to(header.sampling_cell()))
    }

    /// Those of them that come from the stage.
    pub fn read_for(&self, rect: Rect) -> Rect {
        self.fitted(rect).and_then(|rect| rect.intersection(self.kept)).unwrap_or_default()
    }
}

impl<'r> Stage<'_, 'r> {
    /// If it is read from a file, the part and the chunks of the level.
    pub fn stored(&self) -> Option<(StoredPart<'r>, &'r LevelGrid)> {
        let NodeSource::File(selection) = &self.node.source else { return None };
        let level = selection.clone().level_unless_full(self.level).choices.level;
        let grid = selection.part.chunks.grid.levels.iter().find(|grid| grid.level == level)?;
        Some((selection.part, grid))
    }

    /// The numbers of the bands that hold these pixels. A region above a file's window has negative ones.
    pub fn bands_of(&self, rect: Rect) -> Range<i64> {
        let number = |y: i64| (y - self.top).div_euclid(self.band_height as i64);
        if rect.is_empty() { 0..0 } else { number(rect.ys().start)..number(rect.ys().end - 1) + 1 }
    }

    /// The pixels of a band that are needed.
    pub fn band_rect(&self, number: i64) -> Rect {
        let top = self.top + number * self.band_height as i64;
        let rows = self.area.ys();
        let rows = top.max(rows.start)..(top + self.band_height as i64).min(rows.end);
        Rect::spanning(self.area.xs(), rows)
    }

    /// The pixels of each input that an operation asks for to make these.
    pub fn asked_for(&self, band: Rect) -> impl Iterator<Item = Rect> {
        (0..self.links.len()).map(move |input| match &self.node.source {
            NodeSource::Operation(operation, _) => operation.needed_rect(input, band),
            _ => band,
        })
    }

    /// About what these pixels take to make.
    pub fn bytes_of(&self, rect: Rect) -> usize {
        let width = match &self.node.source {
            NodeSource::File(selection) => {
                let chunk_width = selection.header().chunk_size().0;
                rect.width().max(chunk_width).min(self.window.width())
            }
            _ => rect.width(),
        };
        self.row_bytes
            .div_ceil(self.window.width())
            .saturating_mul(width)
            .saturating_mul(rect.height())
    }
}

/// The stages of a pass, each after its inputs.
pub(super) struct Stages<'g, 'r> {
    pub list: Vec<Stage<'g, 'r>>,
    /// For each demand, one for each of its inputs.
    pub demand_links: Vec<Vec<Link>>,
    /// By node, level, and whether an operation clamps.
    known: HashMap<(usize, Level, bool), usize>,
    bytes_in_flight: BytesInFlight,
}

impl<'g, 'r> Stages<'g, 'r> {
    pub fn new(demands: &'g [Demand<'r>], bytes_in_flight: BytesInFlight) -> Result<Self> {
        let mut stages = Self {
            list: Vec::new(),
            demand_links: Vec::new(),
            known: HashMap::new(),
            bytes_in_flight,
        };
        for demand in demands {
            let links = demand
                .inputs
                .iter()
                .map(|input| stages.link(input, demand.level, &demand.overflows));
            let links = links.collect::<Result<Vec<_>>>()?;
            for link in &links {
                stages.ask(link, demand.rect);
                stages.grow_bands_to(link.stage, demand.unit);
            }
            stages.demand_links.push(links);
        }
        // Whatever takes from a stage comes after it, so going backwards each knows all that it must give.
        (0..stages.list.len()).rev().try_for_each(|index| stages.ask_inputs_of(index))?;
        Ok(stages)
    }

    /// About what these pixels of some links take together.
    pub fn bytes_of(&self, links: &[Link], rect: Rect) -> usize {
        let of_link = |link: &Link| match &link.header {
            None => 0,
            Some(header) if header.is_deep() => {
                let stage = &self.list[link.stage];
                rect.area().saturating_mul(stage.row_bytes.div_ceil(stage.window.width()))
            }
            Some(header) => rect.area().saturating_mul(header.pixel_size()),
        };
        links.iter().map(of_link).fold(0, usize::saturating_add)
    }

    fn link(
        &mut self,
        recipe: &'g Recipe<'r>,
        level: Level,
        overflows: &'g Overflows,
    ) -> Result<Link> {
        let node = &*recipe.node;
        // Parts with and without a lossy codec treat an overflow differently, so they cannot share its result.
        let clamps = overflows.clamps() && matches!(node.source, NodeSource::Operation(..));
        let key = (Arc::as_ptr(&recipe.node).addr(), level, clamps);
        let stage = match self.known.get(&key) {
            Some(&index) => index,
            None => {
                let stage = self.new_stage(node, level, overflows)?;
                self.list.push(stage);
                self.known.insert(key, self.list.len() - 1);
                self.list.len() - 1
            }
        };
        let kept = recipe.kept.unwrap_or(self.list[stage].window);
        Ok(Link { stage, header: Some(recipe.header.clone()), kept })
    }

    fn new_stage(
        &mut self,
        node: &'g Node<'r>,
        level: Level,
        overflows: &'g Overflows,
    ) -> Result<Stage<'g, 'r>> {
        let found = node.levels().enumerate().find(|(_, (known, _))| *known == level);
        let (level_index, (_, window)) = found.expect("only levels that are there are demanded");
        let pixel_bytes =
            node.header.pixel_size() + usize::from(node.header.is_deep()) * size_of::<usize>();
        let mut stage = Stage {
            node,
            level,
            level_index,
            window,
            links: Vec::new(),
            overflows,
            top: window.y().into(),
            band_height: window.height(),
            sampling_cell: node.header.sampling_cell(),
            row_bytes: window.width().saturating_mul(pixel_bytes),
            area: Rect::default(),
            wanted: BTreeSet::new(),
            header: node.header.clone(),
        };
        match &node.source {
            NodeSource::File(selection) => self.size_bands_of_file(&mut stage, selection)?,
            NodeSource::Memory(part) => {
                let samples = part.level_as_band(level_index, window).offsets.last().unwrap_or(&0);
                stage.row_bytes += samples * node.header.pixel_size() / window.height();
                stage.band_height =
                    doubled(stage.sampling_cell.1, stage.row_bytes, USUAL_BAND_BYTES);
            }
            NodeSource::Operation(_, inputs) => {
                let links = inputs.iter().map(|input| self.link(input, level, overflows));
                stage.links = links.collect::<Result<_>>()?;
                self.size_bands_of_operation(&mut stage);
            }
        }
        Ok(stage)
    }

    /// The bands of a file are whole rows of chunks, so that each chunk is in one.
    fn size_bands_of_file(&self, stage: &mut Stage, selection: &Selection) -> Result<()> {
        let part = selection.part;
        let (level, _) = selection.clone().level_unless_full(stage.level).resolve()?;
        match selection.choices.region {
            Some(_) => part.table().map(drop)?,
            None => part.check_listed()?,
        }
        let grid = &part.chunks.grid.levels[level];
        // Flat rows are all alike. Of deep ones, the heaviest decides.
        let (_, rows) = grid.touching(stage.window);
        let rows = rows.take(if part.header.is_deep() { usize::MAX } else { 1 });
        let per_row = rows.map(|row| {
            let rect = grid.rect(0..grid.columns, row..row + 1);
            let touched = Rect::spanning(
                if part.chunks.grid.tiled { stage.window.xs() } else { rect.xs() },
                rect.ys(),
            );
            part.decoded_bytes(grid, touched) / rect.height() as u64
        });
        let decoded = per_row.max().unwrap_or(0).try_into().unwrap_or(usize::MAX);
        stage.row_bytes = stage.row_bytes.max(decoded);
        stage.top = grid.window.y().into();

        let unit = common_multiple(grid.chunk_height, stage.sampling_cell.1);
        let quarter_of_budget = self.bytes_in_flight.fixed() / 4;
        let highest = |bytes: usize| doubled(unit, stage.row_bytes, bytes.min(quarter_of_budget));
        let batch_rows = part.chunks_in_a_batch(level)?.div_ceil(grid.columns);
        stage.band_height = match part.reader.input.is_costly() {
            // Each band is a request.
            true => highest(usize::MAX),
            false => highest(USUAL_BAND_BYTES)
                .max(highest(MOST_BAND_BYTES).min(unit.saturating_mul(batch_rows))),
        };
        Ok(())
    }

    /// A band of an operation comes from one band of each input, where it can: nothing is copied then.
    fn size_bands_of_operation(&self, stage: &mut Stage) {
        let height = stage.window.height();
        let mut input_row_bytes = 0usize;
        let asked: Vec<_> = stage.asked_for(stage.window).collect();
        for (link, asked) in stage.links.iter().zip(asked) {
            let input = &self.list[link.stage];
            // An operation that shrinks its input has lower bands.
            let rows_read = link.read_for(asked).height().max(height);
            let scaled = input.band_height as f64 * height as f64 / rows_read as f64;
            stage.band_height = stage.band_height.min(scaled.round() as usize);
            input_row_bytes = input_row_bytes.saturating_add(input.row_bytes);
            // One that drops a subsampled channel still gets bands that fit it.
            if let Some(header) =
                link.header.as_ref().filter(|header| header.data_window() == stage.window)
            {
                let ((x, y), (own_x, own_y)) = (header.sampling_cell(), stage.sampling_cell);
                stage.sampling_cell = (common_multiple(x, own_x), common_multiple(y, own_y));
            }
        }
        if stage.node.header.is_deep() {
            stage.row_bytes = stage.row_bytes.max(input_row_bytes);
        }
        // One that makes more than it takes has lower bands too.
        if stage.row_bytes > input_row_bytes {
            stage.band_height = stage.band_height.min(doubled(1, stage.row_bytes, MOST_BAND_BYTES));
        }
        stage.band_height = stage.band_height.max(1).next_multiple_of(stage.sampling_cell.1);
    }

    /// Lets the bands of a file hold a whole unit of a demand, which would otherwise be copied together from
    /// several. Rows of tiles are cut up, so they are worth it only while they are small.
    fn grow_bands_to(&mut self, index: usize, (unit_width, unit_height): (usize, usize)) {
        let stage = &mut self.list[index];
        let most = if unit_width < stage.window.width() { MOST_BAND_BYTES } else { usize::MAX };
        let fits = stage.row_bytes.saturating_mul(unit_height)
            <= most.min(self.bytes_in_flight.fixed() / 4);
        if fits
            && unit_height.is_multiple_of(stage.band_height)
            && matches!(stage.node.source, NodeSource::File(_))
        {
            stage.band_height = unit_height;
        }
    }

    /// Notes that some pixels will be taken through a link.
    fn ask(&mut self, link: &Link, rect: Rect) {
        let stage = &mut self.list[link.stage];
        let read = link.read_for(rect);
        stage.area = stage.area.union(read);
        if let Some(header) = link.header.as_ref().filter(|_| !read.is_empty()) {
            stage.wanted.extend(header.channel_names());
        }
    }

    /// Settles the area and the channels of a stage, and passes on what it needs for them.
    fn ask_inputs_of(&mut self, index: usize) -> Result<()> {
        let stage = &mut self.list[index];
        if stage.area.is_empty() {
            return Ok(());
        }
        stage.area = stage.area.grown_to(stage.sampling_cell);
        let wanted: Vec<Text> = std::mem::take(&mut stage.wanted).into_iter().collect();
        let NodeSource::Operation(operation, inputs) = &stage.node.source else {
            stage.header = stage.header.with_only(&wanted)?;
            return Ok(());
        };
        let inputs: Vec<_> = inputs.iter().map(|input| &input.header).collect();
        let taken;
        (stage.header, taken) = needed_channels(&**operation, &stage.header, &inputs, wanted)?;

        // Band by band, since nothing says that a larger band needs all that a smaller one does.
        let mut asked = vec![Rect::default(); inputs.len()];
        for number in stage.bands_of(stage.area) {
            let of_band = stage.asked_for(stage.band_rect(number));
            asked.iter_mut().zip(of_band).for_each(|(all, rect)| *all = all.union(rect));
        }
        let mut links = std::mem::take(&mut stage.links);
        for ((link, header), rect) in links.iter_mut().zip(taken).zip(asked) {
            link.header = header;
            self.ask(link, rect);
        }
        self.list[index].links = links;
        Ok(())
    }
}

/// `rows`, doubled for as long as they take at most `bytes`. Most chunks are a power of two high, so they then
/// divide a band evenly.
fn doubled(rows: usize, row_bytes: usize, bytes: usize) -> usize {
    let fitting = bytes / row_bytes.saturating_mul(rows).max(1);
    rows << fitting.max(1).ilog2()
}

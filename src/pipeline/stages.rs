//! What one pass needs of each node: which level, rectangle and channels, and in bands of which height.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::operation::needed_channels;
use super::pass::Demand;
use super::recipe::{Node, NodeSource, Recipe};
use crate::base::error::{Error, Result};
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::text::Text;
use crate::format::chunk::LevelGrid;
use crate::format::header::Header;
use crate::pixels::sample::overflow::Overflows;
use crate::read::StoredPart;
use crate::transfer::options::BytesInFlight;

/// One level of one node in a pass. Its pixels are made in bands, each of them once.
pub(super) struct Stage<'g, 'r> {
    pub node: &'g Node<'r>,
    pub level: Level,
    /// The level's place among the node's, and its window.
    pub level_index: usize,
    pub window: Rect,
    /// One for each input of an operation.
    pub links: Vec<Link>,
    /// Those of an operation's samples.
    pub overflows: Overflows,
    /// Bands start at `top` plus multiples of `band_height`.
    pub top: i64,
    pub band_height: usize,
    /// Their edges lie on multiples of these, so that no subsampled sample is cut.
    pub sampling_cell: (usize, usize),
    /// About what a row takes to make, on average. For a file that is all that is decoded, however little is kept.
    pub row_bytes: usize,
    /// How many demands take from it, directly or not. Where ways part and meet again, one counts for each.
    pub takers: usize,
    /// The height of the highest unit of a demand that takes from it directly.
    pub demanded_height: usize,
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

impl<'g, 'r> Stage<'g, 'r> {
    /// A stage of one band, of which nothing is needed yet.
    fn new(node: &'g Node<'r>, level: Level, links: Vec<Link>, clamps: bool) -> Self {
        let found = node.levels().enumerate().find(|(_, (known, _))| *known == level);
        let (level_index, (_, window)) = found.expect("only levels that are there are demanded");
        Self {
            node,
            level,
            level_index,
            window,
            links,
            overflows: Overflows::new(clamps),
            top: window.y().into(),
            band_height: window.height(),
            sampling_cell: node.header.sampling_cell(),
            row_bytes: window.width().saturating_mul(least_pixel_bytes(&node.header)),
            takers: 0,
            demanded_height: 0,
            area: Rect::default(),
            wanted: BTreeSet::new(),
            header: node.header.clone(),
        }
    }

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

/// The bytes that a pixel is certain to take. A deep one may have no sample, but has an offset.
pub(super) fn least_pixel_bytes(header: &Header) -> usize {
    if header.is_deep() { size_of::<usize>() } else { header.pixel_size() }
}

/// The stages of a pass, each after its inputs.
pub(super) struct Stages<'g, 'r> {
    pub list: Vec<Stage<'g, 'r>>,
    /// For each demand, one for each of its inputs.
    pub demand_links: Vec<Vec<Link>>,
    /// By node, level, and whether an operation clamps.
    known: HashMap<(usize, Level, bool), usize>,
    pub bytes_in_flight: BytesInFlight,
    pub memory_limit: u64,
}

impl<'g, 'r> Stages<'g, 'r> {
    pub fn new(
        demands: &'g [Demand<'r>],
        bytes_in_flight: BytesInFlight,
        memory_limit: u64,
    ) -> Result<Self> {
        let mut stages = Self {
            list: Vec::new(),
            demand_links: Vec::new(),
            known: HashMap::new(),
            bytes_in_flight,
            memory_limit,
        };
        for demand in demands {
            let clamps = demand.overflows.clamps();
            let links: Vec<_> = demand
                .inputs
                .iter()
                .map(|input| stages.link(input, demand.level, clamps))
                .collect();
            for link in &links {
                stages.ask(link, demand.rect);
                let stage = &mut stages.list[link.stage];
                stage.takers += 1;
                stage.demanded_height = stage.demanded_height.max(demand.unit.1);
            }
            stages.demand_links.push(links);
        }
        // Whatever takes from a stage comes after it. So going backwards each knows all that it must give, and
        // going forwards all that it gets.
        for index in (0..stages.list.len()).rev() {
            let (inputs, [stage, ..]) = stages.list.split_at_mut(index) else { continue };
            for link in &stage.links {
                inputs[link.stage].takers =
                    demands.len().min(inputs[link.stage].takers + stage.takers);
            }
        }
        (0..stages.list.len()).try_for_each(|index| stages.size_bands(index))?;
        (0..stages.list.len()).rev().try_for_each(|index| stages.ask_inputs_of(index))?;
        Ok(stages)
    }

    /// Puts the file and the part that a stage first comes from in front of a message.
    pub fn error_here(&self, mut index: usize, error: Error) -> Error {
        while let Some(link) = self.list[index].links.first() {
            index = link.stage;
        }
        match self.list[index].stored() {
            Some((part, _)) => part.error_here(error),
            None => error,
        }
    }

    /// Tells the demands of the samples that have overflowed on the way to them. Of several that share an
    /// operation, those are told that have a channel of that name, or else the first.
    pub fn report_overflows(&self, demands: &[Demand]) {
        for (index, stage) in self.list.iter().enumerate() {
            let counts = stage.overflows.counts();
            if counts.is_empty() {
                continue;
            }
            let mut is_reached = vec![false; self.list.len()];
            for later in index..self.list.len() {
                is_reached[later] = later == index
                    || self.list[later].links.iter().any(|link| is_reached[link.stage]);
            }
            let reached = demands
                .iter()
                .zip(&self.demand_links)
                .filter(|(_, links)| links.iter().any(|link| is_reached[link.stage]));
            let mut reached: Vec<&Demand> = reached.map(|(demand, _)| demand).collect();
            // The levels of a part have one count.
            reached.dedup_by_key(|demand| Arc::as_ptr(&demand.overflows));
            for (name, count) in counts {
                let has_it = |demand: &&&Demand| {
                    demand.inputs[0].header.find_channel(name.as_bytes()).is_some()
                };
                let mut told = reached.iter().filter(has_it).peekable();
                let otherwise = reached.first().filter(|_| told.peek().is_none());
                told.chain(otherwise).for_each(|demand| demand.overflows.add(&name, count));
            }
        }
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

    /// A link to a recipe's stage, after adding that and its inputs if they are new. A chain of steps may be
    /// thousands long, so this does not recurse.
    fn link(&mut self, recipe: &'g Recipe<'r>, level: Level, clamps: bool) -> Link {
        let key = |recipe: &Recipe| {
            // Parts with and without a lossy codec treat an overflow differently, so they cannot share its result.
            let clamps = clamps && !recipe.node.inputs().is_empty();
            (Arc::as_ptr(&recipe.node).addr(), level, clamps)
        };
        let link_to = |stages: &Self, recipe: &Recipe| {
            let stage = stages.known[&key(recipe)];
            let kept = recipe.kept.unwrap_or(stages.list[stage].window);
            Link { stage, header: Some(recipe.header.clone()), kept }
        };
        let mut to_add = vec![recipe];
        while let Some(&next) = to_add.last() {
            let waiting = to_add.len();
            let inputs = next.node.inputs();
            if !self.known.contains_key(&key(next)) {
                to_add.extend(
                    inputs.iter().rev().filter(|input| !self.known.contains_key(&key(input))),
                );
                if to_add.len() > waiting {
                    continue;
                }
                let links = inputs.iter().map(|input| link_to(self, input)).collect();
                self.known.insert(key(next), self.list.len());
                self.list.push(Stage::new(&next.node, level, links, clamps));
            }
            to_add.pop();
        }
        link_to(self, recipe)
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
        let bands = stage.bands_of(stage.area);
        for number in bands.clone() {
            let of_band = stage.asked_for(stage.band_rect(number));
            asked.iter_mut().zip(of_band).for_each(|(all, rect)| *all = all.union(rect));
        }
        let has_several_bands = bands.end - bands.start > 1;
        let asked_by_first: Vec<_> = stage.asked_for(stage.band_rect(bands.start)).collect();
        let mut links = std::mem::take(&mut stage.links);
        for (input, (link, header)) in links.iter_mut().zip(taken).enumerate() {
            link.header = header;
            self.ask(link, asked[input]);
            // If every band asks for the same, that is made as one band rather than copied together for each.
            if has_several_bands && asked_by_first[input] == asked[input] {
                self.list[link.stage].make_one_band();
            }
        }
        self.list[index].links = links;
        Ok(())
    }
}

//! The order of a pass's work: a list of jobs, each after those whose bands it takes.
//!
//! Demands that share a stage go down the image together, so that a band is used by all of them and dropped
//! before the next is made. Those that share nothing come one after another.
//!
//! ```text
//! a file split into the groups a and b:   decode 0, a 0, b 0, decode 1, a 1, b 1, ...
//! two parts that are recompressed:        decode 0, encode 0, decode 1, encode 1, ..., then the second part
//! ```

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::heights::BYTES_PER_JOB;
use super::pass::Demand;
use super::recipe::NodeSource;
use super::stages::{Link, Stages};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::limits::within;
use crate::base::memory::reserve;
use crate::base::parallel::TASK_BYTES;
use crate::base::parallel::schedule::{Job, JobIndices};
use crate::base::sort::sort_by;
use crate::read::StoredPart;
use crate::transfer::options::BytesInFlight;

pub(super) enum Task {
    /// Decodes a band of a file, or has an operation fill one.
    Band { stage: usize, rect: Rect },
    /// Hands pixels to whoever demanded them.
    Piece { demand: usize, rect: Rect },
    /// Hands over stored chunks, by their places in the file's order.
    Chunks { demand: usize, places: Range<usize> },
}

/// The jobs that meet some demands. The inputs of one are the bands of its first link from the top down, then
/// those of its second, and so on.
pub(super) fn list(stages: &Stages, demands: &[Demand]) -> Result<Vec<Job<Task>>> {
    let mut list = JobList { stages, demands, jobs: Vec::new(), made: HashMap::new() };
    for group in groups(stages) {
        let upwards = demands[group[0]].upwards;
        let mut steps = Vec::new();
        for demand in group {
            match demands[demand].copied {
                Some(part) => list.add_copies(demand, part)?,
                None => list.find_steps(demand, upwards, &mut steps)?,
            }
        }
        // The sort is stable, so each demand keeps its own order.
        sort_by(&mut steps, |a, b| a.progress.total_cmp(&b.progress));
        steps.into_iter().try_for_each(|step| list.add_step(step.action))?;
        list.made.clear();
    }
    Ok(list.jobs)
}

/// The indices of the demands that share stages, directly or through others, in the order of each group's first.
fn groups(stages: &Stages) -> Vec<Vec<usize>> {
    // A union-find over the demands and then the stages, in which the lowest index stands for its group.
    let count = stages.demand_links.len();
    let mut parents: Vec<usize> = (0..count + stages.list.len()).collect();
    let root = |parents: &mut [usize], mut at: usize| {
        while parents[at] != at {
            parents[at] = parents[parents[at]];
            at = parents[at];
        }
        at
    };
    let links = stages.demand_links.iter().chain(stages.list.iter().map(|stage| &stage.links));
    for (taker, links) in links.enumerate() {
        for link in links {
            let (a, b) = (root(&mut parents, taker), root(&mut parents, count + link.stage));
            parents[a.max(b)] = a.min(b);
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    (0..count)
        .for_each(|demand| groups.entry(root(&mut parents, demand)).or_default().push(demand));
    groups.into_values().collect()
}

/// Where the numbers end that are like the first of a range. It halves the range, since a band may have a million
/// rows. If some that are unlike lie between, they are taken in, which costs a copy and is still right.
fn end_of_run(
    Range { start, mut end }: Range<usize>,
    is_like_first: impl Fn(usize) -> bool,
) -> usize {
    let mut last_alike = start;
    while last_alike + 1 < end {
        let middle = last_alike.midpoint(end);
        if is_like_first(middle) { last_alike = middle } else { end = middle }
    }
    end
}

/// Something that a demand needs done once the pass has gone this far through its image, from 0 to 1.
struct Step {
    progress: f64,
    action: Action,
}

enum Action {
    /// Making a band as soon as its inputs are there lets those be dropped. A small level of a mip map would
    /// otherwise keep the larger ones until it has a row of tiles.
    MakeBand {
        stage: usize,
        number: i64,
    },
    HandOver {
        demand: usize,
        rect: Rect,
    },
}

/// The index of a stage, and the number of one of its bands.
type Band = (usize, i64);

struct JobList<'a, 'g, 'r> {
    stages: &'a Stages<'g, 'r>,
    demands: &'a [Demand<'r>],
    jobs: Vec<Job<Task>>,
    /// The job that makes each band.
    made: HashMap<Band, usize>,
}

impl JobList<'_, '_, '_> {
    /// Cuts a demand into pieces that each lie in as few bands as they can, since those are not copied.
    fn find_steps(&self, index: usize, upwards: bool, steps: &mut Vec<Step>) -> Result<()> {
        let demand = &self.demands[index];
        let links = &self.stages.demand_links[index];
        let whole = demand.rect;
        let (unit_width, unit_height) = demand.unit;
        let units = |range: Range<usize>| {
            let end = range.end.saturating_mul(unit_height).min(whole.height());
            whole.part(0..whole.width(), range.start * unit_height..end)
        };
        let bands_of =
            |link: &Link, rect| self.stages.list[link.stage].bands_of(link.read_for(rect));
        let unit_bytes = self.stages.bytes_of(links, units(0..1)).max(1);
        let most_units = (demand.piece_bytes / unit_bytes).max(1);
        // A row of tiles that is too large on its own is cut into runs of them.
        let columns = whole.width().div_ceil(unit_width);
        let run_width = columns.div_ceil(unit_bytes.div_ceil(demand.piece_bytes)) * unit_width;

        let mut rows = Vec::new();
        let mut start = 0;
        let count = whole.height().div_ceil(unit_height);
        while start < count {
            let first = units(start..start + 1);
            let has_same_bands = |nth: usize| {
                links
                    .iter()
                    .all(|link| bands_of(link, units(nth..nth + 1)) == bands_of(link, first))
            };
            let end =
                end_of_run(start..count.min(start.saturating_add(most_units)), has_same_bands);
            reserve(&mut rows, 1)?;
            rows.push(units(start..end));
            start = end;
        }
        if upwards {
            rows.reverse();
        }

        let Some(lead) = links.first() else { return Ok(()) };
        let stage = &self.stages.list[lead.stage];
        let progress_at = |rect: Rect| {
            let window = stage.window.ys();
            let rows = rect.ys();
            let done = if upwards { window.end - rows.start } else { rows.end - window.start };
            done as f64 / stage.window.height() as f64
        };
        // A piece comes only when the pass has reached the end of its bands. Asking for them earlier would run
        // ahead of the other demands, for whom all that lies between would have to be kept.
        let mut reached = f64::NEG_INFINITY;
        for row in rows {
            reached = reached.max(progress_at(row));
            let bands = bands_of(lead, row);
            // Most pieces have two steps.
            self.check_count(self.jobs.len() + steps.len() / 2)?;
            reserve(steps, bands.clone().count() + whole.width().div_ceil(run_width))?;
            for number in bands {
                let progress = progress_at(stage.band_rect(number));
                reached = reached.max(progress);
                steps.push(Step {
                    progress,
                    action: Action::MakeBand { stage: lead.stage, number },
                });
            }
            for left in (0..row.width()).step_by(run_width) {
                let rect = row.part(left..row.width().min(left + run_width), 0..row.height());
                let action = Action::HandOver { demand: index, rect };
                steps.push(Step { progress: reached, action });
            }
        }
        Ok(())
    }

    fn add_step(&mut self, action: Action) -> Result<()> {
        match action {
            Action::MakeBand { stage, number } => {
                self.add_bands(self.bands_with_jobs(stage, number..number + 1).collect())
            }
            Action::HandOver { demand, rect } => {
                let links = &self.stages.demand_links[demand];
                let bands = self.bands_taken(links, std::iter::repeat(rect));
                self.add_bands(bands.clone())?;
                let inputs = bands.iter().map(|band| self.made[band]).collect();
                let bytes = self.stages.bytes_of(links, rect);
                self.push(Job { task: Task::Piece { demand, rect }, inputs, bytes }).map(drop)
            }
        }
    }

    /// Adds a job for each of these bands that is new, after those for its inputs. A chain of steps may be
    /// thousands long, so this does not recurse.
    fn add_bands(&mut self, mut to_add: Vec<Band>) -> Result<()> {
        to_add.reverse();
        while let Some(&band @ (index, number)) = to_add.last() {
            let waiting = to_add.len();
            if !self.made.contains_key(&band) {
                let stage = &self.stages.list[index];
                let rect = stage.band_rect(number);
                let taken = self.bands_taken(&stage.links, stage.asked_for(rect));
                to_add.extend(taken.iter().rev().filter(|band| !self.made.contains_key(band)));
                if to_add.len() > waiting {
                    continue;
                }
                let inputs = taken.iter().map(|band| self.made[band]).collect();
                let task = Task::Band { stage: index, rect };
                let job = self.push(Job { task, inputs, bytes: stage.bytes_of(rect) })?;
                self.made.insert(band, job);
            }
            to_add.pop();
        }
        Ok(())
    }

    /// The bands that hold what is asked of each link.
    fn bands_taken(&self, links: &[Link], asked: impl Iterator<Item = Rect>) -> Vec<Band> {
        let of_link = |(link, rect): (&Link, Rect)| {
            self.bands_with_jobs(
                link.stage,
                self.stages.list[link.stage].bands_of(link.read_for(rect)),
            )
        };
        links.iter().zip(asked).flat_map(of_link).collect()
    }

    /// Those of a layer in memory have none.
    fn bands_with_jobs(
        &self,
        stage: usize,
        numbers: Range<i64>,
    ) -> impl Iterator<Item = Band> + use<> {
        let is_in_memory = matches!(self.stages.list[stage].node.source, NodeSource::Memory(_));
        if is_in_memory { 0..0 } else { numbers }.map(move |number| (stage, number))
    }

    /// Fails if this many jobs would take too much memory. A few megabytes are always granted, like those that
    /// the codecs work in.
    fn check_count(&self, jobs: usize) -> Result<()> {
        let limit = self.stages.memory_limit.max(BytesInFlight::default().fixed() as u64);
        within(
            (jobs as u64).saturating_mul(BYTES_PER_JOB as u64),
            limit,
            "bytes for the list of bands",
        )
    }

    fn add_copies(&mut self, demand: usize, part: StoredPart) -> Result<()> {
        let grid = &part.chunks.grid;
        let most = part.reader.batch_for_decoding().unwrap_or(TASK_BYTES as u64);
        let mut start = 0;
        let mut bytes = 0u64;
        for place in 0..grid.count {
            let extent = part.extent(grid.nth_in_file(place, self.demands[demand].upwards));
            bytes = bytes.saturating_add(extent.map_or(0, |extent| extent.end - extent.start));
            if bytes >= most || place + 1 == grid.count {
                let task = Task::Chunks { demand, places: start..place + 1 };
                let bytes = std::mem::take(&mut bytes).try_into().unwrap_or(usize::MAX);
                self.push(Job { task, inputs: JobIndices::new(), bytes })?;
                start = place + 1;
            }
        }
        Ok(())
    }

    fn push(&mut self, job: Job<Task>) -> Result<usize> {
        self.check_count(self.jobs.len())?;
        reserve(&mut self.jobs, 1)?;
        self.jobs.push(job);
        Ok(self.jobs.len() - 1)
    }
}

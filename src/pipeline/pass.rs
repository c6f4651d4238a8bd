//! One pass over the pixels that some recipes demand.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::cost;
use super::heights::MOST_BAND_BYTES;
use super::jobs::{self, Task};
use super::load::Collectors;
use super::readers::{Readers, check_file_lengths};
use super::recipe::Recipe;
use super::run::JobRunner;
use super::stages::{Stages, least_pixel_bytes};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::level::Level;
use crate::base::limits::within;
use crate::base::parallel::schedule::{Job, most_bytes_waiting, run_jobs};
use crate::base::parallel::{self, TASK_BYTES, Threads, lock};
use crate::format::header::{ChannelInfo, LineOrder};
use crate::image::Part;
use crate::pixels::sample::overflow::Overflows;
use crate::read::StoredPart;
use crate::transfer::options::Common;

/// Pixels that a pass is to hand over, piece by piece.
pub(crate) struct Demand<'r> {
    /// Each piece has the same rectangle of all of these, with the types of their nodes.
    pub inputs: Vec<Recipe<'r>>,
    pub level: Level,
    /// It fits the sampling of the inputs.
    pub rect: Rect,
    /// Pieces are multiples of this width and height, counted from the rectangle's corner.
    pub unit: (usize, usize),
    /// About the most that one has, if the unit allows.
    pub piece_bytes: usize,
    /// Whether to go from the bottom up. Demands that share a node follow the first of them.
    pub upwards: bool,
    pub overflows: Arc<Overflows>,
    /// If set, there are no inputs, and the pieces are this part's chunks as they are stored.
    pub copied: Option<StoredPart<'r>>,
}

impl<'r> Demand<'r> {
    /// A rectangle of a level of one or more recipes, in whole rows from the top down, and with the types of
    /// their headers.
    pub fn new(inputs: &[&Recipe<'r>], level: Level, rect: Rect) -> Result<Self> {
        let channels = inputs.iter().flat_map(|input| input.header.channels());
        let cell = ChannelInfo::sampling_cell(channels);
        let rect = rect.grown_to(cell);
        let clamps = inputs.iter().any(|input| input.header.implies_clamping());
        Ok(Self {
            inputs: inputs.iter().map(|input| input.converted()).collect::<Result<_>>()?,
            level,
            rect,
            unit: (rect.width().max(1), cell.1),
            piece_bytes: MOST_BAND_BYTES,
            upwards: false,
            overflows: Arc::new(Overflows::uncounted(clamps)),
            copied: None,
        })
    }

    /// The same in the order in which its first input is stored, so that a stream is read from front to back.
    pub fn in_line_order(self) -> Self {
        Self { upwards: self.inputs[0].header.line_order() == LineOrder::Decreasing, ..self }
    }
}

/// Some of what was demanded.
pub(crate) struct Piece<'a> {
    /// The index of the demand.
    pub demand: usize,
    /// The same rectangle of each of its inputs.
    pub parts: &'a [Part],
    /// If it demands stored chunks instead, their places in the file's order.
    pub chunks: Range<usize>,
}

/// All that is known about a pass before its jobs are listed.
pub(crate) struct Pass<'g, 'r> {
    demands: &'g [Demand<'r>],
    stages: Stages<'g, 'r>,
    readers: Readers<'r>,
    threads: Threads,
    releases_streams: bool,
}

impl<'g, 'r> Pass<'g, 'r> {
    /// It reads the offset tables, and fails if a file cannot hold what its headers declare.
    pub fn new(demands: &'g [Demand<'r>]) -> Result<Self> {
        Self::for_writer(demands, &Common::default())
    }

    /// The same under the options of a writer.
    pub fn for_writer(demands: &'g [Demand<'r>], options: &Common) -> Result<Self> {
        let readers = Readers::of(demands, options.bytes_in_flight);
        demands.iter().flat_map(|demand| demand.copied).try_for_each(StoredPart::check_listed)?;
        let stages = Stages::new(demands, readers.bytes_in_flight, readers.limits.memory)?;
        check_file_lengths(&stages)?;
        cost::check(&stages, demands, &readers.limits)?;
        Ok(Self {
            demands,
            stages,
            readers,
            threads: options.threads.clone(),
            releases_streams: false,
        })
    }

    /// Lets streams forget what the pass has gone past, unless their options keep it.
    pub fn releasing_streams(self, releases_streams: bool) -> Self {
        Self { releases_streams, ..self }
    }

    /// Calls `work` with each piece, on any thread, and then `deliver` with the index of its demand and the
    /// result. Deliveries come in an order that does not depend on the threads, and for each demand from one
    /// end of its rectangle to the other.
    pub fn run<R: Send>(
        self,
        work: impl Fn(&Piece) -> Result<R> + Sync,
        mut deliver: impl FnMut(usize, R) -> Result<()> + Send,
    ) -> Result<()> {
        // Results wait here by job, so that the driver is compiled once, and not for each kind of result.
        let results = Mutex::new(HashMap::new());
        self.drive(
            &|job, piece| work(piece).map(|result| drop(lock(&results).insert(job, result))),
            &mut |job, demand| {
                let result = lock(&results).remove(&job);
                deliver(demand, result.expect("only jobs that are done are delivered"))
            },
        )
    }

    /// The same for a caller who takes each piece's parts themselves, one at a time.
    pub fn run_in_order(
        self,
        mut deliver: impl FnMut(usize, &[Part]) -> Result<()> + Send,
    ) -> Result<()> {
        self.run(|piece| Ok(piece.parts.to_vec()), |demand, parts| deliver(demand, &parts))
    }

    /// Memory for the first input of each of these demands, within the limit.
    pub fn collectors(&self, demands: Range<usize>) -> Result<Collectors> {
        let wanted = self.demands[demands.clone()]
            .iter()
            .map(|demand| (&demand.inputs[0].header, demand.rect));
        let first_stage = self.stages.demand_links[demands].first().map(|links| links[0].stage);
        Collectors::new(wanted, self.readers.limits.memory).map_err(|error| {
            first_stage.into_iter().fold(error, |error, stage| self.stages.error_here(stage, error))
        })
    }

    fn drive(
        self,
        work: &(dyn Fn(usize, &Piece) -> Result<()> + Sync),
        deliver: &mut (dyn FnMut(usize, usize) -> Result<()> + Send),
    ) -> Result<()> {
        let Self { demands, stages, mut readers, threads, releases_streams } = self;
        let jobs = jobs::list(&stages, demands)?;
        let _threads = threads.enter().or_else(|| readers.enter_threads());
        let work_bytes = bytes_of_work(&jobs);
        let workers = parallel::workers(work_bytes / TASK_BYTES);
        let largest = jobs.iter().map(|job| job.bytes).max().unwrap_or(0);
        let budget = readers.bytes_in_flight.for_threads(workers).max(largest.saturating_mul(2));
        check_waiting_bands(&stages, &jobs)?;

        let runner = JobRunner::new(&stages);
        let one_thread = Threads::new(1);
        readers.follow(&stages, demands, &jobs, releases_streams);
        run_jobs(
            &jobs,
            workers,
            budget,
            &|index, bands| {
                // Only a job that is too large for each thread to have one shares its work with the others.
                let is_one_of_many =
                    jobs[index].bytes.saturating_mul(workers) <= budget.min(work_bytes);
                let _threads = is_one_of_many.then(|| one_thread.enter());
                runner.run(index, &jobs[index].task, bands, &|piece| work(index, piece))
            },
            &mut |index| {
                readers.job_is_done(index)?;
                match jobs[index].task {
                    Task::Band { stage, .. } => runner.warn_of_recovered_chunks(index, stage),
                    Task::Piece { demand, .. } | Task::Chunks { demand, .. } => {
                        deliver(index, demand)
                    }
                }
            },
        )?;
        stages.report_overflows(demands);
        Ok(())
    }
}

/// Fails if the bands that wait for later ones would be above the limit, as they can be for an operation that
/// looks far ahead. Only bytes that are certain count, and nothing that depends on the threads.
fn check_waiting_bands(stages: &Stages, jobs: &[Job<Task>]) -> Result<()> {
    let waiting = most_bytes_waiting(jobs, |job| match job.task {
        Task::Band { stage, rect } => {
            rect.area().saturating_mul(least_pixel_bytes(&stages.list[stage].header))
        }
        _ => 0,
    });
    let beyond_budget = waiting.saturating_sub(stages.bytes_in_flight.fixed() as u64);
    within(beyond_budget, stages.memory_limit, "bytes of bands that wait for later ones")
        .map_err(|error| stages.error_here(0, error))
}

/// The bytes that are made or handed over, whichever are more. Copying chunks is not worth a thread.
fn bytes_of_work(jobs: &[Job<Task>]) -> usize {
    let total = |is_counted: fn(&Task) -> bool| {
        let counted = jobs.iter().filter(|job| is_counted(&job.task));
        counted.fold(0, |sum: usize, job| sum.saturating_add(job.bytes))
    };
    total(|task| matches!(task, Task::Band { .. }))
        .max(total(|task| matches!(task, Task::Piece { .. })))
}

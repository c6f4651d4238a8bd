//! The open files of a pass: the options that it takes from them, and what it tells them as it goes.

use std::collections::{HashMap, HashSet};

use super::budget::budgets;
use super::jobs::Task;
use super::pass::Demand;
use super::recipe::{Node, origins};
use super::stages::Stages;
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::parallel::Entered;
use crate::base::parallel::schedule::Job;
use crate::base::progress::{Meter, PlaceInJob};
use crate::read::StoredPart;
use crate::transfer::options::BytesInFlight;

pub(super) struct Readers<'r> {
    list: Vec<OpenFile<'r>>,
    /// The smallest that any of them has.
    pub bytes_in_flight: BytesInFlight,
    pub limits: Limits,
    /// For each job, what it reads.
    reads: Vec<Option<Read>>,
}

struct OpenFile<'r> {
    /// The last of its parts that the pass reads.
    last_part: StoredPart<'r>,
    /// Set if the pass is a band of a longer job.
    place_in_job: Option<PlaceInJob>,
    meter: Meter,
    /// A stream has forgotten the bytes before this.
    released: u64,
}

#[derive(Clone, Copy)]
struct Read {
    file: usize,
    decoded_pixels: usize,
    /// Neither this job nor a later one needs the bytes before this. It is 0 unless they may be released.
    needed_from: u64,
}

impl<'r> Readers<'r> {
    pub fn of(demands: &[Demand<'r>], of_writer: BytesInFlight) -> Self {
        let copied = demands.iter().flat_map(|demand| demand.copied).map(|part| (part, None));
        let origins = origins(demands.iter().flat_map(|demand| &demand.inputs));
        let decoded = origins
            .into_iter()
            .filter_map(Node::selection)
            .map(|selection| (selection.part, selection.place_in_job));
        let mut list = Vec::<OpenFile>::new();
        let mut indices = HashMap::new();
        for (part, place_in_job) in decoded.chain(copied) {
            let index = *indices.entry(address(part)).or_insert(list.len());
            if index == list.len() {
                list.push(OpenFile {
                    last_part: part,
                    place_in_job,
                    meter: Meter::default(),
                    released: 0,
                });
            } else if part.index > list[index].last_part.index {
                list[index].last_part = part;
            }
        }
        let options = list.iter().map(|file| &file.last_part.reader.options);
        let chosen =
            options.clone().map(|options| options.common.bytes_in_flight).chain([of_writer]);
        let of_inputs = budgets(demands.iter().flat_map(|demand| &demand.inputs));
        let limits = options.map(|options| options.limits);
        let limits = limits.chain(of_inputs.map(|budget| *budget.limits)).reduce(Limits::lower);
        Self {
            bytes_in_flight: BytesInFlight(chosen.filter_map(|bytes| bytes.0).min()),
            limits: limits.unwrap_or_default(),
            list,
            reads: Vec::new(),
        }
    }

    /// Puts this thread's work on the threads of the first that has chosen any.
    pub fn enter_threads(&self) -> Option<Entered> {
        self.list.iter().find_map(|file| file.last_part.reader.enter_threads())
    }

    /// Works out what to tell each file after each of these jobs.
    pub fn follow(
        &mut self,
        stages: &Stages,
        demands: &[Demand],
        jobs: &[Job<Task>],
        releases: bool,
    ) {
        let indices: HashMap<_, _> =
            self.list.iter().map(|file| address(file.last_part)).zip(0..).collect();
        // The caller may go on to later parts. A position of 0 keeps all.
        let first_needed = |file: &OpenFile| match releases && file.last_part.can_release() {
            true => file.last_part.first_position_of_later_parts(),
            false => 0,
        };
        let mut needed_from: Vec<u64> = self.list.iter().map(first_needed).collect();
        let mut totals = vec![0usize; self.list.len()];
        let mut read =
            |part: StoredPart, decoded_pixels, chunks: &mut dyn Iterator<Item = usize>| {
                let file = indices[&address(part)];
                if needed_from[file] > 0 {
                    needed_from[file] = needed_from[file].min(part.first_position(chunks));
                }
                totals[file] = totals[file].saturating_add(decoded_pixels);
                Some(Read { file, decoded_pixels, needed_from: needed_from[file] })
            };
        let from_the_last = jobs.iter().rev().map(|job| match job.task {
            Task::Band { stage, rect } => {
                let (part, grid) = stages.list[stage].stored()?;
                let pixels = grid.window.intersection(rect).unwrap_or_default().area();
                read(part, pixels, &mut grid.touched_by(rect))
            }
            Task::Chunks { demand, ref places } => {
                let part = demands[demand].copied?;
                let index_at = |place| part.chunks.grid.nth_in_file(place, demands[demand].upwards);
                read(part, 0, &mut places.clone().map(index_at))
            }
            Task::Piece { .. } => None,
        });
        self.reads = from_the_last.collect();
        self.reads.reverse();
        for (file, total) in self.list.iter_mut().zip(totals) {
            let progress = &file.last_part.reader.options.common.progress;
            file.meter = file.place_in_job.unwrap_or(PlaceInJob::alone(total)).meter(progress);
        }
    }

    /// Reports the progress, which may cancel the pass, and lets a stream forget what no later job needs.
    pub fn job_is_done(&mut self, job: usize) -> Result<()> {
        let Some(read) = self.reads[job] else { return Ok(()) };
        let file = &mut self.list[read.file];
        // Each release moves the bytes that are kept, so it waits for many. A small file is never forgotten.
        let enough = self.bytes_in_flight.fixed() as u64 / 4;
        if read.needed_from.saturating_sub(file.released) > enough {
            file.last_part.reader.input.release(read.needed_from);
            file.released = read.needed_from;
        }
        if read.decoded_pixels > 0 { file.meter.advance(read.decoded_pixels) } else { Ok(()) }
    }
}

/// Fails if a file is far too short for all that is to be decoded of it. The list of jobs grows with the sizes
/// that headers declare, so a few bytes could otherwise ask for a vast one.
pub(super) fn check_file_lengths(stages: &Stages) -> Result<()> {
    /// Every codec is granted this ratio, so that a stream is not read far ahead.
    const LEAST_RATIO: u64 = 1024;
    let mut counted = HashSet::new();
    let mut least_lengths = HashMap::<_, u64>::new();
    for stage in &stages.list {
        let Some((part, grid)) = stage.stored() else { continue };
        if part.reader.options.recover || !counted.insert((address(part), part.index, grid.level)) {
            continue;
        }
        let decoded = grid.window.intersection(stage.area).unwrap_or_default();
        let ratio = part.header.compression().max_ratio().max(LEAST_RATIO);
        let least = least_lengths.entry(address(part)).or_default();
        *least = least.saturating_add(part.raw_size_of(decoded) / ratio);
        part.check_file_length(*least)?;
    }
    Ok(())
}

/// What tells one reader from another.
pub(super) fn address(part: StoredPart) -> usize {
    std::ptr::from_ref(part.reader).addr()
}

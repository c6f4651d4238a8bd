//! Doing one job of a pass: decoding a band, having an operation fill one, or handing a piece over.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::jobs::Task;
use super::pass::Piece;
use super::recipe::NodeSource;
use super::stages::{Link, Stage, Stages, least_pixel_bytes};
use super::{Inputs, Output};
use crate::base::error::Result;
use crate::base::geometry::Rect;
use crate::base::limits::within;
use crate::base::parallel::lock;
use crate::format::header::Header;
use crate::image::assemble::assemble;
use crate::image::{Part, Spares};
use crate::read::Failures;

/// What the threads of a pass share.
pub(super) struct JobRunner<'a, 'g, 'r> {
    stages: &'a Stages<'g, 'r>,
    /// The chunks that recovery has replaced, by job, until that is delivered.
    failures: Mutex<HashMap<usize, Failures>>,
    spares: Spares,
}

impl<'a, 'g, 'r> JobRunner<'a, 'g, 'r> {
    pub fn new(stages: &'a Stages<'g, 'r>) -> Self {
        Self { stages, failures: Mutex::default(), spares: Spares::recycling() }
    }

    /// Does a job with the bands that are its inputs. It returns the band that it makes, if any.
    pub fn run(
        &self,
        job: usize,
        task: &Task,
        bands: Vec<Arc<Part>>,
        hand_over: &dyn Fn(&Piece) -> Result<()>,
    ) -> Result<Option<Arc<Part>>> {
        match *task {
            Task::Band { stage, rect } => {
                return self.make_band(job, stage, rect, bands).map(|band| Some(band.into()));
            }
            Task::Piece { demand, rect } => {
                let links = &self.stages.demand_links[demand];
                let inputs = self.gather(links, std::iter::repeat(rect), bands)?;
                let parts: Vec<_> =
                    inputs.bands.into_iter().flatten().map(|(part, _)| part).collect();
                hand_over(&Piece { demand, parts: &parts, chunks: 0..0 })?;
                parts.into_iter().for_each(|part| self.spares.take_back(part));
            }
            Task::Chunks { demand, ref places } => {
                hand_over(&Piece { demand, parts: &[], chunks: places.clone() })?;
            }
        }
        Ok(None)
    }

    fn make_band(
        &self,
        job: usize,
        index: usize,
        rect: Rect,
        bands: Vec<Arc<Part>>,
    ) -> Result<Part> {
        let stage = &self.stages.list[index];
        match &stage.node.source {
            NodeSource::File(selection) => {
                let failures = Mutex::default();
                let mut selection = selection.clone().level_unless_full(stage.level).region(rect);
                selection.part.failures_of_pass = Some(&failures);
                let band = selection.channels(stage.header.channel_names()).read_band(&self.spares);
                let failures = std::mem::take(&mut *lock(&failures));
                if !failures.is_empty() {
                    lock(&self.failures).insert(job, failures);
                }
                band
            }
            NodeSource::Operation(operation, _) => {
                let mut inputs = self.gather(&stage.links, stage.asked_for(rect), bands)?;
                self.check_memory(index, rect, &stage.header)?;
                let mut output = Output::new(
                    stage.header.for_cut(rect)?,
                    &self.spares,
                    &stage.overflows,
                    self.stages.memory_limit,
                );
                operation.fill(&mut inputs, &mut output)?;
                inputs
                    .bands
                    .into_iter()
                    .flatten()
                    .for_each(|(part, _)| self.spares.take_back(part));
                output.finish()
            }
            NodeSource::Memory(_) => unreachable!("a layer in memory has no jobs"),
        }
    }

    /// Assembles what was asked of each link from a job's bands. Those are dropped, so that whoever gets the
    /// last share of their memory can change it in place.
    fn gather(
        &self,
        links: &[Link],
        asked: impl Iterator<Item = Rect>,
        bands: Vec<Arc<Part>>,
    ) -> Result<Inputs> {
        let mut rest = &bands[..];
        let mut inputs = Inputs { bands: Vec::with_capacity(links.len()) };
        for (link, rect) in links.iter().zip(asked) {
            let (Some(header), Some(fitted)) = (&link.header, link.fitted(rect)) else {
                inputs.bands.push(None);
                continue;
            };
            let stage: &Stage = &self.stages.list[link.stage];
            let sources = match &stage.node.source {
                NodeSource::Memory(part) => vec![(part, stage.level_index, stage.window)],
                _ => {
                    let count = stage.bands_of(link.read_for(rect)).count();
                    let own = rest.split_off(..count).expect("the job lists these bands");
                    own.iter().map(|band| (&**band, 0, band.header().data_window())).collect()
                }
            };
            // Padding is not backed by a file, so nothing else has checked its size.
            if !link.kept.contains(fitted) {
                self.check_memory(link.stage, fitted, header)?;
            }
            let part = assemble(header.for_cut(fitted)?, link.kept, &sources, &self.spares)?;
            inputs.bands.push(Some((part, rect)));
        }
        bands.into_iter().filter_map(Arc::into_inner).for_each(|band| self.spares.take_back(band));
        Ok(inputs)
    }

    fn check_memory(&self, stage: usize, rect: Rect, header: &Header) -> Result<()> {
        let bytes = rect.wide_area().saturating_mul(least_pixel_bytes(header) as u64);
        within(bytes, self.stages.memory_limit, "bytes of pixels")
            .map_err(|error| self.stages.error_here(stage, error))
    }

    /// Called as each job is delivered, so that the warnings have an order that does not depend on the threads.
    pub fn warn_of_recovered_chunks(&self, job: usize, stage: usize) -> Result<()> {
        let Some(failures) = lock(&self.failures).remove(&job) else { return Ok(()) };
        let (part, _) = self.stages.list[stage].stored().expect("only files have chunks");
        failures.into_iter().try_for_each(|(chunk, error)| part.recover_or_fail(chunk, error))
    }
}

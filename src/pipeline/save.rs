//! Passes that end in files.

use std::collections::HashMap;
use std::sync::Arc;

use super::levels::all_levels;
use super::pass::{Demand, Pass, Piece};
use super::recipe::{Node, Recipe, origins};
use super::{PlannedPart, Rewrite};
use crate::base::error::{Error, Result, error, listing};
use crate::base::geometry::{Rect, common_multiple};
use crate::base::level::Level;
use crate::base::limits::{Allowance, Limits};
use crate::base::parallel::{Pool, TASK_BYTES};
use crate::base::progress::Meter;
use crate::base::warning::{Warning, WarningKind, Warnings};
use crate::format::header::encode::check_copies;
use crate::format::header::{Header, LineOrder};
use crate::image::Part;
use crate::image::save::{converted, deep_source};
use crate::io::Sink;
use crate::pixels::sample::overflow::Overflows;
use crate::transfer::options::WriteOptions;
use crate::write::Writer;
use crate::write::encode::ChunkPixels;
use crate::write::runs::{ChunkRun, RunWriter};
use crate::write::task::Encoder;

/// More files than this take more than one pass. A process may be allowed only a hundred or so open files.
const MOST_OPEN_FILES: usize = 64;

impl<'r> Rewrite<'r> {
    /// Writes the file. The sink may be the path of a source.
    ///
    /// # Errors
    /// If a chunk cannot be read, an operation fails, the parts cannot share a file, or the sink fails.
    pub fn write<'s>(&self, sink: impl Into<Sink<'s>>) -> Result<()> {
        self.write_with(sink, &WriteOptions::new()).map(drop)
    }

    /// The same with options. It returns the writer's warnings; each reader keeps its own.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    pub fn write_with<'s>(
        &self,
        sink: impl Into<Sink<'s>>,
        options: &WriteOptions,
    ) -> Result<Vec<Warning>> {
        Self::write_many([(self.clone(), sink)], options)
    }

    /// Writes several files. Those whose pixels come from the same parts of one plan are written in one pass, so
    /// that these are decoded and made once. A pass takes up to 64 files, but a pipe or a device has its own.
    ///
    /// ```
    /// use exrkit::{Reader, Rewrite, WriteOptions};
    ///
    /// let reader = Reader::open("test-images/passes.exr")?;
    /// let mut groups = Rewrite::new(&reader);
    /// groups.split_groups()?;
    /// let mut files = vec![Vec::new(); groups.headers().len()];
    /// let plans = (0..files.len()).flat_map(|index| groups.part(index));
    /// Rewrite::write_many(plans.zip(&mut files), &WriteOptions::new())?;
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`write`](Self::write). The message names the files that are complete, and all other paths are as
    /// they were. Two sinks that lead to one file are refused before any is written.
    pub fn write_many<'s>(
        files: impl IntoIterator<Item = (Self, impl Into<Sink<'s>>)>,
        options: &WriteOptions,
    ) -> Result<Vec<Warning>> {
        save(files.into_iter().map(|(plan, sink)| (plan, sink.into())).collect(), options)
    }

    /// Warns of what writing does that nobody has asked for: dropping or remaking levels, and using a lossy codec.
    pub(crate) fn warn_of_losses(&self, warnings: &mut Warnings) -> Result<()> {
        for (index, part) in self.parts.iter().enumerate() {
            let label = part.recipe.header.label(index);
            if let Some(surprise) = part.surprise_in_levels() {
                warnings.advise(WarningKind::Levels, format_args!("{label}: {surprise}"));
            }
            let Some(channel) = part.degraded_unasked() else { continue };
            let codec = part.recipe.header.compression();
            let message = format_args!(
                "{label}: {codec} may lose more of channels such as {:?} as they are compressed again; \
                 name a codec (--compression, or `set_compression`) to avoid or accept that",
                channel.name
            );
            warnings.add(WarningKind::Lossy, message).map_err(Error::into_argument_error)?;
        }
        Ok(())
    }
}

fn save(files: Vec<(Rewrite, Sink)>, options: &WriteOptions) -> Result<Vec<Warning>> {
    check_distinct(files.iter().map(|(_, sink)| sink))?;
    let of_sources = files.iter().filter_map(|(plan, _)| plan.limits_of_sources());
    let limits = of_sources.fold(options.limits, Limits::lower);
    check_copies(files.iter().map(|(plan, _)| plan.planned()), &limits)?;
    let headers = files.iter().flat_map(|(plan, _)| plan.planned());
    let pixels = headers.flat_map(Header::levels).map(|(_, window)| window.area());
    // The writers share the codecs' memory, which is kept for each thread and not for each file.
    let scratch = options.common.scratch.clone().unwrap_or_default();
    let mut job = Saving {
        options: options.clone().scratch(scratch).limits(limits),
        allowance: limits.for_output(),
        meter: Meter::new(&options.common.progress, pixels),
        warnings: Vec::new(),
        complete: Vec::new(),
    };
    let passes = into_passes(files);
    let releases_streams = reads_streams_once(&passes);
    match passes.into_iter().try_for_each(|files| job.save_in_one_pass(files, releases_streams)) {
        Ok(()) => Ok(job.warnings),
        Err(error) if job.complete.is_empty() => Err(error),
        Err(error) => Err(error.advise(&format!("complete are {}", listing(job.complete)))),
    }
}

/// Fails if one file would replace another of the same job.
fn check_distinct<'a, 's: 'a>(sinks: impl ExactSizeIterator<Item = &'a Sink<'s>>) -> Result<()> {
    let is_one_of_many = sinks.len() > 1;
    let mut taken = HashMap::new();
    for sink in sinks.filter(|_| is_one_of_many) {
        if let Some(earlier) = sink.destination().and_then(|path| taken.insert(path, sink)) {
            let [earlier, later] = [earlier, sink].map(Sink::name);
            return Err(error!(Argument, "{earlier} and {later} are the same file"));
        }
    }
    Ok(())
}

/// Whether the parts of streams are taken one after another, and each as it is stored. Only then do they forget
/// what has been read. Programs rely on any other plan leaving a stream whole, even without `keep_stream`.
fn reads_streams_once(passes: &[Vec<(Rewrite, Sink)>]) -> bool {
    let mut recipes = passes.iter().flatten().flat_map(|(plan, _)| plan.recipes());
    let selections = recipes
        .clone()
        .flat_map(|recipe| origins([recipe].into_iter()))
        .filter_map(Node::selection);
    let parts =
        selections.map(|selection| selection.part).filter(|part| part.reader.input.is_stream());
    parts.map(|part| part.index).is_sorted_by(|a, b| a < b) && recipes.all(Recipe::has_its_levels)
}

/// Puts the files together that take decoded pixels from the same part or layer.
fn into_passes<'r, 's>(files: Vec<(Rewrite<'r>, Sink<'s>)>) -> Vec<Vec<(Rewrite<'r>, Sink<'s>)>> {
    let mut passes: Vec<Vec<_>> = Vec::new();
    let mut pass_of_origin = HashMap::new();
    for (plan, sink) in files {
        // Opening a pipe waits for its reader, who may be waiting for an earlier file.
        let can_share = !sink.is_pipe_or_device();
        let decoded = plan.parts.iter().filter(|part| can_share && part.copied().is_none());
        let origins = origins(decoded.map(|part| &part.recipe));
        let origins: Vec<usize> =
            origins.into_iter().map(|node| std::ptr::from_ref(node).addr()).collect();
        let mut earlier = origins.iter().filter_map(|origin| pass_of_origin.get(origin).copied());
        let index = earlier
            .find(|&index: &usize| passes[index].len() < MOST_OPEN_FILES)
            .unwrap_or(passes.len());
        pass_of_origin.extend(origins.into_iter().map(|origin| (origin, index)));
        passes.resize_with(passes.len().max(index + 1), Vec::new);
        passes[index].push((plan, sink));
    }
    passes
}

/// Where the pieces of a demand go, by their indices.
#[derive(Clone, Copy)]
struct Destination {
    file: usize,
    part: usize,
    level: usize,
}

/// What the passes of one call share.
struct Saving {
    options: WriteOptions,
    allowance: Arc<Allowance>,
    meter: Meter,
    warnings: Vec<Warning>,
    /// The paths that have been written.
    complete: Vec<String>,
}

impl Saving {
    fn save_in_one_pass(
        &mut self,
        files: Vec<(Rewrite, Sink)>,
        releases_streams: bool,
    ) -> Result<()> {
        let Self { options, allowance, meter, .. } = self;
        let mut demands = Vec::new();
        let mut destinations = Vec::new();
        let mut overflows = vec![Vec::new(); files.len()];
        for (file, (plan, _)) in files.iter().enumerate() {
            for (part, planned) in plan.parts.iter().enumerate() {
                let header = &planned.recipe.header;
                let counts = Arc::new(Overflows::new(options.clamp || header.implies_clamping()));
                let levels = demands_of(planned, &counts)
                    .map_err(|error| planned.recipe.error_here(error, part))?;
                destinations.extend((0..levels.len()).map(|level| Destination {
                    file,
                    part,
                    level,
                }));
                demands.extend(levels);
                overflows[file].push(counts);
            }
        }
        // This checks the sources, so it comes before a writer allocates tables for what they declare.
        let pass = Pass::for_writer(&demands, &options.common)?.releasing_streams(releases_streams);

        let names: Vec<_> = files.iter().map(|(_, sink)| sink.name()).collect();
        let mut warnings = Vec::new();
        let mut writers = Vec::new();
        for ((plan, sink), overflows) in files.into_iter().zip(&overflows) {
            warnings.push(warnings_of_loss(&plan, &sink, options)?);
            writers.push(RunWriter::new(start_writer(&plan, sink, options, allowance)?, overflows));
        }
        let encoders: Vec<_> = writers.iter().map(RunWriter::encoder).collect();
        let spare_runs = Pool::<ChunkRun>::default();
        pass.run(
            |piece| {
                let to = destinations[piece.demand];
                let mut run = spare_runs.take();
                make_chunks(&mut run, &encoders[to.file], to, &demands[piece.demand], piece)
                    .map(|()| run)
            },
            |demand, mut run| {
                let pixels = writers[destinations[demand].file].append(&mut run)?;
                spare_runs.put(run);
                meter.advance(pixels)
            },
        )?;
        for ((writer, of_loss), name) in writers.into_iter().zip(warnings).zip(names) {
            self.warnings.extend(of_loss.into_iter().chain(writer.finish()?));
            self.complete.extend((!name.is_empty()).then_some(name));
        }
        Ok(())
    }
}

/// A demand for each level of a part, or one for all its chunks as they are.
fn demands_of<'r>(part: &PlannedPart<'r>, overflows: &Arc<Overflows>) -> Result<Vec<Demand<'r>>> {
    let header = &part.recipe.header;
    let (chunk_width, chunk_height) = header.chunk_size();
    let copied = part.copied();
    let demand = |inputs, level, rect: Rect| Demand {
        inputs,
        level,
        rect,
        unit: (chunk_width, common_multiple(chunk_height, header.sampling_cell().1)),
        piece_bytes: TASK_BYTES,
        upwards: header.line_order() == LineOrder::Decreasing,
        overflows: overflows.clone(),
        copied,
    };
    if copied.is_some() {
        return Ok(vec![demand(Vec::new(), Level::FULL, Rect::default())]);
    }
    // The encoder converts the types. So new levels are made before those are narrowed, and a sun that is
    // clamped still gives them all its light.
    let recipe = part.recipe.unconverted()?;
    if recipe.has_its_levels() {
        return Ok(header
            .levels()
            .map(|(level, rect)| demand(vec![recipe.clone()], level, rect))
            .collect());
    }
    let levels =
        all_levels(header, recipe, |shrink, larger| Recipe::of_operation(shrink, [larger]))?;
    let windows = header.levels().map(|(_, window)| window);
    Ok(levels
        .into_iter()
        .zip(windows)
        .map(|(level, rect)| demand(vec![level], Level::FULL, rect))
        .collect())
}

fn warnings_of_loss(plan: &Rewrite, sink: &Sink, options: &WriteOptions) -> Result<Vec<Warning>> {
    let mut warnings =
        Warnings { list: Vec::new(), strict: options.common.strict, place: sink.name() };
    plan.warn_of_losses(&mut warnings).map_err(|error| error.in_file(&sink.name()))?;
    Ok(warnings.list)
}

fn start_writer<'s>(
    plan: &Rewrite,
    sink: Sink<'s>,
    options: &WriteOptions,
    allowance: &Arc<Allowance>,
) -> Result<Writer<'s>> {
    let is_copied = |index: usize| plan.parts[index].copied().is_some();
    let mut headers: Vec<_> = plan.headers().cloned().collect();
    for (_, header) in headers.iter_mut().enumerate().filter(|&(index, _)| !is_copied(index)) {
        header.outdate_if_lossy();
    }
    Writer::start(sink, headers, &is_copied, options, allowance.clone())
}

fn make_chunks(
    run: &mut ChunkRun,
    encoder: &Encoder,
    to: Destination,
    demand: &Demand,
    piece: &Piece,
) -> Result<()> {
    let format = &encoder.formats[to.part];
    match (demand.copied, piece.parts) {
        (Some(source), _) => {
            run.restart(to.part, piece.chunks.start);
            source.in_batches(
                source.reader.batch_for_copying(),
                piece.chunks.clone(),
                |place| std::iter::once(format.nth_in_file(place)),
                |source, places| {
                    places.map(|place| format.nth_in_file(place)).try_for_each(|index| {
                        let leader = |sizes, out: &mut _| format.write_leader(index, sizes, out);
                        run.push(|out| source.append_chunk(index, out, leader).map(drop))
                    })
                },
            )
        }
        (None, [Part::Flat(layer)]) => {
            let rect = layer.rect();
            let planes: Vec<_> =
                layer.channels().iter().map(|channel| channel.as_source(rect)).collect();
            run.encode(encoder, (to.part, to.level), rect, || ChunkPixels::Flat(&planes))
        }
        (None, [Part::Deep(layer)]) => {
            let channels = converted(layer, format)?;
            let source = deep_source(layer, &channels);
            run.encode(encoder, (to.part, to.level), layer.rect(), || ChunkPixels::Deep(&source))
        }
        _ => unreachable!("each demand has one input"),
    }
}

//! `info`: what each of several files holds.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use exrkit::{ChannelInfo, Header, PartSize, Rewrite, SampleType, Statistics, Value};

use crate::action::{Action, Outcome, Paths, Visits};
use crate::console::printable;
use crate::error::Result;
use crate::facts::{PartFacts, gather_facts};
use crate::flags::part_index;
use crate::input::ExrFile;
use crate::job::Job;
use crate::json;
use crate::summary::Summary;

/// Shows parts, windows, codecs, channels and attributes, or sums up a sequence
#[derive(Args)]
#[command(after_help = "\
Examples:
  exrkit info --stats render.exr
  exrkit info renders/")]
pub struct Info {
    /// Files, patterns such as shot.####.exr, or folders
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Reads the pixels, and adds ranges, means and counts of NaN and infinity
    #[arg(long)]
    stats: bool,
    /// Prints one line of JSON per file
    #[arg(long)]
    json: bool,
    /// Shows only this part
    #[arg(long, value_name = "NAME|INDEX")]
    part: Option<String>,
}

impl Action for Info {
    fn paths(&self) -> Paths<'_> {
        Paths::each_of(&self.files)
    }

    fn visits(&self) -> Visits {
        if self.stats || self.json || self.part.is_some() { Visits::Frames } else { Visits::Once }
    }

    fn run(&self, job: &Job) -> Result<Outcome> {
        let typed = job.first_input();
        if let (Some(frames), None) = (&job.batch.frames, job.frame) {
            let summary = Summary::of(job, typed, frames);
            job.log.report(summary.to_text(&job.path(typed), frames)?);
            return Ok(Outcome::success_if(summary.is_readable()));
        }
        match self.describe(job, typed) {
            Ok(text) => job.log.report(text),
            Err(error) => {
                job.log.message("error", &error);
                if self.json {
                    job.log.report(json::failure(&job.path(typed), &error.to_string()));
                }
                return Ok(Outcome::Failure);
            }
        }
        Ok(Outcome::Success)
    }
}

impl Info {
    fn describe(&self, job: &Job, typed: &Path) -> Result<String> {
        let input = ExrFile::open(job, typed, &job.read_options_with_bar())?;
        let path = job.path(typed);
        let only_part =
            self.part.as_ref().map(|part| part_index(&Rewrite::new(&input), part)).transpose()?;
        let parts = gather_facts(job, &input, only_part, self.stats)?;
        let size_errors = parts.iter().filter_map(|part| part.size.as_ref().err());
        if self.json {
            // Once taken, the warnings no longer go to standard error when the input is dropped.
            let warnings = input.take_warnings().into_iter().map(|warning| warning.to_string());
            Ok(json::file(&path, &parts, warnings.chain(size_errors.map(ToString::to_string))))
        } else {
            size_errors.for_each(|error| job.log.message("warning", error));
            describe_parts(&path, &parts)
        }
    }
}

/// Longer values are cut short, so that an embedded manifest or script does not bury the rest.
const MAX_VALUE_CHARS: usize = 200;

/// The attributes that the summary shows in other forms.
const SUMMARISED: [&str; 9] = [
    "channels",
    "compression",
    "dataWindow",
    "displayWindow",
    "lineOrder",
    "name",
    "type",
    "chunkCount",
    "tiles",
];

fn describe_parts(path: &Path, parts: &[PartFacts]) -> Result<String> {
    let mut out = format!("{}\n", printable(path));
    for PartFacts { index, header, size, statistics } in parts {
        let name = header.name().map(|name| format!(" {name:?}")).unwrap_or_default();
        let storage =
            header.tiles().map_or("scan lines".into(), |tiles| format!("tiles of {tiles}"));
        let deep = if header.is_deep() { "deep " } else { "" };
        let order = Value::LineOrder(header.line_order());
        writeln!(out, "  part {index}{name}: {deep}{storage}, {order} order")?;
        writeln!(out, "    data window     {}", header.data_window())?;
        writeln!(out, "    display window  {}", header.display_window())?;
        let ratio = size.as_ref().map(|&PartSize { stored, raw, .. }| {
            format!(", {stored} bytes, {:.2} to 1", raw as f64 / stored.max(1) as f64)
        });
        writeln!(out, "    compression     {}{}", header.compression(), ratio.unwrap_or_default())?;
        writeln!(out, "    channels")?;
        match statistics {
            Some(statistics) => write_statistics(&mut out, header.channels(), statistics)?,
            None => write_groups(&mut out, header)?,
        }
        writeln!(out, "    attributes")?;
        write_attributes(&mut out, header)?;
    }
    Ok(out)
}

fn write_attributes(out: &mut String, header: &Header) -> std::fmt::Result {
    for attribute in header.attributes() {
        let name = attribute.name();
        if SUMMARISED.iter().any(|summarised| name == summarised) {
            continue;
        }
        let value = attribute.value().to_string();
        write!(out, "      {name} ({}): {value:.MAX_VALUE_CHARS$}", attribute.type_name())?;
        if value.chars().nth(MAX_VALUE_CHARS).is_some() {
            write!(out, "… ({} bytes)", attribute.as_bytes().len())?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Such as `f16`, or `f16, every 2 x 2` for a subsampled channel.
fn sample_format(channel: &ChannelInfo) -> String {
    match channel.sampling() {
        (1, 1) => channel.sample_type().to_string(),
        (x, y) => format!("{}, every {x} x {y}", channel.sample_type()),
    }
}

/// A line per group, such as `diffuse: B G R (f16) colour, depth (f32) depth`.
fn write_groups(out: &mut String, header: &Header) -> std::fmt::Result {
    // The channels' names by group, and within it by format and role.
    let mut groups = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for (channel, meaning) in header.channels().iter().zip(header.meanings()) {
        let kinds = groups.entry(channel.group()).or_default();
        let names = kinds.entry((sample_format(channel), meaning.role().to_string())).or_default();
        names.push(channel.base_name().to_string());
    }
    for (group, kinds) in groups {
        let kinds: Vec<_> = kinds
            .into_iter()
            .map(|((format, role), names)| format!("{} ({format}) {role}", names.join(" ")))
            .collect();
        let colon = if group == "" { "" } else { ": " };
        writeln!(out, "      {group}{colon}{}", kinds.join(", "))?;
    }
    Ok(())
}

fn write_statistics(
    out: &mut String,
    channels: &[ChannelInfo],
    statistics: &[Statistics],
) -> std::fmt::Result {
    let name_width = channels
        .iter()
        .map(|channel| channel.name().to_string().chars().count())
        .max()
        .unwrap_or(0);
    for (channel, statistics) in channels.iter().zip(statistics) {
        let integers = channel.sample_type() == SampleType::U32;
        let show = |value: Option<f64>| match value {
            None => "-".into(),
            Some(value) if integers => format!("{value:.0}"),
            // As an f64, it would print more digits than a sample has.
            Some(value) => format!("{:?}", value as f32),
        };
        let [min, max, mean] = [statistics.min(), statistics.max(), statistics.mean()].map(show);
        let name = channel.name();
        let nans = statistics.nan_count();
        let infinities = statistics.infinity_count();
        writeln!(
            out,
            "      {name:name_width$} ({}): min {min}, max {max}, mean {mean}, {nans} NaN, {infinities} infinite",
            sample_format(channel)
        )?;
    }
    Ok(())
}

//! `info`: what each of several files holds.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use exrkit::{ChannelInfo, Header, PartSize, Statistics, Value};

use crate::action::{Action, Paths};
use crate::console::{print, say, shown};
use crate::error::Result;
use crate::facts::{Facts, facts};
use crate::job::Job;
use crate::json;

/// Shows parts, windows, codecs, channels and attributes
#[derive(Args)]
#[command(after_help = "\
Example:
  exrkit info --stats render.exr")]
pub struct Info {
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Reads the pixels, and adds ranges, means and counts of NaN and infinity
    #[arg(long)]
    stats: bool,
    /// Prints one line of JSON per file
    #[arg(long)]
    json: bool,
}

impl Action for Info {
    fn paths(&self) -> Paths<'_> {
        Paths::reading(&self.files)
    }

    fn run(&self, job: &Job) -> Result<bool> {
        let describe = |pattern: &Path| {
            let (input, path) =
                (job.open(pattern, &job.read_options_with_bar(pattern))?, job.path(pattern));
            let parts = facts(job, &input, self.stats)?;
            let broken = parts.iter().filter_map(|part| part.size.as_ref().err());
            if self.json {
                let warnings = input.take_warnings().into_iter().map(|warning| warning.to_string());
                Ok(json::file(&path, &parts, warnings.chain(broken.map(ToString::to_string))))
            } else {
                broken.for_each(|error| say("warning", error));
                summary(&path, &parts)
            }
        };
        let mut all = true;
        for pattern in &self.files {
            match describe(pattern) {
                Ok(text) => print(&text)?,
                Err(error) => {
                    all = false;
                    say("error", &error);
                    if self.json {
                        print(&json::failure(&job.path(pattern), &error.to_string()))?;
                    }
                }
            }
        }
        Ok(all)
    }
}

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

fn summary(path: &Path, parts: &[Facts]) -> Result<String> {
    let mut out = format!("{}\n", shown(path));
    for (index, Facts { header, size, statistics }) in parts.iter().enumerate() {
        let name = header.name().map(|name| format!(" {name:?}")).unwrap_or_default();
        let storage =
            header.tiles().map_or("scan lines".into(), |tiles| format!("tiles of {tiles}"));
        let (deep, order) =
            (if header.is_deep() { "deep " } else { "" }, Value::LineOrder(header.line_order()));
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
        for attribute in
            header.attributes().filter(|found| !SUMMARISED.iter().any(|name| found.name() == name))
        {
            let value = attribute.value().to_string();
            let more = if value.chars().nth(200).is_some() {
                format!("… ({} bytes)", attribute.as_bytes().len())
            } else {
                String::new()
            };
            writeln!(
                out,
                "      {} ({}): {value:.200}{more}",
                attribute.name(),
                attribute.type_name()
            )?;
        }
    }
    Ok(out)
}

fn kind(channel: &ChannelInfo) -> String {
    match channel.sampling() {
        (1, 1) => channel.sample_type().to_string(),
        (x, y) => format!("{}, every {x} x {y}", channel.sample_type()),
    }
}

/// A line per group, such as `diffuse: B G R (f16) colour, depth (f32) depth`.
fn write_groups(out: &mut String, header: &Header) -> std::fmt::Result {
    let mut groups = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for (channel, meaning) in header.channels().iter().zip(header.meanings()) {
        let kinds = groups.entry(channel.group()).or_default();
        let names = kinds.entry((kind(channel), meaning.role().to_string())).or_default();
        names.push(channel.base_name().to_string());
    }
    groups.into_iter().try_for_each(|(group, kinds)| {
        let kinds: Vec<_> = kinds
            .into_iter()
            .map(|((kind, role), names)| format!("{} ({kind}) {role}", names.join(" ")))
            .collect();
        writeln!(out, "      {group}{}{}", if group == "" { "" } else { ": " }, kinds.join(", "))
    })
}

fn write_statistics(
    out: &mut String,
    channels: &[ChannelInfo],
    statistics: &[Statistics],
) -> std::fmt::Result {
    let width = channels
        .iter()
        .map(|channel| channel.name().to_string().chars().count())
        .max()
        .unwrap_or(0);
    for (channel, found) in channels.iter().zip(statistics) {
        let integers = channel.sample_type() == exrkit::SampleType::U32;
        let show = |value: Option<f64>| {
            value.map_or("-".into(), |value| {
                if integers { format!("{value:.0}") } else { format!("{:?}", value as f32) }
            })
        };
        let [min, max, mean] = [found.min(), found.max(), found.mean()].map(show);
        let (name, nans, infinities) = (channel.name(), found.nan_count(), found.infinity_count());
        writeln!(
            out,
            "      {name:width$} ({}): min {min}, max {max}, mean {mean}, {nans} NaN, {infinities} infinite",
            kind(channel)
        )?;
    }
    Ok(())
}

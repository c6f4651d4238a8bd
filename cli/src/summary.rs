//! A sequence in a few lines, for `info`. It reads only the headers.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::path::Path;

use exrkit::{Header, Rect};
use indicatif::HumanBytes;

use crate::console::printable;
use crate::error::Result;
use crate::input::ExrFile;
use crate::job::Job;
use crate::sequence::frames::Frames;
use crate::sequence::layout::{Census, Layout, list};

/// What the frames have shown so far.
#[derive(Default)]
pub struct Summary {
    census: Census,
    bytes: u64,
    data_windows: HashSet<Rect>,
    codecs: BTreeSet<String>,
    unreadable: Vec<i32>,
}

impl Summary {
    /// The error of each frame that cannot be read goes to the log.
    pub fn of(job: &Job, typed: &Path, frames: &Frames) -> Self {
        let mut summary = Self::default();
        for (done, frame) in frames.iter().enumerate() {
            let job = &Job { frame: Some(frame), ..*job };
            summary.bytes += job.path(typed).metadata().map_or(0, |found| found.len());
            match ExrFile::open(job, typed, &job.read_options()) {
                Ok(file) => summary.add(frame, file.headers()),
                Err(error) => {
                    job.log.message("error", error);
                    summary.unreadable.push(frame);
                }
            }
            job.progress.reach(done as f64 / frames.len() as f64);
        }
        summary
    }

    fn add(&mut self, frame: i32, headers: &[Header]) {
        self.census.add(frame, Layout::of(headers));
        self.data_windows.extend(headers.iter().map(Header::data_window));
        self.codecs.extend(headers.iter().map(|header| header.compression().to_string()));
    }

    pub fn is_readable(&self) -> bool {
        self.unreadable.is_empty()
    }

    pub fn to_text(&self, pattern: &Path, frames: &Frames) -> Result<String> {
        let mut lines =
            vec![("frames", format!("{frames} ({}, {})", frames.len(), HumanBytes(self.bytes)))];
        let unreadable: Frames = self.unreadable.iter().copied().collect();
        for (label, frames) in [("missing", frames.gaps()), ("unreadable", unreadable)] {
            lines.extend((!frames.is_empty()).then(|| (label, frames.to_string())));
        }
        if let [(usual, _), others @ ..] = &self.census.layouts()[..] {
            let around = self.data_windows.iter().fold(Rect::default(), |all, &own| all.union(own));
            let varies = if self.data_windows.len() > 1 { "varies within " } else { "" };
            lines.push(("data window", format!("{varies}{around}")));
            lines.push(("display window", usual.display_window.to_string()));
            lines.push(("compression", Vec::from_iter(self.codecs.iter().cloned()).join(", ")));
            lines.push(("channels", channels(usual)));
            lines.extend(others.iter().take(MOST_DIFFERENCES).map(|(layout, frames)| {
                let frames: Frames = frames.iter().copied().collect();
                ("differs", format!("{frames}: {}", layout.differences(usual).join("; ")))
            }));
            if others.len() > MOST_DIFFERENCES {
                lines.push(("differs", "more frames; `check --content` names each".into()));
            }
        }
        let mut out = format!("{}\n", printable(pattern));
        lines.iter().try_for_each(|(label, text)| writeln!(out, "  {label:16}{text}"))?;
        Ok(out)
    }
}

const MOST_DIFFERENCES: usize = 5;

/// Such as `4 (f16): A, B, G, R`.
fn channels(layout: &Layout) -> String {
    let parts: BTreeSet<_> = layout.channels.keys().map(|(part, _)| part).collect();
    let parts = if parts.len() > 1 { format!(" in {} parts", parts.len()) } else { String::new() };
    let types: BTreeSet<_> = layout.channels.values().map(ToString::to_string).collect();
    let intro =
        format!("{}{parts} ({}): ", layout.channels.len(), Vec::from_iter(types).join(", "));
    list(&intro, layout.channels.keys().map(|(_, name)| name.to_string()).collect())
        .unwrap_or(intro)
}

//! Which channels of which parts the names of a [stack](super::ChannelStack) stand for.

use super::PictureKind;
use super::derive::MISSING;
use super::subject::Subject;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::format::header::meaning::find_pass_if_any;
use crate::format::header::{ChannelInfo, Header};
use crate::ops::channels::patterns::Patterns;

const RGBA: [&str; 4] = ["R", "G", "B", "A"];

/// Channels that follow each other in a stack, and come from one part.
#[derive(Clone, Debug)]
pub(super) struct PartChannels<'h> {
    pub part: usize,
    pub header: &'h Header,
    pub channels: Vec<StackedChannel>,
    /// Set if they are the red, green, blue and perhaps alpha of this picture of luminance and chroma.
    pub chroma: Option<Subject<'h>>,
}

#[derive(Clone, Debug)]
pub(super) struct StackedChannel {
    name: Text,
    /// Its index in the part. A picture may lack a colour or its alpha.
    pub stored: Option<usize>,
    /// Its value then.
    pub missing: f32,
}

impl<'h> PartChannels<'h> {
    fn of_indices(part: usize, header: &'h Header, indices: &[usize]) -> Self {
        let channels = indices.iter().map(|&at| StackedChannel {
            name: header.channels()[at].name.clone(),
            stored: Some(at),
            missing: 0.0,
        });
        Self { part, header, channels: channels.collect(), chroma: None }
    }

    /// The first three or all four of a picture's red, green, blue and alpha.
    pub fn of_rgba(subject: Subject<'h>, count: usize) -> Self {
        let is_chroma = subject.choice.kind == PictureKind::LuminanceChroma;
        let channels = (0..count).map(|nth| {
            let is_reconstructed = is_chroma && nth < 3;
            let stored_name = subject.channels()[nth].filter(|_| !is_reconstructed);
            // All three are reconstructed from whichever of luminance and chroma there are.
            let source = subject.choice.shown().next().filter(|_| is_reconstructed);
            StackedChannel {
                name: stored_name.cloned().unwrap_or(RGBA[nth].into()),
                stored: subject.choice.channels[nth].or(source),
                missing: MISSING[nth],
            }
        });
        let channels = channels.collect();
        let Subject { part, header, .. } = subject;
        Self { part, header, channels, chroma: is_chroma.then_some(subject) }
    }

    /// A picture in as many channels as it has.
    fn of_picture(subject: Subject<'h>) -> Self {
        let Subject { part, header, ref choice } = subject;
        let [first, _, _, alpha] = choice.channels;
        let indices: Vec<usize> = match choice.kind {
            PictureKind::Colour | PictureKind::LuminanceChroma => {
                return Self::of_rgba(subject, 3 + usize::from(alpha.is_some()));
            }
            PictureKind::Grey => first.into_iter().chain(alpha).collect(),
            // A picture shows three channels at most, but a motion vector has four.
            _ => {
                let meanings = header.meanings();
                let shown = &meanings[choice.shown().next().expect("a picture shows something")];
                let belongs = |at: &usize| {
                    let meaning = &meanings[*at];
                    let is_alike = (meaning.group(), meaning.view(), meaning.role())
                        == (shown.group(), shown.view(), shown.role());
                    is_alike || choice.channels.contains(&Some(*at))
                };
                header.in_natural_order(&(0..meanings.len()).filter(belongs).collect::<Vec<_>>())
            }
        };
        Self::of_indices(part, header, &indices)
    }

    pub fn names(&self) -> impl Iterator<Item = Text> {
        self.channels.iter().map(|channel| channel.name.clone())
    }

    /// The part's channels that these come from.
    pub fn stored(&self) -> impl Iterator<Item = &'h ChannelInfo> {
        let infos = self.header.channels();
        self.channels.iter().filter_map(move |channel| Some(&infos[channel.stored?]))
    }
}

/// See [`Reader::stack`](crate::Reader::stack).
pub(super) fn choose<'h>(headers: &'h [Header], names: &[Text]) -> Result<Vec<PartChannels<'h>>> {
    if names.is_empty() {
        return Ok(vec![PartChannels::of_picture(main_picture(headers))]);
    }
    let mut runs: Vec<PartChannels> = Vec::new();
    for name in names {
        for run in channels_named(headers, name)? {
            match runs.last_mut() {
                Some(last)
                    if last.part == run.part && last.chroma.is_none() && run.chroma.is_none() =>
                {
                    last.channels.extend(run.channels)
                }
                _ => runs.push(run),
            }
        }
    }
    Ok(runs)
}

fn main_picture(headers: &[Header]) -> Subject<'_> {
    Subject::main(headers.iter()).expect("a file has a part, and a part a channel")
}

fn channels_named<'h>(headers: &'h [Header], name: &Text) -> Result<Vec<PartChannels<'h>>> {
    let run = |part, indices: &[usize]| PartChannels::of_indices(part, &headers[part], indices);
    let parts = || headers.iter().enumerate();

    let mut namesakes =
        parts().filter_map(|(part, header)| Some((part, header.find_channel(name.as_bytes())?)));
    if let (Some((part, at)), None) = (namesakes.next(), namesakes.next()) {
        return Ok(vec![run(part, &[at])]);
    }
    if let Some((part, indices)) = find_pass_if_any(&headers.iter().collect::<Vec<_>>(), name)? {
        return Ok(vec![run(part, &indices)]);
    }
    if matches!(&name.as_bytes().to_ascii_uppercase()[..], b"RGB" | b"RGBA") {
        return Ok(vec![PartChannels::of_rgba(main_picture(headers), name.as_bytes().len())]);
    }
    let pattern = Patterns::new([name], headers)?;
    let matches = |header: &Header| header.in_natural_order(&pattern.channels(header, true));
    let runs = parts().map(|(part, header)| run(part, &matches(header)));
    Ok(runs.filter(|run| !run.channels.is_empty()).collect())
}

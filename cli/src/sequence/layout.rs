//! What all frames of a sequence should have in common: channels, their types and the display window.

use std::collections::{BTreeMap, HashMap};

use exrkit::{Header, Rect, SampleType, Text};

/// A message names this many channels of each kind.
const MOST_NAMED: usize = 6;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    pub display_window: Rect,
    /// By the name of their part and their own.
    pub channels: BTreeMap<(Option<Text>, Text), SampleType>,
}

impl Layout {
    pub fn of(headers: &[Header]) -> Self {
        let channels = headers.iter().flat_map(|header| {
            // The name of a lone part tells nothing apart.
            let part = header.name().filter(|_| headers.len() > 1);
            header
                .channels()
                .iter()
                .map(move |channel| ((part.clone(), channel.name().clone()), channel.sample_type()))
        });
        Self { display_window: headers[0].display_window(), channels: channels.collect() }
    }

    /// A sentence for each way in which this is not the usual one.
    pub fn differences(&self, usual: &Self) -> Vec<String> {
        let mut found = Vec::new();
        if self.display_window != usual.display_window {
            found.push(format!(
                "the display window is {}, not {}",
                self.display_window, usual.display_window
            ));
        }
        let only_in = |own: &Self, other: &Self| -> Vec<_> {
            let keys = own.channels.keys().filter(|key| !other.channels.contains_key(key));
            keys.map(name).collect()
        };
        let retyped = self.channels.iter().filter_map(|(key, own)| {
            let usual = usual.channels.get(key).filter(|usual| *usual != own)?;
            Some(format!("{} is {own}, not {usual}", name(key)))
        });
        found.extend(list("it lacks ", only_in(usual, self)));
        found.extend(list("it also has ", only_in(self, usual)));
        found.extend(list("", retyped.collect()));
        found
    }
}

fn name((part, channel): &(Option<Text>, Text)) -> String {
    part.as_ref().map_or(channel.to_string(), |part| format!("{channel} of part {part}"))
}

/// The first few items after some words, unless there is none.
pub fn list(intro: &str, items: Vec<String>) -> Option<String> {
    let shown = items.chunks(MOST_NAMED).next()?.join(", ");
    Some(match items.len().saturating_sub(MOST_NAMED) {
        0 => format!("{intro}{shown}"),
        more => format!("{intro}{shown} and {more} more"),
    })
}

/// The frames of a sequence, by their layout.
#[derive(Default)]
pub struct Census(HashMap<Layout, Vec<i32>>);

impl Census {
    pub fn add(&mut self, frame: i32, layout: Layout) {
        self.0.entry(layout).or_default().push(frame);
    }

    /// Each layout with its frames. The usual one is first: that of most frames or, of equals, of the earliest.
    pub fn layouts(&self) -> Vec<(&Layout, &[i32])> {
        let mut layouts: Vec<_> =
            self.0.iter().map(|(layout, frames)| (layout, &frames[..])).collect();
        layouts.sort_by_cached_key(|(_, frames)| {
            (std::cmp::Reverse(frames.len()), frames.iter().min().copied())
        });
        layouts
    }
}

//! Lists of frame numbers, such as `1001-1100`.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

/// Numbers that are further apart are taken for dates or the like, and those between them are not missed.
const LONGEST_GAP: usize = 10_000;

/// Some frames, in the order given.
#[derive(Clone, Debug, Default)]
pub struct Frames(Vec<FrameRange>);

impl Frames {
    /// A frame that is listed twice comes once.
    pub fn iter(&self) -> impl Iterator<Item = i32> + Send {
        let mut highest = None;
        self.0.iter().enumerate().flat_map(move |(at, range)| {
            // Most lists ascend, and need no search.
            let earlier = if highest < Some(range.first) { &[] } else { &self.0[..at] };
            highest = highest.max(Some(range.last));
            let frames = (range.first..=range.last).step_by(range.step);
            frames.filter(|&frame| !earlier.iter().any(|range| range.contains(frame)))
        })
    }

    /// Here a frame counts each time that it is listed.
    pub fn len(&self) -> usize {
        self.0.iter().map(FrameRange::len).fold(0, usize::saturating_add)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The frames that are missing between these, which must ascend.
    pub fn gaps(&self) -> Self {
        let between = |pair: &[FrameRange]| FrameRange {
            first: pair[0].last + 1,
            last: pair[1].first - 1,
            step: 1,
        };
        Self(self.0.windows(2).map(between).filter(|gap| gap.len() <= LONGEST_GAP).collect())
    }

    pub fn with_gaps(&self) -> Self {
        let mut ranges = [self.0.clone(), self.gaps().0].concat();
        ranges.sort_by_key(|range| range.first);
        Self(ranges)
    }
}

/// They ascend, and each comes once.
impl FromIterator<i32> for Frames {
    fn from_iter<I: IntoIterator<Item = i32>>(numbers: I) -> Self {
        let numbers: Vec<i32> = BTreeSet::from_iter(numbers).into_iter().collect();
        let runs = numbers.chunk_by(|&a, &b| a + 1 == b);
        Self(
            runs.map(|run| FrameRange { first: run[0], last: run[run.len() - 1], step: 1 })
                .collect(),
        )
    }
}

impl FromStr for Frames {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ranges = text.split(',').map(|text| {
            FrameRange::parse(text.trim()).ok_or_else(|| match text.matches(':').count() {
                2.. => format!("in {text:?} either number may be the step; write FIRST-LASTxSTEP"),
                _ => format!("{text:?} is not N, FIRST-LAST or FIRST-LASTxSTEP, ascending"),
            })
        });
        ranges.collect::<Result<_, _>>().map(Self)
    }
}

/// As `--frames` takes them. A long list is cut short.
impl fmt::Display for Frames {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const MOST_RANGES: usize = 40;
        let shown: Vec<_> = self.0.iter().take(MOST_RANGES).map(ToString::to_string).collect();
        f.write_str(&shown.join(","))?;
        match self.0.iter().skip(MOST_RANGES).map(FrameRange::len).sum::<usize>() {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

#[derive(Clone, Debug)]
struct FrameRange {
    first: i32,
    last: i32,
    step: usize,
}

impl FrameRange {
    fn parse(text: &str) -> Option<Self> {
        let (span, step) = text.split_once(['x', 'X']).unwrap_or((text, "1"));
        // A dash at the start is a sign. The second dash is an en dash, as pasted from a document.
        let dash = span.char_indices().skip(1).find(|(_, c)| ['-', '–', ':'].contains(c));
        let (first, last) = match dash {
            Some((at, dash)) => (&span[..at], &span[at + dash.len_utf8()..]),
            None => (span, span),
        };
        let first = first.trim().parse().ok()?;
        let last = last.trim().parse().ok()?;
        let step = step.trim().parse().ok()?;
        (first <= last && step > 0).then_some(Self { first, last, step })
    }

    fn len(&self) -> usize {
        (self.last.abs_diff(self.first) as usize / self.step).saturating_add(1)
    }

    fn contains(&self, frame: i32) -> bool {
        let is_on_step = (frame.abs_diff(self.first) as usize).is_multiple_of(self.step);
        (self.first..=self.last).contains(&frame) && is_on_step
    }
}

impl fmt::Display for FrameRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self { first, last, .. } if first == last => write!(f, "{first}"),
            Self { first, last, step: 1 } => write!(f, "{first}-{last}"),
            Self { first, last, step } => write!(f, "{first}-{last}x{step}"),
        }
    }
}

/// A value that counts up with the frames, and the frame at which it starts if that is not the first.
#[derive(Clone, Copy)]
pub struct Start<T> {
    pub frame: Option<i32>,
    pub value: T,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_take_steps_signs_colons_and_spaces() {
        let frames: Frames = "-3--2, 7,10 - 15x2,1:3,-2:-1".parse().unwrap();
        assert!(frames.iter().eq([-3, -2, 7, 10, 12, 14, 1, 2, 3, -1]));
        assert_eq!(frames.len(), 11);
        let wrong = ["", "5-1", "1-5x0", "1-", "a", "1:9:2"];
        assert!(wrong.iter().all(|text| text.parse::<Frames>().is_err()));
    }

    #[test]
    fn gaps_lie_between_frames_unless_those_are_far_apart() {
        let frames: Frames = [7, 1, 2, 4, 2, i32::MAX, i32::MIN].into_iter().collect();
        assert_eq!(frames.to_string(), "-2147483648,1-2,4,7,2147483647");
        assert_eq!(frames.gaps().to_string(), "3,5-6");
        assert!(frames.with_gaps().iter().skip(1).take(7).eq(1..=7));
    }
}

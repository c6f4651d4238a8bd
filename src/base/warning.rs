//! What was repaired, dropped or doubtful in a job that still succeeded.

use std::fmt;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::geometry::Rect;
use crate::base::level::Level;

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// The file broke a rule, and its meaning was clear all the same.
    Repaired,
    /// An attribute or a part was left out.
    Dropped,
    /// Recovery found no good chunk for some pixels, which are zero or have no samples.
    #[non_exhaustive]
    Missing {
        /// The part's index.
        part: usize,
        /// The level.
        level: Level,
        /// The pixels.
        rect: Rect,
    },
    /// A lossy codec changes samples that are ids, or a codec that was only inherited from a file does.
    Lossy,
    /// Finite samples were too large for `f16`, and became infinite or were clamped.
    Overflow,
    /// A part has joined a file of another colour space.
    ColourSpace,
    /// The smaller levels of a part were dropped or made anew, since they were missing or did not fit an edit.
    Levels,
}

/// Something that the user of a program should be told, though the job succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    kind: WarningKind,
    place: String,
    message: String,
}

impl Warning {
    /// What it is about.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.place.is_empty() {
            write!(f, "{}: ", self.place)?;
        }
        if let WarningKind::Missing { level, rect, .. } = self.kind {
            write!(f, "pixels are missing in {rect}")?;
            if level != Level::FULL {
                write!(f, " of level {level}")?;
            }
            f.write_str(": ")?;
        }
        f.write_str(&self.message)
    }
}

/// Collects warnings or, in strict mode, turns the first into an error.
#[derive(Debug, Default)]
pub(crate) struct Warnings {
    pub list: Vec<Warning>,
    pub strict: bool,
    /// The path of the file, if it has one.
    pub place: String,
}

impl Warnings {
    pub fn add(&mut self, kind: WarningKind, message: impl fmt::Display) -> Result<()> {
        let mut warning = Warning { kind, place: String::new(), message: message.to_string() };
        if self.strict {
            return Err(Error::new(ErrorKind::Invalid, format_args!("{warning} (strict mode)")));
        }
        warning.place.clone_from(&self.place);
        self.list.push(warning);
        let mut grown = Some(self.list.len() - 1);
        while let Some(index) = grown {
            grown = self.join_with_earlier(index);
        }
        Ok(())
    }

    /// The same for a place that the caller puts in front of its errors, so that only a warning needs it.
    pub fn add_at(
        &mut self,
        place: impl fmt::Display,
        kind: WarningKind,
        message: impl fmt::Display,
    ) -> Result<()> {
        if self.strict {
            self.add(kind, message)
        } else {
            self.add(kind, format_args!("{place}: {message}"))
        }
    }

    /// Adds a warning that is no error in strict mode, since an earlier release did the job in silence.
    pub fn advise(&mut self, kind: WarningKind, message: impl fmt::Display) {
        self.list.push(Warning { kind, place: self.place.clone(), message: message.to_string() });
    }

    /// Makes one warning of a missing rectangle and the one before it in its level, if they form a rectangle.
    /// Returns the index of that.
    fn join_with_earlier(&mut self, index: usize) -> Option<usize> {
        /// Parts that are merged or compared take turns, so the warnings of others may lie between.
        const MOST_BETWEEN: usize = 256;
        let WarningKind::Missing { part, level, rect } = self.list[index].kind else { return None };
        let (at, earlier) =
            (0..index).rev().take(MOST_BETWEEN).find_map(|at| match self.list[at].kind {
                WarningKind::Missing { part: its_part, level: its_level, rect }
                    if (its_part, its_level) == (part, level) =>
                {
                    Some((at, rect))
                }
                _ => None,
            })?;
        let both = earlier.union(rect);
        if earlier.intersection(rect).is_some()
            || both.area() != earlier.area().saturating_add(rect.area())
        {
            return None;
        }
        self.list[at].kind = WarningKind::Missing { part, level, rect: both };
        self.list.remove(index);
        Some(at)
    }
}

//! Which channels an operation works on: those that their meaning suggests, unless the caller has named others.

use super::patterns::Patterns;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::format::header::{Header, Meaning};
use crate::pixels::sample::SampleType;

/// The patterns that a caller has given, if any.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choice(Option<Vec<Text>>);

impl Choice {
    pub fn of(patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self(Some(patterns.into_iter().map(|pattern| pattern.as_ref().into()).collect()))
    }

    /// The same for a list in which no pattern means the guess.
    pub fn of_any(patterns: &[&str]) -> Self {
        if patterns.is_empty() { Self::default() } else { Self::of(patterns) }
    }

    /// Fails if a pattern matches nothing in any of the parts.
    pub fn resolve<'h>(
        &self,
        headers: impl Iterator<Item = &'h Header> + Clone,
        guess: fn(&Meaning) -> bool,
    ) -> Result<Chosen> {
        let patterns = self.0.as_ref().map(|texts| Patterns::new(texts, headers)).transpose()?;
        Ok(Chosen { patterns, guess })
    }
}

#[derive(Clone)]
pub(crate) struct Chosen {
    patterns: Option<Patterns>,
    guess: fn(&Meaning) -> bool,
}

impl Chosen {
    pub fn is_guessed(&self) -> bool {
        self.patterns.is_none()
    }

    /// The indices of a part's chosen channels, ascending. Integers are never among them.
    pub fn indices(&self, header: &Header) -> Vec<usize> {
        let guessed =
            || (0..header.channels().len()).filter(|&at| (self.guess)(&header.meanings()[at]));
        let mut chosen = match &self.patterns {
            Some(patterns) => patterns.channels(header, true),
            None => guessed().collect(),
        };
        chosen.retain(|&at| header.channels()[at].sample_type != SampleType::U32);
        chosen
    }

    /// Their names, sorted.
    pub fn names(&self, header: &Header) -> Vec<Text> {
        self.indices(header).into_iter().map(|at| header.channels()[at].name.clone()).collect()
    }
}

/// The usual guess at what can be blended.
pub(crate) fn is_colour_or_alpha(meaning: &Meaning) -> bool {
    meaning.role().is_colour_or_alpha()
}

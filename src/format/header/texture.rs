//! What a header says about the making and the use of its levels.

use super::{EnvironmentMap, Header, Value};
use crate::pixels::filter::{Filter, Wrap};

impl Header {
    /// The attribute `envmap`.
    pub fn envmap(&self) -> Option<EnvironmentMap> {
        if let Value::EnvironmentMap(map) = self.get("envmap")? { Some(map) } else { None }
    }

    /// Across and down, by the attribute `wrapmodes`. What it does not name is clamped.
    pub(crate) fn wrap_modes(&self) -> [Wrap; 2] {
        let value = self.get("wrapmodes");
        let text = value.as_ref().and_then(Value::as_str).unwrap_or_default();
        let (across, down) = text.split_once(',').unwrap_or((text, text));
        [across, down].map(|word| word.parse().unwrap_or(Wrap::Clamp))
    }

    /// The filter that new levels are made with. No file records it.
    pub(crate) fn level_filter(&self) -> Filter {
        self.level_filter
    }

    #[cfg(feature = "processing")]
    pub(crate) fn set_level_filter(&mut self, filter: Filter) {
        self.level_filter = filter;
    }
}

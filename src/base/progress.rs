//! Progress reports that can cancel.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::base::error::{Result, ensure};

#[derive(Clone, Default)]
pub(crate) struct Callback(pub Option<Arc<dyn Fn(f64) -> ControlFlow<()> + Send + Sync>>);

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.as_ref().map(|_| "..").fmt(f)
    }
}

/// Counts the pixels of one job. The default tells nobody.
#[derive(Default)]
pub(crate) struct Meter {
    callback: Callback,
    done: f64,
    total: f64,
}

impl Meter {
    pub fn new(callback: &Callback, pixels: impl IntoIterator<Item = usize>) -> Self {
        let total = pixels.into_iter().map(|count| count as f64).sum();
        Self { callback: callback.clone(), done: 0.0, total }
    }

    pub fn advance(&mut self, pixels: usize) -> Result<()> {
        self.done += pixels as f64;
        if let Some(callback) = &self.callback.0 {
            let fraction = (self.done / self.total).min(1.0);
            ensure!(callback(fraction).is_continue(), Cancelled, "cancelled");
        }
        Ok(())
    }
}

/// Where a piece of work lies in a longer job, whose progress it reports.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlaceInJob {
    pub pixels_before: usize,
    pub pixels_in_all: usize,
}

impl PlaceInJob {
    /// For work of this many pixels that is the whole job.
    pub fn alone(pixels: usize) -> Self {
        Self { pixels_before: 0, pixels_in_all: pixels }
    }

    pub fn advance(&mut self, pixels: usize) {
        self.pixels_before = self.pixels_before.saturating_add(pixels);
    }

    pub fn meter(self, callback: &Callback) -> Meter {
        Meter { done: self.pixels_before as f64, ..Meter::new(callback, [self.pixels_in_all]) }
    }
}

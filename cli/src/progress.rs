//! The one progress bar, to which every job adds its share.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work that ends sooner shows no bar, which would only flicker.
const DELAY: Duration = Duration::from_millis(400);

/// The bar counts in whole steps. This many are finer than a terminal's columns.
const STEPS_PER_JOB: u64 = 1000;

/// It is drawn once the work has lasted a moment, and only on a terminal.
pub struct Bar {
    bar: ProgressBar,
    steps_done: AtomicU64,
}

impl Bar {
    pub fn new(label: String, jobs: usize) -> Arc<Self> {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%")
            .expect("the template is valid");
        let bar = ProgressBar::new((jobs as u64).saturating_mul(STEPS_PER_JOB))
            .with_style(style)
            .with_message(label)
            .with_finish(ProgressFinish::AndClear);
        Arc::new(Self { bar, steps_done: AtomicU64::new(0) })
    }

    pub fn share(self: &Arc<Self>) -> Arc<Share> {
        Arc::new(Share { bar: self.clone(), steps_done: AtomicU64::new(0) })
    }

    /// Takes the bar off the screen while something else is printed.
    pub fn hidden_while<T>(&self, print: impl FnOnce() -> T) -> T {
        if self.bar.position() > 0 { self.bar.suspend(print) } else { print() }
    }
}

/// One job's part of the bar.
pub struct Share {
    bar: Arc<Bar>,
    steps_done: AtomicU64,
}

impl Share {
    /// The bar never goes back, even for a job that reads twice.
    pub fn reach(&self, fraction: f64) {
        let steps = (fraction * STEPS_PER_JOB as f64) as u64;
        let more = steps.saturating_sub(self.steps_done.fetch_max(steps, Relaxed));
        let Bar { bar, steps_done } = &*self.bar;
        let of_all = steps_done.fetch_add(more, Relaxed) + more;
        if bar.elapsed() > DELAY {
            bar.set_position(of_all);
        }
    }

    /// For the library's options.
    pub fn callback(self: &Arc<Self>) -> impl Fn(f64) -> ControlFlow<()> + Send + Sync + use<> {
        let share = self.clone();
        move |fraction| {
            share.reach(fraction);
            ControlFlow::Continue(())
        }
    }
}

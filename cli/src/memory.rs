//! Keeping the frames that run at once within the memory budget.

use std::path::Path;
use std::sync::{Condvar, Mutex, PoisonError};

use exrkit::{Header, Reader};

use crate::console::lock;
use crate::job::Job;

/// What all frames together may need, unless `--limit memory` says otherwise.
pub const USUAL_BUDGET: u64 = 4 << 30;

/// The bands that the library has in flight for a frame, at the least.
const BYTES_IN_FLIGHT: u64 = 32 << 20;

/// Four floats: a preview's pixel on its way, or one of another format.
const LEAST_PIXEL_BYTES: u64 = 16;

pub struct Budget {
    total: u64,
    taken: Mutex<u64>,
    freed: Condvar,
}

impl Budget {
    pub fn new(total: u64) -> Self {
        Self { total, taken: Mutex::new(0), freed: Condvar::new() }
    }

    /// Waits until there is room for a job. One that needs more than there is runs alone.
    pub fn reserve(&self, job: &Job) -> Reservation<'_> {
        let bytes = most_needed(job).min(self.total);
        let is_full = |taken: &mut u64| bytes > self.total - *taken;
        *self
            .freed
            .wait_while(lock(&self.taken), is_full)
            .unwrap_or_else(PoisonError::into_inner) += bytes;
        Reservation { budget: self, bytes }
    }
}

pub struct Reservation<'a> {
    budget: &'a Budget,
    bytes: u64,
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *lock(&self.budget.taken) -= self.bytes;
        self.budget.freed.notify_all();
    }
}

/// Most steps stream and need far less, but some hold an image whole.
fn most_needed(job: &Job) -> u64 {
    // Looking at a pipe would use it up.
    let files = job.inputs().map(|typed| job.path(typed)).filter(|path| path.is_file());
    files.map(|path| decoded_bytes(job, &path)).fold(BYTES_IN_FLIGHT, u64::saturating_add)
}

fn decoded_bytes(job: &Job, path: &Path) -> u64 {
    let of_part = |header: &Header| {
        let pixel: usize =
            header.channels().iter().map(|channel| channel.sample_type().size()).sum();
        (header.data_window().area() as u64).saturating_mul(LEAST_PIXEL_BYTES.max(pixel as u64))
    };
    match Reader::open_with(path, &job.read_options()) {
        Ok(reader) => reader.headers().iter().map(of_part).fold(0, u64::saturating_add),
        Err(_) => image::image_dimensions(path).map_or(0, |(width, height)| {
            (u64::from(width) * u64::from(height)).saturating_mul(LEAST_PIXEL_BYTES)
        }),
    }
}

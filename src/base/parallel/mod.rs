//! Work on several threads: which ones, two ways to share work between them, and pools of scratch.

mod budget;
mod ordered;
pub(crate) mod schedule;
mod team;
mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::base::error::Result;

pub(crate) use ordered::{Concurrency, run_in_order};
pub(crate) use threads::Entered;
pub use threads::Threads;

/// Chunks are handed out in tasks of about this many uncompressed bytes: enough to make locks and
/// system calls rare, and few enough to stay in the L2 cache. Less is not worth starting a thread.
pub(crate) const TASK_BYTES: usize = 256 << 10;

/// WebAssembly without shared memory can start none, so its modules are spared the code for them.
const HAS_THREADS: bool = cfg!(any(not(target_family = "wasm"), target_feature = "atomics"));

/// Locks a mutex. A panic under it is already on its way to the caller, so poison is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many threads to use for work that could keep `wanted` of them busy.
pub(crate) fn workers(wanted: usize) -> usize {
    if wanted > 1 { wanted.min(Threads::current().count()) } else { 1 }
}

/// Values that are costly to make, lent to one thread at a time.
#[derive(Default)]
pub(crate) struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    pub fn take(&self) -> T {
        lock(&self.0).pop().unwrap_or_default()
    }

    pub fn put(&self, value: T) {
        lock(&self.0).push(value);
    }

    pub fn lend<R>(&self, job: impl FnOnce(&mut T) -> R) -> R {
        let mut value = self.take();
        let result = job(&mut value);
        self.put(value);
        result
    }
}

/// How many rows of this width are worth handing to a thread.
pub(crate) fn band_height(width: usize) -> usize {
    (TASK_BYTES / size_of::<f32>() / width.max(1)).max(1)
}

/// The rows of a plane, in bands of that height.
pub(crate) fn bands(
    width: usize,
    height: usize,
) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> {
    let rows = band_height(width);
    (0..height).step_by(rows).map(move |top| top..height.min(top + rows))
}

/// Calls `job` on each item, on at most `wanted` threads. On one it allocates nothing.
pub(crate) fn for_each<T>(
    wanted: usize,
    items: impl Iterator<Item = T> + Send,
    job: impl Fn(T) + Sync,
) {
    map_in_order(wanted, items, job, drop);
}

/// The same for a job that can fail. The error is that of the first item that has one.
pub(crate) fn try_for_each<T>(
    wanted: usize,
    mut items: impl Iterator<Item = T> + Send,
    job: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    let concurrency = Concurrency { workers: workers(wanted), window: usize::MAX };
    run_in_order(&Pool::<()>::default(), concurrency, |()| items.next(), |(), item| job(item), Ok)
}

/// [`for_each`] for a job that calls a closure of the caller's, which by default runs on rayon.
pub(crate) fn for_each_with_closure<T>(
    wanted: usize,
    items: impl Iterator<Item = T> + Send,
    job: impl Fn(T) + Sync,
) {
    map_in_order_with_closure(wanted, items, job, drop);
}

/// [`map_in_order`] for steps that call closures of the caller's.
pub(crate) fn map_in_order_with_closure<T, R: Send>(
    wanted: usize,
    items: impl Iterator<Item = T> + Send,
    map: impl Fn(T) -> R + Sync,
    mut consume: impl FnMut(R) + Send,
) {
    let chosen = Threads::current();
    let _threads = chosen.for_closures().enter();
    // The calls that the closures make have not chosen rayon.
    let map = |item| {
        let _threads = chosen.impose();
        map(item)
    };
    map_in_order(wanted, items, map, |result| {
        let _threads = chosen.impose();
        consume(result);
    });
}

/// Maps items on at most `wanted` threads and consumes the results in order, so that sums do not
/// depend on the threads.
pub(crate) fn map_in_order<T, R: Send>(
    wanted: usize,
    mut items: impl Iterator<Item = T> + Send,
    map: impl Fn(T) -> R + Sync,
    mut consume: impl FnMut(R) + Send,
) {
    let concurrency = Concurrency { workers: workers(wanted), window: usize::MAX };
    let deliver = |result| {
        consume(result);
        Ok(())
    };
    run_in_order(
        &Pool::<()>::default(),
        concurrency,
        |()| items.next(),
        |(), item| Ok(map(item)),
        deliver,
    )
    .expect("no step can fail");
}

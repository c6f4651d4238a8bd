//! Threads: an ordered pipeline with a bounded amount of work in flight, and pools of scratch.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::Result;

/// Locks a mutex. A panic under it is already on its way to the caller, so poison is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The size of the caller's thread pool.
pub(crate) fn threads() -> usize {
    #[cfg(feature = "rayon")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "rayon"))]
    1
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

/// How much runs at once.
#[derive(Clone, Copy)]
pub(crate) struct Width {
    pub workers: usize,
    /// The most tasks that are started and not yet delivered.
    #[cfg_attr(not(feature = "rayon"), expect(dead_code, reason = "one thread has one task"))]
    pub window: usize,
}

impl Width {
    /// For tasks of `task_bytes` each. Two may always run, however large they are.
    pub fn within(budget: usize, task_bytes: usize, tasks: usize) -> Self {
        let fit = budget / task_bytes.max(1);
        let workers = fit.max(2).min(threads()).min(tasks).max(1);
        Self { workers, window: (fit / 2).clamp(workers, 4 * workers) }
    }
}

/// Does `work` on each task that `claim` yields, in parallel, and hands the results to `deliver` in
/// the tasks' order. The first error in that order ends it.
///
/// The calling thread is one of the workers. No worker waits for another: one that finds the window
/// full retires, and the one that delivers hires it again.
pub(crate) fn pipeline<W: Default + Send, T, R: Send>(
    pool: &Pool<W>,
    width: Width,
    mut claim: impl FnMut(&mut W) -> Option<T> + Send,
    work: impl Fn(&mut W, T) -> Result<R> + Sync,
    mut deliver: impl FnMut(R) -> Result<()> + Send,
) -> Result<()> {
    if cfg!(feature = "rayon") && width.workers > 1 {
        #[cfg(feature = "rayon")]
        return threaded::run(pool, width, &mut claim, &work, &mut deliver);
    }
    pool.lend(|worker| {
        while let Some(task) = claim(worker) {
            deliver(work(worker, task)?)?;
        }
        Ok(())
    })
}

/// How many rows of this width are worth handing to a thread.
pub(crate) fn band_height(width: usize) -> usize {
    ((1 << 16) / width.max(1)).max(1)
}

/// The rows of a plane, in bands of that height.
pub(crate) fn bands(
    width: usize,
    height: usize,
) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> {
    let rows = band_height(width);
    (0..height).step_by(rows).map(move |top| top..height.min(top + rows))
}

/// Calls `job` on each item, on at most `workers` threads. On one it allocates nothing.
pub(crate) fn for_each<T>(
    workers: usize,
    items: impl Iterator<Item = T> + Send,
    job: impl Fn(T) + Sync,
) {
    if workers > 1 && threads() > 1 {
        #[cfg(feature = "rayon")]
        {
            let items = Mutex::new(items);
            let work = || std::iter::from_fn(|| lock(&items).next()).for_each(&job);
            return rayon::in_place_scope(|scope| {
                (1..threads().min(workers)).for_each(|_| scope.spawn(|_| work()));
                work();
            });
        }
    }
    items.for_each(job);
}

/// Maps items in parallel and consumes the results in order, so that sums do not depend on threads.
pub(crate) fn map_in_order<T, R: Send>(
    mut items: impl ExactSizeIterator<Item = T> + Send,
    map: impl Fn(T) -> R + Sync,
    mut consume: impl FnMut(R) + Send,
) {
    let width = Width { workers: threads().min(items.len()), window: usize::MAX };
    let deliver = |result| {
        consume(result);
        Ok(())
    };
    pipeline(&Pool::<()>::default(), width, |()| items.next(), |(), item| Ok(map(item)), deliver)
        .expect("no step can fail");
}

#[cfg(feature = "rayon")]
mod threaded {
    use std::collections::VecDeque;

    use super::*;

    type Deliver<'a, R> = &'a mut (dyn FnMut(R) -> Result<()> + Send);

    struct Shared<'a, W, T, R> {
        pool: &'a Pool<W>,
        width: Width,
        work: &'a (dyn Fn(&mut W, T) -> Result<R> + Sync),
        state: Mutex<State<'a, W, T, R>>,
    }

    struct State<'a, W, T, R> {
        claim: &'a mut (dyn FnMut(&mut W) -> Option<T> + Send),
        /// Absent while a worker is delivering.
        deliver: Option<Deliver<'a, R>>,
        /// A slot for each task from number `delivered` on.
        results: VecDeque<Option<Result<R>>>,
        delivered: usize,
        running: usize,
        no_more: bool,
        outcome: Result<()>,
    }

    pub(super) fn run<'a, W: Default + Send, T, R: Send>(
        pool: &'a Pool<W>,
        width: Width,
        claim: &'a mut (dyn FnMut(&mut W) -> Option<T> + Send),
        work: &'a (dyn Fn(&mut W, T) -> Result<R> + Sync),
        deliver: Deliver<'a, R>,
    ) -> Result<()> {
        let state = Mutex::new(State {
            claim,
            deliver: Some(deliver),
            results: VecDeque::new(),
            delivered: 0,
            running: 1,
            no_more: false,
            outcome: Ok(()),
        });
        let shared = Shared { pool, width, work, state };
        rayon::in_place_scope(|scope| shared.serve(scope));
        std::mem::replace(&mut lock(&shared.state).outcome, Ok(()))
    }

    impl<W: Default + Send, T, R: Send> Shared<'_, W, T, R> {
        fn serve<'s>(&'s self, scope: &rayon::Scope<'s>) {
            let mut worker = self.pool.take();
            let mut state = lock(&self.state);
            while !state.no_more && state.results.len() < self.width.window {
                let Some(task) = (state.claim)(&mut worker) else {
                    state.no_more = true;
                    break;
                };
                let number = state.delivered + state.results.len();
                state.results.push_back(None);
                if state.running < self.width.workers && state.results.len() < self.width.window {
                    state.running += 1;
                    scope.spawn(|scope| self.serve(scope));
                }
                drop(state);

                let result = (self.work)(&mut worker, task);

                state = lock(&self.state);
                state.no_more |= result.is_err();
                let slot = number - state.delivered;
                state.results[slot] = Some(result);
                let Some(deliver) = state.deliver.take() else { continue };
                while let Some(result) = state.results.front_mut().and_then(Option::take) {
                    drop(state);
                    let outcome = result.and_then(&mut *deliver);
                    state = lock(&self.state);
                    if outcome.is_err() {
                        // The emptied slot stays in front, so nothing more is delivered.
                        (state.no_more, state.outcome) = (true, outcome);
                        break;
                    }
                    state.results.pop_front();
                    state.delivered += 1;
                }
                state.deliver = Some(deliver);
            }
            state.running -= 1;
            self.pool.put(worker);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;
    use crate::error::ensure;

    #[test]
    fn results_come_in_order_within_the_window_and_the_earliest_error_wins() {
        let (in_flight, mut seen, mut tasks) = (AtomicUsize::new(0), Vec::new(), 0..3000);
        let outcome = pipeline(
            &Pool::<()>::default(),
            Width { workers: 4, window: 5 },
            |()| tasks.next().inspect(|_| assert!(in_flight.fetch_add(1, SeqCst) < 5)),
            |(), task| {
                ensure!(task < 2000, Invalid, "task {task}");
                Ok(task)
            },
            |task| {
                in_flight.fetch_sub(1, SeqCst);
                seen.push(task);
                Ok(())
            },
        );
        assert_eq!(outcome.unwrap_err().to_string(), "task 2000");
        assert!(seen.into_iter().eq(0..2000));
    }
}

//! Independent tasks whose results are taken in order, with a bounded number in flight.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::team::{self, CallForHelp, Ended};
use super::{HAS_THREADS, Pool, lock, workers};
use crate::base::error::Result;

/// How much runs at once.
#[derive(Clone, Copy)]
pub(crate) struct Concurrency {
    pub workers: usize,
    /// The most tasks that are started and not yet delivered.
    pub window: usize,
}

impl Concurrency {
    /// For tasks of `task_bytes` each. Two may always run, however large they are.
    pub fn within(budget: usize, task_bytes: usize, tasks: usize) -> Self {
        let fit = budget / task_bytes.max(1);
        let workers = workers(fit.max(2).min(tasks));
        Self { workers, window: (fit / 2).clamp(workers, workers.saturating_mul(4)) }
    }
}

/// Does `work` on each task that `claim` yields, in parallel, and hands the results to `deliver` in
/// the tasks' order. The first error in that order ends it.
///
/// The calling thread is one of the workers. One that finds the window full retires, and the one that
/// delivers calls it back.
pub(crate) fn run_in_order<W: Default + Send, T, R: Send>(
    pool: &Pool<W>,
    concurrency: Concurrency,
    mut claim: impl FnMut(&mut W) -> Option<T> + Send,
    work: impl Fn(&mut W, T) -> Result<R> + Sync,
    mut deliver: impl FnMut(R) -> Result<()> + Send,
) -> Result<()> {
    if concurrency.workers <= 1 || !HAS_THREADS {
        return pool.lend(|worker| {
            while let Some(task) = claim(worker) {
                deliver(work(worker, task)?)?;
            }
            Ok(())
        });
    }
    let state = Mutex::new(State {
        claim: &mut claim,
        deliver: Some(&mut deliver),
        results: VecDeque::new(),
        delivered: 0,
        running: 1,
        no_more: false,
        outcome: Ok(()),
    });
    let shared = Shared { pool, concurrency, work: &work, state };
    team::run(&|call_for_help| shared.serve(call_for_help));
    std::mem::replace(&mut lock(&shared.state).outcome, Ok(()))
}

struct Shared<'a, W, T, R> {
    pool: &'a Pool<W>,
    concurrency: Concurrency,
    work: &'a (dyn Fn(&mut W, T) -> Result<R> + Sync),
    state: Mutex<State<'a, W, T, R>>,
}

struct State<'a, W, T, R> {
    claim: &'a mut (dyn FnMut(&mut W) -> Option<T> + Send),
    /// Absent while a worker is delivering.
    deliver: Option<&'a mut (dyn FnMut(R) -> Result<()> + Send)>,
    /// A slot for each task from number `delivered` on.
    results: VecDeque<Option<Result<R>>>,
    delivered: usize,
    running: usize,
    no_more: bool,
    outcome: Result<()>,
}

impl<W: Default + Send, T, R: Send> Shared<'_, W, T, R> {
    fn serve(&self, call_for_help: CallForHelp) -> Ended {
        let mut worker = self.pool.take();
        let mut state = lock(&self.state);
        while !state.no_more && state.results.len() < self.concurrency.window {
            let Some(task) = (state.claim)(&mut worker) else {
                state.no_more = true;
                break;
            };
            let number = state.delivered + state.results.len();
            state.results.push_back(None);
            let has_room = state.running < self.concurrency.workers
                && state.results.len() < self.concurrency.window;
            state.running += usize::from(has_room);
            drop(state);

            // If no thread is free now, the next task asks again.
            let refused = has_room && !call_for_help();
            let result = (self.work)(&mut worker, task);

            state = lock(&self.state);
            state.running -= usize::from(refused);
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
        if state.no_more { Ended::ForGood } else { Ended::ForNow }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;
    use crate::base::error::ensure;
    use crate::base::parallel::Threads;

    fn every_kind() -> impl Iterator<Item = Threads> {
        let own = [Threads::new(2), Threads::new(4)].into_iter();
        #[cfg(feature = "rayon")]
        let own = own.chain([Threads::default(), Threads::current_pool()]);
        own
    }

    #[test]
    fn results_come_in_order_within_the_window_and_the_earliest_error_wins() {
        for threads in every_kind() {
            let _threads = threads.enter();
            let (in_flight, mut seen, mut tasks) = (AtomicUsize::new(0), Vec::new(), 0..3000);
            let outcome = run_in_order(
                &Pool::<()>::default(),
                Concurrency { workers: 4, window: 5 },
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

    #[test]
    fn a_panic_in_any_task_reaches_the_caller_with_its_message() {
        for (threads, bad) in every_kind().flat_map(|t| [0, 1, 77].map(|bad| (t.clone(), bad))) {
            let mut tasks = 0..300;
            let job = std::panic::AssertUnwindSafe(|| {
                let _threads = threads.enter();
                run_in_order(
                    &Pool::<()>::default(),
                    Concurrency { workers: 4, window: 5 },
                    |()| tasks.next(),
                    |(), task| if task == bad { panic!("bad task") } else { Ok(()) },
                    Ok,
                )
            });
            let panic = std::panic::catch_unwind(job).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&"bad task"));
        }
    }
}

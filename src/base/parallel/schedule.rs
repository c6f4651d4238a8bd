//! Jobs that need the results of earlier ones, with a bounded number of bytes in flight.
//!
//! A thread always takes the earliest job whose inputs are ready. The job that it has just finished has
//! usually made the next one ready, so a band stays with its thread from the first job to the last. No
//! thread ever waits for a result: it takes a later job, or retires until there is one.
//!
//! ```text
//! job     0  1  2  3  4  5  6  7  8  9 ...
//!         delivered|   in the window    | not yet
//!                  '- bytes <= budget --'
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Mutex, MutexGuard};

use smallvec::SmallVec;

use super::team::{self, CallForHelp, Ended};
use super::{HAS_THREADS, lock};
use crate::base::error::{Error, Result};

/// The indices of some jobs.
pub(crate) type JobIndices = SmallVec<[usize; 2]>;

/// One entry of a schedule.
pub(crate) struct Job<T> {
    pub task: T,
    /// The earlier jobs whose results it takes.
    pub inputs: JobIndices,
    /// About how much memory its result takes.
    pub bytes: usize,
}

/// Runs a job, given its index and the results of its inputs. It has a result if later jobs take one.
type Work<'a, V> = &'a (dyn Fn(usize, Vec<V>) -> Result<Option<V>> + Sync);
type Deliver<'a> = &'a mut (dyn FnMut(usize) -> Result<()> + Send);

/// Does `work` on every job, on at most `workers` threads, and calls `deliver` for each in their order. The
/// first error in that order ends it.
///
/// The last job to take a result gets it by value, and the others get clones.
pub(crate) fn run_jobs<T: Sync, V: Clone + Send>(
    jobs: &[Job<T>],
    workers: usize,
    budget: usize,
    work: Work<V>,
    deliver: Deliver,
) -> Result<()> {
    let mut takers = vec![JobIndices::new(); jobs.len()];
    for (index, job) in jobs.iter().enumerate() {
        job.inputs.iter().for_each(|&input| takers[input].push(index));
    }
    let slots = jobs.iter().zip(&takers).map(|(job, takers)| Slot {
        missing_inputs: job.inputs.len(),
        takers_left: takers.len(),
        result: None,
        is_done: false,
    });
    let state = State {
        slots: slots.collect(),
        ready: (0..jobs.len())
            .filter(|&index| jobs[index].inputs.is_empty())
            .map(Reverse)
            .collect(),
        window: 0..0,
        bytes_in_window: 0,
        deliver: Some(deliver),
        running: 1,
        failure: None,
    };
    let schedule = Schedule { jobs, takers, workers, budget, work, state: Mutex::new(state) };
    if workers > 1 && HAS_THREADS {
        team::run(&|call_for_help| schedule.serve(call_for_help));
    } else {
        schedule.serve(&|| false);
    }
    lock(&schedule.state).failure.take().map_or(Ok(()), |(_, error)| Err(error))
}

/// The most bytes of results that wait for a later job at any time, if the jobs run one by one.
pub(crate) fn most_bytes_waiting<T>(jobs: &[Job<T>], bytes_of: impl Fn(&Job<T>) -> usize) -> u64 {
    // Going backwards, a result starts to wait at its last taker, and stops at the job that makes it.
    let mut is_waiting = vec![false; jobs.len()];
    let mut bytes = 0u128;
    let mut most = 0;
    for (index, job) in jobs.iter().enumerate().rev() {
        if is_waiting[index] {
            bytes -= bytes_of(job) as u128;
        }
        for &input in &job.inputs {
            if !std::mem::replace(&mut is_waiting[input], true) {
                bytes += bytes_of(&jobs[input]) as u128;
            }
        }
        most = most.max(bytes);
    }
    most.try_into().unwrap_or(u64::MAX)
}

struct Schedule<'a, 'd, T, V> {
    jobs: &'a [Job<T>],
    /// For each job, those that take its result.
    takers: Vec<JobIndices>,
    workers: usize,
    budget: usize,
    work: Work<'a, V>,
    state: Mutex<State<'d, V>>,
}

struct Slot<V> {
    missing_inputs: usize,
    takers_left: usize,
    result: Option<V>,
    is_done: bool,
}

struct State<'d, V> {
    slots: Vec<Slot<V>>,
    /// The jobs that have their inputs and have not been started.
    ready: BinaryHeap<Reverse<usize>>,
    /// The jobs that may run and have not been delivered.
    window: std::ops::Range<usize>,
    bytes_in_window: usize,
    /// Absent while a thread is delivering.
    deliver: Option<Deliver<'d>>,
    running: usize,
    /// The earliest job that has failed. Those before it still run, since one of them may fail too.
    failure: Option<(usize, Error)>,
}

impl<V: Clone> State<'_, V> {
    /// The index of the first job that will never be delivered.
    fn end(&self) -> usize {
        self.failure.as_ref().map_or(self.slots.len(), |(index, _)| *index)
    }

    fn fail(&mut self, index: usize, error: Error) {
        if index < self.end() {
            self.failure = Some((index, error));
        }
    }

    fn can_start_a_job(&self) -> bool {
        self.ready.peek().is_some_and(|next| next.0 < self.window.end.min(self.end()))
    }

    fn can_deliver(&self) -> bool {
        self.window.start < self.end() && self.slots[self.window.start].is_done
    }

    fn take_result(&mut self, index: usize) -> V {
        let slot = &mut self.slots[index];
        slot.takers_left -= 1;
        let result = if slot.takers_left == 0 { slot.result.take() } else { slot.result.clone() };
        result.expect("a job that is an input has a result")
    }
}

type Locked<'s, 'd, V> = MutexGuard<'s, State<'d, V>>;

impl<'d, T, V: Clone> Schedule<'_, 'd, T, V> {
    fn serve(&self, call_for_help: CallForHelp) -> Ended {
        let mut state = lock(&self.state);
        loop {
            self.fill_window(&mut state);
            if state.can_deliver()
                && let Some(deliver) = state.deliver.take()
            {
                let index = state.window.start;
                let delivered;
                (state, delivered) = self.unlocked(state, call_for_help, || deliver(index));
                state.deliver = Some(deliver);
                state.window.start += 1;
                state.bytes_in_window -= self.jobs[index].bytes;
                delivered.unwrap_or_else(|error| state.fail(index, error));
            } else if state.can_start_a_job() {
                state = self.run_earliest(state, call_for_help);
            } else {
                state.running -= 1;
                let is_over = state.window.start >= state.end();
                return if is_over { Ended::ForGood } else { Ended::ForNow };
            }
        }
    }

    /// Admits the jobs that fit the budget, and always one.
    fn fill_window(&self, state: &mut State<V>) {
        while let Some(job) = self.jobs.get(state.window.end)
            && (state.window.is_empty()
                || job.bytes <= self.budget.saturating_sub(state.bytes_in_window))
        {
            state.bytes_in_window += job.bytes;
            state.window.end += 1;
        }
    }

    fn run_earliest<'s>(
        &'s self,
        mut state: Locked<'s, 'd, V>,
        call_for_help: CallForHelp,
    ) -> Locked<'s, 'd, V> {
        let Reverse(index) = state.ready.pop().expect("a job can start");
        let inputs =
            self.jobs[index].inputs.iter().map(|&input| state.take_result(input)).collect();
        let (mut state, outcome) =
            self.unlocked(state, call_for_help, || (self.work)(index, inputs));
        match outcome {
            Ok(result) => {
                state.slots[index].result = result.filter(|_| !self.takers[index].is_empty());
                state.slots[index].is_done = true;
                for &taker in &self.takers[index] {
                    state.slots[taker].missing_inputs -= 1;
                    if state.slots[taker].missing_inputs == 0 {
                        state.ready.push(Reverse(taker));
                    }
                }
            }
            Err(error) => state.fail(index, error),
        }
        state
    }

    /// Does something slow without the lock, after calling another thread if there is a job for it.
    fn unlocked<'s, R>(
        &'s self,
        mut state: Locked<'s, 'd, V>,
        call_for_help: CallForHelp,
        slow: impl FnOnce() -> R,
    ) -> (Locked<'s, 'd, V>, R) {
        let wants_help = state.running < self.workers && state.can_start_a_job();
        state.running += usize::from(wants_help);
        drop(state);
        // If no thread is free now, the next job asks again.
        let was_refused = wants_help && !call_for_help();
        let outcome = slow();
        let mut state = lock(&self.state);
        state.running -= usize::from(was_refused);
        (state, outcome)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;
    use crate::base::error::ensure;
    use crate::base::parallel::Threads;
    use crate::base::random::Random;

    fn random_jobs(seed: u64) -> Vec<Job<()>> {
        let random = &mut Random(seed);
        let job = |index: usize| {
            let count = random.below(4).min(index);
            let inputs = (0..count).map(|_| index - 1 - random.below(index.min(9))).collect();
            Job { task: (), inputs, bytes: random.below(12) }
        };
        (0..500).map(job).collect()
    }

    fn mixed(index: usize, inputs: impl Iterator<Item = u64>) -> u64 {
        inputs.fold(index as u64, |sum, input| sum.wrapping_mul(31).wrapping_add(input))
    }

    #[test]
    fn jobs_get_their_inputs_within_the_budget_and_the_earliest_error_wins() {
        const BUDGET: usize = 40;
        for (seed, workers) in (0..40).zip([1, 2, 5].into_iter().cycle()) {
            let jobs = random_jobs(seed);
            let mut expected = Vec::new();
            for (index, job) in jobs.iter().enumerate() {
                expected.push(mixed(index, job.inputs.iter().map(|&input| expected[input])));
            }
            let in_flight = AtomicUsize::new(0);
            let work = |index: usize, inputs: Vec<u64>| {
                let bytes = jobs[index].bytes;
                assert!(in_flight.fetch_add(bytes, SeqCst) + bytes <= BUDGET);
                assert_eq!(mixed(index, inputs.into_iter()), expected[index]);
                ensure!(index < 400, Invalid, "job {index}");
                Ok(Some(expected[index]))
            };
            let mut delivered = Vec::new();
            let mut deliver = |index: usize| {
                in_flight.fetch_sub(jobs[index].bytes, SeqCst);
                delivered.push(index);
                Ok(())
            };
            let outcome =
                Threads::new(workers).run(|| run_jobs(&jobs, workers, BUDGET, &work, &mut deliver));
            assert_eq!(outcome.unwrap_err().to_string(), "job 400");
            assert!(delivered.into_iter().eq(0..400));
        }
    }

    #[test]
    fn a_result_waits_until_its_last_taker() {
        let job = |inputs: &[usize], bytes| Job { task: (), inputs: inputs.into(), bytes };
        let jobs = [job(&[], 5), job(&[], 7), job(&[1], 100), job(&[], 3), job(&[0, 3, 3], 1)];
        assert_eq!(most_bytes_waiting(&jobs, |job| job.bytes), 12);
    }
}

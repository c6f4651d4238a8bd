//! Running one job on several threads: on scoped threads of our own, or on a rayon pool.
//!
//! A rayon scope is not the default, because it waits for helpers that a busy pool has not started,
//! and runs the caller's other tasks while it waits. A thread of our own is running or does not exist.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Barrier, Condvar, Mutex, PoisonError};
use std::thread::{self, Scope, ScopedJoinHandle};

use super::budget::{self, Budget};
use super::lock;
use super::threads::{Choice, Threads};

/// Asks for another run of the job beside this one, and tells whether there will be one.
pub(super) type CallForHelp<'a> = &'a dyn Fn() -> bool;

/// Why a run of the job has ended.
#[derive(PartialEq)]
pub(super) enum Ended {
    /// Nothing can be done just now. Another run is under way, and will call for help.
    ForNow,
    /// No run will find more work.
    ForGood,
}

type Job<'a> = &'a (dyn Fn(CallForHelp) -> Ended + Sync);

/// Runs `job` on this thread, and on another each time that it calls for help. When this returns, all
/// runs are over and no thread is left.
pub(super) fn run(job: Job) {
    let threads = &Threads::current();
    let budget = match &threads.0 {
        Choice::Unset => &budget::OF_THE_PROCESS,
        Choice::Own { budget, .. } => budget,
        #[cfg(feature = "rayon")]
        Choice::Rayon(pool) => return on_rayon(pool.as_deref(), threads, job),
    };
    let team = Team {
        job,
        threads,
        budget,
        limit: threads.count(),
        members: Mutex::default(),
        changed: Condvar::new(),
    };
    budget.count_caller(|| thread::scope(|scope| team.serve(scope)));
}

#[cfg(feature = "rayon")]
fn on_rayon(pool: Option<&rayon::ThreadPool>, threads: &Threads, job: Job) {
    fn serve<'s>(scope: &rayon::Scope<'s>, threads: &'s Threads, job: Job<'s>) {
        let _threads = threads.impose();
        job(&|| {
            scope.spawn(move |scope| serve(scope, threads, job));
            true
        });
    }
    // The caller's tasks that this thread runs while it waits have not chosen rayon.
    let _threads = Threads::default().impose();
    match pool {
        Some(pool) => pool.in_place_scope(|scope| serve(scope, threads, job)),
        None => rayon::in_place_scope(|scope| serve(scope, threads, job)),
    }
}

/// The calling thread and its helpers. One whose run ends for now waits to be called, since waking a
/// thread costs far less than starting one.
struct Team<'a> {
    job: Job<'a>,
    threads: &'a Threads,
    budget: &'a Budget,
    /// The most threads that `budget` may count.
    limit: usize,
    members: Mutex<Members>,
    changed: Condvar,
}

#[derive(Default)]
struct Members {
    /// The threads that wait and have not been called.
    idle: usize,
    /// The calls that no waiting thread has answered yet.
    called: usize,
    dismissed: bool,
}

impl Team<'_> {
    /// The life of one member.
    fn serve<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        let started = RefCell::new(Vec::new());
        let call_for_help = || {
            self.wake_idle()
                || self.start_helper(scope).map(|h| started.borrow_mut().push(h)).is_some()
        };
        // A panic must not leave the others waiting, so it is held back until they are dismissed.
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            while (self.job)(&call_for_help) == Ended::ForNow && self.wait_for_call() {}
        }));
        lock(&self.members).dismissed = true;
        self.changed.notify_all();
        // The scope would wait for the closures only, and leave threads that are still ending.
        let joined = started.into_inner().into_iter().map(ScopedJoinHandle::join);
        joined.fold(outcome, Result::and).unwrap_or_else(|panic| resume_unwind(panic));
    }

    fn wake_idle(&self) -> bool {
        let mut members = lock(&self.members);
        if members.idle == 0 {
            return false;
        }
        members.idle -= 1;
        members.called += 1;
        self.changed.notify_one();
        true
    }

    /// Returns once the helper runs. Linux often queues a new thread behind its parent, for some
    /// milliseconds, even though another core is free. One that is woken gets the free core.
    fn start_helper<'s>(&'s self, scope: &'s Scope<'s, '_>) -> Option<ScopedJoinHandle<'s, ()>> {
        let place = self.budget.free_place(self.limit)?;
        let meeting = Arc::new(Barrier::new(2));
        let helpers_side = meeting.clone();
        let help = move || {
            helpers_side.wait();
            place.occupy(|| self.threads.run(|| self.serve(scope)));
        };
        let helper = thread::Builder::new().name("exrkit".into()).spawn_scoped(scope, help).ok()?;
        meeting.wait();
        Some(helper)
    }

    /// `false` means that the team is dismissed.
    fn wait_for_call(&self) -> bool {
        let mut members = lock(&self.members);
        members.idle += 1;
        let waiting = |members: &mut Members| !members.dismissed && members.called == 0;
        members = self.changed.wait_while(members, waiting).unwrap_or_else(PoisonError::into_inner);
        members.called = members.called.saturating_sub(1);
        !members.dismissed
    }
}

//! A count of the threads that are at work, so that nested calls do not multiply them.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The threads at work in the calls that share it. Nobody ever waits for it: a calling thread always
/// works, and a helper is started only if there is room.
#[derive(Default)]
pub(super) struct Budget(AtomicUsize);

/// That of all calls with the default options. A child that is forked while other threads are inside
/// a call inherits their count, and has that many helpers less.
pub(super) static OF_THE_PROCESS: Budget = Budget(AtomicUsize::new(0));

thread_local! {
    /// The budget that counts this thread, so that a call inside a call does not count it again.
    static COUNTED_IN: Cell<*const Budget> = const { Cell::new(std::ptr::null()) };
}

impl Budget {
    /// Counts the calling thread while it does `work`.
    pub fn count_caller(&self, work: impl FnOnce()) {
        if std::ptr::eq(COUNTED_IN.get(), self) {
            return work();
        }
        self.0.fetch_add(1, Relaxed);
        Place(self).occupy(work);
    }

    /// A place for one more thread, if fewer than `limit` are at work.
    pub fn free_place(&self, limit: usize) -> Option<Place<'_>> {
        let taken = self.0.fetch_update(Relaxed, Relaxed, |busy| (busy < limit).then(|| busy + 1));
        taken.is_ok().then(|| Place(self))
    }
}

/// One thread's share of a budget, which is given back when it is dropped.
pub(super) struct Place<'a>(&'a Budget);

impl Place<'_> {
    /// Makes it this thread's while it does `work`.
    pub fn occupy(self, work: impl FnOnce()) {
        struct Restore(*const Budget);
        impl Drop for Restore {
            fn drop(&mut self) {
                COUNTED_IN.set(self.0);
            }
        }
        let _restore = Restore(COUNTED_IN.replace(self.0));
        work();
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Relaxed);
    }
}

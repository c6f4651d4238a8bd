//! Which threads a call may use, and how many.
//!
//! The choice is kept in a thread-local variable, so that it reaches the operations that take no
//! options. A reader or a writer sets it for the length of each call.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use super::budget::Budget;

/// The threads that a call works on. The calling thread is always one of them.
///
/// By default a call starts threads of its own and ends them before it returns. It therefore never
/// waits for your work and never runs it, and is safe in a rayon task, under a lock and after `fork`.
/// It uses as many as your current rayon pool has, and calls that run at the same time share that
/// number. Small jobs start no thread, and a thread that cannot be started is done without.
///
/// The exceptions are [`par_zip`](crate::Plane::par_zip), [`update_pixels`](crate::ViewMut::update_pixels) and
/// their kin, which run a closure of yours and so default to the current rayon pool.
///
/// ```
/// use exrkit::{Image, ReadOptions, Threads};
///
/// let (image, _) = Image::read_with("test-images/scene-zip.exr", &ReadOptions::new().threads(2))?;
/// let statistics = Threads::new(1).run(|| image.layer(0).map(|layer| layer.channels()[0].statistics()))?;
/// # Ok::<(), exrkit::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Threads(pub(super) Choice);

#[derive(Clone, Default)]
pub(super) enum Choice {
    /// In options, whatever was chosen around the call. If nothing was, the process's budget.
    #[default]
    Unset,
    Own {
        count: usize,
        budget: Arc<Budget>,
    },
    /// `None` stands for the pool that the calling thread is in, or else the global one.
    #[cfg(feature = "rayon")]
    Rayon(Option<Arc<rayon::ThreadPool>>),
}

thread_local! {
    static CURRENT: RefCell<Threads> = const { RefCell::new(Threads(Choice::Unset)) };
}

impl Threads {
    /// At most `count` threads; 0 stands for the default. Calls that are given clones of this value
    /// share that number.
    pub fn new(count: usize) -> Self {
        match count {
            0 => Self::default(),
            _ => Self(Choice::Own { count, budget: Arc::default() }),
        }
    }

    /// The threads of a rayon pool, so that none is started.
    ///
    /// A call then behaves like any rayon scope: it waits until the pool gets round to its work, and
    /// may run your other tasks meanwhile. Do not make it under a lock that those tasks take.
    #[cfg(feature = "rayon")]
    pub fn pool(pool: Arc<rayon::ThreadPool>) -> Self {
        Self(Choice::Rayon(Some(pool)))
    }

    /// As [`pool`](Self::pool), for the pool that the call is made in, or else the global one.
    #[cfg(feature = "rayon")]
    pub fn current_pool() -> Self {
        Self(Choice::Rayon(None))
    }

    /// Runs `job` on this thread. The calls that it makes use these threads, unless their options name
    /// others. This is how to choose for operations that take no options, such as those of a `Layer`.
    pub fn run<R>(&self, job: impl FnOnce() -> R) -> R {
        let _threads = self.enter();
        job()
    }

    /// Makes this the thread's choice until the result is dropped, unless it is the default.
    pub(crate) fn enter(&self) -> Option<Entered> {
        (!matches!(self.0, Choice::Unset)).then(|| self.impose())
    }

    /// The same even for the default.
    pub(super) fn impose(&self) -> Entered {
        Entered { before: swap_current(self.clone()) }
    }

    pub(super) fn current() -> Self {
        CURRENT.try_with(|current| current.borrow().clone()).unwrap_or_default()
    }

    /// Where a caller's closure runs: on rayon, like the caller's own code, unless it chose otherwise.
    pub(super) fn for_closures(&self) -> Self {
        match self.0 {
            #[cfg(feature = "rayon")]
            Choice::Unset => Self::current_pool(),
            _ => self.clone(),
        }
    }

    /// The most threads that a call would work on. For the default, asking may start rayon's global pool, so ask only
    /// when there is work for several.
    pub fn count(&self) -> usize {
        match &self.0 {
            Choice::Own { count, .. } => *count,
            #[cfg(feature = "rayon")]
            Choice::Rayon(Some(pool)) => pool.current_num_threads(),
            #[cfg(feature = "rayon")]
            _ => size_of_current_pool(),
            #[cfg(not(feature = "rayon"))]
            _ => 1,
        }
    }
}

/// Returns the choice that it replaces. A thread that is ending has lost the variable, and keeps the default.
fn swap_current(threads: Threads) -> Threads {
    CURRENT.try_with(|current| current.replace(threads)).unwrap_or_default()
}

/// Restores a thread's earlier choice when it is dropped.
#[must_use]
pub(crate) struct Entered {
    before: Threads,
}

impl Drop for Entered {
    fn drop(&mut self) {
        swap_current(std::mem::take(&mut self.before));
    }
}

#[cfg(feature = "rayon")]
fn size_of_current_pool() -> usize {
    use std::error::Error;

    static GLOBAL_SIZE: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    if rayon::current_thread_index().is_some() {
        return rayon::current_num_threads();
    }
    *GLOBAL_SIZE.get_or_init(|| {
        // Rayon panics if it is asked about a global pool that cannot be started, so it is started
        // here first. Only the system's refusal has a source; "it is running already" has none. For
        // WebAssembly rayon has a fallback, which a failed attempt would forfeit.
        let refused = !cfg!(target_family = "wasm")
            && rayon::ThreadPoolBuilder::new().build_global().is_err_and(|e| e.source().is_some());
        // It still panics if the application has tried before us, and failed.
        if refused { 1 } else { std::panic::catch_unwind(rayon::current_num_threads).unwrap_or(1) }
    })
}

/// As [`Threads::new`].
impl From<usize> for Threads {
    fn from(count: usize) -> Self {
        Self::new(count)
    }
}

impl fmt::Debug for Threads {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Choice::Unset => f.write_str("Threads(default)"),
            Choice::Own { count, .. } => write!(f, "Threads({count})"),
            #[cfg(feature = "rayon")]
            Choice::Rayon(_) => f.write_str("Threads(rayon)"),
        }
    }
}

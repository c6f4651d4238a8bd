//! Keeping daemon threads out of Python code once the interpreter exits.
//!
//! Before 3.14, an exiting interpreter ends any other thread that asks for the GIL, by unwinding its stack. If that
//! thread is in Python code that Rust has called, such as the `read` of a file object, the process aborts. So every such
//! call goes through [`run_python`]. Just before the exit, `exrkit._shutdown` lets those that have begun finish, and
//! from then on other threads sleep instead, as 3.14 has them do.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// A call that takes longer is blocked, and is unlikely to wake during the moment that the exit takes.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

static EXITING_THREAD: OnceLock<ThreadId> = OnceLock::new();
static CALLS_IN_PYTHON: AtomicUsize = AtomicUsize::new(0);

/// Makes a call that runs Python code.
pub fn run_python<T>(py: Python, call: impl FnOnce() -> T) -> T {
    while EXITING_THREAD.get().is_some_and(|&exiting| exiting != thread::current().id()) {
        py.detach(thread::park);
    }
    CALLS_IN_PYTHON.fetch_add(1, SeqCst);
    let result = call();
    CALLS_IN_PYTHON.fetch_sub(1, SeqCst);
    result
}

#[pyfunction]
pub fn stop_other_threads(py: Python) {
    EXITING_THREAD.get_or_init(|| thread::current().id());
    let start = Instant::now();
    while CALLS_IN_PYTHON.load(SeqCst) > 0 && start.elapsed() < LONGEST_WAIT {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
    }
}

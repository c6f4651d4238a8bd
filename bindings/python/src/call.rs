//! Running the library's work without the GIL, on the chosen threads, and so that Ctrl-C stops it.
//!
//! Python runs signal handlers on its main thread only, while the library reports progress from any thread. So the
//! main thread hands a long job to another, and looks for signals while it waits. If a handler raises, the
//! job's next report cancels it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use std::{panic, thread};

use exrkit::Threads;
use pyo3::prelude::*;

use crate::error::OrRaise;

/// How long a signal may go unnoticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

/// A job of fewer samples is over in milliseconds, and would feel the start of a thread.
const LONG_JOB_SAMPLES: usize = 1 << 20;

/// The stack of a main thread on Linux, where the library's tests run.
const STACK_BYTES: usize = 8 << 20;

/// A thread for each core, which all calls without a number of their own share.
static DEFAULT_THREADS: LazyLock<Threads> =
    LazyLock::new(|| Threads::new(thread::available_parallelism().map_or(1, usize::from)));

/// How one call from Python runs.
pub struct Call {
    threads: Threads,
    is_long: bool,
    is_interrupted: Arc<AtomicBool>,
}

impl Call {
    pub fn new(threads: Option<usize>) -> Self {
        let threads = threads.map_or_else(|| DEFAULT_THREADS.clone(), Threads::new);
        Self { threads, is_long: true, is_interrupted: Arc::default() }
    }

    /// The same, if it is known how many samples it reads or writes.
    pub fn of_samples(self, count: usize) -> Self {
        Self { is_long: count >= LONG_JOB_SAMPLES, ..self }
    }

    /// The callback for its readers and writers.
    pub fn progress(&self) -> impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static {
        let is_interrupted = self.is_interrupted.clone();
        move |_| match is_interrupted.load(SeqCst) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    /// Does the job, once.
    pub fn run<T: Send>(
        &self,
        py: Python,
        mut job: impl FnMut() -> exrkit::Result<T> + Send,
    ) -> PyResult<T> {
        let mut job = || self.threads.run(&mut job);
        if self.is_long
            && is_main_thread(py)?
            && let Some(outcome) = self.watch(py, &mut job)?
        {
            return outcome.or_raise();
        }
        py.detach(job).or_raise()
    }

    /// Has another thread do the job, and stops it if a signal handler raises. It is `None` if no thread can be started.
    fn watch<T: Send>(&self, py: Python, job: impl FnOnce() -> T + Send) -> PyResult<Option<T>> {
        // Nothing is sent. The receiver learns that the sender is gone, however the job has ended.
        let (while_running, ended) = mpsc::channel::<()>();
        let ended = Mutex::new(ended);
        let is_running = || {
            let ended = ended.lock().expect("only this thread takes the lock");
            ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout)
        };
        thread::scope(|scope| {
            let started =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                    let _while_running = while_running;
                    job()
                });
            let Ok(worker) = started else { return Ok(None) };
            let mut signals = Ok(());
            while signals.is_ok() && py.detach(is_running) {
                signals = py.check_signals();
            }
            self.is_interrupted.store(signals.is_err(), SeqCst);
            let outcome = py.detach(|| worker.join());
            signals.map(|()| Some(outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))))
        })
    }
}

fn is_main_thread(py: Python) -> PyResult<bool> {
    let threading = py.import("threading")?;
    threading
        .call_method0("main_thread")?
        .getattr("ident")?
        .eq(threading.call_method0("get_ident")?)
}

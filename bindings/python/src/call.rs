//! Running the library's work without the GIL, on the chosen threads, and so that Ctrl-C stops it.
//!
//! Python runs signal handlers on its main thread only. That looks for signals whenever the library reports progress
//! on it, and an exception from a handler cancels the job at its next report. Among several threads, though, another
//! may get all the reports. So the main thread hands a long job for several threads to another, and only looks.
//!
//! A job for one thread stays where it is: on a core that had been idle, a frame took up to 1.5 times as long.

use std::ops::ControlFlow;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use exrkit::Threads;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::shutdown::run_python;

/// How long a signal may go unnoticed. Each look takes the GIL, for which it may have to wait 5 ms.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// A job of fewer samples is over in milliseconds, and would feel the start of a thread.
const LONG_JOB_SAMPLES: usize = 1 << 20;

/// As much as a main thread has on Linux.
const STACK_BYTES: usize = 8 << 20;

/// A thread for each core, which all calls without a number of their own share.
static DEFAULT_THREADS: LazyLock<Threads> =
    LazyLock::new(|| Threads::new(thread::available_parallelism().map_or(1, usize::from)));

/// The signals during one call.
struct Signals {
    /// The calling thread, if it is Python's main one.
    main_thread: Option<ThreadId>,
    last_look: Mutex<Instant>,
    /// What a handler has raised.
    raised: OnceLock<PyErr>,
}

impl Signals {
    /// Runs the handlers of any new signals, if this is the thread and the time for that.
    fn look(&self) -> ControlFlow<()> {
        if self.raised.get().is_none() && self.main_thread == Some(thread::current().id()) {
            let mut last_look = self.last_look.lock().expect("only this thread takes the lock");
            if last_look.elapsed() >= SIGNAL_INTERVAL {
                if let Err(raised) = Python::attach(|py| py.check_signals()) {
                    self.raised.get_or_init(|| raised);
                }
                *last_look = Instant::now();
            }
        }
        self.raised.get().map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
    }
}

/// How one call from Python runs.
pub struct Call {
    threads: Threads,
    is_long: bool,
    signals: Arc<Signals>,
}

impl Call {
    pub fn new(py: Python, threads: Option<usize>) -> PyResult<Self> {
        let signals = Signals {
            main_thread: run_python(py, || is_main_thread(py))?.then(|| thread::current().id()),
            last_look: Mutex::new(Instant::now()),
            raised: OnceLock::new(),
        };
        let threads = threads.map_or_else(|| DEFAULT_THREADS.clone(), Threads::new);
        Ok(Self { threads, is_long: true, signals: Arc::new(signals) })
    }

    /// The same, if it is known how many samples it reads or writes.
    pub fn of_samples(self, count: usize) -> Self {
        Self { is_long: count >= LONG_JOB_SAMPLES, ..self }
    }

    /// The callback for its readers and writers.
    pub fn progress(&self) -> impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static {
        let signals = self.signals.clone();
        move |_| signals.look()
    }

    /// Does the job, once.
    pub fn run<T: Send>(
        &self,
        py: Python,
        mut job: impl FnMut() -> exrkit::Result<T> + Send,
    ) -> PyResult<T> {
        let mut job = || self.threads.run(&mut job);
        let is_handed_over =
            self.is_long && self.threads.count() > 1 && self.signals.main_thread.is_some();
        let outcome = py.detach(|| {
            let outcome = if is_handed_over { self.hand_over(&mut job) } else { None };
            outcome.unwrap_or_else(job)
        });
        match self.signals.raised.get() {
            Some(raised) => Err(raised.clone_ref(py)),
            None => outcome.or_raise(),
        }
    }

    /// Has another thread do the job, while this one looks for signals. It is `None` if no thread can be started.
    fn hand_over<T: Send>(&self, job: impl FnOnce() -> T + Send) -> Option<T> {
        // Nothing is sent. The receiver learns that the sender is gone, however the job has ended.
        let (while_running, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            let started =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                    let _while_running = while_running;
                    job()
                });
            let worker = started.ok()?;
            let is_running =
                || ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout);
            while is_running() && self.signals.look().is_continue() {}
            Some(worker.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload)))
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

//! Running the library's work without the GIL, on the chosen threads, and so that Ctrl-C stops it.
//!
//! Python runs signal handlers on its main thread only, while the library reports progress from any thread. So the
//! main thread hands a long job to another, and looks for signals while it waits. If a handler raises, an
//! [`Interrupt`] makes the job's next report cancel it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use std::{panic, thread};

use exrkit::{ErrorKind, Threads};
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

/// Cancels the jobs of a reader or a writer while it is raised.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// The callback for the options.
    pub fn progress(&self) -> impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static {
        let raised = self.0.clone();
        move |_| {
            if raised.load(SeqCst) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    }
}

/// How one call from Python runs.
pub struct Call {
    threads: Threads,
    interrupts: Vec<Interrupt>,
    is_long: bool,
}

impl Call {
    /// A call that these can cancel.
    pub fn new(threads: Option<usize>, interrupts: impl IntoIterator<Item = Interrupt>) -> Self {
        let threads = threads.map_or_else(|| DEFAULT_THREADS.clone(), Threads::new);
        Self { threads, interrupts: interrupts.into_iter().collect(), is_long: true }
    }

    /// The same, if it is known how many samples it reads or writes.
    pub fn of_samples(self, count: usize) -> Self {
        Self { is_long: count >= LONG_JOB_SAMPLES, ..self }
    }

    /// Does the job. That may take several tries, each from its start.
    pub fn run<T: Send>(
        &self,
        py: Python,
        mut job: impl FnMut() -> exrkit::Result<T> + Send,
    ) -> PyResult<T> {
        let is_stopped = AtomicBool::new(false);
        let mut until_done = || loop {
            match self.threads.run(&mut job) {
                // The main thread was interrupted in a call on the same reader, which is nothing to this one.
                Err(error) if error.kind() == ErrorKind::Cancelled && !is_stopped.load(SeqCst) => {
                    thread::sleep(SIGNAL_INTERVAL)
                }
                outcome => break outcome,
            }
        };
        if self.is_long
            && is_main_thread(py)?
            && let Some(outcome) = self.watch(py, &mut until_done, &is_stopped)?
        {
            return outcome.or_raise();
        }
        py.detach(until_done).or_raise()
    }

    /// Has another thread do the job, and stops it if a signal handler raises. It is `None` if no thread can be started.
    fn watch<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce() -> T + Send,
        is_stopped: &AtomicBool,
    ) -> PyResult<Option<T>> {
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
            if signals.is_err() {
                is_stopped.store(true, SeqCst);
                self.set_interrupts(true);
            }
            let outcome = py.detach(|| worker.join());
            self.set_interrupts(false);
            signals.map(|()| Some(outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))))
        })
    }

    fn set_interrupts(&self, raised: bool) {
        self.interrupts.iter().for_each(|interrupt| interrupt.0.store(raised, SeqCst));
    }
}

fn is_main_thread(py: Python) -> PyResult<bool> {
    let threading = py.import("threading")?;
    threading
        .call_method0("main_thread")?
        .getattr("ident")?
        .eq(threading.call_method0("get_ident")?)
}

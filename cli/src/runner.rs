//! Running a command for all its frames: several at once, with one bar, and with their messages in order.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread;

use exrkit::{Scratch, Threads};

use crate::action::{Action, Visits};
use crate::console::{Log, lock, print_message, printable};
use crate::flags::Common;
use crate::job::Job;
use crate::memory::{Budget, USUAL_BUDGET};
use crate::outputs::Outputs;
use crate::progress::Bar;
use crate::sequence::batch::Batch;
use crate::sequence::complete::Complete;
use crate::sequence::frames::Frames;

/// A batch, and the frames to run it for. Without any, it is run once.
type Visit<'a> = (&'a Batch, Option<Frames>);

pub struct Runner<'a> {
    pub action: &'a dyn Action,
    pub common: &'a Common,
    pub outputs: Outputs,
    pub command_line: fn() -> clap::Command,
}

impl Runner<'_> {
    /// Returns the exit status. A frame that fails does not stop the others, and the worst status counts.
    pub fn run(&self, batches: &[Batch]) -> u8 {
        let surveyed: Vec<Visit> = batches
            .iter()
            .filter(|batch| batch.frames.is_some())
            .map(|batch| (batch, batch.frames.clone()))
            .collect();
        let visits: Vec<Visit> =
            batches.iter().map(|batch| (batch, self.frames_to_visit(batch))).collect();
        let rounds = self.action.surveys();
        let label = match batches {
            [only] => only.leading_input().map(|input| printable(&input.as_typed()).to_string()),
            _ => None,
        };
        let bar = Bar::new(label.unwrap_or_default(), rounds * count(&surveyed) + count(&visits));

        for round in 0..rounds {
            self.for_each(&surveyed, &bar, |job| {
                self.action.survey(round, &Job { log: &Log::default(), ..*job }).ok();
                0
            });
        }
        let complete = Mutex::new(Complete::default());
        let status = self.for_each(&visits, &bar, |job| match self.action.run(job) {
            Ok(outcome) => {
                lock(&complete).add(job);
                outcome.exit_status()
            }
            Err(error) => {
                let label =
                    job.frame.map_or("error".into(), |frame| format!("error in frame {frame}"));
                job.log.message(&label, error);
                lock(&complete).has_failure = true;
                self.action.error_status()
            }
        });
        bar.hidden_while(|| lock(&complete).report(batches));
        status
    }

    fn frames_to_visit(&self, batch: &Batch) -> Option<Frames> {
        let frames = batch.frames.as_ref()?;
        match self.action.visits() {
            _ if self.common.frames.is_some() => Some(frames.clone()),
            Visits::Once => None,
            Visits::FramesAndGaps => Some(frames.with_gaps()),
            Visits::Frames => {
                let gaps = frames.gaps();
                if let Some(input) = batch.leading_input().filter(|_| !gaps.is_empty()) {
                    print_message(
                        "note",
                        format_args!("{} has no frame {gaps}", printable(&input.as_typed())),
                    );
                }
                Some(frames.clone())
            }
        }
    }

    /// With `--frames`, all batches have the same ones, and each frame comes for all before the next does.
    fn jobs_of<'v>(
        &'v self,
        visits: &'v [Visit],
    ) -> Box<dyn Iterator<Item = (&'v Batch, Option<i32>)> + Send + 'v> {
        let of_frame = move |frame| visits.iter().map(move |(batch, _)| (*batch, Some(frame)));
        match &self.common.frames {
            Some(frames) => Box::new(frames.iter().flat_map(of_frame)),
            None => Box::new(visits.iter().flat_map(frames_of)),
        }
    }

    /// Does `work` for each frame, and returns the worst status.
    fn for_each(&self, visits: &[Visit], bar: &Arc<Bar>, work: impl Fn(&Job) -> u8 + Sync) -> u8 {
        // All frames share this budget of threads, so one that runs alone has the help of the others.
        // A count of 0 stands for the default.
        let threads = Threads::new(self.common.threads.map_or(0, usize::from));
        let workers = match count(visits) {
            0 | 1 => 1,
            jobs => jobs.min(threads.count()),
        };
        let memory = Budget::new(self.common.memory_limit_or(USUAL_BUDGET));
        let scratch = &Scratch::new();
        let to_do = Mutex::new(self.jobs_of(visits).enumerate());
        let reports =
            Mutex::new(Reports { error_status: self.action.error_status(), ..Reports::default() });

        let take_jobs = || {
            while !lock(&reports).is_closed {
                let Some((index, (batch, frame))) = lock(&to_do).next() else { break };
                let (common, command_line) = (self.common, self.command_line);
                let log = Log::default();
                let job = Job {
                    common,
                    batch,
                    frame,
                    scratch,
                    outputs: &self.outputs,
                    log: &log,
                    progress: &bar.share(),
                    command_line,
                };
                let reservation = (workers > 1).then(|| memory.reserve(&job));
                // The library's operations in memory take no options, so the choice is made around everything.
                let status = threads.run(|| work(&job));
                drop(reservation);
                job.progress.reach(1.0);
                lock(&reports).add(index, log, status, bar);
            }
        };
        thread::scope(|scope| {
            for _ in 1..workers {
                // A thread that cannot be started is done without.
                thread::Builder::new().spawn_scoped(scope, take_jobs).ok();
            }
            take_jobs();
        });
        lock(&reports).worst_status
    }
}

fn count(visits: &[Visit]) -> usize {
    visits.iter().map(|(_, frames)| frames.as_ref().map_or(1, Frames::len)).sum()
}

fn frames_of<'a>(
    (batch, frames): &'a Visit,
) -> impl Iterator<Item = (&'a Batch, Option<i32>)> + Send {
    let once = frames.is_none().then_some(None);
    frames.iter().flat_map(Frames::iter).map(Some).chain(once).map(|frame| (*batch, frame))
}

/// The logs of the jobs that have ended, which wait for those before them.
#[derive(Default)]
struct Reports {
    waiting: BTreeMap<usize, Log>,
    printed: usize,
    worst_status: u8,
    error_status: u8,
    /// Whether standard output has failed, so that there is no point in going on.
    is_closed: bool,
}

impl Reports {
    fn add(&mut self, index: usize, log: Log, status: u8, bar: &Bar) {
        self.worst_status = self.worst_status.max(status);
        self.waiting.insert(index, log);
        while let Some(log) = self.waiting.remove(&self.printed) {
            self.printed += 1;
            if log.is_empty() || self.is_closed {
                continue;
            }
            if let Err(error) = bar.hidden_while(|| log.print()) {
                print_message("error", error);
                self.worst_status = self.worst_status.max(self.error_status);
                self.is_closed = true;
            }
        }
    }
}

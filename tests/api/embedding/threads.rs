//! Which threads a call works on.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::{Arc, Condvar, mpsc};
use std::time::Duration;

use super::*;

/// Only a test that has failed waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn large() -> Vec<u8> {
    encode(picture(600, 600, Compression::Zip, None))
}

/// A file whose chunks cannot be read until `party` threads have asked for some.
struct Meeting {
    file: Vec<u8>,
    party: usize,
    come: Mutex<HashSet<ThreadId>>,
    changed: Condvar,
}

impl ReadAt for Meeting {
    fn size(&self) -> std::io::Result<u64> {
        Ok(self.file.len() as u64)
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> std::io::Result<()> {
        let is_chunk = buffer.len() > 1000 && position > 0;
        if is_chunk {
            let mut come = self.come.lock().unwrap();
            come.insert(std::thread::current().id());
            self.changed.notify_all();
            let waited =
                self.changed.wait_timeout_while(come, PATIENCE, |come| come.len() < self.party);
            assert!(!waited.unwrap().1.timed_out());
        }
        buffer.copy_from_slice(&self.file[position as usize..][..buffer.len()]);
        Ok(())
    }
}

/// The threads that read a large file, which must be at least `party` at once.
fn readers(party: usize, threads: Threads) -> HashSet<ThreadId> {
    let meeting = Meeting { file: large(), party, come: Mutex::default(), changed: Condvar::new() };
    let reader =
        Reader::open_with(Source::positioned(&meeting), &ReadOptions::new().threads(threads));
    let mut pixels = vec![0f32; 600 * 600 * 4];
    reader.unwrap().part(0).unwrap().read_into(&mut pixels, Layout::Interleaved).unwrap();
    assert_eq!(pixels.last(), Some(&number(3, 599, 599)));
    meeting.come.into_inner().unwrap()
}

#[test]
fn as_many_threads_as_were_chosen_read_a_source_at_once() {
    for count in [1, 2, 5] {
        let found = readers(count, count.into());
        assert!(found.len() == count && found.contains(&std::thread::current().id()));
    }
}

#[test]
fn a_choice_around_a_call_holds_unless_its_options_make_another() {
    assert_eq!(Threads::new(3).run(|| readers(3, Threads::default())).len(), 3);
    assert_eq!(Threads::new(3).run(|| readers(1, Threads::new(1))).len(), 1);
}

#[cfg(feature = "rayon")]
#[test]
fn a_rayon_pool_does_the_work_only_if_it_was_chosen() {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let mut members: HashSet<_> =
        pool.broadcast(|_| std::thread::current().id()).into_iter().collect();
    assert_eq!(pool.install(|| readers(3, Threads::current_pool())), members);
    assert_eq!(pool.install(|| readers(1, Threads::default())).intersection(&members).count(), 1);
    members.insert(std::thread::current().id());
    assert!(readers(3, Threads::pool(pool)).is_subset(&members));
}

#[cfg(feature = "rayon")]
#[test]
fn a_callers_closure_runs_on_rayon_unless_other_threads_were_chosen() {
    let values = vec![0u8; 1 << 20];
    let plane = Plane::new(&values, 1024, 1024).unwrap();
    let on_rayon = |_: &u8, _: &u8| assert!(rayon::current_thread_index().is_some());
    with_threads(3, || plane.par_zip(plane, on_rayon)).unwrap();
    let caller = std::thread::current().id();
    let here = |_: &u8, _: &u8| assert_eq!(std::thread::current().id(), caller);
    Threads::new(1).run(|| plane.par_zip(plane, here)).unwrap();
}

#[test]
fn calls_that_share_a_number_of_threads_start_none_once_it_is_reached() {
    let (threads, inner) = (Threads::new(2), Arc::new(Logged::new(large(), false)));
    let outer =
        Meeting { file: large(), party: 2, come: Mutex::default(), changed: Condvar::new() };

    /// Reads `inner` while both threads of the outer read are held up.
    struct Nested(Meeting, Arc<Logged>, std::sync::OnceLock<Vec<ThreadId>>);
    impl ReadAt for Nested {
        fn size(&self) -> std::io::Result<u64> {
            self.0.size()
        }

        fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> std::io::Result<()> {
            self.0.read_exact_at(buffer, position)?;
            if self.0.come.lock().unwrap().len() == 2 {
                self.2.get_or_init(|| {
                    let _ = self.1.open(&ReadOptions::new()).read_image().unwrap();
                    self.1.take().1
                });
            }
            Ok(())
        }
    }
    let nested = Nested(outer, inner, Default::default());
    let _ = Image::read_with(Source::positioned(&nested), &ReadOptions::new().threads(threads))
        .unwrap();
    assert_eq!(nested.2.get().unwrap().iter().collect::<HashSet<_>>().len(), 1);
}

#[test]
fn a_call_in_a_pool_whose_other_threads_are_stuck_neither_waits_nor_runs_their_tasks() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let ((release, stuck), (report, reports)) = (mpsc::channel::<()>(), mpsc::channel());
    let started = report.clone();
    pool.spawn(move || {
        started.send("stuck").unwrap();
        stuck.recv().ok();
    });
    assert_eq!(reports.recv_timeout(PATIENCE), Ok("stuck"));
    pool.spawn(move || {
        let other = report.clone();
        rayon::spawn(move || other.send("other task").unwrap());
        let image = Image::read(large()).unwrap();
        let _ = image.layer(0).unwrap().convert(SampleType::F32).unwrap();
        encode(image);
        report.send("done").unwrap();
    });
    assert_eq!([(); 2].map(|()| reports.recv_timeout(PATIENCE)), [Ok("done"), Ok("other task")]);
    drop(release);
}

#[test]
fn a_writer_on_one_thread_reports_from_the_callers() {
    let caller = std::thread::current().id();
    let options = WriteOptions::new().threads(1).progress(move |_| {
        match std::thread::current().id() == caller {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    });
    let (image, mut file) = (Image::from(picture(600, 600, Compression::Zip, None)), Vec::new());
    Threads::new(8).run(|| image.write_with(&mut file, &options)).unwrap();
    assert!(file == large());
}

/// A call asks rayon's global pool for its size before it starts any thread, and that starts the pool. Other
/// tests do so too, so this one runs again in a process of its own.
#[test]
fn small_files_start_no_thread() {
    if std::env::var_os("EXRKIT_TEST_ALONE").is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output = again
            .arg("small_files_start_no_thread")
            .env("EXRKIT_TEST_ALONE", "1")
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(printed.contains("1 passed"), "{printed}");
    }
    for name in fixtures() {
        let reader = Reader::open(fixture(&name)).unwrap();
        let image = reader.read_image().unwrap();
        reader.picture().read::<f32>().unwrap();
        reader.part(0).unwrap().read_statistics().unwrap();
        encode(image.auto_crop(&[], CropWindow::Shared).unwrap().unwrap_or(image));
    }
    rayon::ThreadPoolBuilder::new().build_global().unwrap();
}

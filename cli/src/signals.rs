//! Ending on Ctrl-C and the like without leaving a temporary file.
//!
//! The work is not asked to stop, since it may be waiting for a pipe. A thread of its own removes the files and ends
//! the process.

use exrkit::TemporaryFiles;

/// Returns once the signals are watched. If that cannot be done, they go on ending the command at once.
#[cfg(unix)]
pub fn remove_on_exit(files: TemporaryFiles) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    let (is_watching, wait) = std::sync::mpsc::channel::<()>();
    let watch = move || {
        let ignored = ignored_signals();
        let heeded = [SIGHUP, SIGINT, SIGTERM, SIGXFSZ]
            .into_iter()
            .filter(|signal| ignored >> (signal - 1) & 1 == 0);
        let Ok(mut signals) = Signals::new(heeded) else { return };
        drop(is_watching);
        // A write beyond the limit on a file's size fails too, and is reported as a full disk is.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            files.remove_all();
            // A shell stops its loop only if the command has died of the signal.
            emulate_default_handler(signal).ok();
        }
    };
    std::thread::Builder::new().spawn(watch).ok();
    wait.recv().ok();
}

/// A bit for each signal that the parent has had ignored, as `nohup` does. Safe Rust can find that out only on Linux.
#[cfg(unix)]
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let bits = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    bits.and_then(|bits| u64::from_str_radix(bits.trim(), 16).ok()).unwrap_or(0)
}

#[cfg(windows)]
pub fn remove_on_exit(files: TemporaryFiles) {
    /// The status of a program that Ctrl-C has ended.
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
    let exit = move || {
        files.remove_all();
        std::process::exit(STATUS_CONTROL_C_EXIT.cast_signed());
    };
    ctrlc::set_handler(exit).ok();
}

#[cfg(not(any(unix, windows)))]
pub fn remove_on_exit(_: TemporaryFiles) {}

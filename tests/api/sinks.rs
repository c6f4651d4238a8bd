//! Writing to paths loses nothing.

use std::fs;
use std::path::Path;

use exrkit::*;

use crate::common::*;

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn plan() -> Rewrite<'static> {
    numbered(Rect::from_size(4, 4), &halves(&["Y"])).into()
}

#[test]
fn a_tracker_removes_the_temporary_file_and_keeps_the_old_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.exr");
    fs::write(&path, "old").unwrap();
    let layer = numbered(Rect::from_size(4, 4), &halves(&["Y"]));
    let tracker = TemporaryFiles::new();
    let sink = Sink::from(&path).tracked_by(&tracker);
    let mut writer = Writer::create(sink, [layer.header().clone()]).unwrap();
    writer.write_layer(&layer).unwrap();
    assert_eq!(names_in(folder.path()).len(), 2);
    tracker.remove_all();
    assert_fails(writer.finish(), ErrorKind::Io, &["a.exr", "stopped"]);
    assert_eq!(names_in(folder.path()), ["a.exr"]);
    assert_eq!(fs::read(&path).unwrap(), b"old");
}

#[test]
fn two_spellings_of_one_path_are_refused_before_either_is_written() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    let files = ["b.exr", "a.exr", "sub/../a.exr"].map(|name| (plan(), folder.path().join(name)));
    assert_fails(
        Rewrite::write_many(files, &WriteOptions::new()),
        ErrorKind::Argument,
        &["the same file"],
    );
    assert_eq!(names_in(folder.path()), ["sub"]);
}

#[test]
fn a_failure_names_the_files_that_are_complete() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["a.exr", "absent/b.exr", "c.exr"].map(|name| (plan(), folder.path().join(name)));
    let message = Rewrite::write_many(files, &WriteOptions::new()).unwrap_err().to_string();
    let (failure, complete) = message.split_once("; complete are ").unwrap();
    assert!(failure.contains("b.exr") && complete.ends_with("a.exr"), "{message}");
    assert_eq!(names_in(folder.path()), ["a.exr"]);
}

#[test]
fn a_file_that_is_not_kept_open_is_read_until_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.exr");
    plan().write(Sink::from(&path).synced(true)).unwrap();
    let reader = Reader::open_with(&path, &ReadOptions::new().keep_open(false)).unwrap();
    assert!(reader.read_image().unwrap() == Image::read(&path).unwrap());
    fs::copy(fixture("scene-zip"), &path).unwrap();
    assert_fails(reader.read_image(), ErrorKind::Io, &["changed while it was read"]);
}

/// Owners and groups are Unix's.
#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_owner_group_and_mode() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.exr");
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o660)).unwrap();
    // Only root may do this. For others, the file stays their own.
    chown(&path, Some(1234), Some(4321)).ok();
    let identity =
        || path.metadata().map(|found| (found.uid(), found.gid(), found.mode())).unwrap();
    let before = identity();
    plan().write(&path).unwrap();
    assert_eq!(identity(), before);
}

/// `/dev/fd` is Unix's.
#[cfg(unix)]
#[test]
fn a_descriptor_that_is_named_by_its_path_gets_the_image_and_no_old_bytes() {
    use std::io::{Read, Seek, Write};
    use std::os::fd::AsRawFd;
    let mut expected = Vec::new();
    plan().write(&mut expected).unwrap();
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&[7; 9000]).and_then(|()| file.rewind()).unwrap();
    plan().write(format!("/dev/fd/{}", file.as_raw_fd())).unwrap();
    let mut found = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut found)).unwrap();
    assert_eq!(found, expected);
}

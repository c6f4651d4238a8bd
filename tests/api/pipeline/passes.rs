//! What one pass reads, holds and reports.

use std::ops::ControlFlow;
use std::sync::Arc;

use allocation_counter::measure;

use super::*;

/// The places of all chunks, by part and level, as the offset tables have them.
fn chunk_positions(file: &[u8]) -> Vec<u64> {
    let reader = Reader::open(file).unwrap();
    let levels = (0..reader.headers().len()).flat_map(|index| {
        let part = reader.part(index).unwrap();
        part.header().levels().map(move |(level, _)| part.clone().level(level))
    });
    levels.flat_map(|level| level.byte_ranges().unwrap()).map(|range| range.start).collect()
}

#[test]
fn each_chunk_is_read_once_however_many_take_from_it() {
    let source = Counted::new(encode(groups(Rect::from_size(40, 100), 5)));
    let reader = source.open();
    let mut split = Rewrite::new(&reader);
    split.split_groups().unwrap();

    written(&split);
    assert_eq!(source.most_reads(), 1, "into parts");
    let mut files = vec![Vec::new(); 5];
    let plans = (0..5).map(|index| split.part(index).unwrap());
    Rewrite::write_many(plans.zip(&mut files), &WriteOptions::new()).unwrap();
    assert_eq!(source.most_reads(), 1, "into files");
    split.clone().auto_crop(&[], CropWindow::PerPart).unwrap();
    assert_eq!(source.most_reads(), 1, "for bounds");
    Rewrite::new(&reader).preview_all::<u8>(&PreviewOptions::new(16)).unwrap();
    assert_eq!(source.most_reads(), 1, "for previews");

    let mut many_steps = split.clone();
    let overlapping = Custom(
        |_, band: Rect| band.padded(3, 20),
        |inputs: &mut Inputs, output: &mut Output| output.copy_channels(inputs.part(0)?),
    );
    many_steps.apply(overlapping).and(many_steps.flip_vertically()).unwrap();
    many_steps
        .edit_headers(|header| header.set_tiles(Some(MIP)))
        .and(many_steps.reframe(Rect::new(1, 5, 30, 91)))
        .unwrap();
    written(&many_steps);
    assert_eq!(source.most_reads(), 1, "for overlapping bands and levels");
    for (index, file) in files.iter().enumerate() {
        assert!(*file == written(&split.part(index).unwrap()));
    }
}

#[test]
fn parts_and_levels_that_are_made_together_lie_one_after_another() {
    let mut expected = groups(Rect::from_size(50, 70), 3).split_groups();
    let file = encode(groups(Rect::from_size(50, 70), 3));
    let reader = Reader::open_with(&file, &in_small_bands()).unwrap();
    let mut rewrite = Rewrite::new(&reader);
    rewrite.split_groups().and(rewrite.edit_headers(|header| header.set_tiles(Some(MIP)))).unwrap();
    (0..3).for_each(|index| expected.layer_mut(index).unwrap().generate_levels(MIP).unwrap());
    let result = written(&rewrite);
    assert!(chunk_positions(&result).is_sorted() && result == encode(expected));
}

#[test]
fn more_files_than_may_be_open_are_all_written_from_a_stream() {
    let source = groups(Rect::from_size(3, 40), 150);
    let file = encode(source.clone());
    let reader = Reader::open_with(Source::stream(&file[..]), &in_small_bands()).unwrap();
    let mut rewrite = Rewrite::new(&reader);
    rewrite.split_groups().unwrap();
    let mut files = vec![Vec::new(); 150];
    let plans = (0..150).map(|index| rewrite.part(index).unwrap());
    Rewrite::write_many(plans.zip(&mut files), &WriteOptions::new()).unwrap();
    let found: Image =
        files.iter().flat_map(|file| Image::read(file).unwrap().into_parts()).collect();
    assert_eq!(image_bytes(&found), image_bytes(&source.split_groups()));
}

#[test]
fn a_step_on_some_parts_and_a_layer_from_memory_leave_the_others_chunks_as_they_are() {
    // A lossy codec would show any decoding.
    let lossy = stored_as(layer("scene-zip"), Compression::Dwaa, None);
    let file = encode(Image::from_iter(vec![lossy; 3]));
    let reader = Reader::open(&file).unwrap();
    let mut rewrite = Rewrite::new(&reader);
    rewrite
        .edit_parts([1], |part| {
            part.expose(1.0).and(part.set_compression(Compression::Zip, None).map(drop))
        })
        .unwrap();
    let added = layer("scene-zip").select(["A"]).unwrap();
    rewrite.append(added.clone().into());

    let result = written(&rewrite);
    let result = Reader::open(&result).unwrap();
    for (part, chunk) in [0, 2].into_iter().flat_map(|part| [(part, 0), (part, 1)]) {
        assert_eq!(
            result.read_chunk(part, chunk).unwrap(),
            reader.read_chunk(part, chunk).unwrap()
        );
    }
    let mut brighter = reader.part(1).unwrap().read_layer().unwrap();
    brighter.expose(1.0).unwrap();
    assert_eq!(result.part(1).unwrap().read_layer().unwrap().channels(), brighter.channels());
    assert_eq!(result.part(3).unwrap().read_layer().unwrap().channels(), added.channels());
}

#[test]
fn parts_that_an_edit_makes_take_the_place_of_the_first_that_it_was_given() {
    let named = |name: &str| numbered(Rect::from_size(4, 4), &halves(&[name]));
    let mut rewrite = Rewrite::from(Image::from_iter(["a", "b", "c", "d"].map(named)));
    let channels = |rewrite: &Rewrite| -> Vec<String> {
        let names = |header: &Header| {
            header.channels().iter().map(|info| info.name().to_string()).collect()
        };
        rewrite.headers().map(names).collect()
    };
    assert_fails(rewrite.edit_parts([4], |_| Ok(())), ErrorKind::Argument, &["no part 4"]);
    assert_fails(
        rewrite.edit_parts([1], |part| part.select(["a"])),
        ErrorKind::Argument,
        &["matches no channel"],
    );
    rewrite.edit_parts([2, 0], |two| two.rename([("a", "A"), ("c", "C")])).unwrap();
    assert_eq!(channels(&rewrite), ["A", "b", "C", "d"]);
    rewrite.edit_parts([3, 1], Rewrite::merge_parts).unwrap();
    assert_eq!(channels(&rewrite), ["A", "bd", "C"]);
}

#[test]
fn comparing_merging_and_making_levels_need_no_more_memory_for_a_taller_image() {
    type Job = fn(&Reader, &std::path::Path);
    let jobs: [Job; 3] = [
        |reader, _| {
            assert!(Rewrite::new(reader).compare(&Rewrite::new(reader), 0.0).unwrap().same_pixels())
        },
        |reader, path| {
            let mut rewrite = Rewrite::new(reader);
            rewrite.merge_parts().and(rewrite.write(path)).unwrap();
        },
        |reader, path| {
            let mut rewrite = Rewrite::new(reader).part(0).unwrap();
            rewrite
                .edit_headers(|header| header.set_tiles(Some(MIP)))
                .and(rewrite.write(path))
                .unwrap();
        },
    ];
    let folder = tempfile::tempdir().unwrap();
    let peaks = [1024, 4096].map(|height| {
        let header =
            Header::new(Rect::from_size(512, height), halves(&["R", "G", "B", "A"])).unwrap();
        let file = encode(Image::from_iter(vec![Layer::zeroed(header).unwrap(); 2]));
        let reader = Reader::open_with(&file, &ReadOptions::new().threads(1)).unwrap();
        jobs.map(|job| measure(|| job(&reader, &folder.path().join("out.exr"))).bytes_max)
    });
    // The rows that were added take 12 MiB in each part.
    assert!((0..3).all(|job| peaks[1][job] < peaks[0][job] + (1 << 20)), "{peaks:?}");
}

#[test]
fn a_narrow_crop_of_deep_rows_holds_only_a_few_of_them() {
    let (width, height) = (4096, 512);
    let depths = Channel::new("Z", width * height, 1, vec![1f32; width * height]).unwrap();
    let file = encode(
        DeepLayer::new(Rect::from_size(width, height), &vec![1; width * height], [depths]).unwrap(),
    );
    let reader = Reader::open_with(&file, &ReadOptions::new().threads(1)).unwrap();
    let mut rewrite = Rewrite::new(&reader);
    rewrite.crop(Rect::from_size(2, height)).unwrap();
    // All rows take 24 MiB with their offsets.
    let peak = measure(|| drop(written(&rewrite))).bytes_max;
    assert!(peak < 2 << 20, "{peak}");
}

#[test]
fn progress_of_several_files_rises_to_one_and_cancelling_writes_none() {
    let file = encode(groups(Rect::from_size(40, 100), 3));
    let reader = Reader::open_with(&file, &in_small_bands()).unwrap();
    let mut rewrite = Rewrite::new(&reader);
    rewrite.split_groups().unwrap();
    for stop_at in [0.5, 2.0] {
        let (folder, seen) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let log = seen.clone();
        let options = WriteOptions::new().progress(move |done| {
            log.lock().unwrap().push(done);
            if done < stop_at { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let files = (0..3).map(|index| {
            (rewrite.part(index).unwrap(), folder.path().join(format!("{index}.exr")))
        });
        let outcome = Rewrite::write_many(files, &options).map(drop).map_err(|error| error.kind());
        let seen = seen.lock().unwrap();
        assert!(seen.len() > 5 && seen.is_sorted_by(|a, b| a < b));
        let found =
            (outcome, folder.path().read_dir().unwrap().count(), seen[seen.len() - 1] == 1.0);
        assert_eq!(
            found,
            if stop_at < 1.0 { (Err(ErrorKind::Cancelled), 0, false) } else { (Ok(()), 3, true) }
        );
    }
}

#[test]
fn recovery_gives_one_warning_for_a_lost_stretch_on_any_threads() {
    let file = encode(stored_as(groups(Rect::from_size(400, 400), 2), Compression::Zips, None));
    let cut = &file[..file.len() / 2];
    let (expected, warnings) = Image::read_with(cut, &ReadOptions::new().recover(true)).unwrap();
    assert_eq!(warnings.len(), 1);
    for threads in [1, 4] {
        let reader =
            Reader::open_with(cut, &ReadOptions::new().recover(true).threads(threads)).unwrap();
        let mut rewrite = Rewrite::new(&reader);
        rewrite
            .split_groups()
            .and(rewrite.flip_vertically())
            .and(rewrite.flip_vertically())
            .unwrap();
        assert_eq!(image_bytes(&rewrite.read_image().unwrap()), image_bytes(&expected));
        assert_eq!(reader.take_warnings(), warnings);
    }
}

#[test]
fn previews_do_not_depend_on_the_bands_or_on_their_company() {
    for name in ["passes", "luminance-chroma", "deep-tiles", "stereo-parts"] {
        let whole = Reader::open(fixture(name)).unwrap();
        let alone: Vec<_> =
            whole.pictures().iter().map(|picture| picture.preview(20, 0.0).unwrap()).collect();
        let in_bands = Reader::open_with(fixture(name), &in_small_bands()).unwrap();
        let together = Rewrite::new(&in_bands).preview_all::<u8>(&PreviewOptions::new(20)).unwrap();
        let together = together.iter().map(|shown| (shown.width(), shown.pixels()));
        assert!(together.eq(alone.iter().map(|shown| (shown.width(), shown.pixels()))), "{name}");
    }
}

#[test]
fn a_small_file_that_declares_a_vast_tile_is_refused_before_its_jobs_are_listed() {
    let tile = Tiles::new(3, 3);
    let mut file = encode(stored_as(
        numbered(Rect::from_size(3, 3), &halves(&["Y"])),
        Compression::Zip,
        Some(tile),
    ));
    let mut overwrite = |after: &[u8], skipped: usize, numbers: [i32; 2]| {
        let start =
            file.windows(after.len()).position(|bytes| bytes == after).unwrap() + after.len();
        file[start + skipped..][..8].copy_from_slice(bytemuck::cast_slice(&numbers));
    };
    overwrite(b"dataWindow\0box2i\0", 12, [(1 << 20) - 1; 2]);
    overwrite(b"tiles\0tiledesc\0", 4, [1 << 20; 2]);
    let reader = Reader::open(&file).unwrap();
    let peak =
        measure(|| assert_fails(reader.check(), ErrorKind::Invalid, &["the file ends"])).bytes_max;
    assert!(peak < 1 << 20, "{peak}");
}

#[test]
fn a_chain_of_thousands_of_steps_needs_no_deep_stack() {
    let source = layer("scene-zip");
    let mut rewrite = Rewrite::from(source.clone());
    (0..20_000).for_each(|_| rewrite.flip_vertically().unwrap());
    assert_eq!(image_bytes(&rewrite.read_image().unwrap()), image_bytes(&source.into()));
}

#[test]
fn one_heavy_deep_row_counts_once_against_the_limit_on_any_threads() {
    let (side, heavy) = (128, 2000);
    let counts: Vec<u32> =
        (0..side * side).map(|pixel| if pixel < side { heavy } else { 1 }).collect();
    let total = counts.iter().sum::<u32>() as usize;
    let depths = Channel::new("Z", total, 1, vec![1f32; total]).unwrap();
    let file = encode(DeepLayer::new(Rect::from_size(side, side), &counts, [depths]).unwrap());
    let within = |memory: u64, threads: usize| {
        let mut limits = Limits::default();
        limits.memory = memory;
        let reader =
            Reader::open_with(&file, &in_small_bands().limits(limits).threads(threads)).unwrap();
        let mut rewrite = Rewrite::new(&reader);
        rewrite.edit_headers(|header| header.set_tiles(Some(Tiles::new(64, 64)))).unwrap();
        rewrite.write(&mut Vec::new()).and(rewrite.read_image()).map(drop)
    };
    // The heavy row takes 1,024,000 bytes of these.
    let bytes = (total * size_of::<f32>() + side * side * size_of::<usize>()) as u64;
    let too_few = bytes - 20_000;
    for threads in [1, 32] {
        within(bytes + 80_000, threads).unwrap();
        assert_fails(within(too_few, threads), ErrorKind::Limit, &[&too_few.to_string()]);
    }
}

#[test]
fn an_overflow_before_a_split_is_told_of_the_file_that_has_it() {
    let channels = [("a.R", 1.0), ("b.R", 100.0)]
        .map(|(name, value)| Channel::constant(name, 2, 3, f16::from_f32(value)).unwrap());
    let mut rewrite = Rewrite::from(Layer::new(Rect::from_size(2, 3), channels).unwrap());
    rewrite.expose(12.0).and(rewrite.split_groups()).unwrap();
    let mut files = [Vec::new(), Vec::new()];
    let warnings = Rewrite::write_many(
        (0..2).flat_map(|at| rewrite.part(at)).zip(&mut files),
        &WriteOptions::new(),
    );
    let warnings: Vec<_> = warnings.unwrap().iter().map(Warning::to_string).collect();
    assert!(
        matches!(&warnings[..], [only] if only.starts_with("part \"b\": channel \"b.R\" has 6 samples")),
        "{warnings:?}"
    );
}

#[test]
fn a_stream_is_kept_by_a_plan_that_splits_it_or_makes_levels() {
    let file = encode(groups(Rect::from_size(40, 100), 2));
    let steps: [fn(&mut Rewrite) -> Result<()>; 2] = [
        |plan| plan.split_groups(),
        |plan| plan.edit_headers(|header| header.set_tiles(Some(MIP))),
    ];
    for step in steps {
        let reader = Reader::open_with(Source::stream(&file[..]), &in_small_bands()).unwrap();
        let mut rewrite = Rewrite::new(&reader);
        step(&mut rewrite).unwrap();
        assert!(written(&rewrite) == written(&rewrite));
    }
}

#[test]
fn files_that_share_nothing_are_finished_one_by_one() {
    let file = encode(groups(Rect::from_size(40, 100), 2).split_groups());
    let reader = Reader::open(&file[..file.len() - 10]).unwrap();
    let (rewrite, folder) = (Rewrite::new(&reader), tempfile::tempdir().unwrap());
    let paths = ["whole.exr", "cut.exr"].map(|name| folder.path().join(name));
    let outcome = Rewrite::write_many(
        (0..2).flat_map(|at| rewrite.part(at)).zip(&paths),
        &WriteOptions::new(),
    );
    assert_fails(outcome, ErrorKind::Invalid, &["g1"]);
    assert_eq!(paths.map(|path| path.exists()), [true, false]);
}

#[test]
fn parts_that_are_merged_keep_one_warning_each_for_what_they_lack() {
    let file = encode(groups(Rect::from_size(40, 200), 3).split_groups());
    let cut = &file[..file.len() / 2];
    let (_, expected) = Image::read_with(cut, &ReadOptions::new().recover(true)).unwrap();
    let reader = Reader::open_with(cut, &in_small_bands().recover(true)).unwrap();
    let mut rewrite = Rewrite::new(&reader);
    rewrite.merge_parts().unwrap();
    written(&rewrite);
    let warnings = reader.take_warnings();
    assert!(
        warnings.len() == 2 && warnings.iter().all(|warning| expected.contains(warning)),
        "{warnings:?}"
    );
}

#[test]
fn the_jobs_of_a_thousand_groups_take_less_than_their_pixels_would() {
    let names = (0..1000).map(|group| ChannelInfo::new(format!("g{group}.Z"), SampleType::F32));
    let zeros = Layer::zeroed(Header::new(Rect::from_size(32, 512), names).unwrap()).unwrap();
    let file = encode(stored_as(zeros, Compression::Zips, None));
    let reader = Reader::open_with(&file, &in_small_bands().threads(1)).unwrap();
    let mut rewrite = Rewrite::new(&reader);
    rewrite.split_groups().unwrap();
    let peak =
        measure(|| assert_eq!(rewrite.auto_crop(&[], CropWindow::Shared).unwrap(), None)).bytes_max;
    // The pixels take 62 MiB, and a job for each row of each group would take more.
    assert!(peak < 24 << 20, "{peak}");
}

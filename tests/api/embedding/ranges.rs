//! Sources that are read by position, and callers that fetch for themselves.

use std::sync::Arc;

use proptest::prelude::*;

use super::*;
use crate::raw::RawFile;

/// Opens a file as an asynchronous caller would. Returns the reader and the prefix's length.
fn from_prefix(file: &[u8], options: &ReadOptions) -> Result<(Reader<'static>, usize)> {
    let mut length = 0;
    loop {
        match Reader::from_prefix(&file[..length], file.len() as u64, options)? {
            Opening::Ready(reader) => return Ok((reader, length)),
            Opening::Wants(more) => length += std::num::NonZero::new(more).unwrap().get(),
        }
    }
}

/// A reader that has hardly any bytes of chunks.
fn from_shortest_prefix(file: &[u8]) -> Reader<'static> {
    let open =
        |length| Reader::from_prefix(&file[..length], file.len() as u64, &ReadOptions::new());
    let ready = (0..file.len()).step_by(40).chain([file.len()]).find_map(|length| {
        match open(length).unwrap() {
            Opening::Ready(reader) => Some(reader),
            Opening::Wants(_) => None,
        }
    });
    ready.unwrap()
}

fn fetch(file: &[u8], ranges: &[Range<u64>]) -> Fetched {
    let piece = |range: &Range<u64>| file[range.start as usize..range.end as usize].to_vec();
    ranges.iter().map(|range| (range.start, piece(range))).collect()
}

#[test]
fn every_file_reads_the_same_from_a_cheap_and_a_costly_source_whatever_the_budget() {
    for name in fixtures() {
        for (is_costly, budget) in [(false, 1 << 25), (true, 1 << 25), (true, 5000), (true, 0)] {
            let source = Logged::new(bytes_of(&name), is_costly);
            let reader = source.open(&ReadOptions::new().bytes_in_flight(budget));
            assert!(reader.read_image().unwrap() == Image::read(fixture(&name)).unwrap(), "{name}");
            reader.check().unwrap();
        }
    }
}

#[test]
fn every_way_to_read_a_costly_frame_of_single_lines_takes_a_few_requests() {
    let mut upwards = picture(160, 1080, Compression::Zips, None);
    upwards.header_mut().set_line_order(LineOrder::Decreasing);
    let parts = Image::from_iter(vec![picture(64, 200, Compression::Zips, None); 30]);
    let files = [
        encode(picture(640, 1080, Compression::Zips, None)),
        encode(upwards),
        bytes_of("deep-zips"),
    ];
    let jobs: [fn(&Reader); 6] = [
        |reader| drop(reader.read_image().unwrap()),
        |reader| drop(reader.part(0).unwrap().read_part().unwrap()),
        |reader| drop(reader.picture().read::<f32>().unwrap()),
        |reader| reader.check().unwrap(),
        |reader| assert!(reader.part_size(0).unwrap().stored > 0),
        |reader| Rewrite::new(reader).write(&mut Vec::new()).unwrap(),
    ];
    let cases = files.iter().flat_map(|file| jobs.map(|job| (file.clone(), job)));
    for (nth, (file, job)) in cases.chain([(encode(parts), jobs[0])]).enumerate() {
        for threads in [1, 4] {
            let source = Logged::new(file.clone(), true);
            job(&source.open(&ReadOptions::new().threads(threads)));
            let requests = source.take().0;
            assert!(requests.len() <= 5, "case {nth}: {requests:?}");
            assert!(total(&requests) <= file.len() as u64 + (64 << 10), "case {nth}: {requests:?}");
        }
    }
}

#[test]
fn a_cheap_source_is_decoded_and_copied_many_lines_at_a_time() {
    let source = Logged::new(encode(picture(640, 1080, Compression::Zips, None)), false);
    let (reader, mut copy) = (source.open(&ReadOptions::new().threads(1)), Vec::new());
    let _ = reader.read_image().unwrap();
    Rewrite::new(&reader).write(&mut copy).unwrap();
    assert!(copy == source.file && source.take().0.len() < 100);
}

#[test]
fn a_request_has_at_most_a_quarter_of_the_bytes_in_flight() {
    let source = Logged::new(encode(picture(100, 1000, Compression::None, None)), true);
    let _ = source.open(&ReadOptions::new().bytes_in_flight(400_000)).read_image().unwrap();
    let requests = source.take().0;
    assert!(
        requests.len() < 20 && requests.iter().all(|range| range.end - range.start <= 100_000),
        "{requests:?}"
    );
}

#[test]
fn a_region_reads_its_own_tiles_and_no_others_a_row_at_a_time() {
    let file = encode(picture(320, 320, Compression::Zip, Some(Tiles::new(32, 32))));
    for is_costly in [false, true] {
        let source = Logged::new(file.clone(), is_costly);
        let reader = source.open(&ReadOptions::new());
        let own = [22, 23, 24, 32, 33, 34].map(|index| reader.read_chunk(0, index).unwrap());
        let own_bytes: usize = own.iter().map(|chunk| 20 + chunk.as_bytes().len()).sum();
        source.take();
        let selection = reader.part(0).unwrap().region(Rect::new(70, 70, 80, 40));
        assert_eq!(pixel(&selection.read_layer().unwrap(), 79, 39)[1], number(1, 149, 109));
        let mut requests = source.take().0;
        requests.sort_by_key(|range| range.start);
        assert_eq!((requests.len(), total(&requests)), (2, own_bytes as u64));
        assert_eq!(selection.byte_ranges().unwrap(), requests);
    }
}

#[test]
fn a_request_that_fails_is_an_error_with_its_range_even_with_recovery() {
    struct Failing(Vec<u8>);
    impl ReadAt for Failing {
        fn size(&self) -> std::io::Result<u64> {
            Ok(self.0.len() as u64)
        }

        fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> std::io::Result<()> {
            let early = self.0[..100_000].get(position as usize..position as usize + buffer.len());
            early
                .map(|bytes| buffer.copy_from_slice(bytes))
                .ok_or(std::io::ErrorKind::TimedOut.into())
        }

        fn is_costly(&self) -> bool {
            true
        }
    }
    let file = encode(picture(100, 100, Compression::None, None));
    let last = format!("to {}", file.len() - 1);
    let read =
        Image::read_with(Source::positioned(Failing(file)), &ReadOptions::new().recover(true));
    assert_fails(read, ErrorKind::Io, &[&last, "timed out"]);
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn the_ranges_of_any_selection_or_picture_are_enough_to_decode_it(
        name in prop::sample::select(fixtures().into_iter().chain(vec!["luminance-chroma".into(); 6]).collect::<Vec<_>>()),
        (x, y, width, height) in (-12..60, -8..60, 1..60usize, 1..40usize),
        (nth_part, nth_level) in (0..4usize, 0..4usize),
    ) {
        let (file, region) = (bytes_of(&name), Rect::new(x, y, width, height));
        let (whole, detached) = (Reader::open(&file).unwrap(), from_shortest_prefix(&file));
        let part = nth_part % whole.headers().len();
        let level = whole.headers()[part].levels().cycle().nth(nth_level).unwrap().0;
        let [expected, selection] = [&whole, &detached].map(|reader| reader.part(part).unwrap().level(level).region(region));
        let fetched = fetch(&file, &selection.byte_ranges().unwrap());
        let outcome = |selection: Selection| {
            let mut samples = vec![0u32; region.area() * selection.header().channels().len()];
            let flat = selection.read_into(&mut samples, Layout::Planar).ok().map(|()| samples);
            (flat, selection.read_part().ok())
        };
        let found = outcome(selection.with_fetched(&fetched));
        prop_assert!((found.0.is_some() || found.1.is_some()) && found == outcome(expected));

        let picture = detached.picture().region(region);
        let fetched = fetch(&file, &picture.byte_ranges().unwrap());
        let bits = |picture: Picture| picture.read::<f32>().unwrap().samples.into_iter().map(f32::to_bits);
        prop_assert!(bits(picture.with_fetched(&fetched)).eq(bits(whole.picture().region(region))));
    }

    #[test]
    fn a_damaged_file_fares_alike_from_memory_a_costly_source_and_a_prefix(
        name in prop::sample::select(vec!["multi-part", "mip-down", "deep-tiles", "scene-zips"]),
        (place, value, cut, recover) in (0..3000usize, any::<u8>(), 0..3usize, any::<bool>()),
    ) {
        let mut file = bytes_of(name);
        file[place] = value;
        file.truncate(file.len() - cut * 700);
        let mut limits = Limits::default();
        limits.memory = 1 << 24;
        let options = ReadOptions::new().recover(recover).limits(limits);
        let outcome = |reader: Result<Reader>| reader.and_then(|reader| reader.read_image()).map_err(|error| error.to_string());
        let expected = outcome(Reader::open_with(&file, &options));
        prop_assert_eq!(&outcome(Reader::open_with(Source::positioned(Logged::new(file.clone(), true)), &options)), &expected);
        let whole = Reader::from_prefix(&file, file.len() as u64, &options).map(|opening| match opening {
            Opening::Ready(reader) => reader,
            Opening::Wants(more) => panic!("it wants {more} bytes beyond the end"),
        });
        prop_assert_eq!(outcome(whole).ok(), expected.ok());
    }
}

#[test]
fn a_prefix_wants_more_until_it_has_long_headers_and_then_just_the_tables() {
    let mut layer = picture(1, 60_000, Compression::Zips, None);
    layer.header_mut().set("comments", "x".repeat(200_000)).unwrap();
    let file = encode(layer.clone());
    let (reader, length) = from_prefix(&file, &ReadOptions::new()).unwrap();
    assert_eq!(reader.headers(), [layer.header().clone()]);
    assert_eq!(reader.part(0).unwrap().byte_ranges().unwrap()[0].start, length as u64);
    assert_fails(reader.read_image(), ErrorKind::Argument, &["chunk 0", "not been fetched"]);

    assert_fails(
        from_prefix(b"GIF89a", &ReadOptions::new()),
        ErrorKind::Invalid,
        &["not an OpenEXR file"],
    );
    assert_fails(
        from_prefix(&file[..300_000], &ReadOptions::new()),
        ErrorKind::Invalid,
        &["offset table"],
    );
    assert_fails(
        Reader::from_prefix(&file, 9, &ReadOptions::new()),
        ErrorKind::Argument,
        &["only 9"],
    );
    let stream = Reader::open(Source::stream(&file[..])).unwrap();
    assert_fails(stream.part(0).unwrap().byte_ranges(), ErrorKind::Argument, &["stream"]);
}

#[test]
fn fetched_pieces_may_be_cut_anyhow_and_overlap() {
    let file = RawFile { backwards: true, ..RawFile::new() }.build();
    let scene = bytes_of("scene-piz");
    for file in [file, scene] {
        let (reader, size) = (from_shortest_prefix(&file), file.len() as u64);
        let long = (0..size).step_by(23).map(|start| start..size.min(start + 30));
        let short = (0..size).step_by(5).map(|start| start..start + 1);
        let fetched = fetch(&file, &long.chain(short).collect::<Vec<_>>());
        let layer = reader.part(0).unwrap().with_fetched(&fetched).read_layer().unwrap();
        assert!(Image::from(layer) == Image::read(file).unwrap());
    }
}

#[test]
fn an_owned_selection_keeps_its_choices_and_serves_many_threads() {
    let reader = Arc::new(Reader::open(fixture("mip-down")).unwrap());
    let select = |reader| {
        Reader::part(reader, 0).map(|part| part.level(Level::mip(1)).channels(["R", "Q"]).fill(2.0))
    };
    let expected = select(&reader).unwrap().read_layer().unwrap();
    let owned = OwnedSelection::new(reader.clone(), |reader| {
        Ok(reader.part(0)?.level(Level::mip(1)).channels(["R", "Q"]).fill(2.0))
    });
    let owned = Arc::new(owned.unwrap());
    let threads = [owned.clone(), owned]
        .map(|owned| std::thread::spawn(move || owned.selection().read_layer()));
    assert!(threads.into_iter().all(|thread| thread.join().unwrap().unwrap() == expected));

    let other: &'static Reader = Box::leak(Box::new(Reader::open(fixture("mip-up")).unwrap()));
    assert_fails(
        OwnedSelection::new(reader, |_| other.part(0)),
        ErrorKind::Argument,
        &["another reader"],
    );
}

#[test]
fn a_chunk_that_claims_to_outrun_its_range_is_damage_that_recovery_passes_over() {
    let mut file = encode(picture(200, 64, Compression::Zip, None));
    let region = Rect::new(0, 0, 200, 32);
    let second =
        Reader::open(&file).unwrap().part(0).unwrap().region(Rect::new(0, 16, 1, 1)).byte_ranges();
    let Range { start, end } = second.unwrap().remove(0);
    file[start as usize + 4..][..4].copy_from_slice(&((end - start) as u32).to_le_bytes());
    for recover in [false, true] {
        let opening = Reader::from_prefix(
            &file[..start as usize],
            file.len() as u64,
            &ReadOptions::new().recover(recover),
        );
        let Opening::Ready(reader) = opening.unwrap() else { panic!() };
        let selection = reader.part(0).unwrap().region(region);
        let fetched = fetch(&file, &selection.byte_ranges().unwrap());
        match selection.with_fetched(&fetched).read_layer() {
            Ok(layer) if recover => {
                assert_eq!([15, 16].map(|y| pixel(&layer, 0, y)[0]), [number(0, 0, 15), 0.0])
            }
            failed => assert_fails(failed, ErrorKind::Invalid, &["chunk 1", "another chunk"]),
        }
    }
}

#[test]
fn deep_entries_that_all_name_one_chunk_do_not_fetch_the_file_for_each() {
    let mut file = bytes_of("deep-none");
    let reader = Reader::open(file.clone()).unwrap();
    let first = reader.part(0).unwrap().byte_ranges().unwrap()[0].start as usize;
    let entries = &mut file[first - 8 * reader.headers()[0].chunk_count()..first];
    entries.as_chunks_mut().0.fill((first as u64).to_le_bytes());
    let source = Logged::new(file, true);
    let options = ReadOptions::new().recover(true).bytes_in_flight(source.file.len());
    let _ = source.open(&options).read_image().unwrap();
    assert!(total(&source.take().0) < 2 * source.file.len() as u64);
}

#[test]
fn fetched_bytes_of_any_destination_serve_its_whole_pass() {
    let file = bytes_of("scene-zip");
    let reader = from_shortest_prefix(&file);
    let red = reader.part(0).unwrap().channels(["R"]);
    let fetched = fetch(&file, &red.byte_ranges().unwrap());
    let [mut first, mut second] = [[0f32; 96 * 64]; 2];
    let destinations = [
        Destination::new(red.clone(), &mut first, Layout::Planar),
        Destination::new(red.with_fetched(&fetched), &mut second, Layout::Planar),
    ];
    reader.read_into(destinations).unwrap();
    assert!(first == second && first[..] == values(&layer("scene-zip"), "R"));
}

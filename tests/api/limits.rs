//! Small files cost little, whatever is done with them. Cost is counted in bytes that are allocated, read or written.

use std::fmt::Debug;

use allocation_counter::measure;
use exrkit::*;

use crate::common::*;
use crate::raw::{RawFile, channel_list, ints};

fn limited<'a>(file: &'a [u8], change: impl FnOnce(&mut Limits)) -> Reader<'a> {
    let mut limits = Limits::default();
    change(&mut limits);
    Reader::open_with(file, &ReadOptions::new().limits(limits)).unwrap()
}

/// What a job gives, and the bytes that it allocates in all.
fn counted<T: Send>(job: impl FnOnce() -> T + Send) -> (T, u64) {
    with_threads(1, || {
        let mut result = None;
        let allocated = measure(|| result = Some(job())).bytes_total;
        (result.unwrap(), allocated)
    })
}

#[track_caller]
fn assert_refused_cheaply<T: Debug + Send>(words: &str, job: impl FnOnce() -> Result<T> + Send) {
    let (result, allocated) = counted(job);
    assert_fails(result, ErrorKind::Limit, &[words]);
    assert!(allocated < 4 << 20, "{allocated} bytes");
}

fn written(plan: &Rewrite) -> Result<usize> {
    let mut file = Vec::new();
    plan.write(&mut file).map(|()| file.len())
}

/// Two parts of one pixel, 8,000 pixels apart each way.
fn far_apart() -> Vec<u8> {
    let parts = [("R", 1), ("G", 8000)]
        .map(|(name, at)| numbered(Rect::new(at, at, 1, 1), &halves(&[name])));
    let mut image = Image::from_iter(parts);
    image.set_display_window(Rect::from_size(8, 8)).unwrap();
    encode(image)
}

#[test]
fn padding_obeys_each_limit_whatever_asks_for_it() {
    let file = far_apart();
    type Change = fn(&mut Limits);
    let limits: [(Change, _); 3] = [
        (|limits| limits.dimension = 100, "on a side"),
        (|limits| limits.memory = 10 << 20, "that are added"),
        (|limits| limits.pixels = 1 << 20, "pixels in the job"),
    ];
    let jobs: [fn(&mut Rewrite) -> Result<()>; 4] = [
        |plan| plan.merge_parts().and_then(|()| written(plan)).map(drop),
        |plan| plan.reframe(Rect::from_size(8000, 8000)).and_then(|()| written(plan)).map(drop),
        |plan| plan.auto_crop(&[], CropWindow::Shared).and_then(|_| written(plan)).map(drop),
        |plan| {
            let mut other = plan.part(1)?;
            other.rename([("G", "R")])?;
            plan.part(0)?.compare(&other, 0.0).map(drop)
        },
    ];
    for (limit, words) in limits {
        for job in jobs {
            let reader = limited(&file, limit);
            assert_refused_cheaply(words, || job(&mut Rewrite::new(&reader)));
        }
    }
}

#[test]
fn padding_in_proportion_to_the_input_streams_under_a_low_limit_on_memory() {
    let file = encode(numbered(Rect::from_size(500, 500), &halves(&["Y"])));
    let mut limits = Limits::default();
    limits.memory = 300_000;
    let reader =
        Reader::open_with(&file, &ReadOptions::new().limits(limits).bytes_in_flight(80_000))
            .unwrap();
    let mut plan = Rewrite::new(&reader);
    plan.reframe(Rect::from_size(500, 990)).unwrap();
    assert!(written(&plan).unwrap() > file.len());
}

#[cfg(feature = "processing")]
#[test]
fn enlarging_obeys_the_limits_and_a_tiny_frame_is_no_way_around_them() {
    let mut image = Image::from(numbered(Rect::from_size(100, 100), &halves(&["Y"])));
    image.set_display_window(Rect::from_size(1, 1)).unwrap();
    let file = encode(image);
    for (resize, words) in
        [(Resize::scale(20.0), "in the job"), (Resize::fit(999, 999), "beyond the frame")]
    {
        let reader = limited(&file, |limits| limits.pixels = 1 << 20);
        let mut plan = Rewrite::new(&reader);
        assert_refused_cheaply(words, || plan.resize(&resize).and_then(|()| written(&plan)));
    }
}

#[test]
fn a_preview_of_a_vast_display_window_obeys_the_limits() {
    let file = RawFile::new().set("displayWindow", "box2i", ints(&[0, 0, 8999, 8999])).build();
    let reader = limited(&file, |limits| limits.dimension = 100);
    let options = PreviewOptions::new(8192);
    assert_refused_cheaply("side of a preview", || reader.picture().preview(8192, 0.0));
    assert_refused_cheaply("side of a preview", || Rewrite::new(&reader).preview::<u8>(&options));
    assert_eq!(reader.picture().preview(100, 0.0).unwrap().width(), 100);
}

#[test]
fn the_pixels_that_previews_add_count_towards_the_limit() {
    let file = RawFile::new().set("displayWindow", "box2i", ints(&[0, 0, 99, 99])).build();
    let reader = limited(&file, |limits| limits.pixels = 25_000);
    let options = PreviewOptions::new(100);
    reader.picture().preview(100, 0.0).unwrap();
    Rewrite::new(&reader).preview::<u8>(&options).unwrap();
    assert_refused_cheaply("in the job", || reader.picture().preview(100, 0.0));
    assert_refused_cheaply("in the job", || Rewrite::new(&reader).preview::<u8>(&options));
}

#[test]
fn files_that_go_into_one_job_share_the_limit_on_pixels() {
    let file = encode(numbered(Rect::from_size(50, 32), &halves(&["Y"])));
    let merged = |pixels: u64| {
        let readers = [(); 3].map(|()| limited(&file, |limits| limits.pixels = pixels));
        let mut plan = Rewrite::default();
        readers.iter().for_each(|reader| plan.append(Rewrite::new(reader)));
        plan.set_compression(Compression::Piz, None)?;
        written(&plan)
    };
    assert_refused_cheaply("4800 pixels in the job", || merged(4799));
    merged(4800).unwrap();
}

#[test]
fn an_image_in_memory_can_be_given_limits() {
    let mut limits = Limits::default();
    limits.pixels = 1 << 20;
    let mut plan = Rewrite::limited(numbered(Rect::from_size(1, 1), &halves(&["Y"])), limits);
    plan.reframe(Rect::from_size(8000, 8000)).unwrap();
    assert_refused_cheaply("in the job", || written(&plan));
}

#[test]
fn all_calls_on_a_reader_share_the_limit_on_pixels() {
    // Nine floats count as three pixels.
    let channels: Vec<_> =
        (0..9).map(|nth| ChannelInfo::new(format!("c{nth}"), SampleType::F32)).collect();
    let file = encode(numbered(Rect::from_size(50, 32), &channels));
    let reader = limited(&file, |limits| limits.pixels = 2 * 3 * 50 * 32 + 3 * 50 * 16);
    reader.check().unwrap();
    assert!(reader.read_image().is_ok());
    assert_refused_cheaply("14400 pixels in the job", || reader.check());
    assert_refused_cheaply("14400 pixels in the job", || reader.part(0)?.bands().map(drop));
    // One pixel of one channel takes a whole chunk, which is just what is left.
    let corner = reader.part(0).unwrap().region(Rect::from_size(1, 1)).channels(["c0"]);
    corner.read_into(&mut [0f32], Layout::Planar).unwrap();
    assert_fails(corner.read_into(&mut [0f32], Layout::Planar), ErrorKind::Limit, &["in the job"]);
}

/// A pixel with volumes that all overlap.
fn deep_pixel(count: usize) -> Vec<u8> {
    let channel = |name, value: fn(usize) -> f32| {
        Channel::new(name, count, 1, (0..count).map(value).collect::<Vec<_>>()).unwrap()
    };
    let channels =
        [channel("A", |_| 0.001), channel("Z", |at| at as f32), channel("ZBack", |_| 1e6)];
    encode(DeepLayer::new(Rect::from_size(1, 1), &[count as u32], channels).unwrap())
}

#[test]
fn deep_samples_and_their_pieces_obey_the_limits() {
    let file = deep_pixel(10_000);
    let flattened = |reader: Reader| {
        let mut plan = Rewrite::new(&reader);
        plan.flatten().and_then(|()| plan.read_image())
    };
    assert_refused_cheaply("in the job", || {
        flattened(limited(&file, |limits| limits.pixels = 80_000))
    });
    assert_refused_cheaply("pieces", || {
        flattened(limited(&file, |limits| limits.memory = 1 << 20))
    });
    let alpha = values(flattened(limited(&file, |_| ())).unwrap().layer(0).unwrap(), "A")[0];
    assert!((alpha - (1.0 - 0.999f32.powi(10_000))).abs() < 1e-4, "{alpha}");
}

#[test]
fn all_files_of_a_job_share_the_limit_on_output() {
    let file = encode(numbered(Rect::from_size(50, 50), &halves(&["a.R", "b.R", "c.R"])));
    let split = |most: u64| {
        let reader = limited(&file, |limits| limits.output_bytes = most);
        let mut plan = Rewrite::new(&reader);
        plan.split_groups()?;
        let mut files = vec![Vec::new(); 3];
        Rewrite::write_many(
            (0..3).flat_map(|at| plan.part(at)).zip(&mut files),
            &WriteOptions::new(),
        )?;
        Ok(files.concat().len() as u64)
    };
    let total = split(u64::MAX).unwrap();
    assert_eq!(split(total).unwrap(), total);
    assert_fails(split(total - 1), ErrorKind::Limit, &["bytes of output"]);

    let mut limits = Limits::default();
    limits.output_bytes = 1000;
    let saved = Image::read(&file)
        .unwrap()
        .write_with(&mut Vec::new(), &WriteOptions::new().limits(limits));
    assert_fails(saved, ErrorKind::Limit, &["bytes of output"]);
}

fn many_groups(sample_type: SampleType) -> Layer {
    let channels: Vec<_> =
        (0..300).map(|nth| ChannelInfo::new(format!("g{nth}.id"), sample_type)).collect();
    numbered(Rect::from_size(1, 1), &channels)
}

#[test]
fn copies_of_attributes_obey_the_limits() {
    let mut layer = many_groups(SampleType::F16);
    let plain = encode(layer.clone());
    let comment = Value::from("x".repeat(100_000));
    layer.header_mut().set("comments", comment.clone()).unwrap();
    let file = encode(layer.clone());
    let low = |limits: &mut Limits| limits.memory = 1 << 20;
    let reader = limited(&file, low);
    assert_refused_cheaply("copies of attributes", || Rewrite::new(&reader).split_groups());

    let reader = limited(&plain, low);
    let mut plan = Rewrite::new(&reader);
    plan.split_groups().unwrap();
    assert_refused_cheaply("copies of attributes", || {
        plan.edit_headers(|header| header.set("comments", comment.clone()))
    });

    let mut limits = Limits::default();
    low(&mut limits);
    let headers = vec![layer.header().clone(); 300];
    assert_refused_cheaply("copies of attributes", || {
        Writer::create_with(&mut Vec::new(), headers, &WriteOptions::new().limits(limits)).map(drop)
    });
}

/// Each id of the manifest has the same text.
fn with_manifest(mut layer: Layer, ids: u64, text_bytes: usize) -> Vec<u8> {
    let text = Text::from("x".repeat(text_bytes));
    let mut group = IdGroup::default();
    group.channels =
        layer.header().channels().iter().map(|channel| channel.name().clone()).collect();
    group.components = vec!["model".into()];
    group.entries = (0..ids).map(|id| (id, vec![text.clone()])).collect();
    let mut manifest = IdManifest::default();
    manifest.groups.push(group);
    layer.header_mut().set_id_manifest(&manifest).unwrap();
    encode(layer)
}

#[test]
fn a_manifest_keeps_a_shared_text_once_and_obeys_the_limits() {
    let file = with_manifest(many_groups(SampleType::U32), 10_000, 100_000);
    let reader = limited(&file, |limits| limits.memory = 10 << 20);
    let (size, allocated) = counted(|| {
        let mut plan = Rewrite::new(&reader);
        plan.rename([("g0.id", "first.id")]).and_then(|()| written(&plan)).unwrap()
    });
    assert!(size < 200_000 && allocated < 20 << 20, "{size} and {allocated} bytes");
    assert_refused_cheaply("copies of the idManifest", || Rewrite::new(&reader).split_groups());
    let reader = limited(&file, |limits| limits.memory = 500_000);
    assert_refused_cheaply("once decoded", || reader.headers()[0].id_manifest());
}

#[test]
fn a_manifest_above_the_limit_is_neither_dropped_nor_left_behind_by_its_ids() {
    let part = |channel: &str, sample_type| {
        numbered(Rect::from_size(1, 1), &[ChannelInfo::new(channel, sample_type)])
    };
    let ids = part("id", SampleType::U32);
    let own = with_manifest(ids.clone(), 10_000, 10);
    let mut lender = part("Y", SampleType::F16);
    let manifest = Reader::open(&own).unwrap().headers()[0].id_manifest().unwrap().unwrap();
    lender.header_mut().set_id_manifest(&manifest).unwrap();
    let lent = encode(Image::from_iter([lender, ids]));

    type Edit = fn(&mut Rewrite) -> Result<()>;
    let edited = |file: &[u8], edit: Edit| {
        let reader = limited(file, |limits| limits.memory = 500_000);
        let mut plan = Rewrite::new(&reader);
        let mut output = Vec::new();
        edit(&mut plan).and_then(|()| plan.write(&mut output)).map(|()| output)
    };
    let rename: Edit = |plan| plan.rename([("id", "other")]);
    let refused: [(&[u8], Edit); 5] = [
        (&own, rename),
        (&lent, rename),
        (&lent, |plan| plan.part(0).map(|part| *plan = part)),
        (&lent, |plan| plan.part(1).map(|part| *plan = part)),
        (&lent, |plan| plan.rename([("id", "other")]).and_then(|()| plan.merge_parts())),
    ];
    for (file, edit) in refused {
        assert_fails(edited(file, edit), ErrorKind::Limit, &["idManifest"]);
    }

    let kept = edited(&lent, |plan| plan.rename([("Y", "V")])).unwrap();
    assert_eq!(Reader::open(&kept).unwrap().headers()[1].id_manifest().unwrap(), Some(manifest));
    let removed = edited(&own, |plan| {
        plan.rename([("id", "other")])?;
        plan.edit_headers(|header| header.remove_matching("idManifest").map(drop))
    });
    assert_eq!(Reader::open(removed.unwrap()).unwrap().headers()[0].id_manifest().unwrap(), None);
}

#[test]
fn many_attributes_are_copied_and_removed_with_few_allocations_for_each() {
    let attribute = |file: RawFile, nth: i32| file.add(format!("a{nth}"), "int", ints(&[nth]));
    let file = (0..20_000).fold(RawFile::new(), attribute).build();
    let source = Reader::open(&file).unwrap().headers()[0].clone();
    let mut header = Header::new(Rect::from_size(1, 1), halves(&["Y"])).unwrap();
    header.set("a7", "old").unwrap();
    let ((), allocated) = counted(|| header.copy_attributes(&source, &["a*"]).unwrap());
    assert_eq!(header.attributes().nth(8).unwrap().value(), Value::Int(7));
    assert_eq!(header.attributes().last().unwrap().value(), Value::Int(19_999));
    assert!(allocated < 20_000 * 2000, "{allocated} bytes");
    assert_eq!(header.remove_matching("a*").unwrap().len(), 20_000);
    assert_eq!(header.attributes().len(), 8);
}

#[test]
fn chunks_that_share_their_bytes_are_refused() {
    // Each row's pixels are the leaders of the next 1,000 rows.
    let file = RawFile { chunks: (0..1000).map(|y| ints(&[y, 8000])).collect(), ..RawFile::new() }
        .set("channels", "chlist", channel_list(&["A"]))
        .set("dataWindow", "box2i", ints(&[0, 0, 1999, 999]));
    let file = [file.build(), vec![0; 8000]].concat();
    let reader = Reader::open(file.clone()).unwrap();
    let mut copy = Vec::new();
    assert_fails(
        Rewrite::new(&reader).write(&mut copy),
        ErrorKind::Invalid,
        &["another chunk starts"],
    );
    assert!(copy.len() < file.len());
    let row = reader.part(0).unwrap().region(Rect::from_size(2000, 1));
    assert_fails(
        row.read_into(&mut [0u32; 2000], Layout::Planar),
        ErrorKind::Invalid,
        &["another chunk starts"],
    );
    assert_fails(reader.read_image(), ErrorKind::Invalid, &[]);
}

#[test]
fn the_untrusted_limits_admit_the_test_images() {
    let options = ReadOptions::new().limits(Limits::untrusted());
    for name in fixtures() {
        assert!(
            Image::read_with(fixture(&name), &options).unwrap().0
                == Image::read(fixture(&name)).unwrap()
        );
    }
}

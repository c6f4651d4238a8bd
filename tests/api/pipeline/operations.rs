//! Operations of the caller's own.

use std::sync::Condvar;
use std::time::Duration;

use proptest::prelude::*;

use super::*;

/// Sets each sample to the first input's at one offset, less the second's at another.
fn shifted_difference(shifts: [(i32, i32); 2]) -> impl Operation + Clone {
    Custom(
        move |input: usize, band: Rect| {
            Rect::new(
                band.x() + shifts[input].0,
                band.y() + shifts[input].1,
                band.width(),
                band.height(),
            )
        },
        |inputs: &mut Inputs, output: &mut Output| {
            let mut rows = [0, 1].map(|_| vec![0f32; output.rect().width()]);
            for name in output.channel_names() {
                for y in 0..output.rect().height() {
                    for (input, row) in rows.iter_mut().enumerate() {
                        inputs.view(input)?.with_channels([&name])?.write_row_into(y, row);
                    }
                    let row: Vec<f32> = rows[0].iter().zip(&rows[1]).map(|(a, b)| a - b).collect();
                    output.set_row(&name, y, &row)?;
                }
            }
            Ok(())
        },
    )
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn inputs_of_any_windows_codecs_and_homes_meet_with_their_neighbourhoods(
        windows in prop::array::uniform2((-20..20i32, -20..20i32, 1..40usize, 1..90usize)),
        shifts in prop::array::uniform2((-45..45i32, -45..45i32)),
        kinds in prop::array::uniform2(0..4usize),
        threads in 1..4usize,
    ) {
        let windows = windows.map(|(x, y, width, height)| Rect::new(x, y, width, height));
        let storage = [(Compression::Zip, None), (Compression::Piz, None), (Compression::Rle, Some(Tiles::new(7, 5)))];
        let layers = windows.map(|window| numbered(window, &halves(&["A", "B"])));
        let files = [0, 1].map(|at| {
            let (codec, tiles) = storage[kinds[at] % 3];
            encode(stored_as(layers[at].clone(), codec, tiles))
        });
        let options = in_small_bands().threads(threads);
        let readers = files.each_ref().map(|file| Reader::open_with(file, &options).unwrap());
        let [mut first, second] = [0, 1].map(|at| match kinds[at] {
            3 => Rewrite::from(layers[at].clone()),
            _ => Rewrite::new(&readers[at]),
        });
        first.combine(&[&second], shifted_difference(shifts)).unwrap();

        let result = Image::read(written(&first)).unwrap();
        let value = |input: usize, channel, x: i32, y: i32| {
            let (x, y) = (x + shifts[input].0, y + shifts[input].1);
            if windows[input].contains(Rect::new(x, y, 1, 1)) { number(channel, x, y) } else { 0.0 }
        };
        for (channel, name) in ["A", "B"].into_iter().enumerate() {
            let (xs, ys) = ((windows[0].x()..).take(windows[0].width()), (windows[0].y()..).take(windows[0].height()));
            let expected = ys.flat_map(|y| xs.clone().map(move |x| value(0, channel, x, y) - value(1, channel, x, y)));
            prop_assert_eq!(values(result.layer(0).unwrap(), name), expected.collect::<Vec<_>>());
        }
        prop_assert_eq!(image_bytes(&first.read_image().unwrap()), image_bytes(&result));
    }
}

#[test]
fn of_sixteen_threads_at_least_twelve_are_inside_a_step_at_once_on_an_hd_zip_frame() {
    const ENOUGH: usize = 12;
    /// Only a test that has failed waits this long.
    const PATIENCE: Duration = Duration::from_secs(60);
    let file = encode(numbered(Rect::from_size(1920, 1080), &halves(&["R", "G", "B", "A"])));
    let reader = Reader::open(&file).unwrap();
    // Those that are inside now, and the most that ever were.
    let (inside, changed) = (Mutex::new((0, 0)), Condvar::new());
    let mut rewrite = Rewrite::new(&reader);
    let sleep_until_enough_have_come = |inputs: &mut Inputs, output: &mut Output| {
        let mut counts = inside.lock().unwrap();
        *counts = (counts.0 + 1, counts.1.max(counts.0 + 1));
        changed.notify_all();
        let (mut counts, waited) =
            changed.wait_timeout_while(counts, PATIENCE, |counts| counts.1 < ENOUGH).unwrap();
        assert!(!waited.timed_out(), "only {} were inside at once", counts.1);
        counts.0 -= 1;
        output.set_part(inputs.take(0)?)
    };
    rewrite.apply(per_band(sleep_until_enough_have_come)).unwrap();
    let mut copy = Vec::new();
    rewrite.write_with(&mut copy, &WriteOptions::new().threads(16)).unwrap();
    assert!(copy == file && inside.lock().unwrap().1 >= ENOUGH);
}

#[test]
fn the_default_bytes_in_flight_grow_with_the_threads() {
    let mut file = Vec::new();
    let header = Header::new(Rect::from_size(4096, 4096), mixed(4)).unwrap();
    Image::from(Layer::zeroed(header).unwrap()).write(&mut file).unwrap();
    let first_band = |options: ReadOptions| {
        let reader = Reader::open_with(&file, &options).unwrap();
        reader.part(0).unwrap().bands().unwrap().next().unwrap().rect().height()
    };
    let [few, many] = [4, 16].map(|threads| first_band(ReadOptions::new().threads(threads)));
    assert!(many > 3 * few, "{few} and {many}");
    assert_eq!(first_band(ReadOptions::new().threads(16).bytes_in_flight(32 << 20)), few);
}

#[test]
fn only_the_channels_that_are_wanted_are_asked_for() {
    #[derive(Clone)]
    struct Traced<'a>(&'a Mutex<Vec<(Vec<Text>, Vec<Text>)>>);
    impl Operation for Traced<'_> {
        fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
            Ok(inputs[0].clone())
        }

        fn needed_channels(&self, _: usize, wanted: &[Text]) -> Option<Vec<Text>> {
            Some([wanted, &["A".into()]].concat())
        }

        fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
            let given =
                inputs.view(0)?.channels().iter().map(|channel| channel.name().clone()).collect();
            self.0.lock().unwrap().push((given, output.channel_names()));
            output.copy_channels(inputs.part(0)?)
        }
    }
    let (reader, seen) = (Reader::open(fixture("scene-zip")).unwrap(), Mutex::default());
    let mut rewrite = Rewrite::new(&reader);
    rewrite
        .apply(Traced(&seen))
        .and(rewrite.rename([("G", "Y")]))
        .and(rewrite.select(["Y"]))
        .unwrap();
    assert_eq!(
        values(rewrite.read_image().unwrap().layer(0).unwrap(), "Y"),
        values(&layer("scene-zip"), "G")
    );
    assert_eq!(*seen.lock().unwrap(), [(vec!["A".into(), "G".into()], vec!["G".into()])]);
}

#[test]
fn the_driver_outdates_attributes_counts_overflows_remakes_levels_and_zeroes_the_rest() {
    let mut source = numbered(Rect::from_size(40, 30), &halves(&["R", "G"]));
    source.generate_levels(MIP).unwrap();
    source.header_mut().set("oiio:SHA-1", "00").unwrap();
    source.header_mut().set("owner", "Zoë").unwrap();
    let mut rewrite = Rewrite::from(source);
    let too_bright = |_: &mut Inputs, output: &mut Output| {
        assert_eq!(output.rect().width(), 40, "only the full level is made");
        (0..output.rect().height()).try_for_each(|y| output.set_row("R", y, &[1e9f32; 40]))
    };
    rewrite.apply(per_band(too_bright)).unwrap();
    let mut file = Vec::new();
    let warnings = rewrite.write_with(&mut file, &WriteOptions::new()).unwrap();
    let kinds: Vec<_> = warnings.iter().map(Warning::kind).collect();
    assert_eq!(kinds, [WarningKind::Levels, WarningKind::Overflow]);
    assert!(warnings[1].to_string().contains("1200 samples"), "{warnings:?}");
    let image = Image::read(file).unwrap();
    let result = image.layer(0).unwrap();
    assert_eq!(pixel(&result.level(Level::mip(1)).unwrap(), 3, 3), [0.0, 65504.0]);
    assert!(result.header().get("oiio:SHA-1").is_none() && result.header().get("owner").is_some());
}

#[test]
fn a_subsampled_channel_has_a_value_for_every_pixel_on_both_sides() {
    let source = layer("luminance-chroma");
    let mut rewrite = Rewrite::from(source.clone());
    let through_rows = Custom(
        |_, band: Rect| band.padded(1, 1),
        |inputs: &mut Inputs, output: &mut Output| {
            let mut row = vec![0f32; output.rect().width() + 2];
            for name in output.channel_names() {
                for y in 0..output.rect().height() {
                    inputs.view(0)?.with_channels([&name])?.write_row_into(y + 1, &mut row);
                    output.set_row(&name, y, &row[1..row.len() - 1])?;
                }
            }
            Ok(())
        },
    );
    rewrite.apply(through_rows).unwrap();
    assert_eq!(rewrite.read_image().unwrap().layer(0).unwrap().channels(), source.channels());
}

#[test]
fn an_operations_mistakes_are_errors_and_leave_the_old_file() {
    type Fill = fn(&mut Inputs, &mut Output) -> Result<()>;
    let cases: [(&str, Fill, &str); 8] = [
        ("scene-zip", |_, output| output.set_row("Q", 0, &[0f32; 96]), "no channel \"Q\""),
        ("scene-zip", |_, output| output.set_row("R", 0, &[0f32; 5]), "5 values"),
        ("scene-zip", |_, output| output.set_row("R", 64, &[0f32; 96]), "row 64"),
        ("scene-zip", |_, output| output.plane_mut::<u32>("R").map(drop), "u32"),
        ("scene-zip", |inputs, _| inputs.view(1).map(drop), "no input 1"),
        ("scene-zip", |inputs, _| inputs.take(0).and(inputs.take(0)).map(drop), "taken"),
        ("deep-zips", |inputs, _| inputs.view(0).map(drop), "deep"),
        ("deep-zips", |_, _| Ok(()), "set_part"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.exr");
    std::fs::write(&path, "old").unwrap();
    for (name, fill, words) in cases {
        let reader = Reader::open(fixture(name)).unwrap();
        let mut rewrite = Rewrite::new(&reader);
        rewrite.apply(per_band(fill)).unwrap();
        assert_fails(rewrite.write(&path), ErrorKind::Argument, &[words]);
    }
    assert_eq!(
        (std::fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()),
        (b"old".to_vec(), 1)
    );
}

#[test]
fn what_an_operation_asks_for_meets_the_limits() {
    let mut limits = Limits::default();
    limits.memory = 1 << 20;
    let file = encode(numbered(Rect::from_size(512, 1024), &halves(&["R", "G", "B"])));
    let reader = Reader::open_with(&file, &in_small_bands().limits(limits)).unwrap();
    for needed in [
        Rect::from_size(512, 1024),
        Rect::from_size(1 << 29, 1),
        Rect::new(0, 0, usize::MAX, usize::MAX),
    ] {
        let mut rewrite = Rewrite::new(&reader);
        rewrite.apply(Custom(|_, _| needed, |_: &mut Inputs, _: &mut Output| Ok(()))).unwrap();
        assert_fails(rewrite.write(&mut Vec::new()), ErrorKind::Limit, &["1048576"]);
    }
    assert_fails(Rewrite::new(&reader).read_image(), ErrorKind::Limit, &["1048576"]);
}

#[test]
fn other_plans_have_one_part_or_one_for_each() {
    let one = numbered(Rect::from_size(8, 8), &halves(&["Y"]));
    let [single, two, mut three] =
        [1, 2, 3].map(|count| Rewrite::from(Image::from_iter(vec![one.clone(); count])));
    assert_fails(
        three.combine(&[&two], shifted_difference([(0, 0); 2])),
        ErrorKind::Argument,
        &["2 parts", "3"],
    );
    three.combine(&[&single], shifted_difference([(0, 0); 2])).unwrap();
    assert_eq!(image_bytes(&three.read_image().unwrap()), [0; 3 * 8 * 8 * 2]);
}

#[test]
fn a_layers_short_form_outdates_attributes_and_remakes_levels_like_a_plan() {
    let mut source = layer("mip-down");
    source.header_mut().set("oiio:SHA-1", "00").unwrap();
    let black = source.apply(per_band(|_, _| Ok(()))).unwrap();
    assert!(black.header().get("oiio:SHA-1").is_none());
    assert_eq!(black.level(Level::mip(2)).unwrap().nonzero_bounds(&[]).unwrap(), None);
}

#[test]
fn a_step_that_suits_no_part_is_refused_when_it_is_planned() {
    let deep = Reader::open(fixture("deep-zips")).unwrap();
    assert_fails(
        Rewrite::new(&deep).expose(1.0),
        ErrorKind::Argument,
        &["no flat part", "flatten"],
    );
    assert_fails(Rewrite::new(&deep).flip_vertically(), ErrorKind::Argument, &["flatten"]);
    let mut depth = Rewrite::from(numbered(Rect::from_size(2, 2), &halves(&["Z"])));
    assert_eq!(depth.expose(1.0).unwrap_err().to_string(), "no flat part has a colour channel");
}

#[test]
fn an_input_that_every_band_needs_whole_is_put_together_once() {
    let window = Rect::from_size(40, 100);
    let file = encode(numbered(window, &halves(&["Y"])));
    let reader = Reader::open_with(&file, &in_small_bands()).unwrap();
    let seen = Mutex::new(Vec::new());
    let keep_input = |inputs: &mut Inputs, _: &mut Output| {
        seen.lock().unwrap().push(inputs.view(0)?.channels()[0].clone());
        Ok(())
    };
    let mut rewrite = Rewrite::new(&reader);
    rewrite.apply(Custom(|_, _| window, keep_input)).unwrap();
    written(&rewrite);
    let seen = seen.lock().unwrap();
    let address = |channel: &Channel| channel.buffer().as_bytes().as_ptr();
    assert!(seen.len() > 1 && seen.iter().all(|channel| address(channel) == address(&seen[0])));
}

#[test]
fn an_operation_that_fills_its_band_with_the_wrong_part_gets_an_error() {
    type Fill = fn(&mut Inputs, &mut Output) -> Result<()>;
    fn deep_part(rect: Rect) -> Part {
        let channel = Channel::new::<f32>("Y", 0, 1, Vec::new()).unwrap();
        DeepLayer::new(rect, &vec![0; rect.area()], [channel]).unwrap().into()
    }
    fn flat_part(rect: Rect, sampling: usize) -> Part {
        numbered(rect, &[halves(&["Y"]).remove(0).with_sampling(sampling, sampling)]).into()
    }
    const CORNER: Rect = Rect::from_size(2, 2);
    let cases: [(Fill, &str); 5] = [
        (|_, output| output.set_part(flat_part(CORNER, 1)), "must keep its window"),
        (|_, output| output.set_part(deep_part(output.rect())), "a deep band for a flat part"),
        (|_, output| output.set_part(flat_part(output.rect(), 2)), "has sampling (2, 2)"),
        (|_, output| output.copy_channels(&flat_part(CORNER, 1)), "does not cover the band"),
        (|_, output| output.copy_channels(&deep_part(output.rect())), "flat pixels only"),
    ];
    for (fill, words) in cases {
        let mut plan = Rewrite::from(flat_part(Rect::from_size(4, 4), 1));
        plan.apply(per_band(fill)).unwrap();
        assert_fails(plan.read_image(), ErrorKind::Argument, &[words]);
    }
}

#[test]
fn rows_that_an_operation_leaves_are_zero_or_its_inputs_and_the_input_stays() {
    let source = numbered(Rect::from_size(64, 600), &halves(&["G", "R"]));
    let reader = Reader::open_with(encode(source.clone()), &in_small_bands().threads(1)).unwrap();
    let mut plan = Rewrite::new(&reader);
    let first_row_of_red = |inputs: &mut Inputs, output: &mut Output| {
        output.copy_channels(&inputs.part(0)?.select(["R"])?)?;
        output.set_row("R", 0, &[-1f32; 64])?;
        assert!(inputs.view(0)?.pixels::<f32, 2>()?.flatten().all(|value| value > 0.0));
        Ok(())
    };
    plan.apply(per_band(first_row_of_red)).unwrap();
    let mut file = Vec::new();
    plan.write(&mut file).unwrap();
    let result = Image::read(file).unwrap().layer(0).unwrap().clone();
    assert!(values(&result, "G").iter().all(|&value| value == 0.0));
    let pairs = values(&result, "R").into_iter().zip(values(&source, "R"));
    assert!(pairs.clone().all(|(found, was)| found == was || found == -1.0));
    assert!((2..300).contains(&(pairs.filter(|&(found, _)| found == -1.0).count() / 64)));
}

#[test]
fn an_operation_that_is_not_per_pixel_gets_only_the_full_level_of_a_layer() {
    let mip = layer("mip-down");
    let full = mip.rect();
    let copy = move |inputs: &mut Inputs, output: &mut Output| {
        assert_eq!(output.rect(), full);
        output.copy_channels(inputs.part(0)?)
    };
    let result = mip.apply(per_band(copy)).unwrap();
    assert!(result.channels() == mip.channels());
    let mut remade = mip.level(Level::FULL).unwrap();
    remade.generate_levels(mip.header().tiles().unwrap()).unwrap();
    assert!(image_bytes(&result.into()) == image_bytes(&remade.into()));
}

//! Channels of any parts, chosen by name, pattern or role, in one buffer.

use exrkit::*;

use crate::common::*;

const MAIN_PICTURE: [&str; 0] = [];

fn file_of(parts: &[(&str, Rect, Vec<ChannelInfo>)]) -> Reader<'static> {
    let mut image = Image::default();
    for (name, window, channels) in parts {
        let mut layer = numbered(*window, channels);
        layer.header_mut().set("name", *name).unwrap();
        image.parts_mut().push(layer.into());
    }
    image.set_display_window(Rect::from_size(8, 8)).unwrap();
    Reader::open(encode(image)).unwrap()
}

fn file_with(channels: &[&str]) -> Reader<'static> {
    Reader::open(encode(numbered(Rect::from_size(2, 2), &halves(channels)))).unwrap()
}

fn listed(stack: Result<ChannelStack>) -> String {
    let names: Vec<_> = stack.unwrap().channel_names().iter().map(Text::to_string).collect();
    names.join(" ")
}

fn read(stack: &ChannelStack) -> Vec<f32> {
    let mut samples = vec![-1.0; stack.buffer_length(SampleType::F32).unwrap()];
    stack.read_into(&mut samples, Layout::Interleaved).unwrap();
    samples
}

#[test]
fn without_a_name_it_is_the_main_picture_in_the_channels_that_it_has() {
    for (channels, wanted) in [
        (&["A", "B", "G", "R", "Z"][..], "R G B A"),
        (
            &["N.X", "N.Y", "beauty.blue", "beauty.green", "beauty.red"],
            "beauty.red beauty.green beauty.blue",
        ),
        (&["G", "R"], "R G B"),
        (&["V"], "V"),
        (&["A", "Y"], "Y A"),
        (&["Z"], "Z"),
        (&["motion.W", "motion.X", "motion.Y", "motion.Z"], "motion.X motion.Y motion.Z motion.W"),
        (&["UV.A", "UV.U", "UV.V"], "UV.U UV.V UV.A"),
    ] {
        assert_eq!(listed(file_with(channels).stack(MAIN_PICTURE)), wanted);
    }
}

#[test]
fn a_name_is_a_channel_a_pass_the_picture_or_a_pattern() {
    let reader = file_with(&["V", "fill", "fill.B", "fill.G", "fill.R", "key.G", "key.R", "Z"]);
    assert_eq!(listed(reader.stack(["fill", "Z", "key"])), "fill Z key.R key.G");
    assert_eq!(listed(reader.stack(["fill.*", "@depth"])), "fill.R fill.G fill.B Z");
    assert_fails(reader.stack(["kye"]), ErrorKind::Argument, &["\"kye\"", "key"]);

    let grey = file_with(&["V"]);
    let stack = grey.stack(["RGBA"]).unwrap();
    let first = number(0, 0, 0);
    assert_eq!(read(&stack)[..4], [first, first, first, 1.0]);
}

#[test]
fn numbered_channels_and_groups_come_in_the_order_of_their_numbers() {
    let reader = file_with(&["f.0", "f.1", "f.10", "f.2", "light10.G", "light10.R", "light9.R"]);
    assert_eq!(listed(reader.stack(["f"])), "f.0 f.1 f.2 f.10");
    assert_eq!(listed(reader.stack(["light*"])), "light9.R light10.R light10.G");
}

#[test]
fn a_pass_is_that_of_the_default_view_and_a_pattern_takes_all_views() {
    let reader = Reader::open(fixture("stereo-parts")).unwrap();
    let parts = |name| reader.stack([name]).unwrap().channel_parts();
    assert_eq!(parts("ViewLayer.Depth.Z"), [2]);
    assert_eq!(parts("ViewLayer.Depth.right"), [9]);
    assert_eq!(parts("@depth"), [2, 9]);
    assert_eq!(reader.stack_in_part(9, ["@depth"]).unwrap().channel_parts(), [9]);
    assert_eq!(reader.stack_in_part(10, MAIN_PICTURE).unwrap().channel_parts(), [10; 3]);
    assert_fails(reader.stack_in_part(0, ["@depth"]), ErrorKind::Argument, &["Combined-left"]);
}

#[test]
fn a_name_that_several_parts_have_is_refused() {
    let window = Rect::from_size(2, 2);
    let reader = file_of(&[("key", window, halves(&["R"])), ("fill", window, halves(&["R"]))]);
    assert_fails(reader.stack(["R"]), ErrorKind::Argument, &["key", "fill", "name the part"]);
}

#[test]
fn parts_with_other_windows_fill_one_buffer_in_every_layout() {
    let windows = [Rect::new(-2, 1, 5, 4), Rect::new(1, 3, 6, 3)];
    let reader =
        file_of(&[("one", windows[0], halves(&["a", "b"])), ("two", windows[1], halves(&["c"]))]);
    let stack = reader.stack(["b", "c", "a"]).unwrap();
    assert_eq!(stack.rect().unwrap(), Rect::new(-2, 1, 9, 5));
    // For each channel of the stack, its part and its place there.
    let sources = [(0, 1), (1, 0), (0, 0)];
    let orders: [[isize; 3]; 4] = [[3, 27, 1], [1, 9, 45], [5, 1, 45], [4, 40, 1]];
    for (order, signs) in
        orders.into_iter().flat_map(|order| (0..8).map(move |signs| (order, signs)))
    {
        let [pixel, row, channel] =
            [0, 1, 2].map(|axis| order[axis] * if signs >> axis & 1 == 1 { -1 } else { 1 });
        let start = -(pixel.min(0) * 8 + row.min(0) * 4 + channel.min(0) * 2);
        let mut wanted = vec![-1.0f32; 200];
        for (nth, (part, place)) in sources.into_iter().enumerate() {
            for (x, y) in (0..9).flat_map(|x| (0..5).map(move |y| (x, y))) {
                let at = start + x as isize * pixel + y as isize * row + nth as isize * channel;
                let inside = windows[part].offset_at(x - 2, y + 1);
                wanted[at as usize] = inside.map_or(0.0, |_| number(place, x - 2, y + 1));
            }
        }
        let mut found = vec![-1.0f32; 200];
        stack.read_into(&mut found, Layout::SignedStrides { pixel, row, channel }).unwrap();
        assert_eq!(found, wanted, "strides {pixel}, {row}, {channel}");
    }
}

#[test]
fn chroma_and_deep_samples_give_what_the_picture_does() {
    for name in ["scene-chroma", "luminance-chroma", "deep-tiles"] {
        let reader = Reader::open(fixture(name)).unwrap();
        let region = reader.picture().rect().translated(3, -5);
        let picture = reader.picture().region(region).read::<f32>().unwrap().samples;
        let colours = picture.chunks(4).flat_map(|pixel| &pixel[..3]).map(|value| value.to_bits());
        let stacked = read(&reader.stack(["RGB"]).unwrap().region(region));
        assert!(stacked.iter().map(|value| value.to_bits()).eq(colours), "{name}");
    }
}

#[test]
fn a_picture_becomes_a_stack_with_its_level_and_its_region() {
    let reader = Reader::open(fixture("mip-down")).unwrap();
    let (level, region) = (Level::mip(1), Rect::new(5, 3, 1, 1));
    let stack = ChannelStack::from(reader.picture_named("G").unwrap().level(level).region(region));
    let green = pixel(&layer("mip-down").level(level).unwrap(), 5, 3)[1];
    assert_eq!(read(&stack), [green, green, green, 1.0]);
    assert_eq!(listed(Ok(stack)), "G G G A");
}

#[test]
fn any_deep_channel_is_flattened() {
    let reader = Reader::open(fixture("deep-zips")).unwrap();
    let flat = reader.part(0).unwrap().read_deep_layer().unwrap().flatten().unwrap();
    let stacked = read(&reader.stack(["Z", "G"]).unwrap());
    let pairs = values(&flat, "Z").into_iter().zip(values(&flat, "G"));
    assert_eq!(stacked, pairs.flat_map(|(depth, green)| [depth, green]).collect::<Vec<_>>());
}

#[test]
fn the_type_is_the_smallest_that_holds_all() {
    let reader = Reader::open(encode(numbered(Rect::from_size(2, 2), &mixed(4)))).unwrap();
    let sample_type = |names: &[&str]| reader.stack(names).unwrap().sample_type();
    assert_eq!(sample_type(&["c00", "c02"]).unwrap(), SampleType::F16);
    assert_eq!(sample_type(&["c00", "c01"]).unwrap(), SampleType::F32);
    assert_eq!(sample_type(&["c03"]).unwrap(), SampleType::U32);
    assert_fails(sample_type(&["c01", "c03"]), ErrorKind::Argument, &["c03"]);
}

#[test]
fn no_length_is_given_for_a_buffer_that_the_file_does_not_justify() {
    let (near, far) = (Rect::from_size(2, 2), Rect::new(60_000, 60_000, 2, 2));
    let apart = file_of(&[("near", near, halves(&["a"])), ("far", far, halves(&["b"]))]);
    let stack = apart.stack(["*"]).unwrap();
    assert_fails(stack.buffer_length(SampleType::F16), ErrorKind::Limit, &[]);
    assert_eq!(stack.region(far).buffer_length(SampleType::F16).unwrap(), 8);

    let mut limits = Limits::default();
    limits.memory = 96 * 64 * 4 * 2;
    let reader =
        Reader::open_with(fixture("scene-zip"), &ReadOptions::new().limits(limits)).unwrap();
    let stack = reader.stack(MAIN_PICTURE).unwrap();
    assert_eq!(stack.buffer_length(SampleType::F16).unwrap(), 96 * 64 * 4);
    assert_fails(stack.buffer_length(SampleType::F32), ErrorKind::Limit, &["bytes of pixels"]);
    assert_fails(stack.level(Level::mip(1)).rect(), ErrorKind::Argument, &["level"]);
}

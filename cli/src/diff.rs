//! `diff`.

use std::fmt::Write;

use exrkit::{Comparison, Image, Layer, Part, Thumbnail};

use crate::Result;
use crate::args::Diff;
use crate::job::{Job, print, shown};

pub fn run(job: &Job, args: &Diff) -> Result<bool> {
    let read = |path| Ok(job.open(path, &job.read_options_with_bar(path))?.read_image()?);
    let (a, b): (Result<Image>, Result<Image>) = (read(&args.a), read(&args.b));
    let (a, b) = (a?, b?);
    let found = a.compare(&b, args.tolerance)?;
    let equal = found.same_pixels() && (args.pixels_only || found.attributes.is_empty());
    if let Some(path) = &args.out {
        crate::preview::save(job, &picture(&a, &b, &found)?, path)?;
    }

    let mut report = String::new();
    for (kind, lines) in [
        ("mismatch", &found.mismatches),
        ("attribute", &found.attributes),
        ("storage", &found.storage),
    ] {
        lines.iter().try_for_each(|line| writeln!(report, "{kind}: {line}"))?;
    }
    for channel in found.channels.iter().filter(|channel| channel.max > 0.0) {
        let part =
            if a.parts().len() > 1 { format!(" of part {}", channel.part) } else { String::new() };
        writeln!(
            report,
            "channel {}{part}: max {:.3e}, rms {:.3e}, {} of {} samples beyond the tolerance",
            channel.name, channel.max, channel.rms, channel.differing, channel.samples
        )?;
    }
    let verdict = if equal { "are equal" } else { "differ" };
    writeln!(report, "{} and {} {verdict}", shown(&job.path(&args.a)), shown(&job.path(&args.b)))?;
    print(&report).map(|()| equal)
}

/// The differences in the part that has the largest: black where there is none, white at the largest.
fn picture(a: &Image, b: &Image, found: &Comparison) -> Result<Thumbnail> {
    let worst = found
        .channels
        .iter()
        .max_by(|a, b| a.max.total_cmp(&b.max))
        .map_or(0, |channel| channel.part);
    let flat = |image: &Image| -> exrkit::Result<Layer> {
        if let Part::Deep(layer) = &image.parts()[worst] {
            layer.flatten()
        } else {
            image.layer(worst).cloned()
        }
    };
    let map = flat(a)?.difference(&flat(b)?)?;
    let largest =
        map.channel("Y")?.statistics().max().unwrap_or(0.0).max(f32::MIN_POSITIVE.into()) as f32;
    let shade = |&gap: &f32| {
        // The root, and a floor, keep small differences visible beside large ones.
        let grey = if gap > 0.0 { (32.0 + 223.0 * (gap / largest).sqrt()) as u8 } else { 0 };
        [grey, grey, grey, 255]
    };
    let pixels = map.plane::<f32>("Y")?.rows().flatten().map(shade).collect();
    Ok(Thumbnail::new(map.width(), map.height(), pixels)?)
}

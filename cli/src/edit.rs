//! The commands that rewrite one file as another.

use exrkit::{CropWindow, Header, LevelMode, Rewrite, Role, Rounding, Tiles};

use crate::Result;
use crate::args::{Attr, Channels, Codec, Convert, Crop, Flatten, InOut};
use crate::job::{Input, Job, say, shown};

/// Opens the input, lets `plan` change it, and writes the output.
fn rewrite(
    job: &Job,
    files: &InOut,
    codec: Option<&Codec>,
    plan: impl FnOnce(&Input, &mut Rewrite) -> Result<()>,
) -> Result<()> {
    let input = job.open(&files.input, &job.read_options())?;
    let mut rewrite = Rewrite::new(&input);
    plan(&input, &mut rewrite)?;
    codec.map_or(Ok(()), |codec| codec.apply(&mut rewrite))?;
    job.write(&rewrite, &files.output)
}

impl Codec {
    pub fn apply(&self, rewrite: &mut Rewrite) -> Result<()> {
        let Some((compression, level)) = self.compression else { return Ok(()) };
        for index in rewrite.set_compression(compression, level)? {
            let own = rewrite.headers().nth(index).map(Header::compression).unwrap_or_default();
            say(
                "note",
                format_args!(
                    "part {index} is deep, which {compression} cannot hold; it keeps {own}"
                ),
            );
        }
        Ok(())
    }
}

pub fn convert(job: &Job, args: &Convert) -> Result<()> {
    let job = &Job { clamp: args.overflow.clamp, ..*job };
    rewrite(job, &args.files, Some(&args.codec), |input, rewrite| {
        if let Some(part) = &args.part {
            *rewrite = rewrite.part(input.find(part)?)?;
        }
        Ok(rewrite.edit_headers(|header| {
            if let Some(sample_type) = args.sample_type {
                *header = header.with_sample_type(sample_type);
            }
            let old = header.tiles().unwrap_or(Tiles::new(64, 64));
            let (mode, rounding) = match old.level_mode() {
                LevelMode::One if args.mipmap => (LevelMode::Mip, Rounding::Down),
                mode => (mode, old.rounding()),
            };
            match args.tiles.or(args.mipmap.then_some(old)) {
                Some(tiles) => header.set_tiles(Some(tiles.with_levels(mode, rounding))),
                None if args.scanlines => header.set_tiles(None),
                None => Ok(()),
            }
        })?)
    })
}

pub fn crop(job: &Job, args: &Crop) -> Result<()> {
    rewrite(job, &args.files, Some(&args.codec), |_, rewrite| {
        if let Some(rect) = args.rect {
            return Ok(if args.pad { rewrite.reframe(rect) } else { rewrite.crop(rect) }?);
        }
        let names: Vec<&str> = args.by.iter().map(String::as_str).collect();
        let windows = if args.per_part { CropWindow::PerPart } else { CropWindow::Shared };
        let path = shown(&job.path(&args.files.input));
        if rewrite.auto_crop(&names, windows)?.is_none() {
            say("note", format_args!("{path} is empty; one pixel is kept"));
        } else if let Some(reason) = why_nothing_is_cut(rewrite) {
            say("note", format_args!("nothing is cut from {path}: {reason}"));
        }
        Ok(())
    })
}

fn why_nothing_is_cut(rewrite: &Rewrite) -> Option<String> {
    const SHOWN: usize = 8;
    let mut filling = rewrite.filling_channels();
    let mut names: Vec<_> = filling.clone().take(SHOWN).map(|(name, _)| name.to_string()).collect();
    names.extend((filling.len() > SHOWN).then(|| format!("and {} more", filling.len() - SHOWN)));
    let mut meanings = rewrite.headers().flat_map(Header::meanings);
    let remedy = if filling.any(|(_, role)| role == Role::Alpha) {
        "--by @alpha would keep it all too"
    } else if meanings.any(|meaning| meaning.role() == Role::Alpha) {
        "--by @alpha crops to what is opaque"
    } else {
        "there is no alpha for --by @alpha, but --by takes any channels"
    };
    (!names.is_empty()).then(|| format!("the frame is filled by {}; {remedy}", names.join(", ")))
}

pub fn flatten(job: &Job, args: &Flatten) -> Result<()> {
    rewrite(job, &args.files, Some(&args.codec), |_, rewrite| {
        if !rewrite.headers().any(Header::is_deep) {
            say("note", format_args!("{} has no deep part", shown(&job.path(&args.files.input))));
        }
        Ok(rewrite.flatten()?)
    })
}

pub fn channels(job: &Job, args: &Channels) -> Result<()> {
    let job = &Job { clamp: args.overflow.clamp, ..*job };
    rewrite(job, &args.files, Some(&args.codec), |_, rewrite| {
        if !args.keep.is_empty() {
            rewrite.select(&args.keep)?;
        }
        rewrite.without(&args.drop)?;
        rewrite.rename(args.rename.iter().cloned())?;
        if let Some(shuffle) = &args.shuffle {
            rewrite.shuffle(shuffle)?;
        }
        if args.premultiply {
            rewrite.premultiply()?;
        }
        if args.unpremultiply {
            rewrite.unpremultiply()?;
        }
        Ok(())
    })
}

pub fn attr(job: &Job, args: &Attr) -> Result<()> {
    rewrite(job, &args.files, None, |input, rewrite| {
        let only = args.part.as_ref().map(|part| input.find(part)).transpose()?;
        let (mut indices, mut absent) = (0.., args.remove.clone());
        rewrite.edit_headers(|header| {
            if only.is_some() && only != indices.next() {
                return Ok(());
            }
            for name in &args.remove {
                if header.remove(name)?.is_some() {
                    absent.retain(|other| other != name);
                }
            }
            args.set.iter().try_for_each(|(name, value)| header.set(name, value.clone()))
        })?;
        absent
            .iter()
            .for_each(|name| say("note", format_args!("there is no attribute {name:?} to remove")));
        args.role.iter().try_for_each(|(pattern, role)| rewrite.set_role([pattern], *role))?;
        if args.set.iter().any(|(name, _)| name == "chromaticities") {
            note_superseded_chromaticities(rewrite);
        }
        Ok(())
    })
}

fn note_superseded_chromaticities(rewrite: &Rewrite) {
    let superseding = rewrite.headers().find_map(|header| {
        let space = header.colour_space();
        (space.chromaticities()? != header.chromaticities()?).then_some(space)
    });
    if let Some(space) = superseding {
        say(
            "note",
            format_args!(
                "colorInteropID is {space}, which supersedes chromaticities; set or remove it too"
            ),
        );
    }
}

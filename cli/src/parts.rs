//! `parts split` and `parts merge`.

use std::collections::HashSet;
use std::path::Path;

use exrkit::{Compression, Header, Image, Rewrite, Text};

use crate::Result;
use crate::args::{By, Codec, Merge, Split};
use crate::frames::unnumbered;
use crate::job::{Job, is_standard, say, warn};

const PLACEHOLDERS: [&str; 2] = ["{part}", "{group}"];

pub fn is_template(path: &Path) -> bool {
    path.to_str().is_some_and(|path| PLACEHOLDERS.iter().any(|place| path.contains(place)))
}

/// A part's name. An empty one counts as none.
fn given_name(header: &Header) -> Option<Text> {
    header.name().filter(|name| *name != "")
}

/// A part's name as one harmless component of a path, unlike any that is `taken` in any letter case.
fn file_name(name: Option<Text>, index: usize, taken: &mut HashSet<String>) -> String {
    let name = name.map_or(format!("part{index}"), |name| name.to_string());
    let harmless = |(at, c): (usize, char)| {
        if c.is_alphanumeric() || (at > 0 && ".-".contains(c)) { c } else { '_' }
    };
    let mut name: String =
        name.char_indices().take_while(|&(at, _)| at < 120).map(harmless).collect();
    while !taken.insert(name.to_lowercase()) {
        name += &format!("_{index}");
    }
    name
}

pub fn split(job: &Job, Split { files, by, codec }: &Split) -> Result<()> {
    let input = job.open(&files.input, &job.read_options().keep_stream(*by == By::Group))?;
    let mut rewrite = Rewrite::new(&input);
    if *by == By::Group {
        rewrite.split_groups()?;
    }
    codec.apply(&mut rewrite)?;
    if !is_template(&files.output) {
        return job.write(&rewrite, &files.output);
    }
    let (template, mut taken) = (files.output.to_string_lossy(), HashSet::new());
    for (index, header) in rewrite.headers().enumerate() {
        let name = file_name(given_name(header), index, &mut taken);
        let path = PLACEHOLDERS
            .iter()
            .fold(template.to_string(), |path, place| path.replace(place, &name));
        job.write(&rewrite.part(index)?, path.as_ref())?;
    }
    Ok(())
}

/// What a part without a name is called: its file's name, less the extension and the frame number.
fn part_name(job: &Job, pattern: &Path) -> Option<Text> {
    let stem = pattern.file_stem().filter(|_| !is_standard(pattern))?.to_string_lossy();
    Some(unnumbered(&stem, job.frame.is_some()).into()).filter(|name| *name != "")
}

/// Gives one part for all inputs its codec. The first input's is kept only if it loses nothing.
fn choose_codec(header: &mut Header, codec: &Codec) -> exrkit::Result<()> {
    let own = header.compression();
    if let Some((compression, level)) = codec.compression {
        header.set_compression(compression)?;
        level.map_or(Ok(()), |level| header.set_compression_level(level))
    } else if header.channels().iter().any(|channel| own.is_lossy_for(channel)) {
        say("note", format_args!("{own} is lossy, so the merged part is zip; see --compression"));
        header.set_compression(Compression::Zip)
    } else {
        Ok(())
    }
}

pub fn merge(job: &Job, args: &Merge) -> Result<()> {
    let inputs = args
        .inputs
        .iter()
        .map(|path| job.open(path, &job.read_options()))
        .collect::<Result<Vec<_>>>()?;
    let (mut rewrite, mut image) = (Rewrite::default(), Image::default());
    for (input, pattern) in inputs.iter().zip(&args.inputs) {
        let name = |header: &mut Header| match (given_name(header), part_name(job, pattern)) {
            (None, Some(name)) => header.set("name", name),
            _ => Ok(()),
        };
        if args.by == By::Part {
            let mut more = Rewrite::new(input);
            more.edit_headers(name)?;
            rewrite.append(more);
        } else {
            for mut part in input.read_image()?.into_parts() {
                name(&mut part.header_mut())?;
                image.parts_mut().push(part);
            }
        }
    }
    if args.by == By::Part {
        args.codec.apply(&mut rewrite)?;
        return job.write(&rewrite, &args.output);
    }
    let mut merged = image.merge_parts()?;
    choose_codec(&mut merged.header_mut(), &args.codec)?;
    let (sink, options) = (job.sink(&args.output)?, job.write_options(&args.output));
    warn(Image::from(merged).write_with(sink, &options)?);
    Ok(())
}

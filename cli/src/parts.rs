//! `parts split` and `parts merge`.

use std::collections::HashSet;
use std::path::Path;

use exrkit::{Image, Rewrite, Text};

use crate::Result;
use crate::args::{By, Merge, Split};
use crate::job::{Job, warn};

const PLACEHOLDER: &str = "{part}";

pub fn is_template(path: &Path) -> bool {
    path.to_str().is_some_and(|path| path.contains(PLACEHOLDER))
}

/// A part's name as one harmless component of a path, unlike any that is `taken` in any letter case.
fn file_name(name: Option<Text>, index: usize, taken: &mut HashSet<String>) -> String {
    let name =
        name.filter(|name| *name != "").map_or(format!("part{index}"), |name| name.to_string());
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

pub fn split(job: &Job, Split { files, by }: &Split) -> Result<()> {
    let input = job.open(&files.input, &job.read_options().keep_stream(*by == By::Group))?;
    let mut rewrite = Rewrite::new(&input);
    if *by == By::Group {
        rewrite.split_groups()?;
    }
    if !is_template(&files.output) {
        return job.write(&rewrite, &files.output);
    }
    let (template, mut taken) = (files.output.to_string_lossy(), HashSet::new());
    for (index, header) in rewrite.headers().enumerate() {
        let path = template.replace(PLACEHOLDER, &file_name(header.name(), index, &mut taken));
        job.write(&rewrite.part(index)?, path.as_ref())?;
    }
    Ok(())
}

pub fn merge(job: &Job, args: &Merge) -> Result<()> {
    let inputs = args
        .inputs
        .iter()
        .map(|path| job.open(path, &job.read_options()))
        .collect::<Result<Vec<_>>>()?;
    let (mut rewrite, mut image) = (Rewrite::default(), Image::default());
    for (input, pattern) in inputs.iter().zip(&args.inputs) {
        // A part without a name is called after its file, less the frame number and the extension.
        let stem = pattern.file_prefix().unwrap_or_default().as_encoded_bytes();
        let name = |header: &mut exrkit::Header| match header.name() {
            None => header.set("name", Text::from(stem)),
            Some(_) => Ok(()),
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
        return job.write(&rewrite, &args.output);
    }
    warn(
        Image::from(image.merge_parts()?)
            .write_with(job.sink(&args.output)?, &job.write_options(&args.output))?,
    );
    Ok(())
}

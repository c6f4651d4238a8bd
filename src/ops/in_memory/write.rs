//! Writing an [`Image`]: making the levels that it lacks, and saying what the file will lose.

use crate::base::error::Result;
use crate::base::warning::{Warning, Warnings};
use crate::format::header::Header;
use crate::image::{Image, Part};
use crate::io::Sink;
use crate::pipeline::Rewrite;
use crate::transfer::options::WriteOptions;
use crate::write::Writer;

impl Image {
    /// Writes it, in parallel, to a path, a `&mut Vec<u8>` or a [`Sink`]. A path never holds a
    /// half-written file.
    ///
    /// [`write_with`](Self::write_with) tells of each of these:
    ///
    /// - A layer keeps the codec of the file that it was read from. A lossy one changes its samples once more, and
    ///   those of any channel that was added. There is no warning once you have set a codec, even the same.
    /// - [Levels](crate::Layer#levels) that a header declares and its layer lacks are made with a box filter.
    /// - Optional attributes that the reference library would refuse are dropped.
    /// - A part of another colour space than the first gets a `colorInteropID`. One without any label is Rec. 709,
    ///   unless it was read from a file that had one.
    ///
    /// # Errors
    /// If the parts cannot share a file, as when they lack [one display window](Self::set_display_window); if a
    /// deep layer lacks levels that its header declares; or if the sink fails.
    pub fn write<'a>(&self, sink: impl Into<Sink<'a>>) -> Result<()> {
        self.write_parts(sink.into(), &WriteOptions::new()).map(drop)
    }

    /// The same with options, and with the warnings that `write` does not show.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    pub fn write_with<'a>(
        &self,
        sink: impl Into<Sink<'a>>,
        options: &WriteOptions,
    ) -> Result<Vec<Warning>> {
        let sink = sink.into();
        // Never strict, since an earlier release did these in silence or not at all.
        let mut warnings = Warnings { list: Vec::new(), strict: false, place: sink.name() };
        Rewrite::from(self.clone()).warn_of_losses(&mut warnings)?;
        warnings.list.extend(self.write_parts(sink, options)?);
        Ok(warnings.list)
    }

    fn write_parts(&self, sink: Sink, options: &WriteOptions) -> Result<Vec<Warning>> {
        let mut headers: Vec<_> = self.parts().iter().map(|part| part.header().clone()).collect();
        headers.iter_mut().for_each(Header::outdate_if_lossy);
        let mut writer =
            Writer::start(sink, headers, &|_| false, options, options.limits.for_output())?;
        let _threads = writer.enter_threads();
        for (index, part) in self.parts().iter().enumerate() {
            match (part, part.header().tiles()) {
                (Part::Flat(layer), Some(tiles)) if layer.0.lacks_levels() => {
                    let mut complete = layer.clone();
                    complete.generate_levels(tiles)?;
                    writer.write_levels(index, &complete.into())?;
                }
                _ => writer.write_levels(index, part)?,
            }
        }
        writer.finish()
    }
}

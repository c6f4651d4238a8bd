//! An operation of your own: a box blur of a render's colours, which leaves its ids and depths alone.

use exrkit::{Header, Inputs, Operation, Output, Reader, Rect, Result, Rewrite, Role, Text};

#[derive(Clone)]
struct Blur {
    radius: usize,
    colours: Vec<Text>,
}

impl Operation for Blur {
    fn prepare(&mut self, inputs: &[&Header]) -> Result<Header> {
        let channels = inputs[0].channels().iter().zip(inputs[0].meanings());
        let colours =
            channels.filter(|(_, meaning)| matches!(meaning.role(), Role::Colour | Role::Alpha));
        self.colours = colours.map(|(channel, _)| channel.name().clone()).collect();
        Ok(inputs[0].clone())
    }

    fn needed_rect(&self, _input: usize, band: Rect) -> Rect {
        band.padded(self.radius, self.radius)
    }

    fn fill(&self, inputs: &mut Inputs, output: &mut Output) -> Result<()> {
        output.copy_channels(inputs.part(0)?)?;
        let side = 2 * self.radius + 1;
        for name in &self.colours {
            let source = inputs.view(0)?.with_channels([name])?;
            let mut line = vec![0.0f32; source.width()];
            for y in 0..output.rect().height() {
                let mut row = vec![0.0; output.rect().width()];
                for above in y..y + side {
                    source.write_row_into(above, &mut line);
                    for (mean, window) in row.iter_mut().zip(line.windows(side)) {
                        *mean += window.iter().sum::<f32>() / (side * side) as f32;
                    }
                }
                output.set_row(name, y, &row)?;
            }
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let reader = Reader::open("test-images/passes.exr")?;
    let mut rewrite = Rewrite::new(&reader);
    rewrite.apply(Blur { radius: 2, colours: Vec::new() })?;
    let output = std::env::temp_dir().join("blurred.exr");
    rewrite.write(&output)?;
    println!("wrote {}", output.display());
    Ok(())
}

//! Changes attributes. The chunks are copied, so a lossy file loses nothing more.

use exrkit::{Reader, Rewrite, TimeCode, Value};

fn main() -> exrkit::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("test-images/scene-dwaa.exr".into());
    let reader = Reader::open(path)?;
    let mut rewrite = Rewrite::new(&reader);
    rewrite.edit_headers(|header| {
        header.set("framesPerSecond", Value::Rational(24000, 1001))?;
        header.set("timeCode", TimeCode::new(1, 0, 0, 12)?)?;
        header.remove("owner").map(drop)
    })?;
    let output = std::env::temp_dir().join("edited.exr");
    rewrite.write(&output)?;
    println!("wrote {}", output.display());
    Ok(())
}

use exrkit::{ReadOptions, Reader, Rewrite};

fn run(args: &[String]) -> exrkit::Result<()> {
    let options = ReadOptions::new().recover(args.iter().any(|arg| arg == "--recover"));
    let reader = Reader::open_with(&args[2], &options)?;
    let mut rewrite = Rewrite::new(&reader);
    let (name, level) = args[5].split_once(':').unwrap_or((&args[5], ""));
    rewrite.set_compression(name.parse()?, level.parse().ok())?;
    rewrite.write(&args[3])?;
    reader.take_warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(())
}

fn main() {
    if let Err(error) = run(&std::env::args().collect::<Vec<_>>()) {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

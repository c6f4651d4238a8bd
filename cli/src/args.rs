//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
use exrkit::{Compression, Rect, Role, SampleType, Shuffle, Tiles, Value};

use crate::frames::Frames;
use crate::values::{self, LimitSetting};

/// Inspects, converts, crops and compares OpenEXR images.
///
/// `-` stands for standard input or output. An output replaces an existing file only once it is
/// complete, so it may be the input.
#[derive(Parser)]
#[command(
    name = "exrkit",
    version,
    after_help = "\
Examples:
  exrkit info render.exr
  exrkit crop render.exr small.exr --auto
  exrkit convert shot.####.exr review.####.exr --frames 1001-1100 --compression dwaa
  exrkit preview render.exr passes.png --sheet"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten, next_help_heading = "Common options")]
    pub common: Common,
}

#[derive(Args)]
pub struct Common {
    /// Runs once per frame, with `####` or `%04d` in paths replaced: 1001-1100, 1-99x2 or 1,5,9
    #[arg(long, global = true, value_name = "RANGES", allow_hyphen_values = true)]
    pub frames: Option<Frames>,
    /// The number of threads [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Reads what is left of a damaged file, with zeros for the rest
    #[arg(long, global = true, conflicts_with = "strict")]
    pub recover: bool,
    /// Fails on anything that would be a warning
    #[arg(long, global = true)]
    pub strict: bool,
    /// Bounds memory, header-bytes, attribute-bytes, parts, channels, dimension or deep-samples: memory=2G
    #[arg(long, global = true, value_name = "NAME=N", value_parser = values::limit)]
    pub limit: Vec<LimitSetting>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Shows parts, windows, codecs, channels and attributes
    #[command(after_help = "Example:\n  exrkit info --stats render.exr")]
    Info(Info),
    /// Changes the codec, the sample type or the tiling, and keeps all else
    #[command(
        after_help = "Examples:\n  exrkit convert in.exr out.exr --compression dwaa:90\n  exrkit convert in.exr texture.exr --type f16 --mipmap"
    )]
    Convert(Convert),
    /// Shrinks the data window
    #[command(
        after_help = "Examples:\n  exrkit crop in.exr out.exr --auto --by @alpha\n  exrkit crop in.exr out.exr --rect 100,50,640,480"
    )]
    Crop(Crop),
    /// Composites deep parts into flat ones
    #[command(after_help = "Example:\n  exrkit flatten deep.exr flat.exr --compression piz")]
    Flatten(Flatten),
    /// Keeps, drops, renames, shuffles and premultiplies channels, in that order
    #[command(
        after_help = "Examples:\n  exrkit channels in.exr out.exr --keep 'diffuse,spec*' --rename diffuse=albedo\n  exrkit channels in.exr out.exr --shuffle R=B,G,B=R,A=1.0"
    )]
    Channels(Channels),
    /// Sets and removes attributes without recompressing
    #[command(
        after_help = "Example:\n  exrkit attr in.exr in.exr --set framesPerSecond=24000/1001 --set take:int=3 --remove owner"
    )]
    Attr(Attr),
    /// Splits and merges parts
    #[command(subcommand)]
    Parts(Parts),
    /// Renders the display window as an sRGB PNG
    #[command(
        after_help = "Examples:\n  exrkit preview in.exr out.png --exposure -1 --size 1024\n  exrkit preview in.exr passes.png --sheet"
    )]
    Preview(Preview),
    /// Compares two files; exits with 0 if they are equal, 1 if not, 2 for trouble
    #[command(
        after_help = "Example:\n  exrkit diff old.exr new.exr --tolerance 0.001 --out diff.png"
    )]
    Diff(Diff),
    /// Decodes everything and reports on each file
    #[command(after_help = "Example:\n  exrkit check shot.####.exr --frames 1001-1100")]
    Check(Check),
    /// Prints a completion script for a shell
    #[command(
        after_help = "Example:\n  exrkit completions bash > ~/.local/share/bash-completion/completions/exrkit"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct InOut {
    /// The file to read
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// The file to write
    #[arg(value_name = "OUT")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Codec {
    /// none, rle, zips, zip, piz, pxr24, b44, b44a, dwaa, dwab, htj2k256, htj2k32, lj2k or zstd
    #[arg(long, value_name = "NAME[:LEVEL]", value_parser = values::compression)]
    pub compression: Option<(Compression, Option<f32>)>,
}

#[derive(Args)]
pub struct Overflow {
    /// Makes samples that are too large for f16 65504, not infinite; a lossy codec or levels imply it
    #[arg(long)]
    pub clamp: bool,
}

#[derive(Args)]
pub struct Info {
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Reads the pixels, and adds ranges, means and counts of NaN and infinity
    #[arg(long)]
    pub stats: bool,
    /// Prints one line of JSON per file
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    pub files: InOut,
    #[command(flatten)]
    pub codec: Codec,
    /// Converts the samples; ids are left alone
    #[arg(long = "type", value_name = "f16|f32", value_parser = values::sample_type)]
    pub sample_type: Option<SampleType>,
    #[command(flatten)]
    pub overflow: Overflow,
    /// Stores tiles of this size
    #[arg(long, value_name = "WxH", value_parser = values::tiles)]
    pub tiles: Option<Tiles>,
    /// Stores scan lines, and only the full level
    #[arg(long, conflicts_with_all = ["tiles", "mipmap"])]
    pub scanlines: bool,
    /// Adds mip levels where there are no levels, in tiles of 64x64 unless there are others
    #[arg(long)]
    pub mipmap: bool,
    /// Writes only this part
    #[arg(long, value_name = "NAME|INDEX")]
    pub part: Option<String>,
}

#[derive(Args)]
#[command(group(ArgGroup::new("window").required(true)))]
pub struct Crop {
    #[command(flatten)]
    pub files: InOut,
    /// The new data window, in the file's pixel coordinates and inside that of every part
    #[arg(long, group = "window", value_name = "X,Y,W,H", value_parser = values::rect, allow_hyphen_values = true)]
    pub rect: Option<Rect>,
    /// Lets the rectangle leave a data window, and fills that area with zeros
    #[arg(long, conflicts_with = "auto")]
    pub pad: bool,
    /// Keeps the pixels in which any channel is not zero, or that have deep samples
    #[arg(long, group = "window")]
    pub auto: bool,
    /// Looks only at these channels, groups, globs or roles, such as @alpha
    #[arg(long, conflicts_with = "rect", value_name = "CHANNELS", value_delimiter = ',', value_parser = values::name)]
    pub by: Vec<String>,
    /// Gives each part its own window instead of one for all
    #[arg(long, conflicts_with = "rect")]
    pub per_part: bool,
    #[command(flatten)]
    pub codec: Codec,
}

#[derive(Args)]
pub struct Flatten {
    #[command(flatten)]
    pub files: InOut,
    #[command(flatten)]
    pub codec: Codec,
}

#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct Channels {
    #[command(flatten)]
    pub files: InOut,
    /// Keeps only these channels, groups, globs or roles: @colour, @ids, @data, @alpha or @depth
    #[arg(long, group = "change", value_name = "GLOBS", value_delimiter = ',', value_parser = values::name)]
    pub keep: Vec<String>,
    /// Leaves out these channels, groups, globs or roles
    #[arg(long, group = "change", value_name = "GLOBS", value_delimiter = ',', value_parser = values::name)]
    pub drop: Vec<String>,
    /// Renames channels or groups, also with wildcards: 'ViewLayer.*=*'
    #[arg(long, group = "change", value_name = "OLD=NEW,...", value_delimiter = ',', value_parser = values::renaming)]
    pub rename: Vec<(String, String)>,
    /// Lists the output's channels, each as NAME, NAME=CHANNEL or NAME=NUMBER
    #[arg(long, group = "change", value_name = "LIST")]
    pub shuffle: Option<Shuffle>,
    /// Multiplies colours by alpha
    #[arg(long, group = "change", conflicts_with = "unpremultiply")]
    pub premultiply: bool,
    /// Divides colours by alpha, where that is not zero
    #[arg(long, group = "change")]
    pub unpremultiply: bool,
    #[command(flatten)]
    pub overflow: Overflow,
    #[command(flatten)]
    pub codec: Codec,
}

#[derive(Args)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct Attr {
    #[command(flatten)]
    pub files: InOut,
    /// Sets an attribute; the type is the standard one for its name, or else string
    #[arg(long, group = "change", value_name = "NAME[:TYPE]=VALUE", value_parser = values::attribute)]
    pub set: Vec<(String, Value)>,
    /// Removes an attribute
    #[arg(long, group = "change", value_name = "NAME")]
    pub remove: Vec<String>,
    /// Overrides a guess: colour, alpha, depth, vector, id, coverage or data
    #[arg(long, group = "change", conflicts_with = "part", value_name = "CHANNELS=ROLE,...", value_delimiter = ',', value_parser = values::role)]
    pub role: Vec<(String, Role)>,
    /// Changes only this part
    #[arg(long, value_name = "NAME|INDEX")]
    pub part: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum By {
    Part,
    Group,
}

#[derive(Subcommand)]
pub enum Parts {
    /// Writes a file per part or group, with `{part}` or `{group}` in OUT replaced by its name
    ///
    /// With `--by group` and neither, it writes one file with a part per group.
    #[command(
        after_help = "Examples:\n  exrkit parts split in.exr 'out.{part}.exr'\n  exrkit parts split in.exr multi-part.exr --by group"
    )]
    Split(Split),
    /// Writes the parts of all inputs to one file; with `--by group`, to one part
    #[command(after_help = "Example:\n  exrkit parts merge beauty.exr depth.exr --out all.exr")]
    Merge(Merge),
}

#[derive(Args)]
pub struct Split {
    #[command(flatten)]
    pub files: InOut,
    /// What is split apart
    #[arg(long, value_enum, default_value = "part")]
    pub by: By,
    #[command(flatten)]
    pub codec: Codec,
}

#[derive(Args)]
pub struct Merge {
    /// The files to read
    #[arg(value_name = "IN", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The file to write
    // A flag, because a forgotten last argument would make the output of the last input.
    #[arg(long = "out", short, value_name = "OUT")]
    pub output: PathBuf,
    /// What each input part becomes
    #[arg(long, value_enum, default_value = "part")]
    pub by: By,
    #[command(flatten)]
    pub codec: Codec,
}

#[derive(Args)]
pub struct Preview {
    #[command(flatten)]
    pub files: InOut,
    /// Shows this group, part or channel instead of the main picture
    #[arg(long, value_name = "NAME", conflicts_with = "sheet")]
    pub group: Option<String>,
    /// Brightens colours by this many stops
    #[arg(long, value_name = "STOPS", default_value = "0", value_parser = values::stops, allow_negative_numbers = true)]
    pub exposure: f32,
    /// The longest side in pixels; nothing is enlarged [default: 8192, or 320 for each picture of a sheet]
    #[arg(long, value_name = "N")]
    pub size: Option<NonZeroUsize>,
    /// Makes a labelled contact sheet of all groups
    #[arg(long)]
    pub sheet: bool,
}

#[derive(Args)]
pub struct Diff {
    pub a: PathBuf,
    pub b: PathBuf,
    /// The largest absolute difference that counts as equal
    #[arg(long, value_name = "T", default_value = "0", value_parser = values::tolerance, allow_negative_numbers = true)]
    pub tolerance: f64,
    /// Does not count differing attributes
    #[arg(long)]
    pub pixels_only: bool,
    /// Writes a picture of the differences in the part that differs most, stretched to white
    #[arg(long, short, value_name = "DIFF.png")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Check {
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
}

//! Expanding `*` and `?` in paths, which no shell of Windows does.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use clap::Command;
use glob::MatchOptions;

/// Replaces each path that has a wildcard by those that it matches, if any. The value of a flag stays as it is, since
/// in `--keep *` it stands for channels.
pub fn expand(arguments: Vec<OsString>, command: &Command) -> Vec<OsString> {
    let mut flags = HashSet::new();
    add_flags_with_values(command, &mut flags);
    let mut expanded = Vec::new();
    let mut is_value = false;
    for argument in arguments {
        let text = argument.to_str().unwrap_or_default();
        let paths = if is_value || text.starts_with('-') { Vec::new() } else { matching(text) };
        is_value = !is_value && flags.contains(text);
        if paths.is_empty() { expanded.push(argument) } else { expanded.extend(paths) }
    }
    expanded
}

fn add_flags_with_values(command: &Command, flags: &mut HashSet<String>) {
    for flag in command.get_arguments().filter(|flag| flag.get_action().takes_values()) {
        let long = flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default());
        flags.extend(long.map(|name| format!("--{name}")));
        flags.extend(flag.get_short().map(|letter| format!("-{letter}")));
    }
    command.get_subcommands().for_each(|inner| add_flags_with_values(inner, flags));
}

/// In the order of their names.
fn matching(text: &str) -> Vec<OsString> {
    if !text.contains(['*', '?']) || Path::new(text).exists() {
        return Vec::new();
    }
    // Brackets are plain letters on Windows. A leading dot is that of a temporary file.
    let pattern = text.replace('[', "[[]");
    let options = MatchOptions {
        case_sensitive: false,
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    glob::glob_with(&pattern, options).into_iter().flatten().flatten().map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_expanded_and_the_values_of_flags_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).into_os_string();
        for name in ["b[1].EXR", "a.exr", ".hidden.exr", "c.png"] {
            std::fs::write(path(name), "").unwrap();
        }
        let typed = [
            "--json".into(),
            path("*.exr"),
            "--keep".into(),
            path("*"),
            path("b[1].???"),
            path("*.tif"),
        ];
        let expected = [
            "--json".into(),
            path("a.exr"),
            path("b[1].EXR"),
            "--keep".into(),
            path("*"),
            path("b[1].EXR"),
            path("*.tif"),
        ];
        assert_eq!(expand(typed.into(), &crate::command_line()), expected);
    }
}

//! The manual's command lines, as they are printed.

use crate::shell::Shell;

/// A folder with the files that the recipes name.
fn with_renders() -> Shell {
    let shell = Shell::new();
    for (from, to) in [
        ("passes.exr", "render.exr"),
        ("scene-zip.exr", "beauty.exr"),
        ("scene-piz.exr", "back.exr"),
        ("scene-zip.exr", "sky.exr"),
    ] {
        shell.copy(from, to);
    }
    for frame in 1001..=1004 {
        shell.copy("scene-zip.exr", &format!("renders/shot.{frame}.exr"));
    }
    shell.run("preview beauty.exr wood.png", 0, &[]);
    shell
}

/// The arguments of each line that runs the command, for each block of shell code in a page.
fn blocks(page: &str) -> Vec<Vec<String>> {
    let lines_of = |rest: &str| {
        let block = rest.split("```").next().unwrap().replace("\\\n    ", "");
        block.lines().filter_map(|line| line.strip_prefix("exrkit ")).map(String::from).collect()
    };
    page.split("```sh").skip(1).map(lines_of).collect()
}

const MANUAL: &str = include_str!("../../../docs/command.md");

#[test]
fn every_recipe_of_the_manual_works_and_stands_beside_its_peer() {
    let migrating = include_str!("../../../docs/migrating.md");
    let recipes = &blocks(MANUAL)[0];
    assert!(recipes.len() >= 12);
    let shell = with_renders();
    for recipe in recipes {
        shell.run(recipe, 0, &[]);
        assert!(migrating.contains(&format!("`{recipe}`")), "{recipe}");
    }
    assert_eq!(shell.list("delivery"), "shot.0001.exr shot.0002.exr shot.0003.exr shot.0004.exr");
    assert_eq!(shell.image("slim.exr").parts().len(), 6);
}

#[test]
fn every_other_example_of_the_manual_works() {
    let pages = [include_str!("../../../README.md"), include_str!("../../../docs/meaning.md")];
    let lines = blocks(MANUAL).into_iter().skip(1).chain(pages.into_iter().flat_map(blocks));
    let shell = with_renders();
    for line in lines.flatten() {
        shell.run(&line, 0, &[]);
    }
    assert_eq!(shell.layer("proxies/shot.1004.exr").width(), 48);
    assert_eq!(shell.layer("plain.exr").channels().len(), 4);
    assert_eq!(shell.image("two-parts.exr").parts().len(), 2);
}

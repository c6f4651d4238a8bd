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

#[test]
fn every_recipe_of_the_manual_works_and_stands_beside_its_peer() {
    let (manual, migrating) =
        (include_str!("../../../docs/command.md"), include_str!("../../../docs/migrating.md"));
    let recipes = manual
        .split("```sh")
        .nth(1)
        .and_then(|rest| rest.split("```").next())
        .unwrap()
        .replace("\\\n    ", "");
    let recipes: Vec<_> = recipes.lines().filter_map(|line| line.strip_prefix("exrkit ")).collect();
    assert!(recipes.len() >= 12);
    let shell = with_renders();
    for recipe in recipes {
        shell.run(recipe, 0, &[]);
        assert!(migrating.contains(&format!("`{recipe}`")), "{recipe}");
    }
    assert_eq!(shell.list("delivery"), "shot.0001.exr shot.0002.exr shot.0003.exr shot.0004.exr");
    assert_eq!(shell.image("slim.exr").parts().len(), 6);
}

//! Runs the commands of `docs/recipes.md`, and compares what they print with the page.

use crate::common::{Scratch, gzip, zstd};

const PAGE: &str = include_str!("../../../../docs/recipes.md");

/// Each command in the `console` blocks of `section`, with the lines below it.
fn transcript(section: &str) -> Vec<(&str, &str)> {
    let blocks = section.split("```console").skip(1);
    let blocks = blocks.map(|block| block.split_once("```").unwrap().0);
    let mut steps = Vec::new();
    for block in blocks {
        let mut starts: Vec<_> = block.match_indices("\n$ ").map(|(at, _)| at + 1).collect();
        starts.push(block.len());
        let step = |pair: &[usize]| block[pair[0] + 2..pair[1]].split_once('\n').unwrap();
        steps.extend(starts.windows(2).map(step));
    }
    steps
}

/// A command that shows a file is how the page gives its contents, so it makes the file.
fn run_recipe(section: &str) {
    let (dir, mut run_count) = (Scratch::new(), 0);
    for (command, output) in transcript(section) {
        match command.split(' ').collect::<Vec<_>>()[..] {
            ["cat", name] => dir.write(name, output),
            ["gzip", "-dc", name] => dir.write(name, gzip(output.as_bytes())),
            ["zstd", "-dc", name] => dir.write(name, zstd(output.as_bytes())),
            _ => {
                dir.shell(command).succeeds().prints(output).does_not_warn();
                run_count += 1;
            }
        }
    }
    assert!(run_count > 0, "{section}");
}

/// The recipes in Python are run by that package's tests.
#[test]
fn every_recipe_prints_what_the_page_shows() {
    let recipes: Vec<_> = PAGE.split("\n## ").skip(1).collect();
    assert!(recipes.len() > 5);
    for recipe in recipes.into_iter().filter(|it| !it.contains("```python")) {
        run_recipe(recipe);
    }
}

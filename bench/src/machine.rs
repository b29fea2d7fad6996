//! Names the machine, as far as Linux tells, and the run.

use std::{env, fs, process::Command, thread};

use anyhow::Result;

/// Today's date and this process's command, in Markdown.
pub fn describe_run() -> Result<String> {
    let date = Command::new("date").args(["-u", "+%F"]).output()?.stdout;
    let mut words = Vec::from_iter(env::args().skip(1));
    words.retain(|word| !matches!(word.as_str(), "--restarted" | "--no-compile"));
    for word in words.iter_mut().filter(|word| word.contains(' ')) {
        *word = format!("'{word}'");
    }
    let (date, words) = (String::from_utf8(date)?, words.join(" "));
    Ok(format!("{}: `cargo run --release -- {words}`", date.trim()))
}

/// A Markdown list.
pub fn describe() -> Result<String> {
    let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let cpu = |field: &str| {
        let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        let found = fields.find(|(name, _)| name.trim() == field);
        found.map_or("unknown", |(_, value)| value.trim())
    };
    let huge_pages = fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled");
    let huge_pages = huge_pages.unwrap_or_default();
    let rustc = Command::new("rustc").arg("--version").output()?.stdout;

    let mut lines = vec![
        format!(
            "CPU: {} (family {}, model {}), {} threads",
            cpu("model name"),
            cpu("cpu family"),
            cpu("model"),
            thread::available_parallelism()?,
        ),
        format!(
            "Transparent huge pages: {}",
            huge_pages.split(['[', ']']).nth(1).unwrap_or("none")
        ),
        format!("Compiler: {}", String::from_utf8_lossy(&rustc).trim()),
    ];
    // It says whether the peers had huge pages.
    lines.extend(env::var("GLIBC_TUNABLES").map(|value| format!("`GLIBC_TUNABLES={value}`")));
    Ok(lines.iter().map(|line| format!("- {line}\n")).collect())
}

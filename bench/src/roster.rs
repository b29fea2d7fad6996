//! Loads the contenders that a run asks for from their shared libraries.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use tamis_bench_contest::{Contender, CountingAllocator, SOURCE, Team};

use crate::compile;
use crate::options::{Mode, Options};
use crate::results::{Flags, Label, Side};

pub struct Member {
    pub label: Label,
    pub contender: Box<dyn Contender>,
    /// Whether it runs at the first of the run's SIMD levels, or has no levels.
    pub is_at_main_level: bool,
    pub heap: &'static CountingAllocator,
}

/// Ours come first, and among them the first level.
pub fn load(options: &Options) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    for side in [Side::Ours, Side::Released, Side::Peer] {
        for flags in [Flags::Default, Flags::Native] {
            if is_needed(side, flags, options) {
                let team = open(&compile::team(side, flags, options)?)?;
                members.extend(enrol(team, side, flags, &options.levels)?);
            }
        }
    }
    for family in &options.only {
        let is_known = members.iter().any(|member| member.label.family == *family);
        ensure!(is_known, "--only: no family is called {family}");
    }
    for name in options.named_peers() {
        let is_known = members.iter().any(|member| member.label.name == *name);
        ensure!(is_known, "--against: no peer is called {name}");
    }
    members.retain(|Member { label, .. }| {
        (options.only.is_empty() || options.only.contains(&label.family))
            && (label.side != Side::Peer || options.wants("peers") || options.wants(&label.name))
    });
    Ok(members)
}

/// A library that would take part in nothing is not even compiled.
fn is_needed(side: Side, flags: Flags, options: &Options) -> bool {
    let is_wanted = match side {
        Side::Ours => true,
        _ if options.mode == Mode::Scaling => false,
        Side::Released => options.wants("released"),
        _ => options.wants("peers") || options.named_peers().next().is_some(),
    };
    let races_like_for_like =
        options.flags.contains(&flags) && options.operations().iter().any(|o| o.is_like_for_like());
    is_wanted && (flags == side.usual_flags() || races_like_for_like)
}

fn open(path: &Path) -> Result<&'static Team> {
    // SAFETY: the library was built from this directory, where `export!` gives the symbols these
    // types. It is leaked, so what it hands out stays valid for good.
    unsafe {
        let library = Library::new(path);
        let library = library.with_context(|| format!("cannot load {}", path.display()))?;
        let library = Box::leak(Box::new(library));
        let source = library.get::<extern "C" fn() -> *const c_char>(b"tamis_bench_source")?;
        ensure!(
            CStr::from_ptr(source()).to_bytes_with_nul() == SOURCE.as_bytes(),
            "{} and the harness differ in their interface: compile both again",
            path.display()
        );
        let team = library.get::<extern "C" fn() -> &'static Team>(b"tamis_bench_team")?;
        Ok(team())
    }
}

fn enrol(team: &'static Team, side: Side, flags: Flags, levels: &[String]) -> Result<Vec<Member>> {
    let mut contenders = (team.contenders)();
    let mut available: Vec<&str> = contenders.iter().map(|c| c.level()).collect();
    available.dedup();
    if side != Side::Peer && !levels.is_empty() {
        let resolve = |name: &str| available.iter().find(|&&l| l == name || name == "best");
        // The release may lack a level that was added since.
        ensure!(
            side != Side::Ours || levels.iter().all(|name| resolve(name).is_some()),
            "--levels: this CPU has {}",
            available.join(", ")
        );
        let chosen: Vec<_> = levels.iter().filter_map(|name| resolve(name)).collect();
        contenders.retain(|contender| chosen.contains(&&contender.level()));
    }
    let main_level = contenders.first().map(|contender| contender.level());
    let members = contenders.into_iter().map(|contender| Member {
        label: Label {
            side,
            name: match side {
                Side::Ours => format!("tamis-{}", contender.name()),
                Side::Released => format!("released-{}", contender.name()),
                _ => contender.name().to_owned(),
            },
            family: contender.family().to_owned(),
            level: contender.level().to_owned(),
            flags,
        },
        is_at_main_level: Some(contender.level()) == main_level,
        contender,
        heap: team.heap,
    });
    Ok(members.collect())
}

//! Markdown tables and SVG plots.

use std::io::Write;
use std::path::PathBuf;
use std::{fs, iter};

use anyhow::{Context, Result};

use crate::plot::Plot;

/// Where the study's results go.
pub struct Report<'a> {
    out: &'a mut dyn Write,
    plots: Option<PathBuf>,
}

impl<'a> Report<'a> {
    /// Writes tables to `out`, and plots to the folder `plots` if there is one.
    pub fn new(out: &'a mut dyn Write, plots: Option<PathBuf>) -> Self {
        Self { out, plots }
    }

    /// Starts a table whose first column holds the rows' names.
    pub(crate) fn table(
        &mut self,
        title: &str,
        corner: &str,
        columns: impl IntoIterator<Item: ToString>,
    ) -> Result<()> {
        let columns: Vec<_> = columns
            .into_iter()
            .map(|column| column.to_string())
            .collect();
        writeln!(self.out, "\n### {title}\n")?;
        self.row(corner, &columns)?;
        Ok(writeln!(self.out, "|---|{}", "--:|".repeat(columns.len()))?)
    }

    pub(crate) fn row(
        &mut self,
        name: &str,
        cells: impl IntoIterator<Item: ToString>,
    ) -> Result<()> {
        let cells: Vec<_> = cells.into_iter().map(|cell| cell.to_string()).collect();
        Ok(writeln!(self.out, "| {name} | {} |", cells.join(" | "))?)
    }

    /// A row whose cells are followed by their `published` figures in brackets.
    /// Those that are empty or missing were not published.
    pub(crate) fn row_beside(
        &mut self,
        name: &str,
        cells: impl IntoIterator<Item = String>,
        published: &[&str],
    ) -> Result<()> {
        let published = published.iter().copied().chain(iter::repeat(""));
        let beside = |(cell, published): (String, &str)| match published {
            "" => cell,
            _ => format!("{cell} ({published})"),
        };
        self.row(name, cells.into_iter().zip(published).map(beside))
    }

    pub(crate) fn plot(&self, name: &str, plot: &Plot) -> Result<()> {
        let Some(folder) = &self.plots else {
            return Ok(());
        };
        let path = folder.join(format!("threshold-{name}.svg"));
        let svg = plot.to_svg()?;
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, svg))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// A share in per cent, to three significant digits.
pub(crate) fn percent(share: f64) -> String {
    let percent = 100.0 * share;
    let decimals = if percent > 0.0 {
        2.0 - percent.log10().floor()
    } else {
        0.0
    };
    format!("{percent:.*}%", decimals as usize)
}

/// How much `value` differs from `base`, in per cent.
pub(crate) fn change(value: f64, base: f64) -> String {
    format!("{:+.1}%", 100.0 * (value / base - 1.0))
}

pub(crate) fn two_places(value: f64) -> String {
    format!("{value:.2}")
}

pub(crate) fn one_place(value: f64) -> String {
    format!("{value:.1}")
}

//! The two SVG plots.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use tamis_bench_contest::VALUES;

use super::distinct;
use crate::operation::Operation;
use crate::options::{Workload, format_count};
use crate::results::{Side, Timing};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const FONT: &str = "sans-serif";
const PANEL_PIXELS: (u32, u32) = (600, 560);
const LABEL_PIXELS: i32 = 15;
const GRID: RGBColor = RGBColor(228, 228, 228);
const GREY: RGBColor = RGBColor(105, 105, 105);

/// Okabe and Ito's palette, which colour-blind readers can tell apart.
fn colour(timing: &Timing) -> RGBColor {
    match timing.family.as_str() {
        _ if !timing.is_ours() => GREY,
        "bloom" => RGBColor(0, 114, 178),
        "prefix" => RGBColor(0, 158, 115),
        "quotient" | "quotient-grown" | "window" => RGBColor(120, 94, 240),
        "growing" => RGBColor(86, 180, 233),
        "fuse" => RGBColor(230, 159, 0),
        "threshold" => RGBColor(204, 121, 167),
        _ => RGBColor(213, 94, 0),
    }
}

/// Bits a key against query time, for us and every peer, with a panel for each number of keys.
pub fn space_and_time(timings: &[Timing], path: &Path) -> Result<()> {
    // Those left out pay in space for values, or for not being told their size.
    let shown: Vec<&Timing> = timings
        .iter()
        .filter(|t| {
            t.workload == Workload::Integers
                && !matches!(&*t.family, "growing" | "quotient-grown" | "window" | VALUES)
        })
        .filter(|t| matches!(t.operation, Operation::Batch | Operation::Single))
        .filter(|t| matches!(t.side, Side::Ours | Side::Peer))
        .collect();
    let sizes: BTreeSet<_> = shown.iter().map(|t| t.key_count).collect();
    if sizes.is_empty() {
        return Ok(());
    }

    let root = canvas(path, (PANEL_PIXELS.0 * sizes.len() as u32, PANEL_PIXELS.1))?;
    for (panel, size) in root.split_evenly((1, sizes.len())).iter().zip(sizes) {
        let mut points: Vec<&Timing> = shown
            .iter()
            .copied()
            .filter(|t| t.key_count == size)
            .collect();
        points.sort_by(|a, b| a.best.total_cmp(&b.best));
        let mut named = BTreeSet::new();
        points.retain(|t| named.insert(&t.name));
        let most_bits = points.iter().map(|t| t.bits_per_key).fold(0.0, f64::max);
        let (times, ticks) = time_axis(&points);

        let mut chart = ChartBuilder::on(panel)
            .caption(
                format!("{} keys, rate near 0.39%", format_count(size)),
                (FONT, 20),
            )
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(52)
            .build_cartesian_2d(
                8.0..most_bits + 6.0,
                times.log_scale().with_key_points(ticks),
            )?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style((FONT, LABEL_PIXELS))
            .x_label_formatter(&f64::to_string)
            .y_label_formatter(&f64::to_string)
            .x_desc("bits a key")
            .y_desc("ns a query, by the fastest call")
            .draw()?;

        let position = |t: &Timing| (t.bits_per_key, t.best);
        chart.draw_series(points.iter().map(|t| {
            let radius = if t.is_ours() { 5 } else { 3 };
            Circle::new(position(t), radius, colour(t).filled())
        }))?;
        let labels = points.iter().map(|t| {
            (
                chart.backend_coord(&position(t)),
                t.name.as_str(),
                colour(t),
            )
        });
        draw_labels(&root, labels.collect())?;
    }
    Ok(root.present()?)
}

/// Batch query time against the number of keys, with the floors.
pub fn time_and_size(timings: &[Timing], path: &Path) -> Result<()> {
    // The other one-line floors would lie on top of the line filter's.
    let mut shown: Vec<&Timing> = timings
        .iter()
        .filter(|t| t.operation == Operation::Batch)
        .filter(|t| t.side != Side::Floor || matches!(t.family.as_str(), "line" | "fuse"))
        .collect();
    shown.sort_by_key(|t| t.key_count);
    let sizes = distinct(shown.iter().map(|t| t.key_count as f64));
    let [smallest, .., largest] = sizes[..] else {
        return Ok(());
    };
    let (times, ticks) = time_axis(&shown);

    let root = canvas(path, (PANEL_PIXELS.0 * 3 / 2, PANEL_PIXELS.1))?;
    let mut chart = ChartBuilder::on(&root)
        .caption("Batch queries of absent keys", (FONT, 20))
        .margin(14)
        .margin_right(160)
        .x_label_area_size(44)
        .y_label_area_size(52)
        .build_cartesian_2d(
            (smallest..largest).log_scale().with_key_points(sizes),
            times.log_scale().with_key_points(ticks),
        )?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style((FONT, LABEL_PIXELS))
        .x_label_formatter(&|&size| format_count(size as usize))
        .y_label_formatter(&f64::to_string)
        .x_desc("keys in the filter")
        .y_desc("ns a query")
        .draw()?;

    let mut labels = Vec::new();
    for series in distinct(shown.iter().map(|t| (&t.name, &t.family))) {
        let own: Vec<_> = shown
            .iter()
            .filter(|t| (&t.name, &t.family) == series)
            .collect();
        let points: Vec<_> = own.iter().map(|t| (t.key_count as f64, t.best)).collect();
        let end = chart.backend_coord(&points[points.len() - 1]);
        let colour = colour(own[0]);
        if own[0].is_ours() {
            chart.draw_series(
                LineSeries::new(points, colour.filled().stroke_width(2)).point_size(2),
            )?;
            labels.push((end, own[0].name.as_str(), colour));
        } else {
            chart.draw_series(DashedLineSeries::new(points, 5, 4, colour.into()))?;
            let name = if own[0].family == "fuse" {
                "floor, three lines"
            } else {
                "floor, one line"
            };
            labels.push((end, name, colour));
        }
    }
    draw_labels(&root, labels)?;
    Ok(root.present()?)
}

fn canvas(path: &Path, pixels: (u32, u32)) -> Result<Area<'_>> {
    let root = SVGBackend::new(path, pixels).into_drawing_area();
    root.fill(&WHITE)?;
    Ok(root)
}

/// A range with some room around the times, and the ticks at 1, 2 and 5 that fall inside it.
fn time_axis(timings: &[&Timing]) -> (Range<f64>, Vec<f64>) {
    const ROOM: f64 = 1.4;
    const TICKS: [f64; 12] = [
        0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0,
    ];

    let times = || timings.iter().map(|t| t.best);
    let range = times().fold(f64::MAX, f64::min) / ROOM..times().fold(0.0, f64::max) * ROOM;
    let ticks = TICKS
        .into_iter()
        .filter(|tick| range.contains(tick))
        .collect();
    (range, ticks)
}

/// Writes each label to the right of its pixel, moved up or down to clear the other labels and pixels.
fn draw_labels(root: &Area, mut labels: Vec<((i32, i32), &str, RGBColor)>) -> Result<()> {
    const GAP: i32 = 11;
    const LINE_HEIGHT: i32 = 13;

    labels.sort_by_key(|&((_, y), ..)| y);
    let mut taken = Vec::from_iter(labels.iter().map(|&((x, y), ..)| (x - 5..x + 5, y)));
    for ((x, point_y), text, colour) in labels {
        let style = (FONT, LABEL_PIXELS).into_font().color(&colour);
        let style = style.pos(Pos::new(HPos::Left, VPos::Center));
        let span = x + GAP..x + GAP + root.estimate_text_size(text, &style)?.0 as i32;
        let is_free = |y: &i32| {
            taken.iter().all(|(other, other_y)| {
                other.end <= span.start
                    || span.end <= other.start
                    || (y - other_y).abs() >= LINE_HEIGHT
            })
        };
        let mut nearest = (0..).flat_map(|step| [point_y - step, point_y + step]);
        let y = nearest
            .find(is_free)
            .expect("there are only so many labels");
        if y != point_y {
            root.draw(&PathElement::new([(x, point_y), (x + GAP - 1, y)], colour))?;
        }
        root.draw_text(text, &style, (x + GAP, y))?;
        taken.push((span, y));
    }
    Ok(())
}

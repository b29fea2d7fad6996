//! Line plots.

use std::ops::Range;

use anyhow::Result;
use plotters::prelude::*;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
const FONT: &str = "sans-serif";

pub(crate) struct Plot {
    pub(crate) title: &'static str,
    pub(crate) x_label: &'static str,
    pub(crate) y_label: &'static str,
    pub(crate) legend: SeriesLabelPosition,
    pub(crate) lines: Vec<Line>,
}

pub(crate) struct Line {
    name: String,
    points: Vec<(f64, f64)>,
}

impl Line {
    pub(crate) fn new(
        name: impl ToString,
        xs: impl IntoIterator<Item: Into<f64>>,
        ys: impl IntoIterator<Item = f64>,
    ) -> Self {
        Self {
            name: name.to_string(),
            points: xs.into_iter().map(Into::into).zip(ys).collect(),
        }
    }
}

impl Plot {
    /// The range of one coordinate over all points, with a margin.
    fn range(&self, coordinate: impl Fn(&(f64, f64)) -> f64) -> Range<f64> {
        let values = || {
            self.lines
                .iter()
                .flat_map(|line| &line.points)
                .map(&coordinate)
        };
        let (low, high) = (
            values().fold(f64::MAX, f64::min),
            values().fold(f64::MIN, f64::max),
        );
        let margin = 0.04 * (high - low);
        low - margin..high + margin
    }

    pub(crate) fn to_svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(&SVGBackend::with_string(&mut svg, (720, 420)).into_drawing_area())?;
        Ok(svg)
    }

    fn draw(&self, area: &DrawingArea<SVGBackend, plotters::coord::Shift>) -> Result<()> {
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(area)
            .caption(self.title, (FONT, 20))
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(self.range(|point| point.0), self.range(|point| point.1))?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style((FONT, 16))
            .x_label_formatter(&|x| format!("{x:.0}"))
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .draw()?;
        for (line, colour) in self.lines.iter().zip(COLOURS) {
            let style = colour.filled().stroke_width(2);
            chart
                .draw_series(LineSeries::new(line.points.iter().copied(), style).point_size(3))?
                .label(&line.name)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        chart
            .configure_series_labels()
            .position(self.legend.clone())
            .label_font((FONT, 16))
            .background_style(WHITE.mix(0.9))
            .draw()?;
        Ok(area.present()?)
    }
}

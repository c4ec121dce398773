//! Rate against size.

use super::{Page, Series, cards};
use crate::{Measurement, distinct, format};
use maud::{Markup, html};

/// The edges of the plot, in the picture's own units.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 500.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 240.0;

/// Sizes on a logarithmic axis, and rates on one that starts at zero.
struct Axes {
    /// The powers of two at the ends.
    powers: [u32; 2],
    rate_step: f64,
    rate_steps: u32,
}

impl Axes {
    fn around(results: &[&Measurement]) -> Self {
        let powers = results
            .iter()
            .map(|it| (it.subject.size.max(1) as f64).log2());
        let first = powers.clone().fold(f64::MAX, f64::min).floor() as u32;
        let last = powers.fold(0.0, f64::max).ceil() as u32;
        let highest = results.iter().map(|result| result.rate).fold(0.0, f64::max);
        let decade = 10f64.powf((highest / 5.0).log10().floor());
        let mut steps = [1.0, 2.0, 5.0].map(|digit| digit * decade).into_iter();
        let rate_step = steps
            .find(|step| step * 5.0 >= highest)
            .unwrap_or(10.0 * decade);
        Self {
            powers: [first, last.max(first + 1)],
            rate_step,
            rate_steps: (highest / rate_step).ceil() as u32,
        }
    }

    fn x(&self, power: f64) -> f64 {
        let [first, last] = self.powers.map(f64::from);
        (LEFT + (RIGHT - LEFT) * (power - first) / (last - first)).round()
    }

    fn y(&self, rate: f64) -> f64 {
        (BOTTOM - (BOTTOM - TOP) * rate / (self.rate_step * f64::from(self.rate_steps))).round()
    }

    fn point(&self, result: &Measurement) -> (f64, f64) {
        (
            self.x((result.subject.size.max(1) as f64).log2()),
            self.y(result.rate),
        )
    }

    fn grid(&self) -> Markup {
        let [first, last] = self.powers;
        let decimals = (-self.rate_step.log10().floor()).max(0.0) as usize;
        html! {
            @for rate in (0..=self.rate_steps).map(|step| f64::from(step) * self.rate_step) {
                line x1=(LEFT) x2=(RIGHT) y1=(self.y(rate)) y2=(self.y(rate)) {}
                text x=(LEFT - 8.0) y=(self.y(rate) + 4.0) text-anchor="end" { (format!("{rate:.decimals$}")) }
            }
            @for power in (first..=last).step_by((last - first).div_ceil(9) as usize) {
                @let x = self.x(power.into());
                line x1=(x) x2=(x) y1=(BOTTOM) y2=(BOTTOM + 5.0) {}
                text x=(x) y=(BOTTOM + 22.0) text-anchor="middle" { "2" tspan dy="-5" font-size="75%" { (power) } }
            }
        }
    }
}

impl Page<'_> {
    pub(super) fn sweeps(&self) -> Option<Markup> {
        let workloads = distinct(self.report.subjects().map(|subject| &subject.workload));
        cards(
            "Small sizes show the cost of a launch, middling ones the caches, and large ones the memory. Baselines are dashed.",
            "wide",
            workloads
                .into_iter()
                .filter_map(|name| self.sweep(name))
                .collect(),
        )
    }

    /// If the workload has several sizes on one device.
    fn sweep(&self, workload: &str) -> Option<Markup> {
        let mut results: Vec<_> = (self.report.results.iter())
            .filter(|result| result.verified && result.subject.workload == workload)
            .collect();
        results.sort_by_key(|it| (self.position(Series::of(&it.subject)), it.subject.size));
        let lines: Vec<_> = results
            .chunk_by(|a, b| Series::of(&a.subject) == Series::of(&b.subject))
            .map(|points| (Series::of(&points[0].subject), points))
            .collect();
        if lines.len() == results.len() {
            return None;
        }
        let (axes, unit) = (Axes::around(&results), &results[0].unit);
        Some(html! {
            figcaption { (workload) small { (unit) " against the number of elements" } }
            svg viewBox="0 0 520 270" role="img" aria-label={ "The rate of " (workload) " at each size" } {
                (axes.grid())
                @for &(series, points) in &lines {
                    g class=(self.class(series)) {
                        polyline points={ @for (x, y) in points.iter().map(|it| axes.point(it)) { (x) "," (y) " " } } {}
                        @for result in points {
                            @let (x, y) = axes.point(result);
                            circle cx=(x) cy=(y) r="3.5" {
                                title { (result.subject) ": " (format::rate(result.rate)) " " (unit) }
                            }
                        }
                    }
                }
            }
            p.legend { @for &(series, _) in &lines { span class=(self.class(series)) { (series.label()) } } }
        })
    }
}

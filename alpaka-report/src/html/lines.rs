//! Rate against size.

use super::{Page, Series, cards};
use crate::{Measurement, distinct, format};
use maud::{Markup, html};

/// The edges of the plot, in the picture's own units.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 500.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 240.0;

/// Both are logarithmic, since a GPU's rates are a hundred times a CPU's.
struct Axes {
    /// The powers of two at the ends of the sizes.
    powers: [u32; 2],
    /// The powers of ten at the ends of the rates.
    decades: [i32; 2],
}

/// Two different whole numbers that enclose the values.
fn enclosing(values: impl Iterator<Item = f64> + Clone) -> [i32; 2] {
    let first = values.clone().fold(f64::MAX, f64::min).floor() as i32;
    [
        first,
        (values.fold(f64::MIN, f64::max).ceil() as i32).max(first + 1),
    ]
}

fn power_of(result: &Measurement) -> f64 {
    (result.subject.size.max(1) as f64).log2()
}

impl Axes {
    fn around(results: &[&Measurement]) -> Self {
        Self {
            powers: enclosing(results.iter().map(|result| power_of(result))).map(i32::unsigned_abs),
            decades: enclosing(results.iter().map(|result| result.rate.log10())),
        }
    }

    fn x(&self, power: f64) -> f64 {
        let [first, last] = self.powers.map(f64::from);
        (LEFT + (RIGHT - LEFT) * (power - first) / (last - first)).round()
    }

    fn y(&self, rate: f64) -> f64 {
        let [first, last] = self.decades.map(f64::from);
        (BOTTOM - (BOTTOM - TOP) * (rate.log10() - first) / (last - first)).round()
    }

    fn point(&self, result: &Measurement) -> (f64, f64) {
        (self.x(power_of(result)), self.y(result.rate))
    }

    /// Round rates, with their labels.
    fn levels(&self) -> impl Iterator<Item = (f64, String)> {
        let [first, last] = self.decades;
        (first..=last).flat_map(move |decade| {
            let is_divided = last - first <= 3 && decade < last;
            let digits = [1.0, 2.0, 5.0]
                .into_iter()
                .take(if is_divided { 3 } else { 1 });
            let decimals = decade.min(0).unsigned_abs() as usize;
            let rates = digits.map(move |digit| digit * 10f64.powi(decade));
            rates.map(move |rate| (rate, format!("{rate:.decimals$}")))
        })
    }

    fn grid(&self) -> Markup {
        let [first, last] = self.powers;
        html! {
            @for (rate, label) in self.levels() {
                line x1=(LEFT) x2=(RIGHT) y1=(self.y(rate)) y2=(self.y(rate)) {}
                text x=(LEFT - 8.0) y=(self.y(rate) + 4.0) text-anchor="end" { (label) }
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
            "Small sizes show the cost of a launch, middling ones the caches, and large ones the memory. Both axes are logarithmic, and baselines are dashed.",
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

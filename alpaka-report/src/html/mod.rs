//! The results as one page, with no script and nothing to fetch. `maud` escapes every name.

mod bars;
mod lines;
mod tables;

use crate::{DeviceFacts, OURS, Peak, Report, Subject, distinct};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// As many as the style sheet has.
const COLOURS: usize = 10;

impl Report {
    /// The page of `alpaka bench --html`: charts and tables, in one file that needs no other.
    pub fn to_html(&self) -> String {
        let page = Page::new(self);
        let sections = [
            ("hardware", "Hardware", Some(page.hardware())),
            ("baselines", "Against the baselines", page.ratios()),
            ("rates", "Side by side", page.rates()),
            ("peak", "Share of peak bandwidth", page.shares()),
            ("sizes", "Rate against size", page.sweeps()),
            ("spread", "Every result and its spread", page.results()),
        ];
        let sections: Vec<_> = (sections.into_iter())
            .filter_map(|(id, title, body)| Some((id, title, body?)))
            .collect();
        let markup = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "alpaka benchmark report" }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    header {
                        h1 { "alpaka benchmark report" }
                        (page.summary())
                        nav { @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } } }
                    }
                    @for (id, title, body) in &sections {
                        section id=(id) { h2 { (title) } (body) }
                    }
                }
            }
        };
        markup.into_string()
    }
}

/// One implementation on one device. It has the same colour in every chart.
#[derive(Clone, Copy, PartialEq)]
struct Series<'a> {
    device: &'a str,
    implementation: &'a str,
}

impl<'a> Series<'a> {
    fn of(subject: &'a Subject) -> Self {
        Self {
            device: &subject.device,
            implementation: &subject.implementation,
        }
    }

    fn label(self) -> String {
        format!("{} {}", self.device, self.implementation)
    }
}

struct Page<'a> {
    report: &'a Report,
    /// By device, each followed by its baselines.
    series: Vec<Series<'a>>,
}

impl<'a> Page<'a> {
    fn new(report: &'a Report) -> Self {
        let mut series = distinct(report.subjects().map(Series::of));
        let devices = &report.hardware.devices;
        series.sort_by_key(|series| {
            let device = devices.iter().position(|device| device.id == series.device);
            (device, series.implementation != OURS)
        });
        Self { report, series }
    }

    fn position(&self, series: Series<'_>) -> usize {
        self.series
            .iter()
            .take_while(|&&other| other != series)
            .count()
    }

    fn class(&self, series: Series<'_>) -> String {
        let kind = if series.implementation == OURS {
            "ours"
        } else {
            "baseline"
        };
        format!("colour{} {kind}", self.position(series) % COLOURS)
    }

    /// The measured peak, unless a result on as much memory beat it: a slow back end must not lower its own bar.
    fn peak(&self, device: &DeviceFacts) -> Option<Peak> {
        let peak = device.peak?;
        let rates = (self.report.results.iter())
            .filter(|it| it.verified && it.unit == "GB/s" && it.subject.device == device.id)
            .filter(|it| (it.rate * it.median_seconds * 1e9).round() >= peak.array_bytes as f64)
            .map(|result| result.rate);
        Some(Peak {
            rate: rates.fold(peak.rate, f64::max),
            ..peak
        })
    }

    fn summary(&self) -> Markup {
        let Report {
            hardware, results, ..
        } = self.report;
        let (right, problems) = (
            results.iter().filter(|it| it.verified),
            self.report.problems(),
        );
        html! {
            p.note {
                (hardware.os) " on " (hardware.arch) ". "
                (right.count()) " of " (results.len()) " results passed their checks. In every chart, more is faster."
            }
            @if !self.report.caveats.is_empty() {
                p.caveat { "These are not figures to quote: " (self.report.caveats.join(", and ")) "." }
            }
            @if !problems.is_empty() {
                ul.problems { @for problem in problems { li { (problem) } } }
            }
        }
    }
}

/// A place on an axis, for CSS or SVG.
fn percent(share: f64) -> String {
    format!("{:.2}%", share.clamp(0.0, 1.0) * 100.0)
}

/// Charts under an explanation, if there are any.
fn cards(explanation: &str, class: &str, cards: Vec<Markup>) -> Option<Markup> {
    (!cards.is_empty()).then(|| {
        html! {
            p.note { (explanation) }
            .cards.(class) { @for card in cards { figure { (card) } } }
        }
    })
}

//! The bar charts. They are boxes and not pictures, so their labels wrap and can be searched.

use super::{Page, Series, cards, percent};
use crate::group::is_kernel;
use crate::ratios::Ratios;
use crate::summary::Ratio;
use crate::{DeviceFacts, Measurement, OURS, Subject, distinct, format};
use maud::{Markup, html};

/// The end of the axis of ratios. It is fixed, so that one outlier does not flatten the others.
const WIDEST_RATIO: f64 = 4.0;

/// A line of a chart. Places are shares of the axis.
struct Bar {
    label: String,
    class: String,
    span: [f64; 2],
    whisker: Option<[f64; 2]>,
    value: String,
}

/// `mark` is the place of a line to compare with.
fn chart(bars: impl IntoIterator<Item = Bar>, mark: Option<f64>) -> Markup {
    let place = |[from, to]: [f64; 2]| {
        let (left, right) = (from.min(to), 1.0 - from.max(to));
        format!("left:{};right:{}", percent(left), percent(right))
    };
    html! {
        .bars {
            @for bar in bars {
                span.label { (bar.label) }
                span.track.(bar.class) {
                    @if bar.span[0] != bar.span[1] { span.bar style=(place(bar.span)) {} }
                    @if let Some(whisker) = bar.whisker { span.whisker style=(place(whisker)) {} }
                    @if let Some(mark) = mark { span.mark style={ "left:" (percent(mark)) } {} }
                }
                span.value { (bar.value) }
            }
        }
    }
}

/// The rate that a chart must have room for.
fn reach(result: &Measurement) -> f64 {
    result.interval().map_or(result.rate, |[_, high]| high)
}

impl Page<'_> {
    /// On an axis that ends at the rate `end`.
    fn bar(&self, subject: &Subject, end: f64) -> Bar {
        let result = self.report.result(subject).filter(|result| result.verified);
        Bar {
            label: Series::of(subject).label(),
            class: self.class(Series::of(subject)),
            span: [0.0, result.map_or(0.0, |result| result.rate / end)],
            whisker: (result.and_then(Measurement::interval)).map(|it| it.map(|rate| rate / end)),
            value: self.report.cell(subject),
        }
    }

    pub(super) fn rates(&self) -> Option<Markup> {
        let card = |workload: &String| {
            let results = self.report.main_results();
            let results: Vec<_> = results
                .filter(|it| it.subject.workload == *workload)
                .collect();
            let right = results.iter().filter(|result| result.verified);
            let end = right.map(|result| reach(result)).fold(0.0, f64::max);
            let gaps = self.report.gaps.iter().map(|gap| &gap.subject);
            let mut subjects: Vec<_> = (results.iter().map(|result| &result.subject))
                .chain(gaps.filter(|gap| gap.workload == *workload))
                .collect();
            subjects.sort_by_key(|subject| self.position(Series::of(subject)));
            subjects.dedup_by_key(|subject| Series::of(subject));
            let sizes = distinct(subjects.iter().map(|subject| subject.size.to_string()));
            html! {
                figcaption {
                    (workload)
                    small {
                        @if let Some(result) = results.first() { (result.unit) ", " }
                        "size " (sizes.join(" and "))
                    }
                }
                (chart(subjects.iter().map(|subject| self.bar(subject, end)), None))
            }
        };
        let workloads = distinct(self.report.subjects().map(|subject| &subject.workload));
        cards(
            "The median rate at each device's largest size. Baselines are striped. The true median lies within the whisker about nine times in ten.",
            "narrow",
            workloads.into_iter().map(card).collect(),
        )
    }

    pub(super) fn ratios(&self) -> Option<Markup> {
        let card = |ratios: &Ratios<'_>| {
            let bar = |each: &Ratio<'_>| Bar {
                label: each.workload.into(),
                class: if each.ratio < 1.0 { "behind" } else { "ahead" }.into(),
                span: [0.5, 0.5 + each.ratio.log(WIDEST_RATIO) / 2.0],
                whisker: None,
                value: format::ratio(each.ratio),
            };
            let others = Vec::from_iter(
                ratios
                    .workloads
                    .iter()
                    .filter(|each| !is_kernel(each.workload)),
            );
            html! {
                figcaption { (ratios.device) " against " (ratios.baseline) }
                @for summary in &ratios.groups {
                    @let kernels = ratios.workloads.iter().filter(|each| summary.group.counts(each.workload));
                    p.mean {
                        strong { (format::ratio(summary.geometric_mean)) }
                        " geometric mean of " (summary.kernels()) "; the worst is "
                        (summary.worst.workload) ", " (format::ratio(summary.worst.ratio))
                    }
                    (chart(kernels.map(bar), Some(0.5)))
                }
                @if !others.is_empty() {
                    p.apart { "Copies and launches, which no mean counts" }
                    (chart(others.into_iter().map(bar), Some(0.5)))
                }
            }
        };
        cards(
            &format!(
                "alpaka's rate over the baseline's, timed in alternating batches. The line is a tie, and to its right alpaka is faster. The axis is logarithmic, and ends at {WIDEST_RATIO}× each way."
            ),
            "narrow",
            self.report.ratios().iter().map(card).collect(),
        )
    }

    pub(super) fn shares(&self) -> Option<Markup> {
        let card = |device: &DeviceFacts| {
            let peak = self.peak(device)?.rate;
            let is_shown = |result: &&Measurement| {
                let subject = &result.subject;
                (&*subject.device, &*subject.implementation) == (&*device.id, OURS)
                    && result.unit == "GB/s"
                    && result.verified
            };
            let results: Vec<_> = self.report.main_results().filter(is_shown).collect();
            let end = results
                .iter()
                .map(|it| reach(it))
                .reduce(f64::max)?
                .max(peak);
            let bars = results.iter().map(|result| Bar {
                label: result.subject.workload.clone(),
                value: format!("{:.0}%", result.rate / peak * 100.0),
                ..self.bar(&result.subject, end)
            });
            Some(html! {
                figcaption { (device.id) small { "peak " (format::rate(peak)) " GB/s" } }
                (chart(bars, Some(peak / end)))
            })
        };
        cards(
            "alpaka's rates over the device's peak, which is the line: the best of a copy, an update in place, a sum and any result on as much memory, all from this run. Arrays that fit in a cache can exceed it, and transfers to and from the host are bound by the bus instead.",
            "narrow",
            self.report
                .hardware
                .devices
                .iter()
                .filter_map(card)
                .collect(),
        )
    }
}

//! The hardware, and every result with its samples.

use super::{Page, Series, percent};
use crate::{Measurement, format};
use maud::{Markup, html};

/// A strip of samples reaches this share of the median to each side.
const STRIP: f64 = 0.25;

impl Page<'_> {
    pub(super) fn hardware(&self) -> Markup {
        html! {
            .scroll { table {
                tr {
                    th { "device" } th { "name" } th { "kind" } th { "runtime" }
                    th.number { "compute units" } th.number { "memory" } th.number { "measured peak" }
                }
                @for device in &self.report.hardware.devices {
                    tr {
                        td { (device.id) } td.text { (device.name) } td { (device.kind) } td.text { (device.runtime) }
                        td.number { (device.compute_units) }
                        td.number { (device.memory_bytes.map_or("-".into(), format::bytes)) }
                        td.number {
                            @if let Some(peak) = self.peak(device) {
                                (format::rate(peak.rate)) " GB/s"
                                small { "arrays of " (format::bytes(peak.array_bytes)) }
                            } @else { "-" }
                        }
                    }
                }
            } }
            @if !self.report.baselines.is_empty() {
                .scroll { table {
                    tr { th { "baseline" } th { "build" } }
                    @for baseline in &self.report.baselines {
                        tr { td { (baseline.name) } td.text { (baseline.build) } }
                    }
                } }
            }
        }
    }

    pub(super) fn results(&self) -> Option<Markup> {
        let results = &self.report.results;
        (!results.is_empty()).then(|| html! {
            p.note {
                "Each tick is a batch of launches. A strip reaches " (STRIP * 100.0) "% below and above the median rate, "
                "and samples beyond that lie at its ends. The spread is half the width of the whiskers above."
            }
            .scroll { table {
                tr {
                    th { "workload" } th.number { "size" } th { "device and code" } th.number { "one launch" }
                    th.number { "rate" } th {} th.number { "spread" } th { "samples" }
                }
                @for result in results { (self.row(result)) }
            } }
        })
    }

    fn row(&self, result: &Measurement) -> Markup {
        let (subject, series) = (&result.subject, Series::of(&result.subject));
        let place = |rate: f64| percent(0.5 + (rate / result.rate - 1.0) / STRIP / 2.0);
        html! {
            tr {
                td { (subject.workload) }
                td.number { (subject.size) }
                td { (series.label()) @if let Some(tuning) = &result.tuning { small { (tuning) } } }
                td.number { (format::time(result.median_seconds)) }
                td.number { (self.report.cell(subject)) }
                td { (result.unit) }
                td.number { (format::spread(result.spread())) }
                td {
                    span.strip.(self.class(series)) {
                        @for rate in result.sample_rates() { i style={ "left:" (place(rate)) } {} }
                    }
                }
            }
        }
    }
}

//! `alpaka::bench`, with a kernel that is not the tool's.

use alpaka::bench::{Comparison, Report, measure_peak};
use alpaka::prelude::*;
use alpaka::{Error, Result};

#[kernel]
fn number(acc: &impl Acc<1>, len: usize, mut out: ViewMut<u32>) {
    for i in acc.elements(len) {
        out[i] = i as u32;
    }
}

/// Its kernel faults if `len` is above 3.
fn comparison(queue: &Queue, len: usize) -> Result<Comparison<'_>> {
    let by_hand = |out: &mut [u32; 3]| {
        *out = [0, 1, 2];
        Ok(())
    };
    let comparison = Comparison::new(queue, "number", len).quick(true).kernel(
        queue.zeros(3)?,
        move |out| queue.enqueue(FrameSpec::over(len), number(len, out)),
        |out| Ok(queue.download(out)? == [0, 1, 2]),
    );
    Ok(comparison.baseline("loop", [0; 3], by_hand, |out| Ok(*out == [0, 1, 2])))
}

#[test]
fn results_of_several_devices_make_one_report_that_reads_back() -> Result<()> {
    let mut report = Report::default();
    for device in alpaka::select_devices("cpu,sim")? {
        comparison(&device.queue()?, 3)?
            .bytes(12)
            .run(&mut report)?;
    }
    assert_eq!(
        (report.hardware.devices.len(), report.results.len()),
        (2, 4)
    );
    for result in &report.results {
        assert!(result.verified && (result.rate * result.median_seconds * 1e9 - 12.0).abs() < 1e-9);
    }
    assert_eq!(Report::from_json(&report.to_json()).unwrap(), report);
    Ok(())
}

#[test]
fn a_side_that_faults_or_is_wrong_is_an_error_and_spares_the_other() -> Result<()> {
    let (queue, mut report) = (Cpu::device(0)?.to_any().queue()?, Report::default());
    let error = comparison(&queue, 4)?.run(&mut report).unwrap_err();
    assert_eq!(error.fault().unwrap().kernel, "number");
    let error = comparison(&queue, 2)?.run(&mut report).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("number on cpu:0 at size 2 is wrong")
    );
    let verified = report.results.iter().map(|result| result.verified);
    assert!(verified.eq([true, false, true]));
    assert_eq!(report.problems().len(), 2);
    let page = report.to_html();
    assert!(page.contains("FAILED") && page.contains("WRONG") && !page.contains("NaN"));
    Ok(())
}

#[test]
fn what_would_spoil_the_report_is_refused() -> Result<()> {
    let (queue, mut report) = (Cpu::device(0)?.to_any().queue()?, Report::default());
    comparison(&queue, 3)?.run(&mut report)?;
    let before = report.clone();
    for outcome in [
        comparison(&queue, 3)?.run(&mut report),
        comparison(&queue, 2)?.bytes(0).run(&mut report),
        measure_peak(&queue, 0, &mut report).map(drop),
    ] {
        assert!(matches!(outcome, Err(Error::Invalid(_))));
    }
    assert_eq!(report, before);
    Ok(())
}

//! The results as text, with the devices side by side.

use super::selection::Run;
use crate::report::{DeviceFacts, Measurement};
use std::collections::HashMap;

#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
}

struct Row {
    workload: &'static str,
    size: usize,
    unit: &'static str,
    /// By the device's id.
    cells: HashMap<String, String>,
}

/// A rate with at least three digits. A wrong result has no rate worth showing.
pub fn cell(measurement: &Measurement) -> String {
    if !measurement.verified {
        return "WRONG".into();
    }
    let decimals = (2.0 - measurement.rate.log10().floor()).clamp(1.0, 9.0) as usize;
    format!("{:.decimals$}", measurement.rate)
}

impl Table {
    pub fn set(&mut self, run: &Run<'_>, cell: String) {
        let Run {
            workload,
            device,
            size,
        } = *run;
        let found =
            (self.rows.iter()).position(|row| (row.workload, row.size) == (workload.name, size));
        let index = found.unwrap_or_else(|| {
            self.rows.push(Row {
                workload: workload.name,
                size,
                unit: workload.unit,
                cells: HashMap::new(),
            });
            self.rows.len() - 1
        });
        self.rows[index].cells.insert(device.id(), cell);
    }

    pub fn render(&self, devices: &[DeviceFacts]) -> String {
        let mut text = String::new();
        for device in devices {
            text += &format!("{}  {} ({})\n", device.id, device.name, device.runtime);
        }
        text.push('\n');

        let mut lines = vec![["workload", "size", "unit"].map(String::from).to_vec()];
        lines[0].extend(devices.iter().map(|device| device.id.clone()));
        for row in &self.rows {
            let mut line = vec![row.workload.into(), row.size.to_string(), row.unit.into()];
            let cell = |device: &DeviceFacts| row.cells.get(&device.id).cloned();
            line.extend(
                devices
                    .iter()
                    .map(|device| cell(device).unwrap_or("-".into())),
            );
            lines.push(line);
        }
        let width = |column: usize| {
            lines
                .iter()
                .map(|line| line[column].len())
                .max()
                .unwrap_or(0)
        };
        for line in &lines {
            text += &format!("{:<1$}", line[0], width(0));
            for (column, cell) in line.iter().enumerate().skip(1) {
                text += &format!("   {cell:>0$}", width(column));
            }
            text.push('\n');
        }
        text
    }
}

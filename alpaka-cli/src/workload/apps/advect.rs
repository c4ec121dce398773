//! Van Leer's advection of mass and energy along x, as in a hydrodynamics code.

use super::numbers;
use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const HALO: usize = 2;

#[device]
fn van_leer(upwind: f64, downwind: f64, sigma: f64, sigma3: f64, sigma4: f64) -> f64 {
    if upwind * downwind > 0.0 {
        let wind = if downwind <= 0.0 { -1.0 } else { 1.0 };
        let (up, down) = (upwind.abs(), downwind.abs());
        (1.0 - sigma)
            * wind
            * up.min(down)
                .min((sigma3 * up + sigma4 * down) * (1.0 / 6.0))
    } else {
        0.0
    }
}

/// The fluxes of mass and energy through the x faces of the inner cells.
#[kernel]
fn advect(
    acc: &impl Acc<2>,
    dx: View<f64>,
    volume_flux: View<f64, 2>,
    volume: View<f64, 2>,
    density: View<f64, 2>,
    energy: View<f64, 2>,
    mut mass_flux: ViewMut<f64, 2>,
    mut energy_flux: ViewMut<f64, 2>,
) {
    let [rows, columns] = density.extents();
    for [k, j] in acc.elements([HALO, HALO]..[rows - HALO, columns - HALO + 1]) {
        let flux = volume_flux[[k, j]];
        let (upwind, donor, downwind, dif) = if flux > 0.0 {
            (j - 2, j - 1, j, j - 1)
        } else {
            (j + 1, j, j - 1, j + 1)
        };
        let sigma = flux.abs() / volume[[k, donor]];
        let sigma3 = (1.0 + sigma) * (dx[j] / dx[dif]);
        let sigma4 = 2.0 - sigma;

        let rho = density[[k, donor]];
        let limiter = van_leer(
            rho - density[[k, upwind]],
            density[[k, downwind]] - rho,
            sigma,
            sigma3,
            sigma4,
        );
        let mass = flux * (rho + limiter);
        mass_flux[[k, j]] = mass;

        let sigma_mass = mass.abs() / (rho * volume[[k, donor]]);
        let e = energy[[k, donor]];
        let limiter = van_leer(
            e - energy[[k, upwind]],
            energy[[k, downwind]] - e,
            sigma_mass,
            sigma3,
            sigma4,
        );
        energy_flux[[k, j]] = mass * (e + limiter);
    }
}

pub struct Advect {
    dx: Array<f64>,
    volume_flux: Array<f64>,
    volume: Array<f64>,
    density: Array<f64>,
    energy: Array<f64>,
}

impl Advect {
    /// The fluxes of mass and energy through the left face of a cell.
    fn expected(&self, cell: usize) -> [f64; 2] {
        let flux = self.volume_flux.at(cell);
        let (donor, ahead) = if flux > 0.0 {
            (cell - 1, 1)
        } else {
            (cell, -1)
        };
        let dx = |cell: usize| self.dx.at(cell % self.dx.len);
        let stretch = dx(cell) / dx(cell.wrapping_add_signed(-ahead));
        let courant = flux.abs() / self.volume.at(donor);
        let at_face = |field: &Array<f64>, share: f64| {
            let [before, here, after] =
                [-ahead, 0, ahead].map(|by| field.at(donor.wrapping_add_signed(by)));
            let (up, down) = (here - before, after - here);
            let smooth = ((1.0 + courant) * stretch * up + (2.0 - courant) * down) / 6.0;
            // Minmod: the slope nearest to zero if all have one sign, and otherwise none.
            let slope = up.min(down).min(smooth).max(0.0) + up.max(down).max(smooth).min(0.0);
            here + (1.0 - share) * slope
        };
        let mass = flux * at_face(&self.density, courant);
        let share = mass.abs() / (self.density.at(donor) * self.volume.at(donor));
        [mass, mass * at_face(&self.energy, share)]
    }
}

impl Definition<2> for Advect {
    type Output = f64;
    const UNIT: &str = "GB/s";
    const NEEDS_F64: bool = true;
    const SIZES: Sizes = Sizes {
        full: 4072 * 4072,
        full_on_cpu: 1440 * 1440,
        quick: 64 * 64,
        simulated: 11 * 11,
    };

    fn new(cells: usize) -> Self {
        let width = cells.isqrt() + 2 * HALO;
        let field = |seed, low, high| numbers(input::volume([width; 2]), seed, low, high);
        Self {
            dx: numbers(width, 50, 0.9, 1.1),
            volume_flux: field(51, -0.3, 0.3),
            volume: field(52, 0.9, 1.1),
            density: field(53, 0.5, 1.5),
            energy: field(54, 1.0, 2.5),
        }
    }

    /// With the halo.
    fn extents(&self) -> [usize; 2] {
        [self.dx.len; 2]
    }

    /// The fluxes of mass, and below them those of energy.
    fn output_extents(&self) -> [usize; 2] {
        [2 * self.dx.len, self.dx.len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![
            self.dx,
            self.volume_flux,
            self.volume,
            self.density,
            self.energy
        ]
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f64, 2>> {
        let field = |field: &Array<f64>| field.upload_shaped(queue, self.extents());
        let dx = self.dx.upload(queue)?;
        let (volume_flux, volume) = (field(&self.volume_flux)?, field(&self.volume)?);
        let (density, energy) = (field(&self.density)?, field(&self.energy)?);
        let side = dx.len() - 2 * HALO;
        Ok(move |queue: &Queue, fluxes: &mut Buffer<f64, 2>| {
            let (mass_flux, energy_flux) = fluxes.split_at_mut(0, dx.len())?;
            let launch = advect(
                &dx,
                &volume_flux,
                &volume,
                &density,
                &energy,
                mass_flux,
                energy_flux,
            );
            queue.enqueue(FrameSpec::over([side, side + 1]), launch)
        })
    }

    fn first_mismatch(&self, fluxes: &[f64]) -> Option<String> {
        let (width, cells) = (self.dx.len, self.volume.len);
        check::each("flux", fluxes, |i, found| {
            let [field, row, column] = input::coordinates(i, [2, width, width]);
            if !(HALO..width - HALO).contains(&row) || !(HALO..=width - HALO).contains(&column) {
                return (found.to_bits() != u64::MAX).then(|| "left alone".into());
            }
            let expected = self.expected(i % cells)[field];
            check::near(found, expected, 64.0 * f64::EPSILON * expected.abs())
        })
    }
}

//! A small mechanism of burning hydrogen in each cell of a flow, by Runge-Kutta steps. Its numbers are made up.

use crate::workload::definition::{Definition, Step, inputs};
use crate::workload::input::{self, Array};
use crate::workload::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const H2: usize = 0;
const O2: usize = 1;
const H: usize = 2;
const O: usize = 3;
const OH: usize = 4;
const H2O: usize = 5;
const TEMPERATURE: usize = 6;
const UNKNOWNS: usize = 7;
const STEPS: usize = 10;
const DT: f64 = 0.02;

#[derive(Clone, Copy, Data)]
struct Reaction {
    reactants: [usize; 2],
    products: [usize; 2],
    factor: f64,
    activation: f64,
    heat: f64,
}

const fn reaction(
    reactants: [usize; 2],
    products: [usize; 2],
    [factor, activation, heat]: [f64; 3],
) -> Reaction {
    Reaction {
        reactants,
        products,
        factor,
        activation,
        heat,
    }
}

const MECHANISM: [Reaction; 6] = [
    reaction([H2, O2], [OH, OH], [5.0, 8.0, -0.1]),
    reaction([H, O2], [OH, O], [20.0, 4.0, -0.2]),
    reaction([O, H2], [OH, H], [10.0, 3.0, 0.05]),
    reaction([OH, H2], [H2O, H], [8.0, 2.0, 0.5]),
    reaction([OH, OH], [H2O, O], [2.0, 0.5, 0.3]),
    reaction([H2O, O], [OH, OH], [6.0, 4.5, -0.3]),
];

#[device]
fn derivative(y: [f64; UNKNOWNS]) -> [f64; UNKNOWNS] {
    let mut change = [0.0; UNKNOWNS];
    let coldness = 1.0 / y[TEMPERATURE];
    for reaction in MECHANISM {
        let [a, b] = reaction.reactants;
        let rate = reaction.factor * (-reaction.activation * coldness).exp() * y[a] * y[b];
        for species in reaction.reactants {
            change[species] -= rate;
        }
        for species in reaction.products {
            change[species] += rate;
        }
        change[TEMPERATURE] += reaction.heat * rate;
    }
    change
}

#[device]
fn advanced(y: [f64; UNKNOWNS], slope: [f64; UNKNOWNS], time: f64) -> [f64; UNKNOWNS] {
    std::array::from_fn(|i| y[i] + time * slope[i])
}

#[kernel]
fn kinetics(acc: &impl Acc<1>, before: View<f64, 2>, mut after: ViewMut<f64, 2>) {
    let [_, cells] = before.extents();
    for cell in acc.elements(cells) {
        let mut y: [f64; UNKNOWNS] = std::array::from_fn(|i| before[[i, cell]]);
        for _ in 0..STEPS {
            let k1 = derivative(y);
            let k2 = derivative(advanced(y, k1, DT / 2.0));
            let k3 = derivative(advanced(y, k2, DT / 2.0));
            let k4 = derivative(advanced(y, k3, DT));
            for i in 0..UNKNOWNS {
                y[i] += DT / 6.0 * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]);
            }
        }
        for i in 0..UNKNOWNS {
            after[[i, cell]] = y[i];
        }
    }
}

/// The cells that the host integrates too. Of the others it asks that they keep their atoms.
const SAMPLES: usize = 1 << 14;

/// Integrates how far each reaction has gone, from which the state follows.
fn expected(start: [f64; UNKNOWNS]) -> [f64; UNKNOWNS] {
    let yields = MECHANISM.map(|reaction| {
        std::array::from_fn::<_, UNKNOWNS, _>(|i| {
            let count =
                |side: [usize; 2]| side.iter().filter(|&&species| species == i).count() as f64;
            if i == TEMPERATURE {
                reaction.heat
            } else {
                count(reaction.products) - count(reaction.reactants)
            }
        })
    });
    let state = |extents: [f64; 6]| (0..6).fold(start, |y, r| advanced(y, yields[r], extents[r]));
    let mut extents = [0.0; 6];
    for _ in 0..STEPS {
        let (first, mut rates) = (extents, [0.0; 6]);
        for (node, weight) in [(0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0)] {
            let y = state(std::array::from_fn(|r| first[r] + node * DT * rates[r]));
            rates = MECHANISM.map(|it| {
                it.factor / (it.activation / y[TEMPERATURE]).exp()
                    * y[it.reactants[0]]
                    * y[it.reactants[1]]
            });
            extents = std::array::from_fn(|r| extents[r] + weight / 6.0 * DT * rates[r]);
        }
    }
    state(extents)
}

/// Of hydrogen, and of oxygen.
fn atoms(y: [f64; UNKNOWNS]) -> [f64; 2] {
    [
        2.0 * y[H2] + y[H] + y[OH] + 2.0 * y[H2O],
        2.0 * y[O2] + y[O] + y[OH] + y[H2O],
    ]
}

pub struct Kinetics {
    cells: usize,
    before: Array<f64>,
}

impl Definition<2> for Kinetics {
    type Output = f64;
    const UNIT: &str = "Gcells/s";
    const NEEDS_F64: bool = true;
    const SIZES: Sizes = Sizes {
        full: 1 << 22,
        full_on_cpu: 1 << 17,
        quick: 101,
        simulated: 4,
    };

    fn new(cells: usize) -> Self {
        let unknown =
            move |i| input::fraction(1, i) + if i / cells == TEMPERATURE { 1.0 } else { 0.1 };
        Self {
            cells,
            before: Array::new(cells.saturating_mul(UNKNOWNS), unknown),
        }
    }

    fn extents(&self) -> [usize; 2] {
        [UNKNOWNS, self.cells]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.before]
    }

    fn work(&self) -> f64 {
        self.cells as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f64, 2>> {
        let (cells, before) = (
            self.cells,
            self.before.upload_shaped(queue, self.extents())?,
        );
        Ok(move |queue: &Queue, after: &mut Buffer<f64, 2>| {
            queue.enqueue(FrameSpec::over(cells), kinetics(&before, after))
        })
    }

    fn first_mismatch(&self, after: &[f64]) -> Option<String> {
        check::each_near("cell", self.cells, |cell| {
            let start = std::array::from_fn(|i| self.before.at(i * self.cells + cell));
            let end = std::array::from_fn(|i| after[i * self.cells + cell]);
            let mut pairs = Vec::from_iter(atoms(end).into_iter().zip(atoms(start)));
            if check::is_sampled(cell, self.cells, SAMPLES) {
                pairs.extend(end.into_iter().zip(expected(start)));
            }
            pairs
                .into_iter()
                .map(|(found, expected)| (found, expected, 256.0 * f64::EPSILON))
        })
    }
}

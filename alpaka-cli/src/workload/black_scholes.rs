//! The prices of European call and put options, by the formula of Black and Scholes.

use super::definition::{Definition, Step, inputs};
use super::input::{self, Array};
use super::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;
use std::f64::consts::SQRT_2;

const RATE: f32 = 0.02;
const VOLATILITY: f32 = 0.3;

/// The normal distribution function, to 7.5e-8: formula 26.2.17 of Abramowitz and Stegun.
#[device]
fn normal_cdf(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.231_641_9 * d.abs());
    let series = k
        * (0.319_381_54
            + k * (-0.356_563_78 + k * (1.781_477_9 + k * (-1.821_255_9 + k * 1.330_274_5))));
    let tail = 0.398_942_3 * (-0.5 * d * d).exp() * series;
    if d > 0.0 { 1.0 - tail } else { tail }
}

#[kernel(contract)]
fn black_scholes(
    acc: &impl Acc<1>,
    spot: View<f32>,
    strike: View<f32>,
    years: View<f32>,
    mut call: ViewMut<f32>,
    mut put: ViewMut<f32>,
) {
    for i in acc.elements(call.len()) {
        let (spot, strike, years) = (spot[i], strike[i], years[i]);
        let spread = VOLATILITY * years.sqrt();
        let d1 = ((spot / strike).ln() + (RATE + 0.5 * VOLATILITY * VOLATILITY) * years) / spread;
        let (n1, n2) = (normal_cdf(d1), normal_cdf(d1 - spread));
        let discounted = strike * (-RATE * years).exp();
        call[i] = spot * n1 - discounted * n2;
        put[i] = discounted * (1.0 - n2) - spot * (1.0 - n1);
    }
}

pub struct BlackScholes {
    spot: Array<f32>,
    strike: Array<f32>,
    years: Array<f32>,
}

impl Definition<2> for BlackScholes {
    type Output = f32;
    const UNIT: &str = "Goptions/s";
    const SIZES: Sizes = Sizes {
        full: 1 << 25,
        full_on_cpu: 1 << 22,
        quick: 1 << 13,
        simulated: 1 << 10,
    };

    fn new(options: usize) -> Self {
        Self {
            spot: input::uniform(1, options, 5.0..30.0),
            strike: input::uniform(2, options, 1.0..100.0),
            years: input::uniform(3, options, 0.25..10.0),
        }
    }

    /// A row of calls and a row of puts.
    fn extents(&self) -> [usize; 2] {
        [2, self.spot.len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.spot, self.strike, self.years]
    }

    fn work(&self) -> f64 {
        self.spot.len as f64
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32, 2>> {
        let (spot, strike) = (self.spot.upload(queue)?, self.strike.upload(queue)?);
        let years = self.years.upload(queue)?;
        Ok(move |queue: &Queue, prices: &mut Buffer<f32, 2>| {
            let (calls, puts) = prices.split_at_mut(0, 1)?;
            let launch = black_scholes(&spot, &strike, &years, calls.row_mut(0)?, puts.row_mut(0)?);
            queue.enqueue(FrameSpec::over(spot.len()), launch)
        })
    }

    /// The host takes the distribution from `erfc`, not from the kernel's series.
    fn first_mismatch(&self, prices: &[f32]) -> Option<String> {
        let (rate, volatility) = (f64::from(RATE), f64::from(VOLATILITY));
        check::each("price", prices, |i, found| {
            let (is_call, option) = (i < self.spot.len, i % self.spot.len);
            let [spot, strike, years] =
                [&self.spot, &self.strike, &self.years].map(|array| f64::from(array.at(option)));
            let (discounted, spread) = (strike * (-rate * years).exp(), volatility * years.sqrt());
            let middle = (spot / discounted).ln() / spread;
            let sign = if is_call { 1.0 } else { -1.0 };
            let chance = |d: f64| 0.5 * alpaka::math::erfc(-sign * d / SQRT_2);
            let expected = sign
                * (spot * chance(middle + spread / 2.0)
                    - discounted * chance(middle - spread / 2.0));
            check::near(found, expected, check::epsilons(16.0) * (spot + strike))
        })
    }
}

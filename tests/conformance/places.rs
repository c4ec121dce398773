//! Nested places in memory that other threads share.

use crate::functions::Vec2;
use crate::harness::{on_each_queue, refusal};
use alpaka::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
struct Particle {
    marks: [u16; 8],
    charge: i8,
    speed: (f32, f64),
}

#[device]
impl Particle {
    fn mark(&mut self, slot: usize, value: u16) {
        self.marks[slot] = value;
    }

    fn with<'a, R>(&'a self, make: impl FnOnce(&'a Self) -> R) -> R {
        make(self)
    }

    fn marks(&self) -> &[u16; 8] {
        &self.marks
    }
}

#[device]
fn bump(value: &mut u16) -> u16 {
    *value += 1;
    *value
}

/// Eight threads each write one leaf of the same element. A copy of the whole would lose the others'.
#[test]
fn only_the_leaf_is_stored() {
    #[kernel]
    fn mark(acc: &impl Acc<1>, mut p: ViewMut<Particle>) {
        for n in acc.elements(8 * p.len()) {
            let (i, slot) = (n % p.len(), n / p.len());
            for _ in 0..20 {
                match slot % 4 {
                    0 => p[i].marks[slot] = 20,
                    1 => p[i].marks[slot] += 1,
                    2 => _ = bump(&mut p[i].marks[slot]),
                    _ => {
                        let mark = &mut p[i].marks[slot];
                        *mark += 1;
                    }
                }
            }
        }
    }
    on_each_queue(|queue| {
        let mut p = queue.zeros(300)?;
        queue.enqueue(FrameSpec::tiled(2400, 300), mark(&mut p))?;
        assert_eq!(
            queue.download(&p)?,
            [Particle {
                marks: [20; 8],
                ..Particle::default()
            }; 300]
        );
        Ok(())
    });
}

#[test]
fn methods_and_borrows_change_the_element_itself() {
    #[kernel(frame = [4])]
    fn change(
        acc: &impl Acc<1>,
        reverse: bool,
        mut p: ViewMut<Particle>,
        mut v: ViewMut<(u8, Vec2<f32>)>,
    ) {
        let mut tile = acc.shared::<[[Vec2<f32>; 2]; 4]>();
        for n in acc.elements(4) {
            let i = if reverse { 3 - n } else { n };
            p[i].mark(1, 7);
            p[i].marks[2] = bump(&mut p[i].marks[1]) + p[i].marks[1];
            p[i].marks.swap(2, 3);
            p[i].speed.1 -= 0.5;
            p[i].charge = p[i].marks.len() as i8 + p[i].speed.1.abs().ceil() as i8;

            let mut local = [Vec2::new(0.0, 3.0); 2];
            local[i % 2].normalise();
            tile[n][1] = Vec2::new(-2.0, 0.0);
            tile[n][1].normalise();
            v[i].1 += local[i % 2] + tile[n][1];
            v[i].1.normalise();
            v[i].0 = (v[i].1.x == -v[i].1.y) as u8 + (v[i].1.norm() * 10.0).round() as u8;
        }
    }
    on_each_queue(|queue| {
        let (mut p, mut v) = (queue.zeros(4)?, queue.zeros(4)?);
        queue.enqueue(FrameSpec::over(4), change(true, &mut p, &mut v))?;
        assert_eq!(
            queue.download(&p)?,
            [Particle {
                marks: [0, 8, 0, 16, 0, 0, 0, 0],
                charge: 9,
                speed: (0.0, -0.5)
            }; 4]
        );
        assert!(queue.download(&v)?.iter().all(|element| element.0 == 11));
        Ok(())
    });
}

#[test]
fn a_racing_kernel_gives_valid_values() {
    #[kernel]
    fn race(acc: &impl Acc<1>, mut shifted: ViewMut<u64>, mut contended: ViewMut<(u64, bool)>) {
        for i in acc.elements(shifted.len() - 1) {
            shifted[i] = shifted[i + 1];
            contended[0] = (if i % 2 == 0 { u64::MAX } else { 1 }, i % 3 == 0);
        }
    }
    crate::harness::on_each_real_queue(|queue| {
        let (mut shifted, mut contended) =
            (queue.upload(&Vec::from_iter(0..5000))?, queue.zeros(1)?);
        queue.enqueue(FrameSpec::over(5000), race(&mut shifted, &mut contended))?;
        assert!(
            queue
                .download(&shifted)?
                .into_iter()
                .zip(0..4999)
                .all(|(value, i)| value > i && value < 5000)
        );
        assert!([1, u64::MAX].contains(&queue.download(&contended)?[0].0));
        Ok(())
    });
}

#[test]
fn a_reference_cannot_outlive_a_method_call_on_an_element() {
    #[kernel]
    fn keep(acc: &impl Acc<1>, mut p: ViewMut<Particle>) {
        for i in acc.elements(p.len()) {
            let marks = p[i].marks();
            p[i].charge = marks[0] as i8;
        }
    }
    #[kernel]
    fn read_only(acc: &impl Acc<1>, p: View<Particle>, mut out: ViewMut<u16>) {
        for i in acc.elements(p.len()) {
            let marks = p[i].marks();
            out[i] = marks.iter().sum();
        }
    }
    on_each_queue(|queue| {
        let (mut p, mut out) = (
            queue.upload(&[Particle {
                marks: [3; 8],
                ..Particle::default()
            }])?,
            queue.zeros(1)?,
        );
        refusal(
            queue.enqueue(FrameSpec::over(1), keep(&mut p)),
            "copy the element into a local",
        );
        queue.enqueue(FrameSpec::over(1), read_only(&p, &mut out))?;
        assert_eq!(queue.download(&out)?, [24]);
        Ok(())
    });
}

#[test]
fn an_element_is_read_once_for_a_match_and_early_for_a_call() {
    #[kernel]
    fn guarded(_acc: &impl Acc<1>, mut marks: ViewMut<u16>) {
        marks[1] = match marks[0] {
            0 if bump(&mut marks[0]) > 5 => 10,
            1 => 20,
            _ => 30,
        };
        let mut local = [Particle::default(); 2];
        local[0].marks[0] = marks.iter().copied().sum();
        local[1].mark(3, local[0].marks[0]);
        for mark in &marks {
            local[1].marks[3] += mark;
        }
        marks[0] = local[1].marks[3];
    }
    on_each_queue(|queue| {
        let mut marks = queue.zeros(2)?;
        queue.enqueue(ThreadSpec::new(1, 1), guarded(&mut marks))?;
        assert_eq!(queue.download(&marks)?, [62, 30]);
        Ok(())
    });
}

#[test]
fn a_closure_cannot_carry_a_lent_element_away() {
    #[kernel]
    fn smuggle(_acc: &impl Acc<1>, p: ViewMut<Particle>) {
        let charge = p[0].with(|particle| move || particle.charge);
        assert!(charge() == 0);
    }
    on_each_queue(|queue| {
        refusal(
            queue.enqueue(ThreadSpec::new(1, 1), smuggle(&mut queue.zeros(1)?)),
            "keeps a reference",
        );
        Ok(())
    });
}

//! Moves lanes between vectors, by permutations of one vector or two.

use super::{Held, Simd, Val};
use crate::machine::{Inst, Kind, Reg};
use alpaka_ir::Type;

/// For each lane of a new vector, the vector and the lane that it comes from. Any other is unspecified.
pub type Route = Vec<Option<(usize, usize)>>;

/// The first and the last vector that a route draws on.
fn reach(route: &Route) -> (usize, usize) {
    let sources = || route.iter().flatten().map(|&(source, _)| source);
    (sources().min().unwrap_or(0), sources().max().unwrap_or(0))
}

fn has_two_sources_at_most(route: &Route) -> bool {
    let (first, last) = reach(route);
    (route.iter().flatten()).all(|&(source, _)| source == first || source == last)
}

/// Finds room for the lanes of `part` in one of `carriers`, which keep to the same sources. Tells in which, and
/// changes the lanes to where they are in that.
fn pack(part: &mut Route, carriers: &mut Vec<Route>) -> usize {
    let (first, last) = reach(part);
    if first == last {
        carriers.push((0..part.len()).map(|lane| Some((first, lane))).collect());
        return carriers.len() - 1;
    }
    let wanted = part.iter().flatten().count();
    let has_room =
        |carrier: &Route| carrier.len() + wanted <= part.len() && reach(carrier) == (first, last);
    let place = carriers.iter().rposition(has_room).unwrap_or_else(|| {
        carriers.push(Vec::new());
        carriers.len() - 1
    });
    for from in part.iter_mut().flatten() {
        carriers[place].push(Some(*from));
        from.1 = carriers[place].len() - 1;
    }
    place
}

impl Simd {
    /// Whether [`Kind::Permute`] takes a piece of such lanes.
    pub fn can_permute(&self, held: Held) -> bool {
        self.has(Kind::Permute, Type::U32) && self.piece_register(Type::U32, held).1 >= 32
    }

    /// The vector for each route.
    ///
    /// One with many sources is made of two *carriers*, each with its lanes from half of them. Routes share
    /// carriers, so that a transposition of `n` vectors takes `n log n` permutations.
    pub fn route(&mut self, held: Held, sources: &[Reg], routes: &[Route]) -> Vec<Reg> {
        let mut carriers = Vec::new();
        let from_carriers = routes.iter().map(|route| {
            if has_two_sources_at_most(route) {
                return None;
            }
            let (first, last) = reach(route);
            let mut joined = vec![None; route.len()];
            for is_low in [true, false] {
                let keep = |from: &Option<_>| {
                    from.filter(|&(source, _)| (2 * source <= first + last) == is_low)
                };
                let mut part: Route = route.iter().map(keep).collect();
                part.resize(self.piece_lanes(held), None);
                let carrier = pack(&mut part, &mut carriers);
                for (to, from) in joined.iter_mut().zip(part) {
                    *to = to.or(from.map(|(_, lane)| (carrier, lane)));
                }
            }
            Some(joined)
        });
        let from_carriers = Vec::from_iter(from_carriers);
        let carriers = match carriers[..] {
            [] => Vec::new(),
            _ => self.route(held, sources, &carriers),
        };
        let each = routes.iter().zip(from_carriers);
        each.map(|(route, joined)| match joined {
            Some(joined) => self.route_from_two(held, &carriers, &joined),
            None => self.route_from_two(held, sources, route),
        })
        .collect()
    }

    /// [`Self::shuffle`] from sources that are known, if that takes only permutations.
    pub fn shuffle_known(&mut self, a: &Val, sources: &[u64]) -> Option<Val> {
        if a.is_general() || !self.can_permute(a.held) {
            return None;
        }
        let (each, lanes) = (self.piece_lanes(a.held), self.lanes);
        let place = |&source: &u64| Some((source as usize % lanes / each, source as usize % each));
        let routes = sources
            .chunks(each)
            .map(|piece| piece.iter().map(place).collect());
        let regs = self.route(a.held, &a.regs, &Vec::from_iter(routes));
        Some(Val { regs, ..*a })
    }

    fn route_from_two(&mut self, held: Held, sources: &[Reg], route: &Route) -> Reg {
        let ((first, last), each) = (reach(route), self.piece_lanes(held));
        let from = |lane: usize| route.get(lane).copied().flatten();
        let lane_of = |source: usize| {
            move |lane| {
                from(lane)
                    .filter(|from| from.0 == source)
                    .map(|from| from.1)
            }
        };
        if first == last {
            return self.permute(held, &[sources[first]], lane_of(first));
        }
        let stays = (0..each).all(|lane| from(lane).is_none_or(|from| from.1 == lane));
        if !stays && self.has(Kind::PermuteTwo, Type::U32) {
            let of_both =
                |lane| lane_of(first)(lane).or(lane_of(last)(lane).map(|lane| each + lane));
            return self.permute(held, &[sources[first], sources[last]], of_both);
        }
        let [a, b] =
            [first, last].map(|source| self.permute(held, &[sources[source]], lane_of(source)));
        let is_first = self.constant_mask(held, |lane| lane_of(first)(lane).is_some());
        self.piece(Kind::Select, held.lane(), held, &[is_first, a, b])
    }

    /// A piece with the lanes that `source` names, among those of one piece or two.
    fn permute(
        &mut self,
        held: Held,
        pieces: &[Reg],
        source: impl Fn(usize) -> Option<usize>,
    ) -> Reg {
        let source = |lane: usize| source(lane).unwrap_or(lane) as u64;
        if (0..self.piece_lanes(held)).all(|lane| source(lane) == lane as u64) {
            return pieces[0];
        }
        let indices = self.constant_piece(held, |lane| match held {
            Held::Lanes32 => source(lane),
            _ => (2 * source(lane) + 1) << 32 | (2 * source(lane)),
        });
        let (class, bytes) = self.piece_register(Type::U32, held);
        let kind = if pieces.len() == 1 {
            Kind::Permute
        } else {
            Kind::PermuteTwo
        };
        let args = [pieces, &[indices]].concat();
        self.code.pure(
            Inst::new(kind, Type::U32, (bytes / 4) as u8, &args),
            class,
            bytes,
        )
    }
}

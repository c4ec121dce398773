//! What a kernel does with each of its tiles.

use alpaka_ir::{High, Patch, Site, Space, Stmt, Tile, TileOp, TileStmt, Type, walk};
use std::collections::{HashMap, HashSet};

/// The operations on tiles, at any depth, in source order.
pub fn operations(body: &[Stmt]) -> Vec<&TileStmt> {
    let mut found = Vec::new();
    walk(body, &mut |stmt| {
        if let Stmt::High(High::Tile(tile)) = stmt {
            found.push(&**tile);
        }
    });
    found
}

/// The tile that an operation changes.
fn written(op: &TileOp) -> Option<Tile> {
    match *op {
        TileOp::Product { sum, .. } => Some(sum),
        _ => op.result(),
    }
}

/// The tiles that it reads or changes.
pub fn mentioned(op: &TileOp) -> impl Iterator<Item = Tile> {
    op.inputs().into_iter().chain(op.result())
}

/// How often each tile is mentioned.
fn mentions(body: &[Stmt]) -> HashMap<Tile, usize> {
    let mut counts = HashMap::new();
    for tile in operations(body).iter().flat_map(|stmt| mentioned(&stmt.op)) {
        *counts.entry(tile).or_default() += 1;
    }
    counts
}

/// Lets an operation set a variable's tile itself, where its result is only copied there.
pub fn drop_copies(body: &mut Vec<Stmt>) {
    fn in_list(body: &mut Vec<Stmt>, mentions: &HashMap<Tile, usize>) {
        // The last operation, if no branch or loop has come since.
        let mut last = None;
        for mut stmt in std::mem::take(body) {
            if let (Stmt::High(High::Tile(copy)), Some(position)) = (&stmt, last)
                && let TileOp::Copy(to, from) = copy.op
                && let Stmt::High(High::Tile(earlier)) = &mut body[position]
                && mentions[&from] == 2
                && redirect(&mut earlier.op, from, to)
            {
                continue;
            }
            if matches!(stmt, Stmt::High(High::Tile(_))) {
                last = Some(body.len());
            } else if stmt.bodies().next().is_some() {
                stmt.bodies_mut().for_each(|body| in_list(body, mentions));
                last = None;
            }
            body.push(stmt);
        }
    }
    let mentions = mentions(body);
    in_list(body, &mentions);
}

/// Makes `op` set `new` in place of `old`, if it can. Only an element-wise one may also read that.
fn redirect(op: &mut TileOp, old: Tile, new: Tile) -> bool {
    let reads_new = op.inputs().contains(&new);
    let result = match op {
        TileOp::Load(to, _) | TileOp::Copy(to, _) | TileOp::Map(to, ..) => to,
        TileOp::Transpose(to, _) | TileOp::Reduce(to, ..) if !reads_new => to,
        _ => return false,
    };
    let is_result = *result == old;
    if is_result {
        *result = new;
    }
    is_result
}

/// The place in read-only memory whose elements a tile always has.
#[derive(Clone, Copy)]
pub struct Source {
    pub patch: Patch,
    pub site: Site,
}

pub struct Survey {
    /// A product reads such an operand from there, and not from the threads that hold the tile.
    pub sources: HashMap<Tile, Source>,
    /// The tiles that threads must hold, in the order of their first mention. Each goes with the one whose memory it takes.
    pub held: Vec<(Tile, Tile)>,
}

impl Survey {
    /// A checker is told of each subscript in the order of the source, so it gets no transposed sources.
    pub fn of(body: &[Stmt], is_for_checker: bool) -> Self {
        let (all, mut writes) = (operations(body), HashMap::<Tile, usize>::new());
        for tile in all.iter().filter_map(|stmt| written(&stmt.op)) {
            *writes.entry(tile).or_default() += 1;
        }
        let mut scopes = Scopes {
            mentions: mentions(body),
            local: HashSet::new(),
            heirs: HashMap::new(),
        };
        scopes.visit(body);
        let is_constant = |tile: &Tile| writes[tile] == 1 && scopes.local.contains(tile);
        let mut sources = HashMap::<Tile, Source>::new();
        let mut needed = HashSet::new();
        for &&TileStmt { ref op, site } in &all {
            match *op {
                TileOp::Load(to, patch)
                    if is_constant(&to) && patch.data.ty() == Type::Ptr(Space::ReadOnly) =>
                {
                    sources.insert(to, Source { patch, site });
                }
                TileOp::Transpose(to, from)
                    if is_constant(&to)
                        && !is_for_checker
                        && let Some(&Source { patch, site }) = sources.get(&from) =>
                {
                    let patch = patch.transposed();
                    sources.insert(to, Source { patch, site });
                }
                TileOp::Product { sum, operands, .. } => {
                    let held = operands
                        .into_iter()
                        .filter(|tile| !sources.contains_key(tile));
                    needed.extend(held.chain([sum]));
                }
                _ => needed.extend(mentioned(op)),
            }
        }
        let in_order = all.iter().flat_map(|stmt| mentioned(&stmt.op));
        let mut held: Vec<(Tile, Tile)> = Vec::new();
        for tile in in_order.filter(|tile| needed.remove(tile)) {
            let before = scopes.heirs.get(&tile);
            let home = held.iter().find(|(other, _)| Some(other) == before);
            held.push((tile, home.map_or(tile, |&(_, home)| home)));
        }
        Self { sources, held }
    }
}

struct Scopes {
    mentions: HashMap<Tile, usize>,
    /// The tiles that are set whole at their first mention, and mentioned only in the rest of that list.
    local: HashSet<Tile>,
    /// Each local result of an element-wise operation that is the last use of such an input, with that input.
    heirs: HashMap<Tile, Tile>,
}

impl Scopes {
    fn visit(&mut self, body: &[Stmt]) {
        let (in_list, mut seen) = (mentions(body), HashMap::<Tile, usize>::new());
        let mut own = HashSet::new();
        for stmt in body {
            let inside = mentions(std::slice::from_ref(stmt));
            let Stmt::High(High::Tile(tile)) = stmt else {
                if !inside.is_empty() {
                    stmt.bodies().for_each(|body| self.visit(body));
                }
                inside
                    .into_iter()
                    .for_each(|(tile, count)| *seen.entry(tile).or_default() += count);
                continue;
            };
            let new = tile.op.result().filter(|result| {
                !seen.contains_key(result)
                    && inside[result] == 1
                    && in_list[result] == self.mentions[result]
            });
            inside
                .into_iter()
                .for_each(|(tile, count)| *seen.entry(tile).or_default() += count);
            let Some(new) = new else { continue };
            self.local.insert(new);
            own.insert(new);
            let ends_here = |input: &Tile| {
                own.contains(input)
                    && seen[input] == self.mentions[input]
                    && (input.ty, input.shape) == (new.ty, new.shape)
            };
            if matches!(tile.op, TileOp::Map(..) | TileOp::Copy(..))
                && let Some(input) = tile.op.inputs().into_iter().find(ends_here)
            {
                self.heirs.insert(new, input);
            }
        }
    }
}

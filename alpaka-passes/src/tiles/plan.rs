//! Chooses a kernel's block, and the one layout of all its tiles. Both suit its largest product.

use super::emit::{PACK_BYTES, run_within};
use super::layout::{Bit, Layout, bits_for, share_bits};
use super::product::{Method, Product};
use super::survey::{Survey, mentioned, operations};
use super::window::likely_lines;
use alpaka_ir::kernel::{MatrixUnit, TileTarget};
use alpaka_ir::{DeviceKind, Factor, Stmt, Tile};

/// The lanes of a CUDA warp, as bits.
pub const LANE_BITS: u32 = 5;

/// The threads of a group of warps, and the rows of its sums.
pub const GROUP_THREADS: usize = 128;
pub const GROUP_ROWS: usize = 64;

/// The most registers in a thread for the sums that tensor cores add to. The operands need the rest.
pub const MOST_SUM_REGISTERS: usize = 192;

pub fn products(body: &[Stmt]) -> Vec<Product> {
    operations(body)
        .into_iter()
        .filter_map(|stmt| Product::of(&stmt.op))
        .collect()
}

fn largest(tiles: impl Iterator<Item = Tile>) -> Option<Tile> {
    tiles.max_by_key(|tile| tile.elements())
}

/// The tile that the layout is for: the largest sum, or else the largest of all.
fn main_tile(body: &[Stmt]) -> Option<Tile> {
    let all = operations(body)
        .into_iter()
        .flat_map(|stmt| mentioned(&stmt.op));
    largest(products(body).iter().map(|product| product.sum)).or_else(|| largest(all))
}

/// Whether the product should be for groups of warps, which needs all the block's warps to have rows of their own.
fn suits_groups(target: TileTarget, product: &Product) -> bool {
    let [rows, columns] = product.sum.shape;
    let per_thread = rows.div_ceil(2 * GROUP_ROWS) * columns.next_multiple_of(16) / 2;
    target.unit == MatrixUnit::Groups
        && matches!(product.factor, Factor::F16 | Factor::Bf16)
        && rows > GROUP_ROWS / 2
        && per_thread <= MOST_SUM_REGISTERS
}

/// The threads that a block should have.
pub fn threads(body: &[Stmt], target: TileTarget) -> usize {
    // Fewer would leave a thread with so little that loading the operands takes longer than multiplying them.
    const ELEMENTS_PER_THREAD: usize = 32;
    let Some(main) = main_tile(body) else {
        return 1;
    };
    let is_for_groups = |product: &Product| product.sum == main && suits_groups(target, product);
    match target.unit {
        MatrixUnit::Vectors { bytes, .. } => (bytes / main.ty.size().max(4)).max(4),
        // Such a runtime vectorises the loops of one thread, and is slow at barriers.
        _ if target.kind == DeviceKind::Cpu => 1,
        _ if products(body).iter().any(is_for_groups) => {
            GROUP_THREADS * main.shape[0].div_ceil(GROUP_ROWS).min(2)
        }
        _ => (main.elements() / ELEMENTS_PER_THREAD)
            .next_power_of_two()
            .clamp(64, 256),
    }
}

pub fn layout(body: &[Stmt], survey: &Survey, target: TileTarget, threads: usize) -> Layout {
    let Some(main) = main_tile(body) else {
        return Layout::default();
    };
    let (products, bits) = (products(body), threads.ilog2());
    let for_tensor_cores = (products.iter())
        .filter(|product| Method::may_use_warps(target, threads, product))
        .max_by_key(|product| product.sum.elements());
    let mut layout = Layout::default();
    if let Some(product) = for_tensor_cores {
        // A left operand that threads hold is then already where the tensor cores take it.
        let keeps_rows = suits_groups(target, product)
            || (products
                .iter()
                .any(|other| !survey.sources.contains_key(&other.operands[0]))
                && product.sum.shape[0] >= 16 << (bits - LANE_BITS));
        let [down, _] = match keeps_rows {
            true => [bits - LANE_BITS, 0],
            false => share_bits(bits - LANE_BITS, product.sum.shape),
        };
        let (slot, lane) = (Bit::Slot, Bit::Thread);
        layout.0 = [
            vec![lane(2), lane(3), lane(4), slot],
            vec![slot, lane(0), lane(1), slot],
        ];
        layout.add_threads(0, LANE_BITS..LANE_BITS + down);
        layout.add_threads(1, LANE_BITS + down..bits);
    } else if target.kind == DeviceKind::Cpu {
        let across = bits_for(main.shape[1]).min(bits);
        layout.add_threads(1, 0..across);
        layout.add_threads(0, across..bits);
    } else if let Some(product) = products.iter().find(|product| product.sum == main) {
        let [down, across] = share_bits(bits, main.shape);
        for (side, given) in [down, across].into_iter().enumerate() {
            let operand = product.operands[side];
            let source = survey.sources.get(&operand);
            let lines = source.map_or(1, |source| likely_lines(&source.patch, operand.ty));
            let each = main.shape[side].div_ceil(1 << given).next_power_of_two();
            match target.unit {
                // The operands of cooperative matrices are written in whole words.
                MatrixUnit::Cooperative(_) if side == 1 => layout.add_run(side, 4),
                // One access then reads what a thread needs of a line.
                _ if lines == side => layout.add_run(side, each.min(PACK_BYTES / main.ty.size())),
                _ => {}
            }
        }
        // A warp is four rows of eight threads, so that it reads little of each operand.
        let (first_across, first_down) = (across.min(3), down.min(2));
        let rest = first_across + first_down;
        layout.add_threads(1, 0..first_across);
        layout.add_threads(0, first_across..rest);
        layout.add_threads(1, rest..rest + across - first_across);
        layout.add_threads(0, rest + across - first_across..bits);
    } else {
        let each = (main.elements() / threads).next_power_of_two();
        let run = run_within(main.ty, main.shape[1], each);
        layout = Layout::for_moving(threads, main.shape, 1, run);
    }
    layout
}

//! What the portable executor keeps of a kernel between launches.

use super::History;
use crate::Executor;
use crate::host::kernel::Code;
use crate::host::spec::Tiles;
use crate::passes::Prepared;
use crate::stage::BlockShape;
use std::sync::Arc;

/// A kernel for one shape of block. Its IR is only analysed.
pub struct Variant {
    pub prepared: Arc<Prepared>,
    pub(super) history: History,
}

impl Variant {
    pub fn new(prepared: Arc<Prepared>) -> Self {
        Self {
            prepared,
            history: History::default(),
        }
    }
}

/// The blocks that the portable executor gives a launch.
pub fn shape(code: &Code, tiles: &Tiles, executor: Executor) -> BlockShape {
    let (threads, frame) = if tiles.by_frames {
        (vec![1; code.rank], (code.frame)())
    } else {
        (tiles.frame.clone(), Some(tiles.frame.clone()))
    };
    BlockShape {
        threads,
        frame,
        by_frames: tiles.by_frames,
        executor,
    }
}

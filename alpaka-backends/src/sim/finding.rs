//! What ends a launch early, and how the user is told.

use super::code::Kernel;
use super::variation::BlockOrder;
use alpaka_ir::kernel::coordinates;
use alpaka_ir::{ApiKind, Error, Fault, Site};

/// A thread of a launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Who {
    /// How many blocks ran before its own.
    pub turn: u32,
    pub thread: u16,
}

pub struct Finding {
    pub thread: u16,
    /// Without one, the mistake is the compiler's.
    pub site: Option<Site>,
    pub other_site: Option<Site>,
    pub message: String,
}

impl Finding {
    pub fn new(thread: u16, site: Option<Site>, message: String) -> Box<Self> {
        Box::new(Self {
            thread,
            site,
            other_site: None,
            message,
        })
    }

    pub fn with_other(mut self: Box<Self>, site: Option<Site>) -> Box<Self> {
        self.other_site = site;
        self
    }
}

/// Gives threads and blocks the indices that the user knows them by.
pub struct Atlas<'a> {
    pub kernel: &'a Kernel,
    /// Along x, y and z.
    pub grid: [u32; 3],
    /// The same blocks, in the dimensions of the launch.
    pub extents: Vec<usize>,
    pub order: BlockOrder,
}

impl Atlas<'_> {
    /// A block's position along x, y and z.
    pub fn axes(&self, turn: u64) -> [u32; 3] {
        let (linear, [x, y, _]) = (self.order.nth(turn), self.grid.map(u64::from));
        [linear % x, linear / x % y, linear / x / y].map(|index| index as u32)
    }

    fn indices(&self, Who { turn, thread }: Who) -> [Vec<usize>; 2] {
        [
            coordinates(self.order.nth(turn.into()) as usize, self.extents.clone()),
            coordinates(thread.into(), self.kernel.block.clone()),
        ]
    }

    pub fn name(&self, who: Who) -> String {
        let [block, thread] = self.indices(who);
        format!("block {block:?}, thread {thread:?}")
    }

    pub fn error(
        &self,
        turn: u32,
        Finding {
            thread,
            site,
            other_site,
            message,
        }: Finding,
    ) -> Error {
        let kernel = &self.kernel.name;
        let Some(site) = site else {
            let block = self.axes(turn.into());
            let reason =
                format!("in kernel `{kernel}`, block {block:?}: thread {thread}: {message}");
            return Error::driver(ApiKind::Sim, "launch", reason);
        };
        let mut fault = Fault::new(kernel, site, message, self.indices(Who { turn, thread }));
        fault.other_location = other_site;
        Error::Fault(fault.into())
    }
}

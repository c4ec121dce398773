//! The workaround for [`Quirk::ConfusesGridSizes`](super::quirks::Quirk::ConfusesGridSizes).
//!
//! PoCL compiles a kernel once for small grids and once for large ones. It counts the launches that use each, but
//! takes a finished launch off the count of whichever it finds first. So the two kinds must take turns.

use super::events::Command;
use super::stream::Queue;
use alpaka_ir::Result;

/// The threads along one axis from which a grid is large.
const LARGE: usize = 65_535;

struct Launch {
    /// The address of its queue.
    queue: usize,
    is_large: bool,
    command: Command,
}

/// One kernel's latest launch of each kind on each queue, until it has ended.
#[derive(Default)]
pub struct GridSizes(Vec<Launch>);

impl GridSizes {
    /// Runs `launch` after the launches of the other kind. `threads` is the most along an axis.
    pub fn in_turn(
        &mut self,
        queue: &mut Queue,
        threads: usize,
        launch: impl FnOnce(&mut Queue) -> Result<()>,
    ) -> Result<()> {
        let (address, is_large) = (queue.raw().addr(), threads >= LARGE);
        self.0.retain(|earlier| earlier.command.outcome().is_none());
        for earlier in &self.0 {
            if earlier.is_large != is_large && earlier.queue != address {
                queue.wait_for_command(&earlier.command)?;
            }
        }
        launch(queue)?;
        self.0
            .retain(|earlier| (earlier.queue, earlier.is_large) != (address, is_large));
        let latest = queue.latest_command().transpose()?;
        self.0.extend(latest.map(|command| Launch {
            queue: address,
            is_large,
            command,
        }));
        Ok(())
    }
}

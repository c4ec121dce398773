//! The shape of a launch.

use super::kernel::Code;
use super::volume;
use crate::lang::Extents;
use crate::stage::BlockShape;
use crate::{Error, Properties, Result};

/// The work of a launch, as frames: tiles of equal extent.
///
/// It is an offer. The back end picks the blocks and the threads, and always picks a valid shape.
/// A launch with no frames does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameSpec<const D: usize>(Tiling<[usize; D]>);

/// Exactly these blocks and threads. If the device cannot run them, that is an error.
///
/// The frames are then the blocks. A launch with no blocks does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadSpec<const D: usize> {
    blocks: [usize; D],
    threads: [usize; D],
}

/// A [`FrameSpec`] or a [`ThreadSpec`].
///
/// It is sealed: no other crate can implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no spec for a launch in {D} dimensions",
    note = "the kernel's `Acc<{D}>` needs a `FrameSpec<{D}>` or a `ThreadSpec<{D}>`"
)]
pub trait Spec<const D: usize>: Copy {
    /// What it asks for.
    #[doc(hidden)]
    fn __tiling(self) -> Tiling<[usize; D]>;
}

/// A spec of either kind, whose extents are `E`s. With slices for those, the library is compiled once for all ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tiling<E> {
    Over {
        extents: E,
        cpu_lanes: Option<usize>,
    },
    Frames {
        frames: E,
        frame: E,
        cpu_lanes: Option<usize>,
    },
    Threads {
        blocks: E,
        threads: E,
    },
}

/// The frames of a launch.
pub struct Tiles {
    pub frames: Vec<usize>,
    pub frame: Vec<usize>,
    /// Whether the back end picks the threads. If not, they are the frame's elements.
    pub by_frames: bool,
}

impl Tiles {
    /// Refuses a thread spec whose blocks are too large for the device.
    pub(super) fn check_block(&self, code: &Code, properties: &Properties) -> Result<()> {
        let most = properties.max_threads_per_block;
        if self.by_frames || volume(&self.frame).is_some_and(|threads| threads <= most) {
            return Ok(());
        }
        Err(refusal(
            code,
            format!(
                "a block of {:?} threads is too large; {} takes at most {most}",
                self.frame, properties.name
            ),
        ))
    }
}

impl<const D: usize> FrameSpec<D> {
    /// Covers `extents` with frames that the device chooses, or that `#[kernel(frame = ..)]` fixes.
    pub fn over(extents: impl Extents<D>) -> Self {
        Self(Tiling::Over {
            extents: extents.to_array(),
            cpu_lanes: None,
        })
    }

    /// Covers `extents` with frames of the extent `frame`, rounding up.
    pub fn tiled(extents: impl Extents<D>, frame: impl Extents<D>) -> Self {
        let (extents, frame) = (extents.to_array(), frame.to_array());
        Self::new(
            std::array::from_fn::<_, D, _>(|d| extents[d].div_ceil(frame[d].max(1))),
            frame,
        )
    }

    /// So many frames, of the extent `frame`.
    pub fn new(frames: impl Extents<D>, frame: impl Extents<D>) -> Self {
        Self(Tiling::Frames {
            frames: frames.to_array(),
            frame: frame.to_array(),
            cpu_lanes: None,
        })
    }

    /// The extent of its frames, unless it leaves that to the device, as [`over`](Self::over) does.
    pub fn frame(&self) -> Option<[usize; D]> {
        match self.0 {
            Tiling::Frames { frame, .. } => Some(frame),
            Tiling::Over { .. } | Tiling::Threads { .. } => None,
        }
    }

    /// Gives the CPU's blocks at most so many threads, which are its vector lanes.
    ///
    /// The CPU takes 1, or a power of two from 4 to 64. Without this it picks them from the kernel.
    /// OpenCL on a CPU may follow a 1 too. Other devices ignore it.
    pub fn with_cpu_lanes(mut self, lanes: usize) -> Self {
        if let Tiling::Over { cpu_lanes, .. } | Tiling::Frames { cpu_lanes, .. } = &mut self.0 {
            *cpu_lanes = Some(lanes);
        }
        self
    }

    /// What [`with_cpu_lanes`](Self::with_cpu_lanes) has set.
    pub fn cpu_lanes(&self) -> Option<usize> {
        self.0.borrowed().cpu_lanes()
    }
}

impl<const D: usize> ThreadSpec<D> {
    /// So many blocks, each of so many threads.
    pub fn new(blocks: impl Extents<D>, threads: impl Extents<D>) -> Self {
        Self {
            blocks: blocks.to_array(),
            threads: threads.to_array(),
        }
    }

    /// Those of the grid, and those of a block.
    pub(super) fn extents(self) -> ([usize; D], [usize; D]) {
        (self.blocks, self.threads)
    }
}

impl<const D: usize> Spec<D> for FrameSpec<D> {
    fn __tiling(self) -> Tiling<[usize; D]> {
        self.0
    }
}

impl<const D: usize> Spec<D> for ThreadSpec<D> {
    fn __tiling(self) -> Tiling<[usize; D]> {
        Tiling::Threads {
            blocks: self.blocks,
            threads: self.threads,
        }
    }
}

impl<E: AsRef<[usize]>> Tiling<E> {
    pub(super) fn map<'a, F>(&'a self, change: impl Fn(&'a [usize]) -> F) -> Tiling<F> {
        let change = |extents: &'a E| change(extents.as_ref());
        match *self {
            Self::Over {
                ref extents,
                cpu_lanes,
            } => Tiling::Over {
                extents: change(extents),
                cpu_lanes,
            },
            Self::Frames {
                ref frames,
                ref frame,
                cpu_lanes,
            } => Tiling::Frames {
                frames: change(frames),
                frame: change(frame),
                cpu_lanes,
            },
            Self::Threads {
                ref blocks,
                ref threads,
            } => Tiling::Threads {
                blocks: change(blocks),
                threads: change(threads),
            },
        }
    }

    pub(super) fn borrowed(&self) -> Tiling<&[usize]> {
        self.map(|extents| extents)
    }
}

impl Tiling<&[usize]> {
    pub(super) fn cpu_lanes(self) -> Option<usize> {
        match self {
            Self::Over { cpu_lanes, .. } | Self::Frames { cpu_lanes, .. } => cpu_lanes,
            Self::Threads { .. } => None,
        }
    }

    /// The frames, whose extent comes from `choose` where nothing fixes it.
    pub(super) fn resolve(
        self,
        code: &Code,
        choose: impl Fn(&[usize]) -> Vec<usize>,
    ) -> Result<Tiles> {
        match self {
            Self::Over { extents, .. } => Tiles::over(code, extents, &choose),
            Self::Frames { frames, frame, .. } => Tiles::new(code, frames, frame, true),
            Self::Threads { blocks, threads } => Tiles::new(code, blocks, threads, false),
        }
    }
}

impl Tiles {
    fn over(
        code: &Code,
        extents: &[usize],
        choose: &dyn Fn(&[usize]) -> Vec<usize>,
    ) -> Result<Self> {
        let frame = (code.frame)().unwrap_or_else(|| choose(extents));
        let frames =
            (extents.iter().zip(&frame)).map(|(extent, &frame)| extent.div_ceil(frame.max(1)));
        Self::new(code, &Vec::from_iter(frames), &frame, true)
    }

    fn new(code: &Code, frames: &[usize], frame: &[usize], by_frames: bool) -> Result<Self> {
        if let Some(fixed) = (code.frame)().filter(|fixed| *fixed != frame) {
            return Err(refusal(
                code,
                format!(
                    "it is written for frames of {fixed:?}, and the spec has {frame:?}; use `FrameSpec::over`"
                ),
            ));
        }
        if frame.contains(&0) {
            return Err(refusal(
                code,
                format!("a frame or block of {frame:?} has no elements"),
            ));
        }
        let overflows = frames
            .iter()
            .zip(frame)
            .any(|(frames, &frame)| frames.checked_mul(frame).is_none());
        if overflows || volume(frames).is_none_or(|count| count > BlockShape::MOST_FRAMES) {
            return Err(refusal(
                code,
                format!(
                    "{frames:?} frames of {frame:?} are too many; the limits are 2^48 frames, and 2^64 indices in a dimension"
                ),
            ));
        }
        Ok(Self {
            frames: frames.into(),
            frame: frame.into(),
            by_frames,
        })
    }
}

/// The error for a spec that cannot be launched.
pub(super) fn refusal(code: &Code, reason: String) -> Error {
    Error::Invalid(format!("cannot launch `{}`: {reason}", code.name))
}

//! The shape of a launch.

use super::kernel::Code;
use super::volume;
use crate::lang::Extents;
use crate::passes::BlockShape;
use crate::{Error, Result};

/// The work of a launch, as frames: tiles of equal extent.
///
/// It is an offer. The back end picks the blocks and the threads, and always picks a valid shape.
/// A launch with no frames does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameSpec<const D: usize>(Tiling<D>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tiling<const D: usize> {
    Over([usize; D]),
    Exact {
        frames: [usize; D],
        frame: [usize; D],
    },
}

impl<const D: usize> FrameSpec<D> {
    /// Covers `extents` with frames that the device chooses, or that `#[kernel(frame = ..)]` fixes.
    pub fn over(extents: impl Extents<D>) -> Self {
        Self(Tiling::Over(extents.to_array()))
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
        Self(Tiling::Exact {
            frames: frames.to_array(),
            frame: frame.to_array(),
        })
    }

    /// The number of frames and their extent, which comes from `choose` where nothing fixes it.
    pub(super) fn resolve(
        self,
        code: &Code,
        choose: impl FnOnce(&[usize]) -> Vec<usize>,
    ) -> Result<(Vec<usize>, Vec<usize>)> {
        let fixed = (code.frame)();
        let (frames, frame): (Vec<_>, _) = match self.0 {
            Tiling::Over(extents) => {
                let frame = fixed.clone().unwrap_or_else(|| choose(&extents));
                (
                    extents
                        .iter()
                        .zip(&frame)
                        .map(|(extent, &frame)| extent.div_ceil(frame.max(1)))
                        .collect(),
                    frame,
                )
            }
            Tiling::Exact { frames, frame } => (frames.into(), frame.into()),
        };
        let refuse = |reason: String| {
            Err(Error::Invalid(format!(
                "cannot launch `{}`: {reason}",
                code.name
            )))
        };
        if let Some(fixed) = fixed.filter(|fixed| *fixed != frame) {
            return refuse(format!(
                "it is written for frames of {fixed:?}, and the spec has {frame:?}; use `FrameSpec::over`"
            ));
        }
        if frame.contains(&0) {
            return refuse(format!("a frame of {frame:?} has no elements"));
        }
        let overflows = frames
            .iter()
            .zip(&frame)
            .any(|(frames, &frame)| frames.checked_mul(frame).is_none());
        if overflows || volume(&frames).is_none_or(|count| count > BlockShape::MOST_FRAMES) {
            return refuse(format!(
                "{frames:?} frames of {frame:?} are too many; the limits are 2^48 frames, and 2^64 indices in a dimension"
            ));
        }
        Ok((frames, frame))
    }
}

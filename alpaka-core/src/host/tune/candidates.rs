//! The frames that the tuner tries.

/// The volumes of frames, and their extents in the last dimension.
pub struct Choices {
    volumes: &'static [usize],
    widths: &'static [usize],
}

/// From a few cache lines to the size of a core's cache. Trying one needs no compile.
pub const NATIVE: Choices = Choices {
    volumes: &[1 << 8, 1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18],
    widths: &[64, 1024, usize::MAX],
};

/// The lanes on the CPU. Each takes a compile.
pub const LANES: [usize; 6] = [1, 4, 8, 16, 32, 64];

/// From a block of two warps to several packs for each thread of a full one.
pub const COMPILED: Choices = Choices {
    volumes: &[64, 128, 256, 512, 1024, 2048, 4096],
    widths: &[32, 128, 512],
};

impl Choices {
    /// The frames for `extents`, each once.
    pub fn frames<const D: usize>(&self, extents: [usize; D]) -> Vec<[usize; D]> {
        let shapes = |&volume| self.widths.iter().map(move |&width| (volume, width));
        let mut frames: Vec<_> = (self.volumes.iter().flat_map(shapes))
            .map(|(volume, width)| grow(extents, volume, width))
            .collect();
        frames.sort_unstable();
        frames.dedup();
        frames
    }
}

/// Doubles a frame until it has `volume` elements or covers the extents: the last dimension up to
/// `width`, then the shortest of the others, and the last again once they are covered.
fn grow<const D: usize>(extents: [usize; D], volume: usize, width: usize) -> [usize; D] {
    let mut frame = [1; D];
    for _ in 0..volume.ilog2() {
        let open = (0..D).rev().filter(|&d| frame[d] < extents[d]);
        let next = open.min_by_key(|&d| match d + 1 == D {
            true if frame[d] < width => 0,
            true => usize::MAX,
            false => frame[d],
        });
        next.into_iter().for_each(|d| frame[d] *= 2);
    }
    frame
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_as_wide_as_asked_and_no_larger_than_needed() {
        assert_eq!(grow([512; 3], 256, 32), [2, 4, 32]);
        assert_eq!(grow([2, 4096], 256, 32), [2, 128]);
        assert_eq!(grow([4096, 3], 256, 32), [64, 4]);
        assert_eq!(COMPILED.frames([200]), [[64], [128], [256]]);
        assert_eq!(COMPILED.frames([usize::MAX; 2]).len(), 19);
    }
}

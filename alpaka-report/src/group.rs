//! The groups of workloads. Each has a mean of its own.

/// A workload's name tells its group, so a stored file needs no field for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// The first word of its workloads' names. Those of the suite go without it.
    pub name: &'static str,
    /// What a mean calls one of its kernels.
    pub(crate) noun: &'static str,
}

impl Group {
    /// The workloads that are in no other group.
    pub const SUITE: Self = Self::new("suite", "kernel");

    /// In the order in which they are shown.
    pub const ALL: &[Self] = &[
        Self::new("apps", "app"),
        Self::new("unseen", "unseen kernel"),
        Self::SUITE,
    ];

    const fn new(name: &'static str, noun: &'static str) -> Self {
        Self { name, noun }
    }

    /// The group of the workload with this name.
    pub fn of(workload: &str) -> Self {
        let first = workload.split_once('-').map(|(first, _)| first);
        let named = Self::ALL.iter().find(|group| Some(group.name) == first);
        *named.unwrap_or(&Self::SUITE)
    }

    /// Whether its mean counts a workload.
    pub(crate) fn counts(self, workload: &str) -> bool {
        is_kernel(workload) && Self::of(workload) == self
    }
}

/// Whether a workload times a kernel. The others time the driver and the bus, and would sway a mean.
pub fn is_kernel(workload: &str) -> bool {
    !["upload", "download", "launch-queued", "launch-awaited"].contains(&workload)
}

impl serde::Serialize for Group {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

//! Which work uses which part of a buffer, and which parts are spoiled.

use super::region::Region;
use crate::host::schedule::{Blame, Task};
use crate::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// What work does to a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    /// May read it, and may write it.
    Update,
    /// May write it, and does not read it.
    Write,
    /// Writes all of it, and does not read it.
    Overwrite,
}

impl Touch {
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Update)
    }

    pub fn writes(self) -> bool {
        self != Self::Read
    }
}

/// Names a replay that is being put together. Its launches have given their borrows back and are not
/// yet queued, so in between their buffers refuse whatever those borrows would have ruled out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Claim(u64);

impl Claim {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

struct Entry<T> {
    region: Region,
    writes: bool,
    by: T,
}

#[derive(Default)]
pub struct Tracker {
    /// Those of the buffer, less the last.
    strides: Vec<usize>,
    /// Unretired work, less what a later entry is sure to come after.
    uses: Vec<Entry<Arc<Task>>>,
    claims: Vec<Entry<Claim>>,
    spoiled: Vec<(Region, Blame)>,
    /// Whether work has had to wait for that of another lane.
    is_contended: bool,
    /// Whether the memory has gone back to its owner.
    is_revoked: bool,
    /// Whether only claims keep it from the pool.
    is_abandoned: bool,
}

impl Tracker {
    /// For memory whose last owner's tasks are `pending`.
    pub fn new(strides: &[usize], whole: Region, pending: Vec<Arc<Task>>) -> Self {
        let uses = pending.into_iter().map(|by| Entry {
            region: whole,
            writes: true,
            by,
        });
        Self {
            strides: strides[..strides.len() - 1].into(),
            uses: uses.collect(),
            ..Self::default()
        }
    }

    fn races<T>(&self, entry: &Entry<T>, region: Region, writes: bool) -> bool {
        (writes || entry.writes) && entry.region.overlaps(region, &self.strides)
    }

    /// Adds the tasks that a use must come after.
    pub fn conflicts(
        &self,
        region: Region,
        writes: bool,
        own: Option<Claim>,
        after: &mut Vec<Arc<Task>>,
    ) -> Result<()> {
        if self
            .claims
            .iter()
            .any(|claim| Some(claim.by) != own && self.races(claim, region, writes))
        {
            return Err(Error::Invalid("a buffer is in a replay that is still being put together; use it after `Queue::replay` returns".into()));
        }
        let racing = self
            .uses
            .iter()
            .filter(|entry| !entry.by.is_retired() && self.races(entry, region, writes));
        after.extend(racing.map(|entry| entry.by.clone()));
        Ok(())
    }

    /// Notes a task that comes after its conflicts, and says whether other lanes tend to wait for such.
    pub fn note(&mut self, region: Region, writes: bool, task: &Arc<Task>) -> Result<bool> {
        if self.is_revoked {
            return Err(Error::Invalid("a replay uses memory that went back to its owner while the replay was put together".into()));
        }
        if !region.is_empty() {
            self.is_contended |= self
                .uses
                .iter()
                .any(|entry| !entry.by.shares_lane(task) && self.races(entry, region, writes));
            self.uses.retain(|entry| {
                let is_followed = writes || !entry.writes && entry.by.shares_lane(task);
                !(entry.by.is_retired()
                    || is_followed && region.contains(entry.region, &self.strides))
            });
            self.uses.push(Entry {
                region,
                writes,
                by: task.clone(),
            });
        }
        Ok(self.is_contended)
    }

    pub fn claim(&mut self, region: Region, writes: bool, by: Claim) -> Result<()> {
        self.conflicts(region, writes, Some(by), &mut Vec::new())?;
        self.claims.push(Entry { region, writes, by });
        Ok(())
    }

    /// Gives the pending work if this frees the memory for another buffer.
    pub fn release(&mut self, claim: Claim) -> Option<Vec<Arc<Task>>> {
        self.claims.retain(|entry| entry.by != claim);
        (self.claims.is_empty() && std::mem::take(&mut self.is_abandoned)).then(|| self.pending())
    }

    /// The same, for the drop of its buffer. A replay that is being put together will yet use it.
    pub fn abandon(&mut self) -> Option<Vec<Arc<Task>>> {
        self.is_abandoned = !self.claims.is_empty();
        (!self.is_abandoned).then(|| self.pending())
    }

    pub fn contains(&self, outer: Region, inner: Region) -> bool {
        outer.contains(inner, &self.strides)
    }

    pub fn revoke(&mut self) {
        self.is_revoked = true;
    }

    pub fn pending(&self) -> Vec<Arc<Task>> {
        self.uses
            .iter()
            .filter(|entry| !entry.by.is_retired())
            .map(|entry| entry.by.clone())
            .collect()
    }

    pub fn spoiled(&self, region: Region) -> Option<Blame> {
        let (_, blame) = self
            .spoiled
            .iter()
            .find(|(spoiled, _)| spoiled.overlaps(region, &self.strides))?;
        Some(Blame {
            is_spoiled: true,
            ..blame.clone()
        })
    }

    /// Takes in how a use ended.
    ///
    /// Nobody knows whether a kernel that only writes has written everything. It counts as having done
    /// so once the user has been told of the failure, and so has chosen to run it.
    pub fn settle(&mut self, region: Region, touch: Touch, blame: Option<&Blame>) {
        let mends = |old: &Blame| match touch {
            Touch::Read => false,
            Touch::Update => blame.is_some(),
            Touch::Write => blame.is_some() || old.is_seen(),
            Touch::Overwrite => true,
        };
        for (spoiled, old) in std::mem::take(&mut self.spoiled) {
            let rest = if mends(&old) {
                spoiled.without(region, &self.strides)
            } else {
                vec![spoiled]
            };
            self.spoiled
                .extend(rest.into_iter().map(|rest| (rest, old.clone())));
        }
        if let Some(blame) = blame.filter(|_| touch.writes() && !region.is_empty()) {
            self.spoiled.push((region, blame.clone()));
        }
    }
}

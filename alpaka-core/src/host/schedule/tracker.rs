//! Which work uses which part of a buffer, and which parts are spoiled.

use super::index::{Index, Ranked, Wanted};
use super::region::{Footprint, Region};
use super::{Cause, QueueId, Task, keep_newest};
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

    /// Whether a replay that touches some bytes in this way need not also note a `later` touch of them.
    /// After a `Write`, a later read sees the replay's own values, so the old ones cannot spoil it.
    pub fn covers(self, later: Self) -> bool {
        self == later || self == Self::Write
    }
}

/// Identifies a replay that is being put together. The borrows of its launches have ended, but the
/// launches are not queued yet. Until they are, the claim refuses what those borrows would have ruled
/// out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Claim(u64);

impl Claim {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A stream runs its tasks in order, so to come after its newest is to come after them all.
impl Ranked for Arc<Task> {
    fn rank(&self) -> (usize, u64) {
        self.place()
    }

    fn is_stale(&self) -> bool {
        self.is_retired()
    }
}

/// The mark that failed work left on a region.
#[derive(Clone)]
struct Mark {
    cause: Cause,
    /// Counts the buffer's marks. Work that reads several fails with the cause of the oldest.
    number: u64,
}

impl Ranked for Mark {
    fn rank(&self) -> (usize, u64) {
        (0, u64::MAX - self.number)
    }
}

/// What one replay does to the buffer.
struct Claimed {
    by: Claim,
    touches: Vec<(Touch, Index<()>)>,
}

#[derive(Default)]
pub struct Tracker {
    /// The buffer's strides, without the last.
    strides: Vec<usize>,
    /// The unretired tasks that use each region. One may be left out if a later entry depends on it.
    readers: Index<Arc<Task>>,
    writers: Index<Arc<Task>>,
    /// The [identity](Task::identity) of the last task that was recorded.
    pub last_user: Option<(QueueId, u64)>,
    claims: Vec<Claimed>,
    /// No two overlap.
    spoiled: Index<Mark>,
    marks_made: u64,
    /// Whether work has had to wait for that of another stream.
    is_contended: bool,
    /// Whether any work has been recorded. The first waits only for the memory's last owner, which says nothing of this buffer.
    has_been_used: bool,
    /// Whether the memory has gone back to its owner.
    is_revoked: bool,
    /// Whether its buffer was dropped, and the memory returns to the pool when the last claim is
    /// released.
    is_abandoned: bool,
}

impl Tracker {
    /// For memory whose last owner's tasks are `pending`.
    pub fn new(strides: &[usize], whole: Region, pending: Vec<Arc<Task>>) -> Self {
        let (strides, mut writers) = (&strides[..strides.len() - 1], Index::default());
        for task in pending {
            writers.insert(whole, task, strides);
        }
        Self {
            strides: strides.into(),
            writers,
            ..Self::default()
        }
    }

    /// Adds tasks that a use must come after: at least the newest of each stream.
    pub fn conflicts(
        &mut self,
        footprint: Footprint,
        writes: bool,
        own: Option<Claim>,
        after: &mut Vec<Arc<Task>>,
    ) -> Result<()> {
        if !self.claims.is_empty() {
            self.respect_claims(footprint, writes, own)?;
        }
        let strides = &self.strides;
        let mut add = |_, task: &Arc<Task>| {
            if !task.is_retired() {
                after.push(task.clone());
            }
            true
        };
        for region in footprint.boxes(strides) {
            self.writers
                .search(region, Wanted::Foremost, strides, &mut add);
            if writes {
                self.readers
                    .search(region, Wanted::Foremost, strides, &mut add);
            }
        }
        Ok(())
    }

    fn respect_claims(
        &mut self,
        footprint: Footprint,
        writes: bool,
        own: Option<Claim>,
    ) -> Result<()> {
        let strides = &self.strides;
        let races = |(touch, regions): &mut (Touch, Index<()>)| {
            (writes || touch.writes())
                && footprint
                    .boxes(strides)
                    .any(|region| regions.has(region, Wanted::Foremost, strides))
        };
        let others = self.claims.iter_mut().filter(|claim| Some(claim.by) != own);
        if others.flat_map(|claim| &mut claim.touches).any(races) {
            return Err(Error::Invalid("a buffer is in a replay that is still being put together; use it after `Queue::replay` returns".into()));
        }
        Ok(())
    }

    /// Records a task's use. Returns whether tasks on this buffer have had to wait across streams, in
    /// which case this one is worth a fence of its own.
    pub fn note(&mut self, footprint: Footprint, writes: bool, task: &Arc<Task>) -> Result<bool> {
        if self.is_revoked {
            return Err(Error::Invalid("a replay uses memory that went back to its owner while the replay was put together".into()));
        }
        let (strides, has_been_used) = (
            &self.strides,
            std::mem::replace(&mut self.has_been_used, true),
        );
        for region in footprint.boxes(strides) {
            let mut is_still_needed = |old: Region, earlier: &Arc<Task>| {
                self.is_contended |= has_been_used && !earlier.shares_stream(task);
                !(earlier.is_retired() || writes && region.contains(old, strides))
            };
            self.writers
                .search(region, Wanted::Foremost, strides, &mut is_still_needed);
            let index = if writes {
                self.readers
                    .search(region, Wanted::Foremost, strides, is_still_needed);
                &mut self.writers
            } else {
                &mut self.readers
            };
            index.tidy(|old, earlier| earlier.shares_stream(task) && region.contains(old, strides));
            index.insert(region, task.clone(), strides);
        }
        Ok(self.is_contended)
    }

    /// Adds to a claim, and says whether that was needed: it was not if the claim [covers](Touch::covers) it.
    pub fn claim(&mut self, footprint: Footprint, touch: Touch, by: Claim) -> Result<bool> {
        self.respect_claims(footprint, touch.writes(), Some(by))?;
        let (strides, known) = (
            &self.strides,
            self.claims.iter().position(|claim| claim.by == by),
        );
        let touches = &mut match known {
            Some(place) => &mut self.claims[place],
            None => self.claims.push_mut(Claimed {
                by,
                touches: Vec::new(),
            }),
        }
        .touches;
        let mut is_new = known.is_none();
        for region in footprint.boxes(strides) {
            let is_covered = touches.iter_mut().any(|(earlier, regions)| {
                earlier.covers(touch) && regions.has(region, Wanted::Containing, strides)
            });
            if !is_covered {
                let (_, regions) = match touches.iter().position(|(earlier, _)| *earlier == touch) {
                    Some(place) => &mut touches[place],
                    None => touches.push_mut((touch, Index::default())),
                };
                regions.insert(region, (), strides);
                is_new = true;
            }
        }
        Ok(is_new)
    }

    /// Ends a claim. If the memory can now return to the pool, it gives the tasks that still use it.
    pub fn release(&mut self, claim: Claim) -> Option<Vec<Arc<Task>>> {
        self.claims.retain(|entry| entry.by != claim);
        (self.claims.is_empty() && std::mem::take(&mut self.is_abandoned)).then(|| self.pending())
    }

    /// Notes that the buffer was dropped, and gives the same as `release`. While a replay has a claim,
    /// the memory must stay out of the pool.
    pub fn abandon(&mut self) -> Option<Vec<Arc<Task>>> {
        self.is_abandoned = !self.claims.is_empty();
        (!self.is_abandoned).then(|| self.pending())
    }

    pub fn revoke(&mut self) {
        self.is_revoked = true;
    }

    /// The newest unretired task of each stream.
    pub fn pending(&self) -> Vec<Arc<Task>> {
        let mut pending = Vec::new();
        for index in [&self.readers, &self.writers] {
            index.for_each(|task| {
                if !task.is_retired() {
                    pending.push(task.clone());
                }
            });
        }
        keep_newest(&mut pending);
        pending
    }

    pub fn has_spoiled(&self) -> bool {
        !self.spoiled.is_empty()
    }

    pub fn spoiled(&mut self, footprint: Footprint) -> Option<Cause> {
        if self.spoiled.is_empty() {
            return None;
        }
        let (strides, mut oldest) = (&self.strides, None::<Mark>);
        for region in footprint.boxes(strides) {
            self.spoiled
                .search(region, Wanted::Foremost, strides, |_, mark| {
                    if oldest
                        .as_ref()
                        .is_none_or(|oldest| mark.number < oldest.number)
                    {
                        oldest = Some(mark.clone());
                    }
                    true
                });
        }
        Some(Cause {
            is_spoiled: true,
            ..oldest?.cause
        })
    }

    /// Marks the region as spoiled if the work failed, and else removes the marks that the work has
    /// mended.
    ///
    /// Nobody knows whether a kernel that only writes has written every element. It counts as having
    /// done so only if the user has seen the old failure, and so has run the kernel knowingly.
    pub fn settle(&mut self, footprint: Footprint, touch: Touch, cause: Option<&Cause>) {
        if touch == Touch::Read
            || cause.is_none() && (touch == Touch::Update || self.spoiled.is_empty())
        {
            return;
        }
        let mends = |old: &Cause| cause.is_some() || touch == Touch::Overwrite || old.is_seen();
        let strides = &self.strides;
        for region in footprint.boxes(strides) {
            let mut marks = Vec::new();
            self.spoiled
                .search(region, Wanted::All, strides, |spoiled, mark| {
                    let is_mended = mends(&mark.cause);
                    if is_mended {
                        let rest = spoiled.without(region, strides);
                        marks.extend(rest.into_iter().map(|rest| (rest, mark.clone())));
                    }
                    !is_mended
                });
            if let Some(cause) = cause.cloned() {
                marks.push((
                    region,
                    Mark {
                        cause,
                        number: self.marks_made,
                    },
                ));
                self.marks_made += 1;
            }
            for (region, mark) in marks {
                self.spoiled.insert(region, mark, strides);
            }
        }
    }
}

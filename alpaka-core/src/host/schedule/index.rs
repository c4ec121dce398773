//! Finds, among many regions of one buffer, those that meet a given one.
//!
//! The latest few entries are a plain list, which is all that most buffers ever need. The others are in
//! trees of bounding boxes, whose sizes at least halve from one to the next, so there are O(log n). A
//! new tree that breaks this rule merges with the one before it, into a single unsorted leaf. A leaf is
//! split only when a search has had to read it, so work that goes through a buffer in order sorts nothing.

use super::region::Region;
use std::collections::{BTreeMap, BTreeSet};

/// The most entries that are worth reading one by one.
const LEAF: usize = 16;

/// A leaf with no more groups than this is split by group, and one with more by place.
const MOST_GROUPS: usize = 64;

/// What an index holds for each region.
pub trait Ranked {
    /// Its group, and its rank in that. See [`Wanted::Foremost`].
    fn rank(&self) -> (usize, u64);

    /// Whether the index may forget it.
    fn is_stale(&self) -> bool {
        false
    }
}

impl Ranked for () {
    fn rank(&self) -> (usize, u64) {
        (0, 0)
    }
}

/// The entries that a search must show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// All that overlap the region.
    All,
    /// Of those, one of the highest rank in each group. It may show others of them too.
    Foremost,
    /// As `Foremost`, among those that contain the region.
    Containing,
}

impl Wanted {
    #[inline]
    fn matches(self, region: Region, sought: Region, strides: &[usize]) -> bool {
        #[cfg(test)]
        tests::COMPARISONS.set(tests::COMPARISONS.get() + 1);
        match self {
            Self::All | Self::Foremost => region.overlaps(sought, strides),
            Self::Containing => region.contains(sought, strides),
        }
    }
}

type Entry<T> = (Region, T);

/// Each method takes the buffer's strides, as those of [`Region`] do.
pub struct Index<T> {
    latest: Vec<Entry<T>>,
    /// The oldest and largest first.
    trees: Vec<Tree<T>>,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self {
            latest: Vec::new(),
            trees: Vec::new(),
        }
    }
}

impl<T: Ranked> Index<T> {
    #[inline]
    pub fn insert(&mut self, region: Region, value: T, strides: &[usize]) {
        if self.latest.len() == LEAF {
            self.plant(strides);
        }
        self.latest.push((region, value));
    }

    /// Makes a tree of the latest entries, and of the trees that are not much larger.
    #[cold]
    fn plant(&mut self, strides: &[usize]) {
        let mut entries = std::mem::take(&mut self.latest);
        let mut summary = Summary::of(&entries, strides);
        while let Some(tree) = self
            .trees
            .pop_if(|tree| tree.summary.len < 2 * entries.len())
        {
            summary = summary.join(tree.summary, strides);
            tree.move_into(&mut entries);
        }
        entries.retain(|(_, value)| !value.is_stale());
        if entries.len() == summary.len {
            let node = Node::Leaf(entries);
            self.trees.push(Tree { summary, node });
        } else if !entries.is_empty() {
            self.trees.push(Tree::leaf(entries, strides));
        }
    }

    /// Removes what is stale or `is_needless` among the latest entries, which keeps a loop's index small.
    pub fn tidy(&mut self, is_needless: impl Fn(Region, &T) -> bool) {
        self.latest
            .retain(|(region, value)| !(value.is_stale() || is_needless(*region, value)));
    }

    pub fn is_empty(&self) -> bool {
        self.latest.is_empty() && self.trees.is_empty()
    }

    /// Shows entries to `keeps`, each at most once, and removes those that it does not keep.
    #[inline(always)]
    pub fn search(
        &mut self,
        region: Region,
        wanted: Wanted,
        strides: &[usize],
        mut keeps: impl FnMut(Region, &T) -> bool,
    ) {
        // Each launch searches several indices, which mostly have one entry or none.
        if !self.trees.is_empty() {
            self.search_all(region, wanted, strides, keeps);
        } else if !self.latest.is_empty() {
            self.latest.retain(|(own, value)| {
                !wanted.matches(*own, region, strides) || keeps(*own, value)
            });
        }
    }

    #[inline(never)]
    fn search_all(
        &mut self,
        region: Region,
        wanted: Wanted,
        strides: &[usize],
        keeps: impl FnMut(Region, &T) -> bool,
    ) {
        let mut search = Search {
            region,
            wanted,
            strides,
            keeps,
            shown: (wanted != Wanted::All).then(BTreeMap::new),
        };
        search.read(&mut self.latest);
        for place in (0..self.trees.len()).rev() {
            search.descend(&mut self.trees[place]);
            if self.trees[place].summary.len == 0 {
                self.trees.remove(place);
            }
        }
    }

    /// Whether a search would show anything.
    pub fn has(&mut self, region: Region, wanted: Wanted, strides: &[usize]) -> bool {
        let mut is_found = false;
        self.search(region, wanted, strides, |_, _| {
            is_found = true;
            true
        });
        is_found
    }

    pub fn for_each(&self, mut visit: impl FnMut(&T)) {
        self.latest.iter().for_each(|(_, value)| visit(value));
        self.trees.iter().for_each(|tree| tree.for_each(&mut visit));
    }
}

struct Tree<T> {
    summary: Summary,
    node: Node<T>,
}

enum Node<T> {
    Leaf(Vec<Entry<T>>),
    Branch(Box<[Tree<T>; 2]>),
}

/// What tells a search whether to enter a tree.
#[derive(Clone, Copy)]
struct Summary {
    len: usize,
    hull: Region,
    /// That of all the entries, if they share one.
    group: Option<usize>,
    top_rank: u64,
}

impl Summary {
    const EMPTY: Self = Self {
        len: 0,
        hull: Region::EMPTY,
        group: None,
        top_rank: 0,
    };

    fn of<T: Ranked>(entries: &[Entry<T>], strides: &[usize]) -> Self {
        entries.iter().fold(Self::EMPTY, |all, (region, value)| {
            let (group, top_rank) = value.rank();
            let own = Self {
                len: 1,
                hull: *region,
                group: Some(group),
                top_rank,
            };
            all.join(own, strides)
        })
    }

    fn join(self, other: Self, strides: &[usize]) -> Self {
        match (self.len, other.len) {
            (0, _) => other,
            (_, 0) => self,
            _ => Self {
                len: self.len + other.len,
                hull: self.hull.hull(other.hull, strides),
                group: self.group.filter(|_| self.group == other.group),
                top_rank: self.top_rank.max(other.top_rank),
            },
        }
    }
}

impl<T: Ranked> Tree<T> {
    fn leaf(entries: Vec<Entry<T>>, strides: &[usize]) -> Self {
        Self {
            summary: Summary::of(&entries, strides),
            node: Node::Leaf(entries),
        }
    }

    fn branch(halves: [Self; 2], strides: &[usize]) -> Self {
        Self {
            summary: halves[0].summary.join(halves[1].summary, strides),
            node: Node::Branch(halves.into()),
        }
    }

    /// A leaf if the entries are few, and else a branch with two.
    fn split(mut entries: Vec<Entry<T>>, strides: &[usize]) -> Self {
        entries.retain(|(_, value)| !value.is_stale());
        if entries.len() <= LEAF {
            return Self::leaf(entries, strides);
        }
        let upper = match middle_group(&entries) {
            Some(middle) => entries
                .extract_if(.., |(_, value)| value.rank().0 >= middle)
                .collect(),
            None => {
                let (dimension, end) = most_telling_edge(&entries, strides);
                let half = entries.len() / 2;
                entries.select_nth_unstable_by_key(half, |(region, _)| {
                    region.edges(dimension, strides)[end]
                });
                entries.split_off(half)
            }
        };
        entries.shrink_to_fit();
        let halves = [entries, upper].map(|half| Self::leaf(half, strides));
        Self::branch(halves, strides)
    }

    fn move_into(self, all: &mut Vec<Entry<T>>) {
        match self.node {
            Node::Leaf(mut entries) => all.append(&mut entries),
            Node::Branch(halves) => halves.into_iter().for_each(|half| half.move_into(all)),
        }
    }

    fn for_each(&self, visit: &mut impl FnMut(&T)) {
        match &self.node {
            Node::Leaf(entries) => entries.iter().for_each(|(_, value)| visit(value)),
            Node::Branch(halves) => halves.iter().for_each(|half| half.for_each(visit)),
        }
    }
}

/// The group to split at, if there are several and not too many. Only a tree of one group can be skipped for its rank.
fn middle_group<T: Ranked>(entries: &[Entry<T>]) -> Option<usize> {
    let mut groups = BTreeSet::new();
    for (_, value) in entries {
        if groups.insert(value.rank().0) && groups.len() > MOST_GROUPS {
            return None;
        }
    }
    let middle = groups.len() / 2;
    groups.into_iter().nth(middle).filter(|_| middle > 0)
}

/// The dimension, and the end (0 or 1), whose edge varies most for the regions' thickness there. So rows are
/// sorted by row and columns by column, wherever they start and end.
fn most_telling_edge<T>(entries: &[Entry<T>], strides: &[usize]) -> (usize, usize) {
    let spread = |&(dimension, end): &(usize, usize)| {
        let (mut least, mut most, mut thickness) = (usize::MAX, 0, 0.0);
        for (region, _) in entries {
            let edges = region.edges(dimension, strides);
            (least, most) = (least.min(edges[end]), most.max(edges[end]));
            thickness += (edges[1] - edges[0] + 1) as f64;
        }
        (most - least) as f64 / thickness
    };
    let (edge, _) = (0..=strides.len())
        .flat_map(|dimension| [(dimension, 0), (dimension, 1)])
        .map(|edge| (edge, spread(&edge)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .expect("there is a dimension");
    edge
}

struct Search<'a, F> {
    region: Region,
    wanted: Wanted,
    strides: &'a [usize],
    keeps: F,
    /// The highest rank shown so far in each group, if that can save anything.
    shown: Option<BTreeMap<usize, u64>>,
}

impl<F> Search<'_, F> {
    fn matches(&self, region: Region) -> bool {
        self.wanted.matches(region, self.region, self.strides)
    }

    fn is_outranked(&self, summary: Summary) -> bool {
        let shown = || self.shown.as_ref()?.get(&summary.group?);
        shown().is_some_and(|&rank| rank >= summary.top_rank)
    }

    fn read<T: Ranked>(&mut self, entries: &mut Vec<Entry<T>>)
    where
        F: FnMut(Region, &T) -> bool,
    {
        entries.retain(|(region, value)| {
            if !self.matches(*region) {
                return true;
            }
            if let Some(shown) = &mut self.shown {
                let (group, rank) = value.rank();
                let top = shown.entry(group).or_default();
                *top = rank.max(*top);
            }
            (self.keeps)(*region, value)
        });
    }

    fn descend<T: Ranked>(&mut self, tree: &mut Tree<T>)
    where
        F: FnMut(Region, &T) -> bool,
    {
        if !self.matches(tree.summary.hull) || self.is_outranked(tree.summary) {
            return;
        }
        match &mut tree.node {
            Node::Leaf(entries) => {
                self.read(entries);
                if entries.len() > LEAF || entries.len() < tree.summary.len {
                    *tree = Tree::split(std::mem::take(entries), self.strides);
                }
            }
            Node::Branch(halves) => {
                let first = usize::from(halves[1].summary.top_rank > halves[0].summary.top_rank);
                self.descend(&mut halves[first]);
                self.descend(&mut halves[1 - first]);
                let [lower, upper] = [halves[0].summary, halves[1].summary];
                if lower.len + upper.len < tree.summary.len {
                    tree.summary = lower.join(upper, self.strides);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;
    use std::cell::Cell;
    use std::ops::Range;

    thread_local! {
        pub static COMPARISONS: Cell<usize> = const { Cell::new(0) };
    }

    /// A group, and a rank that no other has.
    impl Ranked for (usize, u64) {
        fn rank(&self) -> (usize, u64) {
            *self
        }
    }

    fn part(rows: Range<usize>, columns: Range<usize>, pitch: usize) -> Region {
        let offset = rows.start * pitch + columns.start;
        Region::of(offset, &[rows.len(), columns.len()], &[pitch, 1])
    }

    #[test]
    fn searches_agree_with_a_plain_list() {
        const SIDE: usize = 60;
        for (seed, groups) in [1, 3, 200].into_iter().enumerate() {
            let (mut random, strides) = (Rng::with_seed(seed as u64), &[SIDE][..]);
            let (mut index, mut list) = (Index::default(), Vec::new());
            for rank in 0..1200 {
                let [rows, columns] = [(); 2].map(|()| {
                    let most = random.choice([1, 4, SIDE]).unwrap();
                    let len = random.usize(1..=most);
                    let start = random.usize(..=SIDE - len);
                    start..start + len
                });
                let region = part(rows, columns, SIDE);
                let wanted = [Wanted::All, Wanted::Foremost, Wanted::Containing][rank as usize % 3];
                let mut matching: Vec<(usize, u64)> = (list.iter())
                    .filter(|(old, _): &&(Region, _)| match wanted {
                        Wanted::Containing => old.contains(region, strides),
                        _ => old.overlaps(region, strides),
                    })
                    .map(|&(_, value)| value)
                    .collect();
                let (mut shown, mut removed) = (Vec::new(), Vec::new());
                index.search(region, wanted, strides, |_, &value| {
                    shown.push(value);
                    let keeps = random.u8(..50) > 0;
                    removed.extend(Some(value).filter(|_| !keeps));
                    keeps
                });
                list.retain(|(_, value)| !removed.contains(value));
                shown.sort();
                matching.sort();
                assert!(shown.is_sorted_by(|a, b| a < b));
                assert!(shown.iter().all(|one| matching.binary_search(one).is_ok()));
                if wanted == Wanted::All {
                    assert_eq!(shown, matching);
                }
                assert_eq!(BTreeMap::from_iter(shown), BTreeMap::from_iter(matching));
                let value = (random.usize(..groups), rank);
                index.insert(region, value, strides);
                list.push((region, value));
            }
            let mut left = 0;
            index.for_each(|_| left += 1);
            assert!(left == list.len() && left > 8 * LEAF, "{left}");
        }
    }

    #[test]
    fn a_search_reads_few_entries_of_many() {
        const N: usize = 1 << 12;
        fn row(k: usize) -> Region {
            part(k..k + 1, 0..N, N)
        }
        fn tile(k: usize) -> Region {
            let [y, x] = [k / 64 * 64, k % 64 * 64];
            part(y..y + 64, x..x + 64, N)
        }
        fn column(k: usize) -> Region {
            part(0..N, k..k + 1, N)
        }
        fn staggered(k: usize) -> Region {
            let start = k * 997 % (N / 2);
            part(start..start + N / 2, k..k + 1, N)
        }
        fn whole(_: usize) -> Region {
            part(0..N, 0..N, N)
        }
        type Shape = fn(usize) -> Region;
        let cases: [(Shape, Shape, usize); 7] = [
            (row, row, 1),
            (tile, tile, N),
            (staggered, staggered, 4),
            (row, whole, 1),
            (row, whole, 4),
            (row, column, 1),
            (whole, row, 1),
        ];
        for (case, (noted, sought, groups)) in cases.into_iter().enumerate() {
            let (mut index, mut order) = (Index::default(), Vec::from_iter(0..N));
            Rng::with_seed(0).shuffle(&mut order);
            COMPARISONS.set(0);
            for (rank, k) in order.into_iter().enumerate() {
                index.has(sought(k), Wanted::Foremost, &[N]);
                index.insert(noted(k), (rank % groups, rank as u64), &[N]);
            }
            // A list would make N / 2 for each.
            let each = COMPARISONS.get() / N;
            assert!(each < N / 10, "case {case}: {each}");
        }
    }
}

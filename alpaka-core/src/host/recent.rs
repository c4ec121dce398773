//! A small cache for the answers that a time loop asks for again and again.

use super::lock;
use crate::Result;
use std::collections::VecDeque;
use std::sync::Mutex;

/// The latest entries, the newest first.
pub struct Recent<K, V>(Mutex<VecDeque<(K, V)>>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K, V: Clone> Recent<K, V> {
    const MOST: usize = 32;

    /// The value whose key passes the test, or that of a new entry. No lock is held while that is made.
    pub fn get(
        &self,
        is_wanted: impl Fn(&K) -> bool,
        make: impl FnOnce() -> Result<(K, V)>,
    ) -> Result<V> {
        if let Some((_, value)) = lock(&self.0).iter().find(|(key, _)| is_wanted(key)) {
            return Ok(value.clone());
        }
        let (key, value) = make()?;
        let mut entries = lock(&self.0);
        entries.truncate(Self::MOST - 1);
        entries.push_front((key, value.clone()));
        Ok(value)
    }
}

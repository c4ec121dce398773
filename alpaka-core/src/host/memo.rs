//! A table of things that are slow to make.

use super::lock;
use crate::Result;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

/// Each entry is made once. Meanwhile, only the threads that want the same entry wait.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<Entry<V>>>>);

type Entry<V> = OnceLock<Result<Arc<V>>>;

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + std::hash::Hash, V> Memo<K, V> {
    pub fn get(&self, key: &K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let known = lock(&self.0).get(key).cloned();
        let entry = known.unwrap_or_else(|| lock(&self.0).entry(key.clone()).or_default().clone());
        let made = entry.get_or_init(|| make().map(Arc::new)).clone();
        if made.is_err() {
            // An error is not kept, since its cause may pass, as a lack of memory does.
            lock(&self.0).remove(key);
        }
        made
    }
}

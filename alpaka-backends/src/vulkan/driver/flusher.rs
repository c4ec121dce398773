//! Submits the work that nobody waits for, so that a launch starts by itself.

use super::lock;
use super::recorder::Recorder;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

/// How long work may wait for more to join its batch, and the time between two looks at it.
const DELAY: Duration = Duration::from_micros(100);

/// The looks that find a stream idle before it is dropped from the list. To start the thread anew takes as long as several launches.
const IDLE_LOOKS: u32 = 50;

/// The streams that have recorded lately, each with its idle looks. A thread runs while there are any.
#[derive(Default)]
pub struct Flusher(Mutex<Vec<(Weak<Mutex<Recorder>>, u32)>>);

impl Flusher {
    /// The caller has set the recorder's `is_watched`, and does not hold its lock.
    pub fn watch(self: &Arc<Self>, recorder: &Arc<Mutex<Recorder>>) {
        let (mut watched, flusher) = (lock(&self.0), self.clone());
        let thread = || std::thread::Builder::new().name("alpaka vulkan".into());
        if watched.is_empty() && thread().spawn(move || flusher.run()).is_err() {
            let mut recorder = lock(recorder);
            recorder.is_watched = false;
            // The stream keeps an error for its next wait.
            _ = recorder.submit_all();
        } else {
            watched.push((Arc::downgrade(recorder), 0));
        }
    }

    /// After this, the flusher's thread does not touch the recorder, and so is never the one to destroy it.
    pub fn forget(&self, recorder: &Arc<Mutex<Recorder>>) {
        // The entry stays, since the thread runs for as long as there are any.
        for (watched, _) in &mut *lock(&self.0) {
            if watched.as_ptr() == Arc::as_ptr(recorder) {
                *watched = Weak::new();
            }
        }
    }

    fn run(&self) {
        loop {
            std::thread::sleep(DELAY);
            let mut watched = lock(&self.0);
            watched.retain_mut(|(recorder, idle_looks)| {
                recorder
                    .upgrade()
                    .is_some_and(|recorder| look(&mut lock(&recorder), idle_looks))
            });
            if watched.is_empty() {
                return;
            }
        }
    }
}

/// Says whether to look again.
fn look(recorder: &mut Recorder, idle_looks: &mut u32) -> bool {
    let delay = recorder.delay();
    *idle_looks = if delay.is_some() { 0 } else { *idle_looks + 1 };
    if delay.is_some_and(|delay| delay >= DELAY) {
        // The stream keeps an error for its next wait.
        _ = recorder.submit_all();
    }
    recorder.is_watched = *idle_looks < IDLE_LOOKS;
    recorder.is_watched
}

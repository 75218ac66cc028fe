//! Hands work to a second thread, for steps that are too short to wake one up.
//!
//! The helper spins for a while, and then parks. The owner never waits for it to start: if it has no
//! core, the owner does the work itself. So a busy machine costs little, and never changes the result.

use std::hint::spin_loop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::thread::{self, Scope, Thread};

use crate::simd::threads;

/// How long a thread waits before it gives up its core: some tens of microseconds.
const SPINS: usize = 1000;

pub(super) trait Work: Send {
    /// Does whatever is still to be done, which may be nothing.
    fn finish(&mut self);
}

pub(super) struct Worker<W> {
    shared: Arc<Shared<W>>,
    /// `None` if no thread could be started.
    helper: Option<Thread>,
}

struct Shared<W> {
    work: Mutex<W>,
    /// Only a hint: the lock is what hands the work over.
    is_posted: AtomicBool,
    is_dismissed: AtomicBool,
}

impl<W: Work> Worker<W> {
    /// The helper ends when this is dropped.
    pub fn new<'scope>(scope: &'scope Scope<'scope, '_>, work: W) -> Self
    where
        W: 'scope,
    {
        let shared = Arc::new(Shared {
            work: Mutex::new(work),
            is_posted: false.into(),
            is_dismissed: false.into(),
        });
        let theirs = Arc::clone(&shared);
        let helper = threads::start(scope, Box::new(move || theirs.serve()));
        Self { shared, helper: helper.map(|helper| helper.thread().clone()) }
    }

    pub fn post(&self, prepare: impl FnOnce(&mut W)) {
        prepare(&mut self.shared.lock());
        self.shared.is_posted.store(true, Ordering::Relaxed);
        self.helper.iter().for_each(Thread::unpark);
    }

    /// The work, finished by one thread or the other.
    pub fn collect(&self) -> MutexGuard<'_, W> {
        let mut work = self.shared.lock();
        work.finish();
        work
    }
}

impl<W> Drop for Worker<W> {
    fn drop(&mut self) {
        self.shared.is_dismissed.store(true, Ordering::Relaxed);
        self.helper.iter().for_each(Thread::unpark);
    }
}

impl<W: Work> Shared<W> {
    fn serve(&self) {
        while !self.is_dismissed.load(Ordering::Relaxed) {
            if (0..SPINS).inspect(|_| spin_loop()).any(|_| self.is_posted.load(Ordering::Relaxed)) {
                self.is_posted.store(false, Ordering::Relaxed);
                self.lock().finish();
            } else {
                thread::park();
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, W> {
        // Sleeping on the lock would cost more than a whole step, so that is the last resort.
        for _ in 0..SPINS {
            match self.work.try_lock() {
                Err(TryLockError::WouldBlock) => spin_loop(),
                Err(TryLockError::Poisoned(_)) => break,
                Ok(work) => return work,
            }
        }
        self.work.lock().expect("the energy panicked on the other thread")
    }
}

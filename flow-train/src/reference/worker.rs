//! Hands work to a second thread, for steps that are too short to wake one up.
//!
//! The helper spins. The owner never waits for it to start: if the helper has no core, the owner
//! does the work itself. So a busy machine costs little time, and never changes the result.

use std::hint::spin_loop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::thread::{self, Scope};

/// How long a thread waits before it gives up its core: some tens of microseconds.
const SPINS: usize = 1000;

pub(super) trait Work: Send {
    /// Does whatever is still to be done, which may be nothing.
    fn finish(&mut self);
}

pub(super) struct Worker<W>(Arc<Shared<W>>);

struct Shared<W> {
    work: Mutex<W>,
    /// Only a hint: the lock is what hands the work over.
    is_posted: AtomicBool,
}

impl<W: Work> Worker<W> {
    /// The helper ends when this is dropped.
    pub fn new<'scope>(scope: &'scope Scope<'scope, '_>, work: W) -> Self
    where
        W: 'scope,
    {
        let shared = Arc::new(Shared { work: Mutex::new(work), is_posted: AtomicBool::new(false) });
        let helper = Self(Arc::clone(&shared));
        crate::simd::threads::start(scope, move || {
            while Arc::strong_count(&helper.0) > 1 {
                let is_posted = &helper.0.is_posted;
                if (0..SPINS).inspect(|_| spin_loop()).any(|_| is_posted.load(Ordering::Relaxed)) {
                    is_posted.store(false, Ordering::Relaxed);
                    helper.lock().finish();
                } else {
                    thread::yield_now();
                }
            }
        });
        Self(shared)
    }

    pub fn post(&self, prepare: impl FnOnce(&mut W)) {
        prepare(&mut self.lock());
        self.0.is_posted.store(true, Ordering::Relaxed);
    }

    /// The work, finished by one thread or the other.
    pub fn collect(&self) -> MutexGuard<'_, W> {
        let mut work = self.lock();
        work.finish();
        work
    }

    fn lock(&self) -> MutexGuard<'_, W> {
        // Sleeping on the lock would cost more than a whole step, so that is the last resort.
        for _ in 0..SPINS {
            match self.0.work.try_lock() {
                Err(TryLockError::WouldBlock) => spin_loop(),
                Err(TryLockError::Poisoned(_)) => break,
                Ok(work) => return work,
            }
        }
        self.0.work.lock().expect("the energy panicked on the other thread")
    }
}

//! More threads, for work that lasts only milliseconds.

use std::sync::{Mutex, mpsc};
use std::thread::{Scope, ScopedJoinHandle};

/// Spawns `work`, and waits until it has begun.
///
/// A new thread may be queued behind its parent until the scheduler's next tick, though a core is
/// idle. A thread that wakes up is given that core at once.
pub(crate) fn start<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> ScopedJoinHandle<'scope, T> {
    let (begun, wait) = mpsc::channel::<()>();
    let thread = scope.spawn(move || {
        drop(begun);
        work()
    });
    let _ = wait.recv();
    thread
}

/// Does `work` on both of `items` at once.
pub(crate) fn both<T: Send, R: Send>(
    [first, second]: [T; 2],
    work: impl Fn(T) -> R + Sync,
) -> [R; 2] {
    std::thread::scope(|scope| {
        let other = start(scope, || work(second));
        [work(first), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))]
    })
}

/// `work` on each of `items`, of which each thread takes every other.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let half = |first: usize| {
        items.iter().skip(first).step_by(2).map(&work).collect::<Vec<_>>().into_iter()
    };
    let mut halves = both([0, 1], half);
    (0..items.len()).filter_map(|k| halves[k % 2].next()).collect()
}

/// Does `work` on each of `jobs`, on every core if there are at least `least` of them.
///
/// This is for jobs of microseconds, so its helpers are a pool's, which need only be woken.
pub(crate) fn share<Job>(
    jobs: impl ExactSizeIterator<Item = Job> + Send,
    least: usize,
    work: impl Fn(Job) + Sync,
) {
    if jobs.len() < least {
        return jobs.for_each(work);
    }
    let helpers = (rayon_core::current_num_threads() - 1).min(2 * jobs.len() / least);
    let jobs = Mutex::new(jobs);
    let serve = || std::iter::from_fn(|| jobs.lock().ok()?.next()).for_each(&work);
    rayon_core::in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| serve()));
        serve();
    });
}

//! Starting a second thread for work that lasts only milliseconds.

use std::sync::mpsc;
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

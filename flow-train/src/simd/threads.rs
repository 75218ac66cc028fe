//! More threads, for work that lasts only milliseconds.
//!
//! Threads only ever add speed. Where none can be started, the caller does all of the work, with
//! the same result. The cores of these functions take `dyn` closures, so that each is compiled once.

use std::sync::{Arc, Mutex, RwLock, mpsc};
use std::thread::{self, Scope, ScopedJoinHandle};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// The items that may wait between the two stages of a [`pipeline`].
const QUEUE: usize = 2;

/// Spawns `work`, and waits until it has begun. Gives `None` if no thread can be started.
///
/// A new thread may be queued behind its parent until the scheduler's next tick, though a core is
/// idle. A thread that wakes up is given that core at once.
pub(crate) fn start<'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: Box<dyn FnOnce() + Send + 'scope>,
) -> Option<ScopedJoinHandle<'scope, ()>> {
    let (begun, wait) = mpsc::channel::<()>();
    let thread = thread::Builder::new().spawn_scoped(scope, move || {
        drop(begun);
        work();
    });
    let _ = wait.recv();
    thread.ok()
}

/// Runs `here` while another thread runs `there`. If none can be started, it runs neither, and
/// returns false.
fn side_by_side(here: &mut dyn FnMut(), there: &mut (dyn FnMut() + Send)) -> bool {
    thread::scope(|scope| {
        let Some(other) = start(scope, Box::new(there)) else { return false };
        here();
        other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        true
    })
}

/// Runs `here` on this thread and `there` on another, or else afterwards.
pub(crate) fn join<A, B: Send>(
    here: impl FnOnce() -> A,
    there: impl FnOnce() -> B + Send,
) -> (A, B) {
    let (mut here, mut there, mut own, mut other) = (Some(here), Some(there), None, None);
    let mut here = || own = here.take().map(|work| work());
    let mut there = || other = there.take().map(|work| work());
    if !side_by_side(&mut here, &mut there) {
        here();
        there();
    }
    own.zip(other).expect("both have run once")
}

/// Does `work` on both of `items` at once.
pub(crate) fn both<T: Send, R: Send>(
    [first, second]: [T; 2],
    work: impl Fn(T) -> R + Sync,
) -> [R; 2] {
    let work: &(dyn Fn(T) -> R + Sync) = &work;
    join(|| work(first), || work(second)).into()
}

/// `work` on each of `items`, of which each thread takes every other.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if let [only] = items {
        return vec![work(only)];
    }
    let half = |first: usize| {
        items.iter().skip(first).step_by(2).map(&work).collect::<Vec<_>>().into_iter()
    };
    let mut halves = both([0, 1], half);
    (0..items.len()).filter_map(|k| halves[k % 2].next()).collect()
}

/// Runs `produce` on this thread, while another thread gives each item that it sends to `consume`.
///
/// Sending returns false once `consume` has failed, and `produce` should then stop. Where no
/// thread can be started, each item is consumed as it is sent.
pub(crate) fn pipeline<T: Send, A, E: Send>(
    produce: impl FnOnce(&mut dyn FnMut(T) -> bool) -> A,
    mut consume: impl FnMut(T) -> Result<(), E> + Send,
) -> (A, Result<(), E>) {
    let mut consumed = Ok(());
    let (sender, items) = mpsc::sync_channel(QUEUE);
    let outcome = thread::scope(|scope| {
        let drain = || consumed = items.into_iter().try_for_each(&mut consume);
        let Some(consumer) = start(scope, Box::new(drain)) else { return Err(produce) };
        let produced = produce(&mut move |item| sender.send(item).is_ok());
        consumer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok(produced)
    });
    let produced = outcome.unwrap_or_else(|produce| {
        produce(&mut |item| {
            if consumed.is_ok() {
                consumed = consume(item);
            }
            consumed.is_ok()
        })
    });
    (produced, consumed)
}

/// Does `work` on each of `jobs`, on every core if there are at least `least` of them.
///
/// This is for jobs of microseconds, so its helpers are a pool's, which need only be woken.
pub(crate) fn share<Job>(
    jobs: impl ExactSizeIterator<Item = Job> + Send,
    least: usize,
    work: impl Fn(Job) + Sync,
) {
    let helpers = if jobs.len() < least { 0 } else { 2 * jobs.len() / least };
    let jobs = Mutex::new(jobs);
    with_helpers(helpers, &|| std::iter::from_fn(|| jobs.lock().ok()?.next()).for_each(&work));
}

/// Runs `serve` on this thread, and on up to `most` of the pool's.
fn with_helpers(most: usize, serve: &(dyn Fn() + Sync)) {
    let Some(pool) = (most > 0).then(pool).flatten() else { return serve() };
    pool.in_place_scope(|scope| {
        for _ in 0..most.min(pool.current_num_threads() - 1) {
            scope.spawn(|_| serve());
        }
        serve();
    });
}

/// This process's pool, if its threads could be started.
///
/// A forked child inherits a pool but not its threads, and would wait for them for ever. So the
/// pool is kept with the ID of the process that started it, and rayon's global one is never used.
/// A fork may also leave the lock held, so nobody waits for that either.
fn pool() -> Option<Arc<ThreadPool>> {
    static POOL: RwLock<Option<(u32, Option<Arc<ThreadPool>>)>> = RwLock::new(None);
    let process = std::process::id();
    if let Some((owner, pool)) = &*POOL.try_read().ok()?
        && *owner == process
    {
        return pool.clone();
    }
    let mut kept = POOL.try_write().ok()?;
    // To drop a parent's pool would signal threads that are not there.
    std::mem::forget(kept.take_if(|(owner, _)| *owner != process));
    let start = || (process, ThreadPoolBuilder::new().build().ok().map(Arc::new));
    kept.get_or_insert_with(start).1.clone()
}

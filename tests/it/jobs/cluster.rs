//! Jobs and queries on schedulers and executors that listen on 127.0.0.1.

use super::*;
use patchframe::Registry;
use patchframe::cluster::{Cluster, Executor, Scheduler, Server};
use patchframe::query::Engine;
use patchframe::source::{AnyLazy, ArrayOf, Handle, ItemInfo, Portable};
use patchframe::store::{ArrayStore, PortableStore};
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

const PANICS: Function<Trace, i32> = Function::new("test.panics", |_| panic!("out of ideas"));

/// Four samples that count up from the item.
#[derive(Serialize, Deserialize)]
struct Ramp;

impl Source for Ramp {
    const NAME: &str = "test.ramp";
    type Capability = Portable;
    type Element = i32;
    type Dims = Time;
    type Item = i32;

    fn info(&self, _: &i32) -> Result<ItemInfo<Time>> {
        Ok(ItemInfo::new(4))
    }

    fn read_full(&self, first: &i32) -> Result<ArrayOf<Self>> {
        Ok(Array1::from_iter(*first..first + 4))
    }
}

/// Keeps ramps, by their first sample.
impl ArrayStore for Ramp {
    fn put(&self, _: &str, array: &AnyLazy) -> Result<AnyLazy> {
        Ok(Handle::new(Self)?.item(array.narrow::<i32, Time>()?.load()?[0]).erase())
    }

    fn remove(&self, _: &str) -> Result {
        Ok(())
    }
}

impl PortableStore for Ramp {
    const NAME: &str = "test.ramps";

    fn registry() -> Registry {
        Registry::new().source::<Self>()
    }
}

fn executor(cluster: &Cluster) -> Result<Server> {
    let registry = Ramp::registry().function(SUM).function(ENDS).function(PICKY).function(PANICS);
    Executor::new(cluster)
        .registry(registry)
        .store::<Ramp>()
        .cores(2)
        .spill_to(env!("CARGO_TARGET_TMPDIR"))
        .start()
}

/// Two executors that last as long as the tests.
pub fn shared() -> &'static Cluster {
    static SHARED: LazyLock<(Cluster, [Server; 3])> = LazyLock::new(|| {
        let scheduler = Scheduler::new().port(0).timeout(Duration::from_secs(600)).start().unwrap();
        let cluster = Cluster::connect(scheduler.address()).unwrap().cores(3);
        let servers = [scheduler, executor(&cluster).unwrap(), executor(&cluster).unwrap()];
        (cluster, servers)
    });
    &SHARED.0
}

#[test]
fn a_failure_comes_back_whole() -> Result {
    let (folder, job) = (tempfile::tempdir()?, Job::new().on(shared()));
    let clips = clips(folder.path(), 0..40)?;
    let unknown = Function::new("test.unknown", |_| 0);
    fails(sums(&clips, unknown, &job), ErrorKind::Unsupported, &["executor at", "`test.unknown`"]);
    fails(sums(&clips, PANICS, &job), ErrorKind::Other, &["panicked", "out of ideas"]);
    names_the_first_bad_row(job)
}

#[test]
fn closures_and_sources_that_are_not_portable_are_refused_before_any_work() -> Result {
    // With no executor, any work would wait for ever.
    let scheduler = Scheduler::new().port(0).start()?;
    refuses_what_cannot_be_written_down(&Job::new().on(&Cluster::connect(scheduler.address())?))
}

#[test]
fn an_executor_uses_the_sources_and_stores_that_it_was_given() -> Result {
    let (folder, job) = (tempfile::tempdir()?, Job::new().on(shared()));
    let stored = clips(folder.path(), 0..40)?.offload_with(|c| c.samples, &Ramp, &job)?;
    assert_eq!(stored.sources()[0].name(), "test.ramp");
    assert_eq!(sums(&stored, SUM, &job)?, Vec::from_iter((0..40).map(|start| 4 * start + 6)));
    Ok(())
}

#[test]
fn many_partitions_go_in_waves_and_are_not_sent_again_on_a_restart() -> Result {
    let (folder, progress) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let scheduler = Scheduler::new().port(0).start()?;
    let cluster = Cluster::connect(scheduler.address())?.cores(40);
    let executor = executor(&cluster)?;
    let job = Job::new().rows(2).resume_in(progress.path()).on(&cluster);
    for _ in 0..2 {
        let found = sums(&clips(folder.path(), 0..199)?, SUM, &job)?;
        assert_eq!(found, Vec::from_iter((0..199).map(|start| 4 * start + 6)));
        assert_eq!(cluster.partitions_done(), [(executor.address(), 100)].into());
    }
    Ok(())
}

#[test]
fn a_query_names_the_row_or_the_file_at_fault() -> Result {
    let (folder, engine) = (tempfile::tempdir()?, Engine::cluster(shared()));
    fs::write(folder.path().join("a.csv"), "sum\n1\n2\n")?;
    fs::write(folder.path().join("b.csv"), "sum\n3\n2147483647\n")?;
    let scan = Sum::scan_csv(folder.path())?.on(&engine);
    let error = fails(scan.assign(|c| c.sum.set(c.sum + 1))?.collect(), ErrorKind::Overflow, &[]);
    assert_eq!((error.row(), error.field()), (Some("3"), Some("sum")));

    fs::write(folder.path().join("b.csv"), "sum\n3\nmany\n")?;
    fails(scan.collect(), ErrorKind::Changed, &["b.csv"]);
    fails(
        Sum::scan_csv(folder.path())?.on(&engine).collect(),
        ErrorKind::SchemaMismatch,
        &["b.csv", "line 3"],
    );
    Ok(())
}

#[test]
fn a_plan_runs_up_to_its_limit_of_depth_and_is_refused_past_it() -> Result {
    let start = crate::limits::numbers(2).defer().on(&Engine::cluster(shared()));
    let after = |steps: usize| {
        let chain = (0..steps).try_fold(start.clone(), |rows, _| rows.assign(|c| c.n.set(c.n + 1)));
        chain?.column(|c| c.n)
    };
    fails(after(60), ErrorKind::Limit, &["levels", "`persist`"]);
    let mut tried = (0..=patchframe::limits::CLUSTER_PLAN_DEPTH)
        .rev()
        .map(|steps| (steps as i64, after(steps)));
    let (steps, rows) = tried
        .find(|(_, rows)| !rows.as_ref().is_err_and(|it| it.kind() == ErrorKind::Limit))
        .unwrap();
    assert_eq!((steps > 30, rows?.to_vec()), (true, vec![steps, steps + 1]));

    let filtered = (2..62).try_fold(start, |rows, n| rows.filter(move |c| c.n.ne(n)))?;
    assert_eq!(filtered.count_rows()?, 2);
    assert_eq!(filtered.head(usize::MAX)?.collect()?.len(), 2);
    fails(filtered.head(1 << 32)?.collect(), ErrorKind::Limit, &["a head or a tail"]);
    Ok(())
}

#[test]
fn more_rows_than_a_message_holds_are_refused() -> Result {
    #[derive(Schema)]
    struct Page {
        text: String,
    }
    let page = Dataset::from_rows([Page { text: "a".repeat(1 << 20) }])?;
    let copies = patchframe::limits::MESSAGE_BYTES / 2 / (1 << 20) + 1;
    let pages = page.explode(&page.plan_rows(vec![0_u64; copies])?)?.select::<Page>()?;
    let last = pages.defer().on(&Engine::cluster(shared())).scalar(|c| c.text.max());
    fails(last, ErrorKind::Limit, &["rows to send", "scan"]);
    Ok(())
}

#[test]
fn a_row_larger_than_a_usual_message_goes_there_and_back() -> Result {
    #[derive(Schema)]
    struct Page {
        text: String,
    }
    let text = "a".repeat(5 << 20);
    let page = Dataset::from_rows([Page { text: text.clone() }])?;
    let back = page.defer().on(&Engine::cluster(shared())).head(1)?.collect()?;
    assert!(back.row(0)?.text == text);
    Ok(())
}

#[test]
fn an_executor_ends_when_its_scheduler_is_gone_and_leaves_no_files() -> Result {
    let (folder, scheduler) = (tempfile::tempdir()?, Scheduler::new().port(0).start()?);
    let cluster = Cluster::connect(scheduler.address())?;
    let executor = Executor::new(&cluster).spill_to(folder.path()).start()?;
    assert_eq!(folder.path().read_dir()?.count(), 1);
    drop(scheduler);
    fails(executor.wait(), ErrorKind::Io, &["the scheduler is gone"]);
    assert_eq!(folder.path().read_dir()?.count(), 0);
    Ok(())
}

#[test]
fn an_address_that_cannot_be_used_is_named() -> Result {
    let scheduler = Scheduler::new().port(0).start()?;
    let (address, cluster) = (scheduler.address(), Cluster::connect(scheduler.address())?);
    assert!(address.ip().is_loopback());
    fails(Scheduler::new().port(address.port()).start(), ErrorKind::Io, &[&address.to_string()]);
    fails(
        Executor::new(&cluster).ports(0, address.port()).start(),
        ErrorKind::Io,
        &["cannot listen"],
    );
    fails(Scheduler::new().host([0; 4].into()).start(), ErrorKind::InvalidArgument, &["0.0.0.0"]);
    fails(Cluster::connect("no port"), ErrorKind::Io, &["the scheduler at no port"]);
    Ok(())
}

const VICTIM: &str = "PATCHFRAME_TEST_SCHEDULER";

/// An executor that finishes two partitions, and then waits in the third to be killed.
fn be_the_victim(scheduler: &str) -> Result {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let stalling = Function::<Trace, i32>::new(SUM.name(), |samples: Array1<i32>| {
        if CALLS.fetch_add(1, Ordering::Relaxed) == 25 {
            println!("stalled");
            std::iter::repeat_with(std::thread::park).for_each(drop);
        }
        samples.sum()
    });
    let executor = Executor::new(&Cluster::connect(scheduler)?).cores(1);
    let _server = executor.registry(Registry::new().function(stalling)).start()?;
    Ok(std::io::stdin().read_to_end(&mut Vec::new()).map(drop)?)
}

#[test]
fn every_row_comes_once_when_an_executor_is_killed_in_mid_job() -> Result {
    if let Ok(scheduler) = std::env::var(VICTIM) {
        return be_the_victim(&scheduler);
    }
    let (folder, thread) = (tempfile::tempdir()?, std::thread::current());
    let scheduler = Scheduler::new().port(0).timeout(Duration::from_secs(6)).start()?;
    let cluster = Cluster::connect(scheduler.address())?.cores(2);
    let mut victim = Command::new(std::env::current_exe()?)
        .args(["--exact", "--nocapture", thread.name().expect("a test's thread is named")])
        .env(VICTIM, scheduler.address().to_string())
        .env("TMPDIR", folder.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (clips, job) = (clips(folder.path(), 0..300)?, Job::new().rows(10).on(&cluster));
    let running = std::thread::spawn(move || sums(&clips, SUM, &job));

    let mut said = BufReader::new(victim.stdout.take().unwrap()).lines();
    assert!(said.any(|line| line.is_ok_and(|line| line.ends_with("stalled"))));
    let survivor = executor(&cluster)?;
    assert!(!running.is_finished());
    victim.kill()?;
    victim.wait()?;

    assert_eq!(running.join().unwrap()?, Vec::from_iter((0..300).map(|start| 4 * start + 6)));
    let done = cluster.partitions_done();
    assert_eq!(done.values().sum::<u64>(), 30);
    assert!(done[&survivor.address()] >= 28);
    Ok(())
}

#[test]
fn a_job_is_cancelled_when_its_caller_is_killed() -> Result {
    use crate::writes::child::{self, Child};
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    const SLOW: Function<Trace, i32> = Function::new("test.slow", |_| {
        CALLS.fetch_add(1, Ordering::Relaxed);
        std::thread::sleep(Duration::from_millis(5));
        0
    });
    if let Some((scheduler, folder)) = child::role() {
        let job = Job::new().rows(1400).on(&Cluster::connect(scheduler)?);
        return sums(&clips(&folder, 0..2800)?, SLOW, &job).map(drop);
    }
    let (folder, scheduler) = (tempfile::tempdir()?, Scheduler::new().port(0).start()?);
    let cluster = Cluster::connect(scheduler.address())?;
    let registry = Registry::new().function(SLOW).function(SUM);
    let _executor = Executor::new(&cluster).cores(1).registry(registry).start()?;
    let caller = Child::start(&scheduler.address().to_string(), folder.path());
    while CALLS.load(Ordering::Relaxed) == 0 {
        std::thread::sleep(Duration::from_millis(5));
    }
    caller.kill();
    // The one core takes this job only once it is rid of the other, whose first partition is cut short.
    assert_eq!(sums(&clips(folder.path(), 0..2)?, SUM, &Job::new().on(&cluster))?, [6, 10]);
    assert!(CALLS.load(Ordering::Relaxed) < 1400);
    Ok(())
}

use std::num::NonZeroU32;
use std::pin::Pin;

use cubby_config::{Config, Home, Limits, PluginConfig, Quota};
use cubby_model::{Caller, Request, Workspace};
use futures::FutureExt;

use super::*;

type Waiting<'a> = Pin<Box<dyn Future<Output = Result<Permit, Busy>> + 'a>>;

/// Its store can't be opened, and a call with no rate does not try.
fn unrated() -> Arc<Admission> {
    let home = Home::at("/dev/null".as_ref());
    Admission::new(cubby_store::open(&home, &Config::default()))
}

fn limits(calls: u32, calls_per_plugin: u32, calls_waiting: u32) -> Limits {
    let timeout = Duration::from_hours(1);
    Limits {
        timeout,
        calls,
        calls_per_plugin,
        calls_waiting,
        ..Limits::default()
    }
}

fn claim(limits: &Limits, plugin: &str, caller: &str) -> Claim {
    let request = Request::new(Caller::Token(caller.into()), Workspace::None);
    Claim::new(
        limits,
        &plugin.parse().unwrap(),
        &PluginConfig::default(),
        None,
        &request,
    )
}

fn run(admission: &Arc<Admission>, claim: Claim) -> Permit {
    admission.admit(claim).now_or_never().unwrap().unwrap()
}

fn wait(admission: &Arc<Admission>, claim: Claim) -> Waiting<'_> {
    let mut waiting: Waiting<'_> = Box::pin(admission.admit(claim));
    assert!(poll(&mut waiting).is_none());
    waiting
}

fn poll(waiting: &mut Waiting<'_>) -> Option<Result<Permit, String>> {
    Some(waiting.now_or_never()?.map_err(|busy| busy.to_string()))
}

#[tokio::test]
async fn a_plugin_that_fills_its_slots_and_the_queue_leaves_room_for_another() {
    let (admission, limits) = (unrated(), limits(8, 1, 2));
    let of = |plugin| claim(&limits, plugin, "a");
    let _hog = run(&admission, of("hog"));
    let mut queued = [wait(&admission, of("hog")), wait(&admission, of("hog"))];
    assert_eq!(
        admission.admit(of("hog")).await.err().unwrap().to_string(),
        "Too many calls, so this one did not run: limits.calls_per_plugin is reached, \
         and so is limits.calls_waiting. Retry in 5 s."
    );
    let first = run(&admission, of("other"));
    let mut second = wait(&admission, of("other"));
    assert!(poll(&mut queued[1]).unwrap().is_err());
    drop(first);
    assert!(poll(&mut second).unwrap().is_ok());
    assert!(poll(&mut queued[0]).is_none());
}

#[tokio::test]
async fn no_setting_gives_one_plugin_every_slot() {
    let (admission, limits) = (unrated(), limits(4, 100, 10));
    let _running = [(); 3].map(|()| run(&admission, claim(&limits, "hog", "a")));
    let _fourth = wait(&admission, claim(&limits, "hog", "a"));
    run(&admission, claim(&limits, "other", "a"));
}

#[tokio::test]
async fn callers_take_turns() {
    let (admission, limits) = (unrated(), limits(8, 1, 10));
    let by = |caller| claim(&limits, "notes", caller);
    let running = run(&admission, by("a"));
    let [mut a1, mut a2, mut b] = ["a", "a", "b"].map(|caller| wait(&admission, by(caller)));
    drop(running);
    drop(poll(&mut a1).unwrap().unwrap());
    assert!(poll(&mut a2).is_none());
    drop(poll(&mut b).unwrap().unwrap());
    assert!(poll(&mut a2).unwrap().is_ok());
}

#[tokio::test]
async fn a_call_that_gives_up_leaves_neither_a_place_nor_a_slot_taken() {
    let (admission, limits) = (unrated(), limits(8, 1, 1));
    let one = || claim(&limits, "notes", "a");
    let running = run(&admission, one());
    drop(wait(&admission, one()));
    let impatient = Claim {
        patience: Duration::from_millis(1),
        ..one()
    };
    let busy = admission.admit(impatient).await.err().unwrap();
    assert!(busy.to_string().contains("no call ended in time"), "{busy}");
    let admitted_unawares = wait(&admission, one());
    drop(running);
    drop(admitted_unawares);
    run(&admission, one());
}

#[tokio::test]
async fn quotas_count_calls_and_tasks_of_their_own_tool_and_caller() {
    let one = Quota {
        calls: NonZeroU32::new(1),
        rate: None,
    };
    let limits = Limits {
        caller: one,
        ..limits(8, 8, 0)
    };
    let config = PluginConfig {
        tools: [("slow".to_owned(), one)].into(),
        ..PluginConfig::default()
    };
    let admission = unrated();
    let admit = |tool, caller: &str, in_task| {
        let request = Request {
            in_task,
            ..Request::new(Caller::Token(caller.into()), Workspace::None)
        };
        admission.admit(Claim::new(
            &limits,
            &"notes".parse().unwrap(),
            &config,
            Some(tool),
            &request,
        ))
    };
    let _task = admit("slow", "a", true).await.unwrap();
    let limit = |admitted: Result<Permit, Busy>| admitted.err().unwrap().to_string();
    assert!(limit(admit("slow", "b", false).await).contains(": plugins.notes.tools.slow.calls "));
    assert!(limit(admit("quick", "a", false).await).contains(": limits.caller.calls "));
    admit("quick", "b", false).await.unwrap();
}

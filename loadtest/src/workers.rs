//! Several processes on one machine. Each plays a shard, and talks to the first process in lines of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::child::Tethered;
use crate::entrance::Entrance;
use crate::part::Part;
use crate::plan::Plan;
use crate::play::{Played, play};
use crate::shard::Shard;
use crate::target::Target;
use crate::{process, progress};

const POLL: Duration = Duration::from_millis(50);

/// It goes through a pipe, since all can read a process's arguments, and it holds the admin token.
#[derive(Serialize, Deserialize)]
struct Job {
    plan: Plan,
    target: Target,
}

#[derive(Serialize, Deserialize)]
enum Message {
    /// An empty line lets it go on.
    Waiting,
    Done(Box<Played>),
    Failed(String),
}

/// Starts the workers, keeps them in step, and merges what they found.
pub fn direct(plan: &Plan, target: &Target) -> Result<Played> {
    let ((sender, messages), mut workers) = (mpsc::channel(), Vec::new());
    for number in 1..=plan.processes {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("worker").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut worker = Tethered::spawn(command).context("can't start another process")?;
        let plan = Plan { shard: Shard { number, count: plan.processes }, processes: 1, ..plan.clone() };
        tell(&mut worker, &serde_json::to_string(&Job { plan, target: target.clone() })?)?;
        let mut lines = BufReader::new(worker.child.stdout.take().expect("it is piped")).lines();
        let sender = sender.clone();
        thread::spawn(move || {
            loop {
                let message = lines.next().and_then(|line| serde_json::from_str(&line.ok()?).ok());
                let is_last = !matches!(message, Some(Message::Waiting));
                if sender.send((number, message)).is_err() || is_last {
                    break;
                }
            }
        });
        workers.push(worker);
    }

    let (mut waiting, mut parts, mut expected) = (0, Vec::new(), Vec::new());
    while parts.len() < workers.len() {
        let received = messages.recv_timeout(POLL);
        process::ensure_uninterrupted()?;
        match received {
            Ok((_, Some(Message::Waiting))) => waiting += 1,
            Ok((_, Some(Message::Done(played)))) => {
                parts.push(played.part);
                expected.extend(played.expected);
            }
            Ok((number, Some(Message::Failed(error)))) => bail!("process {number}: {error}"),
            Ok((number, None)) => bail!("process {number} ended early; did the machine run out of memory?"),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
        }
        if waiting == workers.len() {
            waiting = 0;
            workers.iter_mut().try_for_each(|worker| tell(worker, ""))?;
        }
    }
    expected.sort_unstable_by_key(|(at, _)| (at.chunk(), *at));
    Ok(Played { part: Part::merge(parts)?, expected })
}

/// Is a worker.
pub fn serve() -> Result<()> {
    say(&work().map_or_else(|error| Message::Failed(format!("{error:#}")), |it| Message::Done(it.into())))
}

fn work() -> Result<Played> {
    let Job { plan, target } = serde_json::from_str(&hear()?)?;
    if plan.shard.number > 1 {
        progress::silence();
    }
    let runtime = process::runtime(plan.threads)?;
    let entrance = (!plan.scenario.is_floor()).then(|| runtime.block_on(Entrance::scout(&target, &plan)));
    let mut meet = || say(&Message::Waiting).and_then(|()| hear()).map(drop);
    play(&plan, runtime.handle(), &target, entrance.transpose()?.as_ref(), &mut meet)
}

fn tell(worker: &mut Tethered, line: &str) -> Result<()> {
    writeln!(worker.child.stdin.as_mut().expect("it is piped"), "{line}").context("a process ended early")
}

fn say(message: &Message) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(message)?)?)
}

fn hear() -> Result<String> {
    let mut line = String::new();
    ensure!(io::stdin().read_line(&mut line)? > 0, "the first process has ended");
    Ok(line)
}

//! The peers of a second program, built with `-C target-cpu=native`. Each runs in a child process that
//! does as it is told line by line, so that it takes turns and is checked like any other contestant.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use crate::{Contestant, Entry, Result, Role, Simd, Workload};

/// The peers that `program` has for `workload`.
pub(super) fn entries(program: &Path, workload: &Workload) -> Result<Vec<Entry>> {
    let serve = {
        let (program, workload) = (program.to_owned(), workload.name);
        move || {
            let mut command = Command::new(&program);
            command.args(["serve", workload]).stderr(Stdio::inherit());
            command
        }
    };
    let output = serve().output().map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    if !output.status.success() {
        return Err(format!("{} has no native peers for `{}`", program.display(), workload.name).into());
    }
    let entry = |name: &'static str| {
        let serve = serve.clone();
        Entry::new(Role::Native, format!("{name}, native").leak(), move |_| Box::new(Remote::start(serve().arg(name))))
    };
    Ok(String::from_utf8(output.stdout)?.leak().lines().map(entry).collect())
}

struct Remote {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Remote {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("it has just run");
        Self { answers: BufReader::new(child.stdout.take().expect("it is piped")), child }
    }

    fn ask(&mut self, request: &str) -> u64 {
        let mut answer = String::new();
        let requests = self.child.stdin.as_mut().expect("it is piped");
        let asked = requests.write_all(request.as_bytes()).and_then(|()| self.answers.read_line(&mut answer));
        asked.ok().and_then(|_| answer.trim().parse().ok()).expect("the native program stopped answering")
    }
}

impl Contestant for Remote {
    fn time(&mut self, steps: u64) -> Duration {
        Duration::from_nanos(self.ask(&format!("{steps}\n")))
    }

    fn checksum(&mut self) -> u64 {
        self.ask("checksum\n")
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        let _ = self.child.wait();
    }
}

/// The child's side. Lists the peers of the workload that `names` starts with, or runs the one that follows.
pub(super) fn serve(workloads: &[Workload], names: &[String]) -> Result<()> {
    if Simd::detect() > Simd::Baseline && !cfg!(target_feature = "avx2") {
        return Err("the program given to --native was built without `-C target-cpu=native`".into());
    }
    let workload = workloads.iter().find(|workload| names.first().is_some_and(|name| name == workload.name));
    let workload = workload.ok_or("`serve` takes the name of a workload")?;
    let mut peers = workload.entries.iter().filter(|entry| entry.role == Role::Peer);
    let Some(name) = names.get(1) else {
        peers.for_each(|peer| println!("{}", peer.name));
        return Ok(());
    };
    let peer = peers.find(|peer| peer.name == name).ok_or_else(|| format!("there is no peer `{name}`"))?;
    let mut contestant = (peer.build)(workload.setup);
    for request in std::io::stdin().lines() {
        match request?.as_str() {
            "checksum" => println!("{}", contestant.checksum()),
            steps => println!("{}", contestant.time(steps.parse()?).as_nanos()),
        }
    }
    Ok(())
}

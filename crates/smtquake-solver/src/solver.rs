//! A solver: its command, its family, and the flags that this build of it accepts.

mod logs;
mod stamps;
mod start;

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use crate::instrument::{Build, Check, Description, Instrumentation};
use crate::options::help::{self, Argument, Entry};
use crate::options::{self, Knowledge, Setting};
use crate::process::{Launch, SoftLimit, run_with};
use crate::reuse::{Protocol, Shape};
use crate::spec::{self, Spec};
use crate::{
    Ending, Error, Family, Limits, Needs, Plan, Product, Reply, Run, Session, family, releases,
    reply,
};
use stamps::Stamps;

/// Every solver of a known family answers this. It asks for models because tests do, and some options forbid them.
pub(crate) const PROBE: &str = "(set-option :produce-models true)\n(set-logic QF_BV)\n(declare-fun b () Bool)\n(assert b)\n(check-sat)\n";
pub(crate) const PROBE_PLAN: Plan = Plan {
    checks: 1,
    models: false,
};

#[derive(Clone, Debug)]
pub struct Solver {
    pub name: String,
    pub family: Family,
    pub version: Option<String>,
    /// The program's absolute path, then the user's arguments.
    pub command: Vec<String>,
    /// Variables that its runs get besides ours.
    pub environment: Vec<(String, String)>,
    /// Only of a build that `smtquake instrument` has made.
    pub build: Option<Arc<Build>>,
    /// Options and tactics that no review covers, and that the user vouches for. Set it before `options` is called.
    pub trusted_options: Vec<String>,
    /// Which lists of flags this build accepts. Clones share it.
    probes: Arc<Mutex<HashMap<Vec<String>, bool>>>,
    simplest_script: Arc<OnceLock<Option<String>>>,
    help: Arc<OnceLock<Vec<Entry>>>,
    catalogue: Arc<OnceLock<Vec<options::Listed>>>,
    transformations: Arc<OnceLock<[Vec<String>; 2]>>,
    protocol: Arc<OnceLock<Option<Protocol>>>,
    stamps: Arc<Stamps>,
}

/// The known solvers that are on PATH.
pub fn on_path() -> Vec<Solver> {
    let programs = Family::KNOWN.iter().map(|family| family.quirks().program);
    let found = programs.filter(|program| spec::search_path(program).is_some());
    found
        .filter_map(|program| Solver::open(program).ok())
        .collect()
}

impl Solver {
    /// Opens `[NAME=]COMMAND [ARGS]`, where COMMAND is a program or an installed release such as `z3@4.8.7`.
    pub fn open(spec: &str) -> Result<Solver, Error> {
        let Spec {
            name,
            program: word,
            arguments,
        } = Spec::parse(spec)?;
        let release = releases::resolve(&word)?;
        let path = match &release {
            Some(release) => release.program.clone(),
            None => spec::locate(&word)?,
        };
        let program = utf8(&path).map_err(Error::at(&path))?;
        let command = [vec![program.clone()], arguments].concat();
        let stamps = Arc::new(Stamps::of(&command, &Stamps::default()));
        let (family, version, build) = identify(&command)?;
        if crate::interrupt::requested() {
            return Err(Error::Interrupted);
        }
        if release.is_some_and(|release| release.family != family) {
            return Err(Error::BrokenRelease {
                release: word,
                folder: path.with_file_name(""),
            });
        }
        let (trusted_options, probes, simplest_script, help, catalogue, protocol) =
            Default::default();
        Ok(Solver {
            name,
            family,
            version,
            command,
            environment: without_leak_reports(build.as_deref()),
            build,
            trusted_options,
            probes,
            simplest_script,
            help,
            catalogue,
            transformations: Arc::default(),
            protocol,
            stamps,
        })
    }

    /// Whether a program, script or library of it has been rebuilt, swapped or removed, so that what was learnt
    /// of it is void.
    pub fn is_replaced(&self) -> bool {
        self.stamps.has_changed()
    }

    /// Opens its command anew, under the same name.
    pub fn reopen(&self) -> Result<Solver, Error> {
        let stamps = Arc::new(Stamps::of(&self.command, &self.stamps));
        let (family, version, build) = identify(&self.command)?;
        let (probes, simplest_script, help, catalogue, protocol) = Default::default();
        Ok(Solver {
            family,
            version,
            build,
            probes,
            simplest_script,
            help,
            catalogue,
            transformations: Arc::default(),
            protocol,
            stamps,
            ..self.clone()
        })
    }

    pub fn instrumentation(&self) -> Option<&Instrumentation> {
        self.build.as_ref().map(|build| &build.instrumentation)
    }

    /// Its build, if that counts edges.
    pub fn covered_build(&self) -> Option<&Arc<Build>> {
        self.build
            .as_ref()
            .filter(|build| build.instrumentation.has_coverage)
    }

    /// Whether it is known to have assertions or a sanitizer that a release lacks.
    pub fn has_checks(&self) -> bool {
        self.instrumentation()
            .is_some_and(|it| !it.checks.is_empty())
    }

    /// For the same build with other arguments.
    pub fn set_command(&mut self, command: Vec<String>) {
        (self.command, self.probes) = (command, Arc::default());
    }

    /// Makes it read SyGuS, unless the user has named a language. Our files all end in `.smt2`.
    pub fn read_sygus(&mut self) {
        let flag = Vec::from_iter(self.family.quirks().sygus_flag.map(String::from));
        let wanted = options::settings(&flag);
        if !wanted.iter().any(|it| self.user_has_set(&it.name)) {
            self.command.extend(flag);
        }
    }

    /// Whether it answers the simplest of scripts.
    pub fn works(&self) -> bool {
        self.accepts(&[])
    }

    /// Whether one process of it can serve many scripts.
    pub fn is_reusable(&self) -> bool {
        self.protocol().is_some()
    }

    /// What it costs to replace such a process.
    pub fn restart_time(&self) -> Duration {
        self.protocol()
            .map_or(Duration::ZERO, |protocol| protocol.start_up)
    }

    /// A probe in the logic `ALL` as one scope, if such a process answers that sooner.
    pub fn probe_as_scope(&self, probe: &str) -> Option<String> {
        let any_piping = self.protocol().map(|protocol| protocol.piping);
        let piping = any_piping.filter(|it| it.probes_in_scopes)?;
        let body = probe
            .strip_prefix("(set-logic ALL)")
            .filter(|body| !body.contains("check-sat-using"))?;
        Some(format!("(set-logic ALL)\n(push 1)\n{body}"))
            .filter(|it| Shape::of(it, &piping).is_some_and(|it| it.is_scope()))
    }

    pub(crate) fn protocol(&self) -> Option<&Protocol> {
        self.protocol.get_or_init(|| Protocol::find(self)).as_ref()
    }

    /// The extra flags for a script with these needs. An option that the user set is left as it is.
    pub fn arguments(&self, needs: &Needs) -> Vec<String> {
        let flags = (self.family.quirks().flags)(needs)
            .into_iter()
            .filter(|(needed, _)| *needed);
        let accepted = flags.filter_map(|(_, spellings)| {
            let spellings: Vec<String> = spellings.iter().map(|&flag| flag.to_owned()).collect();
            let wanted = options::settings(&spellings);
            if wanted
                .iter()
                .any(|setting| self.user_has_set(&setting.name))
            {
                return None;
            }
            spellings
                .into_iter()
                .find(|flag| self.accepts(std::slice::from_ref(flag)))
        });
        accepted.collect()
    }

    /// For each `; COMMAND-LINE:` comment of a seed, the safe options that this build accepts together.
    pub fn seed_arguments(&self, seed_text: &str) -> Vec<Vec<String>> {
        let keep_usable = |settings: Vec<Setting>| {
            let mut kept = Vec::new();
            for setting in settings {
                if Some(setting.syntax) == self.family.quirks().syntax
                    && self.may_set(&setting.name, &setting.value)
                    && !self.user_has_set(&setting.name)
                {
                    kept.push(setting.to_string());
                    if !self.accepts(&kept) {
                        kept.pop();
                    }
                }
            }
            kept
        };
        options::seed_command_lines(seed_text)
            .map(keep_usable)
            .collect()
    }

    /// The options that its help lists. Those that the user set have no values to try.
    pub fn options(&self) -> &[options::Listed] {
        self.catalogue.get_or_init(|| {
            let may_set = |entry: &Entry, value: &str| {
                self.may_set(&entry.name, value)
                    && (entry.argument != Argument::None
                        || self.flag_for(&entry.name, value).is_some())
            };
            let mut listed =
                options::learn(self.help(), may_set, |flag| help::ask(&self.command, flag));
            for option in &mut listed {
                if self.user_has_set(&option.name) {
                    option.values.clear();
                }
            }
            listed
        })
    }

    /// The flag that stands for this `set-option`, where the solver takes the option only on its command line.
    pub fn flag_for(&self, name: &str, value: &str) -> Option<String> {
        let is_named = |it: &Entry| it.name == name && it.argument == Argument::None;
        let is_flag = self.family.quirks().lists_only_flags
            && value == "true"
            && self.help().iter().any(is_named);
        is_flag
            .then(|| format!("--{name}"))
            .filter(|flag| self.accepts(std::slice::from_ref(flag)))
    }

    /// The tactics and the simplifiers that it lists, as far as they are known to keep satisfiability.
    pub fn transformations(&self) -> &[Vec<String>; 2] {
        self.transformations.get_or_init(|| {
            ["(help-tactic)", "(help-simplifier)"].map(|command| {
                let has_tactics = !self.family.quirks().tactic_review.is_empty();
                let run = has_tactics
                    .then(|| {
                        self.session()
                            .ok()?
                            .run(&[], command, &Limits::default())
                            .ok()
                    })
                    .flatten();
                let help = String::from_utf8_lossy(run.as_ref().map_or(&[], |run| &run.stdout));
                let names = help
                    .lines()
                    .filter_map(|line| line.strip_prefix("- ")?.split(' ').next());
                let is_usable =
                    |name: &&str| !name.starts_with('(') && self.doubt_about_tactic(name).is_none();
                names.filter(is_usable).map(String::from).collect()
            })
        })
    }

    /// Why its answers after this `set-option` cannot be judged, as a clause for the user.
    pub fn doubt_about_option(&self, name: &str, value: &str) -> Option<String> {
        self.knowledge()
            .option(name, value)
            .map(|doubt| doubt.to_string())
    }

    /// The same for all that follows `check-sat-using`, `apply` or `set-simplifier`: a tactic and its keywords.
    pub fn doubt_about_tactic(&self, tactic_text: &str) -> Option<String> {
        options::tactic::doubt(&self.knowledge(), tactic_text).map(|doubt| doubt.to_string())
    }

    /// The same for the user's arguments together with `extra`.
    pub fn doubt_about_arguments(&self, extra: &[String]) -> Option<String> {
        let knowledge = self.knowledge();
        let own = self.user_settings().into_iter();
        let mut settings = own.chain(options::settings(extra));
        settings
            .find_map(|setting| knowledge.argument(&setting))
            .map(|doubt| doubt.to_string())
    }

    /// The absolute error that its help allows in the value of each application of a transcendental function.
    pub fn tolerance(&self) -> Option<f64> {
        let name = self.family.quirks().tolerance_option?;
        let entry = self.help().iter().find(|entry| entry.name == name)?;
        entry.default.as_ref()?.parse().ok()
    }

    /// Runs exactly `command + extra + file` in a fresh process.
    pub fn run_file(&self, extra: &[String], file: &Path, limits: &Limits) -> io::Result<Run> {
        self.run_file_within(extra, file, limits, Duration::MAX)
    }

    /// With a limit on its processor time too.
    pub fn run_file_within(
        &self,
        extra: &[String],
        file: &Path,
        limits: &Limits,
        cpu: Duration,
    ) -> io::Result<Run> {
        let launch = Launch {
            folder: None,
            command: &self.command_for(extra, file)?,
            environment: &self.environment,
        };
        run_with(
            launch,
            limits,
            SoftLimit {
                wall: Duration::MAX,
                ..cpu.into()
            },
        )
    }

    /// Another build, or another command, has another.
    pub fn fingerprint(&self) -> String {
        format!(
            "{:?} {:?} {}",
            self.command,
            self.version,
            self.stamps.describe()
        )
    }

    pub(crate) fn command_for(&self, extra: &[String], file: &Path) -> io::Result<Vec<String>> {
        let file = utf8(file)?;
        let file = if file.starts_with('-') {
            format!("./{file}")
        } else {
            file
        };
        Ok([&self.command, extra, &[file]].concat())
    }

    pub fn session(&self) -> io::Result<Session> {
        Session::new(self.clone())
    }

    pub fn read(&self, run: &Run, plan: &Plan) -> Reply {
        reply::read(run, plan)
    }

    fn help(&self) -> &[Entry] {
        self.help.get_or_init(|| {
            let quirks = self.family.quirks();
            let texts = quirks
                .help_flags
                .iter()
                .map(|flag| help::ask(&self.command, flag));
            texts.flat_map(|text| (quirks.read_help)(&text)).collect()
        })
    }

    fn knowledge(&self) -> Knowledge<'_> {
        Knowledge {
            family: self.family,
            trusted: &self.trusted_options,
            help: Box::new(|| self.help()),
        }
    }

    /// Whether a seed or a random choice may set this option.
    fn may_set(&self, name: &str, value: &str) -> bool {
        options::is_harmless(name, value) && self.knowledge().option(name, value).is_none()
    }

    fn user_settings(&self) -> Vec<Setting> {
        options::settings(&options::without_wrapper(
            &self.command,
            self.family.quirks().program,
        ))
    }

    /// Whether its command sets this option, under any of its names.
    pub fn user_has_set(&self, name: &str) -> bool {
        let name = options::canonical_name(name);
        let is_same = |own: &String| {
            *own == name
                || self
                    .family
                    .quirks()
                    .synonyms
                    .iter()
                    .any(|pair| pair.contains(&&**own) && pair.contains(&&*name))
        };
        self.user_settings()
            .iter()
            .any(|own| is_same(&options::canonical_name(&own.name)))
    }

    /// The same for the parameters of a tactic, which go without their module.
    pub fn user_has_set_any_of(&self, tactic_text: &str) -> bool {
        let own = Vec::from_iter(
            self.user_settings()
                .iter()
                .map(|it| format!(".{}", options::canonical_name(&it.name))),
        );
        let parameters = options::tactic::Parts::of(tactic_text).parameters;
        parameters.iter().any(|(name, _)| {
            own.iter()
                .any(|it| it.ends_with(&format!(".{}", options::canonical_name(name))))
        })
    }

    /// Whether its command has one of the family's [safe modes](Family::modes).
    pub fn is_in_safe_mode(&self) -> bool {
        let modes = self.family.modes();
        self.command.iter().any(|word| modes.contains(&&**word))
    }

    /// Whether its help calls the option expert or experimental.
    pub fn is_expert_option(&self, name: &str) -> bool {
        let name = options::canonical_name(name);
        self.help()
            .iter()
            .any(|entry| entry.has_name(&name) && entry.is_expert())
    }

    /// Whether it is one of our drivers, which run a release through its Python bindings.
    pub fn is_driver(&self) -> bool {
        releases::is_driver(Path::new(&self.command[0]))
    }

    pub fn product(&self) -> Product {
        Product::of(self.family, &self.command)
    }

    /// Whether the two run one build, whatever their arguments.
    pub fn has_program_of(&self, other: &Solver) -> bool {
        self.family.split_command(&self.command).1 == other.family.split_command(&other.command).1
    }

    /// Whether it answers the simplest of scripts with these flags.
    pub fn accepts(&self, flags: &[String]) -> bool {
        if let Some(&known) = self.probes.lock().get(flags) {
            return known;
        }
        // A probe that could not run says nothing about the flags, so it is not remembered.
        let run = self
            .session()
            .and_then(|mut session| session.run(flags, self.probe(), &Limits::default()));
        let Some(run) = run.ok().filter(|run| run.ending != Ending::Interrupted) else {
            return false;
        };
        let reply = self.read(&run, &PROBE_PLAN);
        let accepted =
            !reply.checks.is_empty() && reply.rejection.is_none() && reply.crash.is_none();
        *self.probes.lock().entry(flags.to_vec()).or_insert(accepted)
    }
}

/// A solver's family, version and instrumented build.
type Identity = (Family, Option<String>, Option<Arc<Build>>);

fn identify(command: &[String]) -> Result<Identity, Error> {
    let ask = || {
        let description = Description::new()?;
        let (family, version) = family::detect(command, &[description.variable()])?;
        Ok((family, version, description.into_build().map(Arc::new)))
    };
    ask().map_err(|cause| Error::CannotStart {
        program: command[0].clone(),
        cause,
    })
}

/// AddressSanitizer looks for leaks unless it is told not to, and solvers leave much to their exit. The user's own
/// settings come later, and so count.
fn without_leak_reports(build: Option<&Build>) -> Vec<(String, String)> {
    let name = "ASAN_OPTIONS";
    let value = format!("detect_leaks=0:{}", std::env::var(name).unwrap_or_default());
    let wants_leaks = build.is_some_and(|it| it.instrumentation.checks.contains(&Check::Leak));
    Vec::from_iter((!wants_leaks).then(|| (name.to_owned(), value)))
}

pub(crate) fn utf8(path: &Path) -> io::Result<String> {
    let not_utf8 = || io::Error::new(io::ErrorKind::InvalidInput, "the path is not UTF-8");
    path.to_str().map(str::to_owned).ok_or_else(not_utf8)
}

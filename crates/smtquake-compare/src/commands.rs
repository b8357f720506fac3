//! The commands that shrink a change for the worse, and find the build that brought it.

use std::path::Path;

use smtquake_oracle::{Kind, Slowdown, Target};
use smtquake_solver::Limits;
use smtquake_solver::releases::Version;
use smtquake_solver::secrets::Secrets;

use crate::{Class, FileResult, Plan};

pub fn for_change(result: &FileResult, path: &Path, plan: &Plan) -> Vec<String> {
    let Some(check) = result.worst_check().map(|it| &result.checks[it]) else {
        return Vec::new();
    };
    let kind = match check.class {
        Class::Crash => Kind::Crash,
        Class::Slower => Kind::Slow,
        Class::Lost if check.answers[1] == "timeout" => Kind::Slow,
        Class::Lost | Class::Rejected => Kind::Incomplete,
        _ => check
            .finding
            .as_ref()
            .map_or(Kind::Disagreement, |it| it.kind),
    };
    // A leading dash would make it a flag.
    let file = path.display().to_string();
    let file = if file.starts_with('-') {
        format!("./{file}")
    } else {
        file
    };
    let named = |(spec, target): (&String, &Target)| {
        [
            "--solver".into(),
            Secrets::of(&target.solver().command).hide(spec),
        ]
    };
    let solvers = Vec::from_iter(plan.specs.iter().zip(&plan.targets).flat_map(named));
    let mut flags = vec!["--kind".to_owned(), kind.name().into()];
    if plan.limits.time > Limits::default().time {
        flags.extend([
            "--timeout".into(),
            format!("{}ms", plan.limits.time.as_millis()),
        ]);
    }
    if kind == Kind::Slow && plan.slowdown != Slowdown::USUAL {
        flags.extend([
            "--slow-factor".into(),
            plan.slowdown.factor.to_string(),
            "--slow-margin".into(),
            format!("{}ms", plan.slowdown.least.as_millis()),
        ]);
    }
    let line = |words: &[&str], builds: &[String]| {
        let all = ["smtquake"]
            .iter()
            .chain(words)
            .copied()
            .chain(builds.iter().chain(&flags).map(String::as_str));
        Vec::from_iter(all.map(quoted)).join(" ")
    };
    let output = format!(
        "reduced-{}.smt2",
        path.file_stem().unwrap_or_default().display()
    );
    vec![
        line(&["reduce", &file, &output], &solvers),
        line(
            &["bisect", &file],
            &releases(plan).unwrap_or(solvers.clone()),
        ),
    ]
}

/// The flags for the releases between two that smtquake has installed.
fn releases(plan: &Plan) -> Option<Vec<String>> {
    let release = |spec: &'_ String| {
        let (family, version) = spec
            .rsplit('=')
            .next()
            .filter(|_| !spec.contains([' ', '/']))?
            .split_once('@')?;
        version
            .chars()
            .all(|it| it.is_ascii_digit() || it == '.')
            .then(|| (family.to_owned(), version.to_owned()))
    };
    let ((family, old), (other, new)) =
        (release(plan.specs.first()?)?, release(plan.specs.get(1)?)?);
    let is_upgrade = family == other && Version::of_build(&old) < Version::of_build(&new);
    is_upgrade.then(|| {
        vec![
            "--releases".into(),
            family,
            "--range".into(),
            format!("{old}..{new}"),
        ]
    })
}

fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "=@./_-+".contains(it));
    if is_plain {
        word.into()
    } else {
        shlex::try_quote(word).unwrap_or_default().into()
    }
}

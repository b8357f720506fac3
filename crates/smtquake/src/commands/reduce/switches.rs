//! `--NAME` and `--no-NAME` for every mutator and group, made from the reducer's list.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use smtquake_reduce::mutators::{GROUPS, Selection};

pub const HEADING: &str =
    "Mutators (all are on; --no-NAME turns one off, and the last switch wins)";
const DISABLE_ALL: &str = "disable-all";

#[derive(Debug)]
pub struct Switches(pub Selection);

/// Each group, followed by its mutators, with a line of help.
fn names() -> impl Iterator<Item = (&'static str, String)> {
    GROUPS.iter().flat_map(|group| {
        let members = group.mutators.iter();
        let mutators = members.map(|mutator| (mutator.name, format!("- {}", mutator.help)));
        [(
            group.name,
            format!("The group of the next {}", group.mutators.len()),
        )]
        .into_iter()
        .chain(mutators)
    })
}

fn switch(name: String) -> Arg {
    Arg::new(name.clone())
        .long(name)
        .action(ArgAction::SetTrue)
        .help_heading(HEADING)
}

impl Args for Switches {
    fn augment_args(command: Command) -> Command {
        let switches = names().flat_map(|(name, help)| {
            [
                switch(name.into()).help(help).hide_short_help(true),
                switch(format!("no-{name}")).hide(true),
            ]
        });
        command
            .arg(switch(DISABLE_ALL.into()).help("Turn all off; --help lists them"))
            .args(switches)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Switches {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let position = |id: &str| matches.get_flag(id).then(|| matches.index_of(id)).flatten();
        let mut given = Vec::new();
        for group in GROUPS {
            given.extend(position(DISABLE_ALL).map(|at| (at, group.name, false)));
        }
        for (name, _) in names() {
            given.extend(position(name).map(|at| (at, name, true)));
            given.extend(position(&format!("no-{name}")).map(|at| (at, name, false)));
        }
        given.sort_unstable();
        let mut selection = Selection::default();
        given
            .into_iter()
            .for_each(|(_, name, on)| selection.switch(name, on));
        Ok(Switches(selection))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

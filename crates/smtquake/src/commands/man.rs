//! `man`: one manual page for all commands, made from their help.

use anyhow::Result;
use clap::Command;
use clap_mangen::Man;

use crate::Status;
use crate::console::say;

pub fn run(program: Command) -> Result<Status> {
    let (mut program, mut page) = (program.disable_help_subcommand(true), Vec::new());
    program.build();
    let whole = Man::new(program.clone());
    for render in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
        Man::render_extra_section,
    ] {
        render(&whole, &mut page)?;
    }
    let mut pending = Vec::from_iter(program.get_subcommands());
    pending.reverse();
    while let Some(command) = pending.pop() {
        let (own, mut sections) = (Man::new(command.clone()), Vec::new());
        for render in [
            Man::render_description_section,
            Man::render_synopsis_section,
            Man::render_options_section,
            Man::render_extra_section,
        ] {
            render(&own, &mut sections)?;
        }
        let name = command
            .get_bin_name()
            .unwrap_or(command.get_name())
            .to_uppercase();
        page.extend(
            format!(
                ".SH \"{name}\"\n{}",
                String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ")
            )
            .bytes(),
        );
        pending.extend(Vec::from_iter(command.get_subcommands()).into_iter().rev());
    }
    say(String::from_utf8_lossy(&page)
        .replace("\n.SH EXTRA", "\n.SH NOTES")
        .replace("\n.SS EXTRA", "\n.SS NOTES")
        .trim_end());
    Ok(Status::Clean)
}

//! IN, which is only read, and OUT and its witness, which are whole at every moment.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use smtquake_files::input::{in_file, is_standard_stream, read_text, witness_path};
use smtquake_files::output::{
    ChecksummedFile, Readers, ensure_folder_exists, file_id, replace_durably,
};
use smtquake_lang::sexpr::Forest;
use smtquake_oracle::variation::Renaming;
use smtquake_reduce::Document;

/// How a script, a Linux program and a Java or Python archive start.
const PROGRAM_STARTS: [&[u8]; 3] = [b"#!", b"\x7fELF", b"PK\x03\x04"];

pub struct Input {
    pub path: PathBuf,
    pub text: String,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input> {
        let input = Input {
            path: path.to_owned(),
            text: read_text(path)?,
        };
        ensure!(
            input.document()?.tokens() > 0,
            "{}: it is empty, so there is nothing to shrink",
            path.display()
        );
        Ok(input)
    }

    pub fn document(&self) -> Result<Document> {
        Document::read(&self.text).map_err(|error| in_file(&self.path, &error))
    }

    /// Solvers choose their language by the extension, so copies keep the name.
    pub fn name(&self) -> OsString {
        let name = self
            .path
            .file_name()
            .filter(|_| !is_standard_stream(&self.path));
        name.unwrap_or("case.smt2".as_ref()).to_owned()
    }

    /// Renames its symbols, and drops its comments. Gives the new names.
    pub fn anonymize(&mut self) -> Result<Renaming> {
        let forest = Forest::read(&self.text).map_err(|error| in_file(&self.path, &error))?;
        let renaming = Renaming::of(&forest, (1..).map(|number| format!("s{number}")));
        self.text = renaming.anonymize(&forest);
        Ok(renaming)
    }
}

pub struct Paths {
    pub input: PathBuf,
    pub output: PathBuf,
    pub witness: Option<PathBuf>,
    /// The words of all commands, such as the script in `python3 run.py`.
    pub in_commands: Vec<PathBuf>,
}

/// OUT, which is replaced in one step.
pub struct Destination {
    path: PathBuf,
    readers: Readers,
}

impl Destination {
    /// Refuses an input under any name, and a program: without OUT, the command's first word takes its place.
    pub fn new(paths: &Paths) -> Result<Destination> {
        let (input, output, witness) = (&paths.input, &paths.output, &paths.witness);
        let readers = Readers::of([&**input]);
        if !output.exists() {
            ensure_folder_exists(output)?;
            return Ok(Destination {
                path: output.clone(),
                readers,
            });
        }
        ensure!(
            output.is_file(),
            "cannot write {}: it is not a regular file",
            output.display()
        );
        ensure_no_input(output, [input].into_iter().chain(witness))?;
        ensure!(
            !is_program(output, input)?,
            "will not replace {}: it is a program; name OUT after IN, as in `reduce IN OUT COMMAND`",
            output.display()
        );
        ensure_no_input(output, &paths.in_commands)?;
        Ok(Destination {
            path: fs::canonicalize(output)?,
            readers,
        })
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        replace_durably(&self.path, bytes, self.readers)
    }
}

/// The `.model` file beside OUT. The user did not name it, so only one from an earlier run is replaced.
pub fn claim_witness_file(paths: &Paths) -> Result<ChecksummedFile> {
    let (input, output, witness) = (&paths.input, &paths.output, &paths.witness);
    let path = witness_path(output, 0);
    let own_witness = witness.clone().unwrap_or(witness_path(input, 0));
    ensure_no_input(&path, [input, &own_witness])?;
    // `a.smt2` and `a.sy` would share `a.model`.
    let purpose = match output.extension() {
        Some(extension) => format!("the witness of a reduced .{} file", extension.display()),
        None => "the witness of a reduced file".into(),
    };
    ChecksummedFile::claim(
        &path,
        &purpose,
        Readers::of([&**input, &own_witness, output]),
    )
}

fn ensure_no_input<'p>(output: &Path, inputs: impl IntoIterator<Item = &'p PathBuf>) -> Result<()> {
    let Some(id) = file_id(output) else {
        return Ok(());
    };
    for input in inputs {
        ensure!(
            file_id(input) != Some(id),
            "writing {} would change the input {}; choose another OUT",
            output.display(),
            input.display()
        );
    }
    Ok(())
}

fn is_program(path: &Path, input: &Path) -> Result<bool> {
    let cannot_read = || format!("cannot read {}", path.display());
    let (file, mut start) = (File::open(path).with_context(cannot_read)?, Vec::new());
    (&file)
        .take(4)
        .read_to_end(&mut start)
        .with_context(cannot_read)?;
    // On some file systems every file is executable, an earlier result too.
    let is_named_like_a_result = path
        .extension()
        .is_some_and(|own| own == "smt2" || Some(own) == input.extension());
    let is_executable = file.metadata().with_context(cannot_read)?.mode() & 0o111 != 0;
    Ok(PROGRAM_STARTS.iter().any(|magic| start.starts_with(magic))
        || (is_executable && !is_named_like_a_result))
}

//! Scripts that stand in for the C and C++ compilers, and run clang with an instrumentation's flags.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use super::{Check, Instrumentation};
use crate::releases::replace_file;
use crate::solver::utf8;
use crate::spec::is_executable;
use crate::{Error, Family};

const RUNTIME: &str = "smtquake-runtime.o";
/// Some makefiles name their compiler outright, so the scripts are on `PATH` under all of these.
const NAMES: [[&str; 3]; 2] = [["cc", "gcc", "clang"], ["c++", "g++", "clang++"]];
/// The first with `--start-no-unused-arguments`.
const OLDEST_CLANG: u32 = 14;
const NEWEST_CLANG: u32 = 40;
/// Without pruning every block has a counter, so that each line can be told reached or not.
const COVERAGE_FLAG: &str = "-fsanitize-coverage=inline-8bit-counters,pc-table,no-prune";
const LIBCXX: &str = "-stdlib=libc++";
const MARK_VARIABLE: &str = "SMTQUAKE_COMPILED";

pub struct Compilers {
    folder: PathBuf,
    pub clang: PathBuf,
    /// Whether C++ is built with LLVM's library, since the system's lacks parts of C++20.
    pub uses_libcxx: bool,
}

impl Compilers {
    /// Writes the scripts. They have to outlast this run, since build systems remember their compiler's path.
    pub fn write(instrumentation: &Instrumentation, folder: &Path) -> Result<Compilers, Error> {
        let clang = find_clang().ok_or(Error::NoClang)?;
        let name = clang.file_name().unwrap_or_default().to_string_lossy();
        let clang_cxx = clang.with_file_name(name.replacen("clang", "clang++", 1));
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        let has_format = |flags: &[&str]| {
            let flags = [&["-std=c++20", "-E", "-x", "c++", "-"], flags].concat();
            compile(&clang_cxx, &flags, "#include <format>\n").is_ok()
        };
        let uses_libcxx = !has_format(&[]) && has_format(&[LIBCXX]);
        write_runtime(&clang, instrumentation, folder)?;

        let library = if uses_libcxx { LIBCXX } else { "" };
        for (names, compiler, first) in [(NAMES[0], &clang, ""), (NAMES[1], &clang_cxx, library)] {
            let text = script(compiler, first, instrumentation, &folder.join(RUNTIME))
                .map_err(Error::at(folder))?;
            for path in names.map(|name| folder.join(name)) {
                replace_file(&path, &text)?;
                fs::set_permissions(&path, Permissions::from_mode(0o755))
                    .map_err(Error::at(&path))?;
            }
        }
        let compilers = Compilers {
            folder: folder.to_owned(),
            clang,
            uses_libcxx,
        };
        compilers.try_out().map(|()| compilers)
    }

    /// Gives a build command these compilers. Each call of one writes to `mark`.
    pub fn give_to(&self, command: &mut Command, mark: Option<&Path>) {
        let mut path = OsString::from(&self.folder);
        path.push(":");
        path.push(env::var_os("PATH").unwrap_or_default());
        command
            .env("CC", self.program(NAMES[0][0]))
            .env("CXX", self.program(NAMES[1][0]))
            .env("PATH", path)
            .envs(mark.map(|mark| (MARK_VARIABLE, mark)));
    }

    /// A build splits `$CC` at spaces, so a path that has one is left to `PATH`.
    fn program(&self, name: &str) -> PathBuf {
        let has_space = self.folder.to_string_lossy().contains(char::is_whitespace);
        if has_space {
            name.into()
        } else {
            self.folder.join(name)
        }
    }

    /// A sanitizer's library is a package of its own, and a build system would hide that it is missing.
    fn try_out(&self) -> Result<(), Error> {
        let scratch = tempfile::tempdir_in(&self.folder).map_err(Error::at(&self.folder))?;
        let program = utf8(&scratch.path().join("program")).map_err(Error::at(&self.folder))?;
        let flags = ["-x", "c", "-", "-o", &program];
        compile(
            &self.folder.join(NAMES[0][0]),
            &flags,
            "int main(void) { return 0; }\n",
        )
        .map_err(|reason| Error::CannotCompile {
            compiler: self.clang.clone(),
            reason,
        })
    }
}

/// The one that `CC` names, or else the newest on `PATH`. Our own scripts are passed over.
fn find_clang() -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let locate = |name: &str| {
        let mut paths = env::split_paths(&folders).map(|folder| folder.join(name));
        let path =
            paths.find(|path| is_executable(path) && !path.with_file_name(RUNTIME).exists())?;
        std::path::absolute(path).ok()
    };
    let is_clang = |name: &String| {
        name.rsplit('/')
            .next()
            .is_some_and(|it| it.starts_with("clang"))
    };
    let chosen = env::var("CC").ok().filter(is_clang);
    let numbered = (OLDEST_CLANG..=NEWEST_CLANG)
        .rev()
        .map(|version| format!("clang-{version}"));
    let mut names = chosen.into_iter().chain(numbered).chain(["clang".into()]);
    names.find_map(|name| locate(&name))
}

/// The error is the first line that the compiler printed.
fn compile(compiler: &Path, flags: &[&str], source: &str) -> Result<(), String> {
    let run = || {
        let mut child = Command::new(compiler)
            .args(flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        // A compiler that ends before it has read all says why.
        child
            .stdin
            .take()
            .map(|mut input| input.write_all(source.as_bytes()));
        child.wait_with_output()
    };
    let output = run().map_err(|error| error.to_string())?;
    let message = crate::reply::site::shorten(&String::from_utf8_lossy(&output.stderr));
    output.status.success().then_some(()).ok_or(message)
}

fn write_runtime(
    clang: &Path,
    instrumentation: &Instrumentation,
    folder: &Path,
) -> Result<(), Error> {
    // Another build may be linking with the old one.
    let object = tempfile::NamedTempFile::new_in(folder).map_err(Error::at(folder))?;
    let leaks = u8::from(instrumentation.checks.contains(&Check::Leak));
    let flags = [
        &format!("-DPAGE={}", rustix::param::page_size()),
        &format!("-DCHECKS=\"{instrumentation}\""),
        &format!("-DDETECT_LEAKS=\"{leaks}\""),
        "-O1",
        "-fPIC",
        "-c",
        "-x",
        "c",
        "-",
        "-o",
        &utf8(object.path()).map_err(Error::at(folder))?,
    ];
    compile(clang, &flags, include_str!("runtime.c")).map_err(|reason| Error::CannotCompile {
        compiler: clang.to_owned(),
        reason,
    })?;
    fs::rename(object.path(), folder.join(RUNTIME)).map_err(Error::at(folder))
}

/// They come after the build's own, and so override those.
fn flags(instrumentation: &Instrumentation) -> String {
    // Link-time optimisation would put counters behind the runtime's padding.
    let mut flags = vec!["-fno-lto".to_owned()];
    flags.extend(instrumentation.has_coverage.then(|| COVERAGE_FLAG.into()));
    if instrumentation.checks.contains(&Check::Assertions) {
        let defines = Family::KNOWN
            .iter()
            .filter_map(|it| it.assertions()?.define);
        flags.extend(
            defines
                .map(|name| format!("-D{name}"))
                .chain(["-UNDEBUG".into()]),
        );
    }
    let sanitizers = instrumentation.sanitizers();
    if !sanitizers.is_empty() {
        flags.push(format!(
            "-fsanitize={} -fno-omit-frame-pointer",
            sanitizers.join(",")
        ));
    }
    flags.join(" ")
}

fn script(
    compiler: &Path,
    first: &str,
    instrumentation: &Instrumentation,
    runtime: &Path,
) -> io::Result<String> {
    let quote = |path: &Path| -> io::Result<String> {
        Ok(shlex::try_quote(&utf8(path)?)
            .map_err(io::Error::other)?
            .into_owned())
    };
    let (compiler, runtime, flags) = (quote(compiler)?, quote(runtime)?, flags(instrumentation));
    // Coverage alone would bring in a sanitizer's library, which turns crashes into reports. With a sanitizer, a
    // solver's own default options come before the runtime's.
    let is_sanitized = !instrumentation.sanitizers().is_empty();
    let library = if is_sanitized {
        "-Wl,-z,muldefs"
    } else {
        "-fno-sanitize-link-runtime"
    };
    // Sanitizers do not work in a static program.
    let without_static = if is_sanitized {
        r#"for word; do shift; [ "$word" = -static ] || set -- "$@" "$word"; done"#
    } else {
        ""
    };
    Ok(format!(
        r#"#!/bin/sh
# Written by smtquake for builds with: {instrumentation}
[ -w "${{{MARK_VARIABLE}-}}" ] && echo >"${MARK_VARIABLE}"
# A program at a fixed address need not relocate its table of edges each time that it starts.
runtime={runtime} placement=-no-pie has_input= library={library}
for word; do
    case $word in
    -c | -S | -E | -M | -MM | -r | -fsyntax-only) runtime= ;;
    -shared | -static-pie) placement= ;;
    -fsanitize=*) library= ;;
    - | -Wl,* | [!-]*) has_input=yes ;;
    esac
done
{without_static}
set -- --start-no-unused-arguments -gline-tables-only {first} --end-no-unused-arguments "$@" \
    --start-no-unused-arguments {flags} $library
[ "$runtime" ] && [ "$has_input" ] && set -- "$@" $placement -x none "$runtime"
exec {compiler} "$@" --end-no-unused-arguments
"#
    ))
}

//! Installing real releases, the Python drivers, and index settings against a local index.

use std::fs;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use sha2::{Digest, Sha256};
use smtquake_solver::{Answer, Ending, Family, Limits, Needs, Solver, releases};
use tempfile::{TempDir, tempdir};

use crate::support::*;

#[test]
fn real_releases_install_and_answer() {
    for (spec, family) in [("z3@4.8.7.0", Family::Z3), ("cvc5", Family::Cvc5), ("bitwuzla", Family::Bitwuzla)]
    {
        let release = releases::install(spec).unwrap();
        assert!(releases::installed().contains(&release));
        assert!(releases::available(family).unwrap().contains(&release.version));
        let name = format!("{family}@{}", release.version);
        let solver = Solver::open(&name).unwrap();
        assert_eq!(
            (&solver.name, solver.family, solver.version.as_ref()),
            (&name, family, Some(&release.version))
        );
        assert_eq!(ask(&solver, Needs::default(), SATISFIABLE, ONE_CHECK).checks[0].answer, Answer::Sat);
    }
    assert!(releases::install("cvc4").is_err() && releases::available(Family::Other).is_err());
}

#[test]
fn the_drivers_take_the_programs_flags() {
    let reset = format!("{SATISFIABLE}(reset){SATISFIABLE}(check-sat)(exit)(check-sat)");
    for (spec, flags) in
        [("cvc5@latest", "-iq --seed 3 --no-cegqi --lang=smt2"), ("bitwuzla@latest", "--seed 3")]
    {
        let solver = solver(spec);
        let mut session = solver.session().unwrap();
        let run = session.run(&words(flags), &reset, &Limits::default()).unwrap();
        assert_eq!((&run.stdout[..], run.ending), (&b"sat\nsat\nsat\n"[..], Ending::Exit(0)), "{spec}");
        let run = session.run(&words("--no-such-flag"), SATISFIABLE, &Limits::default()).unwrap();
        let reply = solver.read(&run, &ONE_CHECK);
        assert!(reply.checks.is_empty() && reply.rejection.is_some() && reply.crash.is_none(), "{spec}");
    }
}

#[test]
fn a_drivers_fault_is_no_crash_but_the_librarys_is() {
    for spec in ["cvc5", "bitwuzla"] {
        let (program, folder) = (releases::install(spec).unwrap().program, tempdir().unwrap());
        for file in [spec, "main.py", "driver.py"] {
            fs::copy(program.with_file_name(file), folder.path().join(file)).unwrap();
        }
        for (library, crashes) in [("raise MemoryError", false), ("", false), ("import os; os.abort()", true)]
        {
            fs::write(folder.path().join(format!("{spec}.py")), library).unwrap();
            let solver = solver(folder.path().join(spec).to_str().unwrap());
            let reply = ask(&solver, Needs::default(), SATISFIABLE, ONE_CHECK);
            assert_eq!(
                (reply.crash.is_some(), reply.rejection.is_some()),
                (crashes, !crashes),
                "{spec} {library}"
            );
        }
    }
}

fn wheel_name(version: &str) -> String {
    format!("z3_solver-{version}-py3-none-manylinux1_{}.whl", std::env::consts::ARCH)
}

/// A wheel whose program is a shell script.
fn wheel(script: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("z3_solver.data/data/bin/z3", zip::write::SimpleFileOptions::default()).unwrap();
    write!(archive, "#!/bin/sh\n{script}\n").unwrap();
    archive.finish().unwrap().into_inner()
}

/// Serves an index on loopback to the user `me` with the password `s3cret!`, and returns its address.
fn serve_index() -> String {
    let wheel = wheel("exec z3 \"$@\"");
    let hash = format!("#sha256={:x}", Sha256::digest(&wheel));
    let wrong_hash = format!("#sha256={}", "0".repeat(64));
    let link =
        |version, hash: &str, extra| format!("<a href=\"../../{}{hash}\"{extra}>x</a>", wheel_name(version));
    let page = [
        link("1.1", &wrong_hash, ""),
        link("1.2", "", ""),
        link("1.10.0.0", &hash, ""),
        link("1.9", &hash, ""),
        link("2.0", &hash, " data-yanked=\"\""),
        link("3.0rc1", &hash, ""),
    ];
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            let (status, body) = match (request.contains("Basic bWU6czNjcmV0IQ=="), request.contains(".whl"))
            {
                (false, _) => (401, Vec::new()),
                (true, false) => (200, page.concat().into_bytes()),
                (true, true) => (200, wheel.clone()),
            };
            let head =
                format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    address
}

fn installer(home: &TempDir, spec: &str, settings: &[(&str, &str)]) -> Command {
    let mut copy = copy_running("releases::installs_follow_the_users_index_settings", spec);
    copy.env_clear().env("TEST_ROLE", spec).env("PATH", std::env::var_os("PATH").unwrap());
    copy.env("SMTQUAKE_HOME", home.path()).env("PIP_CONFIG_FILE", "/dev/null").envs(settings.iter().copied());
    copy
}

fn install(home: &TempDir, spec: &str, settings: &[(&str, &str)]) -> String {
    String::from_utf8(installer(home, spec, settings).output().unwrap().stdout).unwrap()
}

#[test]
fn installs_follow_the_users_index_settings() {
    if let Some(spec) = role() {
        match releases::install(&spec) {
            Ok(release) => println!("installed {}", release.version),
            Err(error) => println!("{error} {error:?}"),
        }
        return;
    }
    let (home, address) = (tempdir().unwrap(), serve_index());
    let url = format!("http://me:s3cret%21@{address}/simple");
    let index = [("PIP_INDEX_URL", &*url)];
    assert!(install(&home, "z3@1.1", &index).contains("but the package index says 0000"));
    assert!(install(&home, "z3@1.2", &index).contains("no SHA-256 hash"));
    assert!(install(&home, "z3@7", &index).contains("it has: 1.1.0, 1.2.0, 1.9.0, 1.10.0)"));
    assert!(!home.path().join("solvers/z3/1.1.0").exists());

    let racers: Vec<_> = (0..3).map(|_| installer(&home, "z3", &index).spawn().unwrap()).collect();
    for racer in racers {
        assert!(
            String::from_utf8_lossy(&racer.wait_with_output().unwrap().stdout).contains("installed 1.10.0")
        );
    }

    let wrong_url = format!("http://me:hunter2@{address}/simple");
    let locked_out = [("PIP_INDEX_URL", &*wrong_url)];
    let refusal = install(&home, "z3@1.9", &locked_out);
    assert!(refusal.contains("401") && !refusal.contains("hunter2"), "{refusal}");
    for spec in ["z3@1.10", "z3@latest"] {
        assert!(install(&home, spec, &locked_out).contains("installed 1.10.0"));
    }

    let configuration = home.path().join("pip.conf");
    fs::write(&configuration, format!("[global]\nindex_url = {wrong_url}\nextra-index-url =\n  {url}\n"))
        .unwrap();
    assert!(
        install(&home, "z3@1.9", &[("PIP_CONFIG_FILE", text(&configuration))]).contains("installed 1.9.0")
    );
}

#[test]
fn a_folder_of_wheels_replaces_the_index_and_a_program_must_answer() {
    let (home, wheels) = (tempdir().unwrap(), tempdir().unwrap());
    fs::write(wheels.path().join(wheel_name("1.0")), wheel("exec z3 \"$@\"")).unwrap();
    fs::write(wheels.path().join(wheel_name("2.0")), wheel("exit 3")).unwrap();
    let settings = [("PIP_NO_INDEX", "1"), ("PIP_FIND_LINKS", text(wheels.path()))];
    assert!(install(&home, "z3@1", &settings).contains("installed 1.0.0"));
    assert!(install(&home, "z3@2", &settings).contains("does not run a file"));
    assert!(!home.path().join("solvers/z3/2.0.0").exists());
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

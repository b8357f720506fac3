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
    for (spec, family) in [
        ("z3@4.8.7.0", Family::Z3),
        ("cvc5", Family::Cvc5),
        ("bitwuzla", Family::Bitwuzla),
    ] {
        let release = releases::install(spec).unwrap();
        assert!(releases::installed().contains(&release));
        let versions = releases::available(family)
            .unwrap()
            .contains(&release.version);
        assert!(versions);
        let name = format!("{family}@{}", release.version);
        let solver = Solver::open(&name).unwrap();
        assert_eq!(
            (&solver.name, solver.family, solver.version.as_ref()),
            (&name, family, Some(&release.version))
        );
        assert_eq!(
            ask(&solver, Needs::default(), SATISFIABLE, ONE_CHECK).checks[0].answer,
            Answer::Sat
        );
    }
    let oldest = &releases::available(Family::Z3).unwrap()[0];
    assert_eq!(
        &releases::install(&format!("z3@{oldest}")).unwrap().version,
        oldest
    );
    assert!(releases::install("cvc4").is_err() && releases::available(Family::Other).is_err());
}

#[test]
fn the_drivers_take_the_programs_flags() {
    let reset = format!("{SATISFIABLE}(reset){SATISFIABLE}(check-sat)(exit)(check-sat)");
    for (spec, flags) in [
        ("cvc5@1.4.2", "-iq --seed 3 --no-cegqi --lang=smt2"),
        ("bitwuzla@0.10.0", "--seed 3"),
    ] {
        let solver = solver(spec);
        let mut session = solver.session().unwrap();
        let run = session
            .run(&words(flags), &reset, &Limits::default())
            .unwrap();
        assert_eq!(
            (&run.stdout[..], run.ending),
            (&b"sat\nsat\nsat\n"[..], Ending::Exit(0)),
            "{spec}"
        );
        let run = session
            .run(&words("--no-such-flag"), SATISFIABLE, &Limits::default())
            .unwrap();
        let reply = solver.read(&run, &ONE_CHECK);
        assert!(
            reply.checks.is_empty() && reply.rejection.is_some() && reply.crash.is_none(),
            "{spec}"
        );
    }
}

#[test]
fn a_drivers_fault_is_no_crash_but_the_librarys_is() {
    for spec in ["cvc5", "bitwuzla"] {
        let (program, folder) = (releases::install(spec).unwrap().program, tempdir().unwrap());
        for file in [spec, "main.py", "driver.py"] {
            fs::copy(program.with_file_name(file), folder.path().join(file)).unwrap();
        }
        for (library, crashes) in [
            ("raise MemoryError", false),
            ("", false),
            ("import os; os.abort()", true),
        ] {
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
    format!(
        "z3_solver-{version}-py3-none-manylinux1_{}.whl",
        std::env::consts::ARCH
    )
}

/// A wheel whose program is a shell script.
fn wheel(script: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file(
            "z3_solver.data/data/bin/z3",
            zip::write::SimpleFileOptions::default(),
        )
        .unwrap();
    write!(archive, "#!/bin/sh\n{script}\n").unwrap();
    archive.finish().unwrap().into_inner()
}

/// Serves an index on loopback to the user `me` with the password `s3cret!`, and returns its address.
fn serve_index() -> String {
    let wheel = wheel("exec z3 \"$@\"");
    let hash = format!("#sha256={}", hex::encode(Sha256::digest(&wheel)));
    let wrong_hash = format!("#sha256={}", "0".repeat(64));
    let link = |version, hash: &str, extra| {
        format!(
            "<a href=\"../../{}{hash}\"{extra}>x</a>",
            wheel_name(version)
        )
    };
    let page = [
        link("1.1", &wrong_hash, ""),
        link("1.2", "", ""),
        link("1.10.0.0", &hash, ""),
        link("1.9", &hash, ""),
        link("2.0", &hash, " data-yanked=\"\""),
        link("3.0rc1", &hash, ""),
    ];
    serve(move |request, _| {
        match (
            request.contains("Basic bWU6czNjcmV0IQ=="),
            request.contains(".whl"),
        ) {
            (false, _) => Response::Status(401),
            (true, false) => Response::Whole(page.concat().into_bytes()),
            (true, true) => Response::Whole(wheel.clone()),
        }
    })
}

enum Response {
    Status(u16),
    Whole(Vec<u8>),
    /// Half of the body, and then the connection ends.
    Cut(Vec<u8>),
    /// Half of the body, and then nothing.
    Stalled(Vec<u8>),
}

/// Serves on loopback, and returns the address. `script` gets each request with its number.
fn serve(script: impl Fn(&str, usize) -> Response + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        let mut stalled = Vec::new();
        for (number, mut stream) in listener.incoming().flatten().enumerate() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let response = script(
                &lines
                    .take_while(|line| !line.is_empty())
                    .collect::<String>(),
                number,
            );
            let (status, length, sent) = match &response {
                Response::Status(status) => (*status, 0, &[][..]),
                Response::Whole(body) => (200, body.len(), &body[..]),
                Response::Cut(body) | Response::Stalled(body) => {
                    (200, body.len(), &body[..body.len() / 2])
                }
            };
            let head = format!(
                "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
            );
            let _ = stream.write_all(&[head.as_bytes(), sent].concat());
            stalled.extend(matches!(response, Response::Stalled(_)).then_some(stream));
        }
    });
    address
}

fn installer(home: &TempDir, spec: &str, settings: &[(&str, &str)]) -> Command {
    let mut copy = copy_running("releases::installs_follow_the_users_index_settings", spec);
    copy.env_clear()
        .env("TEST_ROLE", spec)
        .env("PATH", std::env::var_os("PATH").unwrap());
    copy.env("SMTQUAKE_HOME", home.path())
        .env("PIP_CONFIG_FILE", "/dev/null")
        .envs(settings.iter().copied());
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

    let racers: Vec<_> = (0..3)
        .map(|_| installer(&home, "z3", &index).spawn().unwrap())
        .collect();
    for racer in racers {
        assert!(
            String::from_utf8_lossy(&racer.wait_with_output().unwrap().stdout)
                .contains("installed 1.10.0")
        );
    }

    let wrong_url = format!("http://me:hunter2@{address}/simple");
    let locked_out = [("PIP_INDEX_URL", &*wrong_url)];
    let refusal = install(&home, "z3@1.9", &locked_out);
    assert!(
        refusal.contains("401") && !refusal.contains("hunter2"),
        "{refusal}"
    );
    assert!(install(&home, "z3@1.10", &locked_out).contains("installed 1.10.0"));
    assert!(
        install(&home, "z3@latest", &locked_out).contains("cannot tell which z3 is the latest")
    );

    let configuration = home.path().join("pip.conf");
    fs::write(
        &configuration,
        format!("[global]\nindex_url = {wrong_url}\n--extra-index-url =\n  {url}\n"),
    )
    .unwrap();
    assert!(
        install(
            &home,
            "z3@1.9",
            &[("PIP_CONFIG_FILE", text(&configuration))]
        )
        .contains("installed 1.9.0")
    );
}

#[test]
fn a_folder_of_wheels_replaces_the_index_and_a_program_must_answer() {
    let (home, wheels) = (tempdir().unwrap(), tempdir().unwrap());
    fs::write(
        wheels.path().join(wheel_name("1.0")),
        wheel("exec z3 \"$@\""),
    )
    .unwrap();
    fs::write(wheels.path().join(wheel_name("2.0")), wheel("exit 3")).unwrap();
    let settings = [
        ("PIP_NO_INDEX", "1"),
        ("PIP_FIND_LINKS", text(wheels.path())),
    ];
    assert!(install(&home, "z3@1", &settings).contains("installed 1.0.0"));
    assert!(install(&home, "z3@2", &settings).contains("does not run a file"));
    assert!(!home.path().join("solvers/z3/2.0.0").exists());
}

fn good_wheel() -> Vec<u8> {
    wheel("exec z3 \"$@\"")
}

fn link_to_good_wheel(version: &str, attributes: &str) -> String {
    format!(
        "<a href='{}#sha256={}' {attributes}>",
        wheel_name(version),
        hex::encode(Sha256::digest(good_wheel()))
    )
}

#[test]
fn latest_is_never_guessed_from_what_is_at_hand() {
    let (home, wheels) = (tempdir().unwrap(), tempdir().unwrap());
    fs::write(wheels.path().join(wheel_name("1.0")), good_wheel()).unwrap();
    let failures: [fn() -> Response; 3] = [
        || Response::Status(503),
        || Response::Status(404),
        || Response::Whole("Back soon".into()),
    ];
    for failure in failures {
        let url = format!("http://{}", serve(move |_, _| failure()));
        let settings = [
            ("PIP_INDEX_URL", &*url),
            ("PIP_FIND_LINKS", text(wheels.path())),
            ("PIP_RETRIES", "0"),
        ];
        assert!(
            install(&home, "z3@latest", &settings).contains("cannot tell which z3 is the latest")
        );
        assert!(install(&home, "z3@2", &settings).contains("cannot fetch"));
        assert!(install(&home, "z3@1", &settings).contains("installed 1.0.0"));
    }
    assert!(!home.path().join("solvers/z3/latest").exists());
}

#[test]
fn the_good_wheel_is_found_under_the_page_s_base() {
    let (home, copies) = (tempdir().unwrap(), tempdir().unwrap());
    fs::write(copies.path().join(wheel_name("2.0")), good_wheel()).unwrap();
    let links = [
        ("1.0", ""),
        ("1.0.post1", "data-yanked"),
        ("2.0", "data-yanked=broken"),
    ];
    let page = links
        .map(|(version, attributes)| link_to_good_wheel(version, attributes))
        .concat();
    let address = serve(move |request, _| match request.split(' ').nth(1).unwrap() {
        "/simple/z3-solver/" => Response::Whole(format!("<base href='/files/'>{page}").into()),
        path if path == format!("/files/{}", wheel_name("1.0")) => Response::Whole(good_wheel()),
        _ => Response::Status(404),
    });
    let (url, lacking) = (
        format!("http://{address}/simple"),
        format!("http://{address}/other"),
    );
    let settings = [
        ("PIP_INDEX_URL", &*url),
        ("PIP_EXTRA_INDEX_URL", &lacking),
        ("PIP_FIND_LINKS", text(copies.path())),
    ];
    assert!(install(&home, "z3@1", &settings).contains("installed 1.0.0"));
    assert!(install(&home, "z3@latest", &settings).contains("installed 1.0.0"));
}

#[test]
fn a_download_that_fails_or_stalls_is_tried_again() {
    let home = tempdir().unwrap();
    let page = || (link_to_good_wheel("1.0", "") + &link_to_good_wheel("2.0", "")).into_bytes();
    let address = serve(
        move |request, number| match (request.contains(".whl"), number) {
            (false, 0) => Response::Status(503),
            (false, _) => Response::Whole(page()),
            (true, 2) => Response::Cut(good_wheel()),
            (true, _) if number == 3 || request.contains("-2.0-") => {
                Response::Stalled(good_wheel())
            }
            (true, _) => Response::Whole(good_wheel()),
        },
    );
    let url = format!("http://{address}");
    let settings = [
        ("PIP_INDEX_URL", &*url),
        ("PIP_TIMEOUT", "1"),
        ("PIP_RETRIES", "0"),
    ];
    assert!(install(&home, "z3@1", &settings[..2]).contains("installed 1.0.0"));
    assert!(install(&home, "z3@2", &settings).contains("it timed out"));
}

#[test]
fn a_user_s_files_in_the_folder_of_releases_stay() {
    let (home, wheels) = (tempdir().unwrap(), tempdir().unwrap());
    let own_files = [
        "z3/1.0.0/notes",
        "z3/latest",
        "cvc5/1.0.0/cvc5",
        "cvc5/1.0.0/main.py",
    ];
    let own_files = own_files.map(|name| home.path().join("solvers").join(name));
    for file in &own_files {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "mine").unwrap();
    }
    for version in ["1.0", "2.0"] {
        fs::write(wheels.path().join(wheel_name(version)), good_wheel()).unwrap();
    }
    let settings = [
        ("PIP_NO_INDEX", "1"),
        ("PIP_FIND_LINKS", text(wheels.path())),
    ];
    for spec in ["z3@1", "z3@latest"] {
        assert!(
            install(&home, spec, &settings).contains("will not replace"),
            "{spec}"
        );
    }
    assert!(install(&home, "cvc5@1", &settings).contains("installed 1.0.0"));
    assert_eq!(
        own_files.map(|file| fs::read_to_string(file).unwrap()),
        ["mine"; 4]
    );
}

#[test]
fn an_older_driver_is_replaced_however_the_release_is_named() {
    if let Some(spec) = role() {
        let reply = ask(
            &Solver::open(&spec).unwrap(),
            Needs::default(),
            SATISFIABLE,
            ONE_CHECK,
        );
        return println!("answered {:?}", reply.checks[0].answer);
    }
    let (release, home) = (releases::install("bitwuzla").unwrap(), tempdir().unwrap());
    let folder = home.path().join("solvers/bitwuzla").join(&release.version);
    fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(
        release.program.with_file_name("library"),
        folder.join("library"),
    )
    .unwrap();
    let program = folder.join("bitwuzla");
    fs::copy(&release.program, &program).unwrap();
    for spec in [&format!("bitwuzla@{}", release.version), text(&program)] {
        for file in ["main.py", "driver.py"] {
            fs::write(folder.join(file), "raise SystemExit(70)").unwrap();
        }
        let mut copy = copy_running(
            "releases::an_older_driver_is_replaced_however_the_release_is_named",
            spec,
        );
        let output = copy.env("SMTQUAKE_HOME", home.path()).output().unwrap();
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("answered Sat"),
            "{spec}: {output:?}"
        );
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

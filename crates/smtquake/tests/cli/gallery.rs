use std::fs;

use crate::support::Lab;

#[test]
fn each_trigger_of_the_gallery_is_listed_and_shows_its_bug() {
    let gallery = concat!(env!("CARGO_MANIFEST_DIR"), "/../../gallery");
    let page = fs::read_to_string(format!("{gallery}/README.md")).unwrap();
    let files = fs::read_dir(gallery).unwrap().map(|entry| entry.unwrap().path());
    let triggers: Vec<_> = files.filter(|file| file.extension().is_some_and(|it| it == "smt2")).collect();
    assert!(triggers.len() >= 10);
    for trigger in triggers {
        let text = fs::read_to_string(&trigger).unwrap();
        let (kind, solver) = text.lines().next().unwrap()[2..].split_once(" in ").unwrap();
        let checked =
            Lab::new().run(&format!("check '{}' --solver {solver} --json", trigger.display())).json();
        let finding = &checked["findings"][0];
        assert!(finding["kind"] == kind && finding["proved"] == true, "{checked}");
        assert!(page.contains(trigger.file_name().unwrap().to_str().unwrap()), "{}", trigger.display());
    }
}

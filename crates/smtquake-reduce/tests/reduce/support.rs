//! A predicate made of a closure, which records all that it is asked.

use std::sync::Mutex;

use smtquake_reduce::{Predicate, Settings, Stop, reduce};

struct Recorder<F> {
    holds: F,
    asked: Mutex<Vec<String>>,
}

impl<F: Fn(&str) -> bool + Sync> Predicate for Recorder<F> {
    type Evidence = ();

    fn check(&self, text: &str, (): ()) -> Result<Option<()>, Stop> {
        self.asked.lock().unwrap().push(text.to_owned());
        Ok((self.holds)(text).then_some(()))
    }
}

/// The result, and every text that was checked.
pub fn shrink(
    text: &str,
    settings: &Settings,
    holds: impl Fn(&str) -> bool + Sync,
) -> (String, Vec<String>) {
    let recorder = Recorder {
        holds,
        asked: Mutex::default(),
    };
    let reduction = reduce(text, (), &recorder, settings, &mut ()).unwrap();
    assert_eq!(reduction.stopped, None);
    (reduction.text, recorder.asked.into_inner().unwrap())
}

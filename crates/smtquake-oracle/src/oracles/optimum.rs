//! What `get-objectives` gives is not the optimum, or not what the solver's model has.

use std::sync::Arc;

use smtquake_lang::logic::Features;
use smtquake_lang::question::Priority;
use smtquake_lang::sexpr::Forest;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, RBig, Request, Sort, TermId, Terms, UBig};
use smtquake_solver::{Answer, CheckReply};

use crate::check::Check;
use crate::objection::{Objection, asserting, quote};
use crate::objectives::{Goal, Optimum, goals};
use crate::{Judgement, Kind, ModelVerdict};

/// A value that is unbounded passes ten to this power, and one that is approached comes that close.
const DIGITS: usize = 30;

/// A goal with what the solver printed for it.
struct Printed {
    goal: Goal,
    text: String,
    optimum: Option<Optimum>,
}

/// An objection before its formulas are scripts: its sentence, whether a witness upholds it, and the formulas.
type Draft = (String, bool, Vec<TermId>);

pub fn judge(check: &Check, judgement: &mut Judgement) {
    if check.query.objectives.is_empty() {
        return;
    }
    for (at, reply) in check.unblamed(Answer::Sat, judgement) {
        let objections = objections(check, at, reply)
            .unwrap_or_else(|reason| vec![Objection::undecidable(reason)]);
        check.rule_on(
            at,
            Kind::WrongOptimum,
            Request::Objectives.command(),
            objections,
            judgement,
        );
    }
}

fn objections(
    check: &Check,
    at: usize,
    reply: &CheckReply,
) -> Result<Vec<Objection>, &'static str> {
    const UNREAD: &str = "it printed no value that we can read for each objective";
    let Check { script, query, .. } = check;
    let priority = script
        .priority(query)
        .ok_or("the priority was set before a `reset`")?;
    let response = reply
        .responses
        .iter()
        .find(|it| it.command == Request::Objectives.command());
    let forest =
        Forest::read(response.and_then(|it| it.list()).ok_or(UNREAD)?).map_err(|_| UNREAD)?;
    let entries = forest.roots().flat_map(|list| list.items().skip(1));
    let values = entries
        .map(|entry| entry.items().last())
        .collect::<Option<Vec<_>>>()
        .ok_or(UNREAD)?;
    let mut terms = Terms::fork(&script.terms);
    let goals = goals(script, query, &mut terms)
        .filter(|goals| goals.len() == values.len())
        .ok_or(UNREAD)?;
    check_promise(check, &terms, &goals)?;
    let printed = goals.into_iter().zip(values).map(|(goal, value)| Printed {
        goal,
        text: quote(value.text()),
        optimum: Optimum::read(value),
    });
    let printed = Vec::from_iter(printed);

    let equations = Vec::from_iter(
        printed
            .iter()
            .map(|it| it.goal.equals(&mut terms, it.optimum.as_ref()?.attained()?)),
    );
    let equations = equations.into_iter().collect::<Option<Vec<_>>>();
    let (mut drafts, is_whole) = match priority {
        Priority::Pareto if printed.len() > 1 => {
            let draft = dominated(&printed, &mut terms);
            (Vec::from_iter(draft.clone()), draft.is_some())
        }
        _ => one_by_one(&printed, priority != Priority::Box, &mut terms),
    };
    let terms = Arc::new(terms);
    let with = |formulas: &[TermId]| asserting(script, query, &terms, &[], formulas);
    // In box mode, and past an optimum that is not attained, the model is only some model.
    if let (Some(model), Some(equations), true) =
        (&reply.model, equations, priority != Priority::Box)
    {
        let mut is_attained = true;
        for (Printed { goal, text, .. }, equation) in printed.iter().zip(equations) {
            let asking = with(&[equation]);
            match check.judge_as(at, model, &asking, &asking.query(0)) {
                Ok(ModelVerdict::False(_)) => {
                    let evidence = format!(
                        "It gives {text} for {}, which has another value under its own model",
                        goal.name
                    );
                    return Ok(vec![Objection {
                        evidence,
                        ..Objection::default()
                    }]);
                }
                verdict => is_attained &= matches!(verdict, Ok(ModelVerdict::True(_))),
            }
        }
        drafts.retain(|(_, is_by_witness, _)| *is_by_witness || !is_attained);
    }
    let objection = |(evidence, is_by_witness, formulas): Draft| {
        let script = Some(with(&[&query.assertions[..], &formulas].concat()));
        let (satisfiable, unsatisfiable) = if is_by_witness {
            (script, None)
        } else {
            (None, script)
        };
        Objection {
            evidence,
            satisfiable,
            unsatisfiable,
            is_worth_asking: true,
            obstacle: None,
        }
    };
    let rest = (!is_whole).then(|| {
        Objection::undecidable("an optimum is an interval, or follows one that is not attained")
    });
    Ok(drafts.into_iter().map(objection).chain(rest).collect())
}

fn check_promise(check: &Check, terms: &Terms, goals: &[Goal]) -> Result<(), &'static str> {
    let roots = Vec::from_iter(
        goals
            .iter()
            .map(|goal| goal.term)
            .chain(check.query.assertions.iter().copied()),
    );
    let features = Features::of_terms(terms, &roots);
    let is_arithmetic = goals
        .iter()
        .any(|goal| !goal.is_cost && terms.sort(goal.term).is_numeric());
    let is_complete = features.has_exact_optima();
    if features.has(Theory::Quantifiers)
        || features.is_disputed()
        || (is_arithmetic && !is_complete)
    {
        Err("no optimum is promised with quantifiers, nonlinear terms or these theories")
    } else if !matches!(
        check.script.commands[check.query.position],
        Command::Check | Command::CheckAssuming(_)
    ) {
        Err("this kind of check does not optimize")
    } else {
        Ok(())
    }
}

/// Also says whether every optimum could be put to the test.
fn one_by_one(
    printed: &[Printed],
    is_lexicographic: bool,
    terms: &mut Terms,
) -> (Vec<Draft>, bool) {
    let (mut drafts, mut earlier, mut is_whole) = (Vec::new(), Vec::new(), true);
    for (
        place,
        Printed {
            goal,
            text,
            optimum,
        },
    ) in printed.iter().enumerate()
    {
        let among = if earlier.is_empty() {
            ""
        } else {
            " that has the earlier optima"
        };
        let gives = format!("It gives {text} for {}, but", goal.name);
        let tests = optimum
            .as_ref()
            .and_then(|optimum| tests_of(goal, optimum, terms));
        is_whole &= tests.is_some();
        let (better, (reached, how)) = match tests {
            Some(tests) => tests,
            None if is_lexicographic => break,
            None => continue,
        };
        let with = |formula| [&earlier[..], &[formula]].concat();
        drafts.extend(better.map(|it| {
            (
                format!("{gives} there is a better solution{among}"),
                true,
                with(it),
            )
        }));
        drafts.push((
            format!("{gives} no solution{among} {how}"),
            false,
            with(reached),
        ));
        match optimum.as_ref().and_then(Optimum::attained) {
            _ if !is_lexicographic => {}
            Some(_) => earlier.push(reached),
            None => return (drafts, place + 1 == printed.len()),
        }
    }
    (drafts, is_whole)
}

/// A formula that no solution may satisfy, and one that some solution must, with the words for that.
fn tests_of(
    goal: &Goal,
    optimum: &Optimum,
    terms: &mut Terms,
) -> Option<(Option<TermId>, (TermId, &'static str))> {
    let ahead = if goal.is_maximized {
        RBig::ONE
    } else {
        RBig::NEG_ONE
    };
    let (vast, number) = (RBig::from(UBig::from(10u8).pow(DIGITS)), &optimum.number);
    if &optimum.infinity * &ahead > RBig::ZERO {
        Some((
            None,
            (
                goal.beats(terms, &(vast * ahead), true)?,
                "goes beyond every bound",
            ),
        ))
    } else if optimum.attained().is_some() {
        Some((
            Some(goal.beats(terms, number, true)?),
            (goal.equals(terms, number)?, "has that value"),
        ))
    } else if optimum.infinity.is_zero()
        && &optimum.epsilon * &ahead < RBig::ZERO
        && *terms.sort(goal.term) == Sort::Real
    {
        let near = goal.beats(terms, &(number - ahead / vast), true)?;
        Some((
            Some(goal.beats(terms, number, false)?),
            (near, "comes close to that"),
        ))
    } else {
        None
    }
}

fn dominated(printed: &[Printed], terms: &mut Terms) -> Option<Draft> {
    let mut each = |is_strict| -> Option<Vec<_>> {
        printed
            .iter()
            .map(|it| {
                it.goal
                    .beats(terms, it.optimum.as_ref()?.attained()?, is_strict)
            })
            .collect()
    };
    let (mut formulas, better) = (each(false)?, each(true)?);
    formulas.push(terms.or(&better));
    let point = quote(&Vec::from_iter(printed.iter().map(|it| &*it.text)).join(", "));
    Some((
        format!(
            "It gives {point} as a Pareto point, but a solution is as good in each objective and better in one"
        ),
        true,
        formulas,
    ))
}

#[cfg(test)]
mod tests {
    use crate::oracles::testing::found_in;

    /// The positions of the wrong ones among these lists of optima.
    fn wrong(commands: &str, optima: &[&str]) -> Vec<usize> {
        let script = format!(
            "(declare-const x Real)(declare-const y Real)(declare-const b (_ BitVec 4)){commands}(check-sat)(get-objectives)"
        );
        let list = |values: &&str| {
            format!(
                "sat\n(objectives {})",
                String::from_iter(values.split(',').map(|it| format!("(o {it})")))
            )
        };
        let outputs = Vec::from_iter(optima.iter().map(list));
        let found = found_in(&script, &Vec::from_iter(outputs.iter().map(String::as_str)));
        found
            .iter()
            .map(|it| it.strip_suffix(" wrong-optimum").unwrap().parse().unwrap())
            .collect()
    }

    #[test]
    fn strict_bounds_and_infinities() {
        let optima = [
            "(+ 5.0 (* (- 1.0) epsilon))",
            "(interval 4 5)",
            "4",
            "5",
            "oo",
            "(- 6 epsilon)",
        ];
        assert_eq!(wrong("(assert (< x 5))(maximize x)", &optima), [2, 3, 4, 5]);
        assert_eq!(
            wrong("(assert (< x 5))(minimize x)", &["(* (- 1) oo)", "(- 7)"]),
            [1]
        );
        assert_eq!(
            wrong("(assert (bvslt b #x3))(maximize b)", &["15", "2"]),
            [1]
        );
    }

    #[test]
    fn the_priority_says_what_is_better() {
        let problem = "(assert (and (<= 0 x 2) (<= 0 y 2) (<= (+ x y) 3)))(maximize x)(maximize y)";
        let under = |priority| {
            wrong(
                &format!("(set-option :opt.priority {priority}){problem}"),
                &["2,1", "1,2", "2,2", "1,1"],
            )
        };
        assert_eq!(
            [under("lex"), under("box"), under("pareto")],
            [vec![1, 2, 3], vec![0, 1, 3], vec![3]]
        );
    }

    #[test]
    fn soft_constraints_of_one_group_add_up() {
        let soft = "(assert-soft (> x 1) :weight 2 :id a)(assert-soft (< y 0))(assert-soft (< x 0) :weight 0.5 :id a)";
        assert_eq!(
            wrong(soft, &["(/ 1 2),0", "2,0", "0,0", "(/ 1 2),1"]),
            [1, 2, 3]
        );
    }

    #[test]
    fn nothing_is_promised_for_a_nonlinear_objective_or_after_the_front() {
        assert_eq!(wrong("(assert (< x 5))(maximize (* x x))", &["1"]), [0; 0]);
        let script = "(set-option :opt.priority pareto)(declare-const p Bool)(assert-soft p :id a)(assert-soft p :id b)(check-sat)(check-sat)";
        assert_eq!(
            found_in(script, &["sat\nunsat", "unsat\nunsat"]),
            ["1 wrong-unsat"]
        );
    }
}

//! The second step: one small question for each operator, whose answer is its rank as the standard writes it.

use serde_json::{Value, json};
use smtquake_lang::sexpr::{Forest, Kind, Sexpr};
use smtquake_strategy::grammar::{flatten, rule_name};

use super::documentation::Documentation;
use crate::chat::Prompt;

const MAX_ARGUMENTS: usize = 5;
const MAX_INDICES: usize = 3;
/// Each costs a solver call, and all of them about as much as one reply of a local model.
const MAX_NEIGHBOURS: usize = 200;
const MAX_MENTIONS: usize = 4;
/// The same question would get the same wrong answer.
const RETRY_TEMPERATURE: f64 = 0.7;

/// Made-up operators in the styles that documentation has: name, text and rank.
const EXAMPLES: [(&str, &str, &str); 7] = [
    (
        "box.put",
        "; Puts a number in a box\n(box.put Box Real Real Box)",
        "(box.put Box Real Real Box)",
    ),
    ("box.empty", "* (box.empty Box)", "(box.empty Box)"),
    (
        "box.weigh",
        "(box.weigh b) is the weight of the box b, a real number.",
        "(box.weigh Box Real)",
    ),
    (
        "list.cut",
        "* (list.cut ((List E) Real E) (List E))",
        "(list.cut (List Int) Real Int (List Int))",
    ),
    (
        "box.turn",
        "((_ box.turn n) Box Box)",
        "((_ box.turn 2) Box Box)",
    ),
    (
        "box.same",
        "(box.same Box Box Bool :chainable)",
        "(box.same Box Box Bool)",
    ),
    (
        "box.fits",
        "; Whether it fits\n(box.fits Real Box Bool)",
        "(box.fits Real Box Bool)",
    ),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rank {
    /// What a term starts with: the name, `(_ name 2)` or `(as name Sort)`.
    identifier: String,
    pub arguments: Vec<String>,
    pub result: String,
}

/// What is needed to ask about one operator.
pub struct Enquiry<'e> {
    pub name: &'e str,
    pub sorts: &'e [String],
    pub documentation: &'e Documentation,
}

impl Enquiry<'_> {
    /// Each failure brings more of the documentation, and `complaint` says what was wrong the last time.
    pub fn prompt(&self, failures: usize, complaint: Option<&str>, seed: u32) -> Prompt {
        let task = format!(
            "You read the documentation of an SMT-LIB operator and give its rank: its name, the sort of each \
             argument, then the sort of the result. After the examples, the sorts are {}.",
            self.sorts.join(", ")
        );
        let mut messages = vec![("system", task)];
        for (name, text, rank) in EXAMPLES {
            messages.push(("user", format!("Operator: {name}\n{text}")));
            messages.push(("assistant", format!(r#"{{"rank": "{rank}"}}"#)));
        }
        let text =
            self.documentation
                .about(self.name, self.sorts, (1 + failures / 2).min(MAX_MENTIONS));
        let complaint = complaint.map_or(String::new(), |complaint| {
            format!("Your last answer failed: {complaint}\n")
        });
        messages.push((
            "user",
            format!("{complaint}Operator: {}\n{text}", self.name),
        ));
        let schema = json!({
            "type": "object",
            "properties": { "rank": { "type": "string", "pattern": self.pattern() } },
            "required": ["rank"],
            "additionalProperties": false,
        });
        Prompt {
            messages,
            schema,
            temperature: if failures == 0 {
                0.0
            } else {
                RETRY_TEMPERATURE
            },
            seed,
        }
    }

    fn pattern(&self) -> String {
        let escape = |text: &str| -> String {
            text.chars()
                .flat_map(|c| {
                    let escape = "\\^$.|?*+()[]{}".contains(c).then_some('\\').into_iter();
                    escape.chain([c])
                })
                .collect()
        };
        let name = escape(self.name);
        let indexed = format!(r"\(_ {name}( [0-9]{{1,2}}){{1,{MAX_INDICES}}}\)");
        let head = match () {
            _ if self.documentation.needs_indices(self.name) => indexed,
            _ if self.documentation.shows("_", self.name) => format!("({name}|{indexed})"),
            _ => name,
        };
        let sorts: Vec<String> = self.sorts.iter().map(|sort| escape(sort)).collect();
        format!(
            r"^\({head}( ({})){{1,{}}}\)$",
            sorts.join("|"),
            MAX_ARGUMENTS + 1
        )
    }

    /// Only the operator's name, small numerals and the listed sorts get from a reply into a grammar.
    pub fn read(&self, reply: &Value) -> Result<Rank, String> {
        let form = || format!(r#"the reply must be {{"rank": "({} SORT…)"}}"#, self.name);
        let forest = Forest::read(reply["rank"].as_str().ok_or_else(form)?).map_err(|_| form())?;
        let mut items = forest.roots().next().ok_or_else(form)?.items();
        let head = items
            .next()
            .filter(|&head| self.is_identifier(head))
            .ok_or_else(form)?;
        let before_keywords = items.take_while(|item| item.kind() != Kind::Keyword);
        let mut sorts: Vec<String> = before_keywords.map(flatten).collect();
        if sorts.len() > MAX_ARGUMENTS + 1 || !sorts.iter().all(|sort| self.sorts.contains(sort)) {
            return Err(format!(
                "a rank has up to {} of the sorts {}",
                MAX_ARGUMENTS + 1,
                self.sorts.join(", ")
            ));
        }
        let result = sorts.pop().ok_or_else(form)?;
        let identifier = match self.documentation.shows("as", self.name) {
            true => format!("(as {} {result})", flatten(head)),
            false => flatten(head),
        };
        Ok(Rank {
            identifier,
            arguments: sorts,
            result,
        })
    }

    fn is_identifier(&self, head: Sexpr) -> bool {
        let is_index = |index: Sexpr| index.kind() == Kind::Numeral && index.text().len() <= 3;
        match &head.items().collect::<Vec<_>>()[..] {
            [marker, name, indices @ ..] => {
                (marker.text(), name.text()) == ("_", self.name)
                    && (1..=MAX_INDICES).contains(&indices.len())
                    && indices.iter().copied().all(is_index)
            }
            _ => head.text() == self.name,
        }
    }
}

impl Rank {
    /// Those of its arguments, then that of its result.
    pub fn sorts(&self) -> Vec<String> {
        [&self.arguments[..], std::slice::from_ref(&self.result)].concat()
    }

    /// The other ranks over these sorts, by how many sorts have to be added, changed or taken out.
    pub fn neighbours(&self, sorts: &[String]) -> Vec<Rank> {
        let (mut all, mut next) = (vec![self.sorts()], 0);
        while next < all.len() && all.len() <= MAX_NEIGHBOURS {
            let from = all[next].clone();
            let new = || sorts.iter().map(std::slice::from_ref);
            // From the end, since small models mostly leave out the result.
            let added = (0..=from.len())
                .rev()
                .flat_map(|at| new().map(move |it| (at..at, it)));
            let changed = (0..from.len()).rev();
            let changed =
                changed.flat_map(|at| new().chain([&[][..]]).map(move |it| (at..at + 1, it)));
            for (place, new) in added.chain(changed) {
                let edited = [&from[..place.start], new, &from[place.end..]].concat();
                if (1..=MAX_ARGUMENTS + 1).contains(&edited.len()) && !all.contains(&edited) {
                    all.push(edited);
                }
            }
            next += 1;
        }
        let ascribed = self.identifier.strip_prefix("(as ");
        let name = ascribed.and_then(|it| it.strip_suffix(&format!(" {})", self.result)));
        let rank = |mut arguments: Vec<String>| {
            let result = arguments.pop()?;
            Some(Rank {
                identifier: name.map_or(self.identifier.clone(), |name| {
                    format!("(as {name} {result})")
                }),
                arguments,
                result,
            })
        };
        all.into_iter()
            .skip(1)
            .take(MAX_NEIGHBOURS)
            .filter_map(rank)
            .collect()
    }

    fn applied(&self, arguments: Vec<String>) -> String {
        if arguments.is_empty() {
            self.identifier.clone()
        } else {
            format!("({} {})", self.identifier, arguments.join(" "))
        }
    }

    pub fn production(&self) -> String {
        self.applied(self.arguments.iter().map(|sort| rule_name(sort)).collect())
    }

    /// Commands that a solver reads only if the operator has this rank.
    pub fn probe(&self) -> String {
        let names: Vec<String> = (1..=self.arguments.len())
            .map(|place| format!("argument{place}"))
            .collect();
        let arguments = names.iter().zip(&self.arguments);
        let declarations =
            arguments.map(|(name, sort)| format!("(declare-fun {name} () {sort})\n"));
        format!(
            "{}(define-fun result () {} {})",
            declarations.collect::<String>(),
            self.result,
            self.applied(names.clone())
        )
    }
}

#[test]
fn the_nearest_ranks_come_first_and_keep_their_ascription_right() {
    let rank = Rank {
        identifier: "(as nil Int)".into(),
        arguments: Vec::new(),
        result: "Int".into(),
    };
    let neighbours = rank.neighbours(&["Bool".into(), "Int".into()]);
    assert_eq!(
        Vec::from_iter(neighbours[..4].iter().map(Rank::production)),
        [
            "((as nil Bool) <Int>)",
            "((as nil Int) <Int>)",
            "((as nil Int) <Bool>)",
            "(as nil Bool)"
        ]
    );
    assert!(!neighbours.contains(&rank) && neighbours.len() <= MAX_NEIGHBOURS);
}

//! The sorts, variables and edge constants over which each theory is enumerated.

use std::sync::Arc;

use smtquake_lang::read::read_script;
use smtquake_lang::theory::Theory;
use smtquake_lang::{Command, Dialect, Sort, SymbolId, TermId, Terms};

/// In these texts, `E` stands for what a container holds.
struct Row {
    theory: Theory,
    adjective: &'static str,
    /// The first is the one that other theories hold.
    sorts: &'static [&'static str],
    declarations: &'static str,
    /// Further theories whose operators it cannot do without.
    needs: &'static [Theory],
}

const fn row(theory: Theory, adjective: &'static str, sorts: &'static [&'static str]) -> Row {
    Row {
        theory,
        adjective,
        sorts,
        declarations: "",
        needs: &[],
    }
}

const BITS: &str = "(_ BitVec 4)";
/// In the order in which they are tried: a solver may have only the usual formats.
const FLOATS: [(u32, u32); 2] = [(3, 5), (8, 24)];
/// Only operators lead to these. Variables of them would repeat the formulas over the theory's first sort.
const WITHOUT_VARIABLES: [&str; 3] = ["RegLan", "(_ BitVec 1)", "(_ BitVec 8)"];

/// Of a pair, the later one holds the earlier.
const ROWS: [Row; 17] = [
    row(Theory::Core, "Boolean", &["Bool"]),
    row(Theory::Ints, "integer", &["Int"]),
    Row {
        needs: &[Theory::Ints],
        ..row(Theory::Reals, "real", &["Real"])
    },
    row(Theory::Transcendentals, "transcendental", &["Real"]),
    row(
        Theory::BitVectors,
        "bit-vector",
        &[BITS, "(_ BitVec 1)", "(_ BitVec 8)"],
    ),
    row(
        Theory::Floats,
        "floating-point",
        &["(_ FloatingPoint FORMAT)", "RoundingMode"],
    ),
    row(Theory::FiniteFields, "finite-field", &["(_ FiniteField 5)"]),
    row(Theory::Strings, "string", &["String", "RegLan", "Int"]),
    Row {
        declarations: "(declare-datatypes ((L 0)) (((nil) (cons (head E) (tail L)))))",
        ..row(Theory::Datatypes, "datatype", &["L", "E"])
    },
    row(Theory::Sequences, "sequence", &["(Seq E)", "E", "Int"]),
    row(Theory::Sets, "set", &["(FiniteSet E)", "E", "Int"]),
    Row {
        needs: &[Theory::Sets, Theory::Datatypes],
        ..row(
            Theory::Relations,
            "relation",
            &["(FiniteSet (Tuple E E))", "(Tuple E E)", "E"],
        )
    },
    row(Theory::Bags, "bag", &["(Bag E)", "E", "Int"]),
    row(Theory::Arrays, "array", &["(Array E E)", "E"]),
    Row {
        declarations: "(declare-fun f (E) E)(declare-fun g (E E) E)(declare-fun p (E) Bool)",
        ..row(Theory::Uninterpreted, "uninterpreted-function", &["E"])
    },
    row(Theory::HigherOrder, "higher-order", &["(-> E E)", "E"]),
    row(Theory::Quantifiers, "quantified", &["E"]),
];

/// The table of operators has the others, such as `NaN`, `re.all` and the empty set.
fn edge_constants(sort: &str) -> &'static [&'static str] {
    match sort {
        "Bool" => &["true", "false"],
        "Int" => &["0", "1", "(- 1)", "2"],
        "Real" => &["0.0", "1.0", "(- 1.0)", "0.5"],
        BITS => &["#x0", "#x1", "#x8", "#xf"],
        "String" => &["\"\"", "\"a\"", "\"ab\"", "\"0\""],
        "RoundingMode" => &["RNE", "RTN"],
        "(_ FloatingPoint 3 5)" => &[
            "(fp #b0 #b011 #x0)",
            "(fp #b0 #b000 #x1)",
            "(fp #b1 #b110 #xf)",
        ],
        "(_ FloatingPoint 8 24)" => &[
            "(fp #b0 #x7f (_ bv0 23))",
            "(fp #b0 #x00 (_ bv1 23))",
            "(fp #b1 #xfe (_ bv8388607 23))",
        ],
        "(_ FiniteField 5)" => &["#f0m5", "#f1m5", "#f4m5"],
        _ => &[],
    }
}

/// One theory's share of the symbols.
pub struct Side {
    pub theory: Theory,
    pub needs: &'static [Theory],
    pub sorts: Vec<Sort>,
}

pub struct Symbols {
    /// As in "all string formulas".
    pub adjective: String,
    pub terms: Arc<Terms>,
    pub declarations: Vec<Command>,
    /// One, or the held theory and then the other.
    pub sides: Vec<Side>,
    pub sorts: Vec<Sort>,
    /// Two of a sort.
    pub variables: Vec<[TermId; 2]>,
    pub functions: Vec<SymbolId>,
    pub constants: Vec<TermId>,
}

impl Symbols {
    /// Of one theory or two. `None` if the dialect lacks one of their first sorts.
    pub fn of(theories: &[Theory], dialect: &Dialect) -> Option<Symbols> {
        let rows = Vec::from_iter(ROWS.iter().filter(|it| theories.contains(&it.theory)));
        let (exponent, significand) = FLOATS
            .into_iter()
            .find(|it| {
                theories.contains(&Theory::Floats)
                    && Sort::float(it.0, it.1).is_some_and(|sort| dialect.has_sort(&sort))
            })
            .unwrap_or(FLOATS[0]);
        let (mut text, mut element) = (
            String::new(),
            String::from(if dialect.has_sort(&Sort::Int) {
                "Int"
            } else {
                BITS
            }),
        );
        if rows[0].theory == Theory::Uninterpreted {
            (text, element) = ("(declare-sort U 0)".into(), "U".into());
        }
        let (mut names, mut positions) = (Vec::<String>::new(), Vec::new());
        for row in &rows {
            let filled = |text: &str| {
                text.replace("FORMAT", &format!("{exponent} {significand}"))
                    .replace('E', &element)
            };
            text += &filled(row.declarations);
            let own = Vec::from_iter(row.sorts.iter().map(|sort| filled(sort)));
            element = own[0].clone();
            let position = |name: String| {
                names.iter().position(|it| *it == name).unwrap_or_else(|| {
                    names.push(name);
                    names.len() - 1
                })
            };
            positions.push(Vec::from_iter(own.into_iter().map(position)));
        }
        for (number, name) in names.iter().enumerate() {
            text += &format!("(declare-fun x{number} () {name})(declare-fun y{number} () {name})");
            text += &format!("(simplify x{number})(simplify y{number})");
        }
        for constant in names.iter().flat_map(|name| edge_constants(name)) {
            text += &format!("(simplify {constant})");
        }
        let script = read_script(&text).ok()?;
        let (terms, leaves) = (&script.terms, script.roots());
        let (pairs, constants) = leaves.split_at(2 * names.len());
        let sort_at = |position: usize| terms.sort(pairs[2 * position]).clone();
        let side = |(row, positions): (&&Row, &Vec<usize>)| {
            let sorts = Vec::from_iter(
                positions
                    .iter()
                    .map(|&it| sort_at(it))
                    .filter(|it| dialect.has_sort(it)),
            );
            (dialect.admits_theory(row.theory) && sorts.first() == Some(&sort_at(positions[0])))
                .then_some(Side {
                    theory: row.theory,
                    needs: row.needs,
                    sorts,
                })
        };
        let sides: Vec<Side> = rows
            .iter()
            .zip(&positions)
            .map(side)
            .collect::<Option<_>>()?;
        let has_sort = |term: TermId| sides.iter().any(|it| it.sorts.contains(terms.sort(term)));
        let with_variables = pairs.chunks(2).zip(&names).filter(|(pair, name)| {
            has_sort(pair[0]) && !WITHOUT_VARIABLES.contains(&name.as_str())
        });
        let variables = Vec::from_iter(with_variables.map(|(pair, _)| [pair[0], pair[1]]));
        let used = terms.declared_in(variables.as_flattened());
        let mut declarations = script.commands.clone();
        declarations.retain(|it| match it {
            Command::Declare(symbol) => {
                used.contains(symbol) || !terms.symbol(*symbol).params.is_empty()
            }
            _ => it.is_declaration(),
        });
        let declared = declarations.iter().filter_map(|it| match it {
            Command::Declare(symbol) if !used.contains(symbol) => Some(*symbol),
            _ => None,
        });
        Some(Symbols {
            adjective: Vec::from_iter(rows.iter().map(|it| it.adjective)).join(" and "),
            functions: declared.collect(),
            sorts: (0..names.len())
                .filter(|&it| has_sort(pairs[2 * it]))
                .map(sort_at)
                .collect(),
            constants: constants
                .iter()
                .copied()
                .filter(|&it| has_sort(it))
                .collect(),
            terms: terms.clone(),
            declarations,
            sides,
            variables,
        })
    }
}

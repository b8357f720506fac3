//! Writing commands.

use dashu_base::{BitTest, Signed, UnsignedAbs};
use dashu_int::UBig;
use dashu_ratio::RBig;

use super::{Printer, symbol};
use crate::question::{Objective, Question};
use crate::script::Command;
use crate::sort::{Datatype, Group};
use crate::term::{Definition, SymbolId, TermId};

impl Printer<'_> {
    /// Whether `ALL` leaves free the names of the sorts that these commands declare. In z3 it takes `Set`.
    fn fits_beside_all(&self, commands: &[Command]) -> bool {
        commands.iter().all(|command| match command {
            Command::DeclareSort(name, _) => self.dialect.accepts(&format!(
                "(set-logic ALL)(declare-sort {} 0)(check-sat)",
                symbol(name)
            )),
            _ => true,
        })
    }

    pub(super) fn command(&mut self, command: &Command, script: &[Command]) {
        self.counter = 0;
        let attribute = |name: &str, keyword: &str, value: &str| {
            format!("({name} :{}", [keyword, value].join(" ").trim_end())
        };
        match command {
            Command::Other { text, .. } => return self.put(text),
            Command::Get(request) => self.put(&format!("({}", request.command())),
            Command::SetLogic(logic)
                if logic == "HO_ALL"
                    && self.dialect.has_functions_in_all()
                    && self.fits_beside_all(script) =>
            {
                self.put("(set-logic ALL");
            }
            Command::SetLogic(logic) => {
                let widest = if logic.starts_with("HO_") && self.dialect.has_logic("HO_ALL") {
                    "HO_ALL"
                } else {
                    "ALL"
                };
                self.put(&format!(
                    "(set-logic {}",
                    if self.dialect.has_logic(logic) {
                        symbol(logic)
                    } else {
                        widest.into()
                    }
                ));
            }
            Command::SetOption(keyword, value) => {
                self.put(&attribute("set-option", keyword, value))
            }
            Command::SetInfo(keyword, value) => self.put(&attribute("set-info", keyword, value)),
            Command::DeclareSort(name, arity) => {
                self.put(&format!("(declare-sort {} {arity}", symbol(name)))
            }
            Command::DeclareSortParameter(name) => {
                self.put(&format!("(declare-sort-parameter {}", symbol(name)))
            }
            Command::DefineSort(name, params, sort) => {
                self.put(&format!("(define-sort {} ", symbol(name)));
                self.list(params, |this, param| this.put(&symbol(param)));
                self.put(" ");
                self.sort(sort);
            }
            Command::DeclareDatatypes(group) => {
                self.put("(declare-datatypes ");
                self.list(&group.datatypes, |this, datatype| {
                    this.put(&format!(
                        "({} {})",
                        symbol(&datatype.name),
                        datatype.params.len()
                    ))
                });
                self.put(" ");
                self.list(&group.datatypes, |this, datatype| {
                    this.datatype(datatype, group)
                });
            }
            Command::Declare(id) if self.has_rules => {
                self.put("(declare-rel ");
                self.declared_name(&self.terms.symbol(*id).name);
                self.put(" ");
                self.list(&self.terms.symbol(*id).params, Self::sort);
            }
            Command::DeclareVariable(id) => {
                self.put(&format!(
                    "(declare-var {} ",
                    symbol(&self.terms.symbol(*id).name)
                ));
                self.sort(&self.terms.symbol(*id).result);
            }
            Command::Rule(rule) => self.with_term("rule", *rule, ""),
            Command::Reach(relation, _) => self.put(&format!(
                "(query {}",
                symbol(&self.terms.symbol(*relation).name)
            )),
            Command::Objective(objective) => self.objective(objective),
            Command::Ask(question) => self.question(question),
            Command::SetSimplifier(simplifier) => {
                self.put(&format!("(set-simplifier {simplifier}"))
            }
            Command::Consequences(assumptions, constants) => {
                self.put("(get-consequences ");
                self.list(assumptions.iter().copied(), Self::term);
                self.put(" ");
                self.list(constants.iter().copied(), Self::term);
            }
            Command::Declare(id) => {
                let declared = self.terms.symbol(*id);
                self.put("(declare-fun ");
                self.declared_name(&declared.name);
                self.put(" ");
                self.list(&declared.params, Self::sort);
                self.put(" ");
                self.sort(&declared.result);
            }
            Command::Define(id) => {
                if let Some(definition) = &self.terms.symbol(*id).definition {
                    self.define_fun(*id, definition);
                }
            }
            Command::DefineRecursive(ids) => self.define_recursive(ids),
            Command::Assert(formula) => {
                self.put("(assert ");
                self.term(*formula);
            }
            Command::CheckAssuming(terms) | Command::GetValue(terms) => {
                self.put(if command.is_check() {
                    "(check-sat-assuming "
                } else {
                    "(get-value "
                });
                self.list(terms.iter().copied(), Self::term);
            }
            Command::Push(count) => self.put(&format!("(push {count}")),
            Command::Pop(count) => self.put(&format!("(pop {count}")),
            Command::Check => self.put("(check-sat"),
            Command::CheckUsing(tactic) => self.put(&format!("(check-sat-using {tactic}")),
            Command::Reset => self.put("(reset"),
            Command::ResetAssertions => self.put("(reset-assertions"),
            Command::Exit => self.put("(exit"),
        }
        self.put(")");
    }

    /// All but the closing parenthesis, as in the next two.
    fn with_term(&mut self, start: &str, term: TermId, rest: &str) {
        self.put(&format!("({start} "));
        self.term(term);
        self.put(format!(" {rest}").trim_end());
    }

    fn objective(&mut self, objective: &Objective) {
        match objective {
            Objective::Maximize(term) => self.with_term("maximize", *term, ""),
            Objective::Minimize(term) => self.with_term("minimize", *term, ""),
            Objective::Soft {
                formula,
                weight,
                group,
            } => {
                let group = group
                    .as_ref()
                    .map_or(String::new(), |name| format!(":id {}", symbol(name)));
                self.with_term(
                    "assert-soft",
                    *formula,
                    &format!(":weight {} {group}", decimal(weight)),
                )
            }
        }
    }

    fn question(&mut self, question: &Question) {
        let name = question.command();
        match question {
            Question::Simplify(term, keywords) => self.with_term(name, *term, keywords),
            Question::Apply(tactic) => self.put(&format!("({name} {tactic}")),
            Question::Eliminate(formula) => self.with_term(name, *formula, ""),
            Question::Interpolant(it) | Question::Abduct(it) if it.is_next => {
                self.put(&format!("({name}"))
            }
            Question::Interpolant(it) | Question::Abduct(it) => self.with_term(
                &format!("{name} {}", symbol(&it.name)),
                it.conjecture,
                &it.grammar,
            ),
            Question::InterpolantOfPair(first, second) => {
                self.with_term(name, *first, "");
                self.put(" ");
                self.term(*second);
            }
            Question::InterpolantsOfParts { parts, .. } => {
                self.put(&format!("({name}"));
                for part in parts {
                    self.put(" ");
                    self.list(part, |this, formula| this.term(*formula));
                }
            }
        }
    }

    fn datatype(&mut self, datatype: &Datatype, group: &Group) {
        if !datatype.params.is_empty() {
            self.put("(par ");
            self.list(&datatype.params, |this, param| this.put(&symbol(param)));
            self.put(" ");
        }
        self.list(&datatype.constructors, |this, constructor| {
            this.put("(");
            this.declared_name(&constructor.name);
            for (selector, sort) in &constructor.fields {
                this.put(" (");
                this.declared_name(selector);
                this.put(" ");
                this.sort_in(sort, Some(group));
                this.put(")");
            }
            this.put(")");
        });
        if !datatype.params.is_empty() {
            self.put(")");
        }
    }

    /// `name (parameters) sort`. The parameters stay bound until `unbind`.
    fn signature(&mut self, id: SymbolId, definition: &Definition) {
        let defined = self.terms.symbol(id);
        self.declared_name(&defined.name);
        self.put(" ");
        self.sorted_variables(&definition.params);
        self.put(" ");
        self.sort(&defined.result);
    }

    /// All but the closing parenthesis.
    pub(super) fn define_fun(&mut self, id: SymbolId, definition: &Definition) {
        self.put(if self.terms.symbol(id).recursive {
            "(define-fun-rec "
        } else {
            "(define-fun "
        });
        self.signature(id, definition);
        self.put(" ");
        self.term(definition.body);
        self.unbind(&definition.params);
    }

    fn define_recursive(&mut self, ids: &[SymbolId]) {
        let terms = self.terms;
        let functions: Vec<_> = ids
            .iter()
            .filter_map(|&id| Some((id, terms.symbol(id).definition.as_ref()?)))
            .collect();
        if let [(id, definition)] = functions[..] {
            return self.define_fun(id, definition);
        }
        ids.iter()
            .for_each(|&id| self.reserve(&terms.symbol(id).name));
        self.put("(define-funs-rec ");
        self.list(&functions, |this, (id, definition)| {
            this.put("(");
            this.signature(*id, definition);
            this.put(")");
        });
        self.put(" ");
        self.list(&functions, |this, (_, definition)| {
            this.term(definition.body)
        });
        functions
            .iter()
            .for_each(|(_, definition)| self.unbind(&definition.params));
    }
}

/// z3 takes a weight only as one token.
fn decimal(number: &RBig) -> String {
    if number.is_int() {
        return number.to_string();
    }
    // Enough for any denominator that is a product of twos and fives.
    let places = number.denominator().bit_len();
    let scaled = (number * RBig::from(UBig::from(10u8).pow(places))).trunc();
    let digits = format!(
        "{:0>width$}",
        (&scaled).unsigned_abs().to_string(),
        width = places + 1
    );
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!(
        "{}{whole}.{fraction}",
        if scaled.is_negative() { "-" } else { "" }
    )
}

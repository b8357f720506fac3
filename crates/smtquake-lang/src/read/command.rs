//! Reading commands.

use super::datatype::parameters;
use super::scope::{Binding, Scope};
use super::{Reader, Result, list, malformed, numeral, parts, symbol};
use crate::logic;
use crate::script::{Command, Request, is_global_declarations};
use crate::sexpr::{Kind, Sexpr};
use crate::sort::Sort;
use crate::tactic::Tactic;
use crate::term::{Definition, Symbol, SymbolId, TermId};

/// How many earlier symbols of a name are told apart from a new one.
const MAX_OVERLOADS: usize = 64;

pub(super) fn unread(sexpr: Sexpr) -> Command {
    Command::Other {
        name: sexpr.head().unwrap_or_default().into(),
        text: sexpr.text().into(),
    }
}

impl Reader {
    pub(super) fn command(&mut self, sexpr: Sexpr) -> Result<Command> {
        let name = sexpr
            .head()
            .ok_or_else(|| malformed(sexpr, "(command …)"))?;
        let command = match self.declaration(name, sexpr)? {
            Some(declaration) => declaration,
            None => self.instruction(name, sexpr)?,
        };
        // Recursive definitions are in scope already, for their own bodies.
        if !matches!(command, Command::DefineRecursive(_)) {
            self.scope.declare(&command, &self.terms);
        }
        Ok(command)
    }

    fn instruction(&mut self, name: &str, sexpr: Sexpr) -> Result<Command> {
        let rest = |skip| {
            let words = sexpr.items().skip(skip).map(Sexpr::text);
            words.collect::<Vec<_>>().join(" ")
        };
        let levels = || {
            sexpr
                .item(1)
                .map_or(Ok(1), numeral::<u32>)
                .map(|count| count as usize)
        };
        Ok(match name {
            "assert" => Command::Assert(
                self.term_of(parts::<2>(sexpr, "(assert formula)")?[1], &Sort::Bool)?,
            ),
            "check-sat" if sexpr.item(1).is_none() => Command::Check,
            "check-sat" => Command::CheckAssuming(self.formulas(sexpr.items().skip(1))?),
            "check-sat-assuming" => Command::CheckAssuming(self.formulas(list(
                parts::<2>(sexpr, "(check-sat-assuming (formula…))")?[1],
            )?)?),
            "check-sat-using" => Command::CheckUsing(Tactic::as_written(rest(1))),
            "get-value" => {
                let terms = list(parts::<2>(sexpr, "(get-value (term…))")?[1])?;
                Command::GetValue(terms.map(|term| self.term(term)).collect::<Result<_>>()?)
            }
            "set-logic" => {
                let logic = symbol(parts::<2>(sexpr, "(set-logic name)")?[1])?;
                self.numerals_are_real = logic::has_reals_only(logic);
                Command::SetLogic(logic.into())
            }
            "set-option" | "set-info" => {
                let keyword = sexpr
                    .item(1)
                    .filter(|keyword| keyword.kind() == Kind::Keyword);
                let keyword = &keyword
                    .ok_or_else(|| malformed(sexpr, &format!("({name} :keyword value)")))?
                    .text()[1..];
                if name == "set-info" {
                    let divides = || {
                        ["bvudiv", "bvurem", "bvsdiv", "bvsrem", "bvsmod"]
                            .iter()
                            .any(|name| sexpr.source().contains(name))
                    };
                    if keyword == "smt-lib-version"
                        && ["2", "2.0", "2.5"].contains(&&*rest(2))
                        && self.doubt.is_none()
                        && (divides() || sexpr.source().contains('\\'))
                    {
                        self.doubt(
                            "bit-vector division and backslashes meant something else before SMT-LIB 2.6",
                        );
                    }
                    return Ok(Command::SetInfo(keyword.into(), rest(2)));
                }
                if is_global_declarations(keyword) {
                    self.scope.global_declarations = rest(2) == "true";
                }
                Command::SetOption(keyword.into(), rest(2))
            }
            "push" => {
                self.scope.push(levels()?);
                Command::Push(levels()?)
            }
            "pop" if self.scope.pop(levels()?) => Command::Pop(levels()?),
            "pop" => return Err(sexpr.error("this pops more levels than were pushed")),
            "reset" => {
                (self.scope, self.numerals_are_real) = (Scope::default(), false);
                Command::Reset
            }
            "reset-assertions" => {
                if self.scope.is_nested() {
                    self.doubt("solvers differ on `reset-assertions` inside `push`");
                }
                let mut bindings = self.scope.terms.all();
                let is_definition = |binding: &Binding| matches!(binding, Binding::Symbol(id) if self.terms.symbol(*id).definition.is_some());
                if self.doubt.is_none()
                    && !self.scope.global_declarations
                    && bindings.any(is_definition)
                {
                    self.doubt = Some(
                        "solvers differ on whether a definition outlives `reset-assertions`".into(),
                    );
                }
                Command::ResetAssertions
            }
            "exit" => Command::Exit,
            "set-simplifier" => Command::SetSimplifier(Tactic::as_written(rest(1))),
            _ => {
                if let Some(command) = self.extension(name, sexpr) {
                    return Ok(command);
                }
                let only_asks = [
                    "echo", "eval", "simplify", "display", "help", "labels", "apply",
                ]
                .contains(&name)
                    || (name.starts_with("get-") && name != "get-consequences");
                if !only_asks {
                    self.doubt(format!("the command `{name}` has no meaning here"));
                }
                let request = Request::ALL
                    .into_iter()
                    .find(|it| it.command() == name && sexpr.item(1).is_none());
                request.map_or_else(|| unread(sexpr), Command::Get)
            }
        })
    }

    pub(super) fn formulas<'f>(
        &mut self,
        items: impl Iterator<Item = Sexpr<'f>>,
    ) -> Result<Vec<TermId>> {
        items.map(|item| self.term_of(item, &Sort::Bool)).collect()
    }

    fn declaration(&mut self, name: &str, sexpr: Sexpr) -> Result<Option<Command>> {
        Ok(Some(match name {
            "declare-sort" => {
                let name = sexpr
                    .item(1)
                    .ok_or_else(|| malformed(sexpr, "(declare-sort name arity)"))?;
                Command::DeclareSort(symbol(name)?.into(), sexpr.item(2).map_or(Ok(0), numeral)?)
            }
            "declare-sort-parameter" | "declare-type-var" => {
                self.doubt("polymorphic symbols are sort-checked but not evaluated");
                Command::DeclareSortParameter(
                    symbol(parts::<2>(sexpr, "(declare-sort-parameter name)")?[1])?.into(),
                )
            }
            "define-sort" => {
                let [_, name, params, body] = parts(sexpr, "(define-sort name (parameter…) sort)")?;
                let params = parameters(params)?;
                let sort = self.with_parameters(&params, |reader| reader.sort(body))?;
                Command::DefineSort(symbol(name)?.into(), params, sort)
            }
            "declare-datatype" => Command::DeclareDatatypes(self.declare_datatype(sexpr)?),
            "declare-datatypes" => Command::DeclareDatatypes(self.declare_datatypes(sexpr)?),
            "declare-codatatypes" => {
                self.doubt("codatatypes are sort-checked but not evaluated");
                let group = self.declare_datatypes(sexpr)?;
                self.scope.declare_group(&group);
                unread(sexpr)
            }
            "declare-const" => {
                let [_, name, sort] = parts(sexpr, "(declare-const name sort)")?;
                self.declare(name, Vec::new(), sort)?
            }
            "declare-fun" => {
                let [_, name, params, result] = parts(sexpr, "(declare-fun name (sort…) sort)")?;
                self.declare(name, self.sorts(params)?, result)?
            }
            "define-const" => {
                let [_, name, sort, body] = parts(sexpr, "(define-const name sort term)")?;
                self.define(name, &[], sort, body)?
            }
            "define-fun" => {
                let [_, name, params, result, body] =
                    parts(sexpr, "(define-fun name ((name sort)…) sort term)")?;
                self.define(name, &self.sorted_names(params)?, result, body)?
            }
            "define-fun-rec" => {
                let [_, name, params, result, body] =
                    parts(sexpr, "(define-fun-rec name ((name sort)…) sort term)")?;
                self.define_recursive(&[([name, params, result], body)])?
            }
            "define-funs-rec" => {
                let [_, heads, bodies] = parts(sexpr, "(define-funs-rec (signature…) (term…))")?;
                if list(heads)?.count() != list(bodies)?.count() {
                    return Err(sexpr.error("each function needs one body"));
                }
                let heads = heads
                    .items()
                    .map(|head| parts(head, "(name ((name sort)…) sort)"))
                    .collect::<Result<Vec<_>>>()?;
                self.define_recursive(&heads.into_iter().zip(bodies.items()).collect::<Vec<_>>())?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn new_symbol(
        &mut self,
        name: Sexpr,
        params: Vec<Sort>,
        result: Sort,
    ) -> Result<SymbolId> {
        let mut new = Symbol::new(symbol(name)?, params, result);
        for other in Vec::from_iter(
            self.scope
                .terms
                .get(&new.name)
                .iter()
                .rev()
                .take(MAX_OVERLOADS)
                .cloned(),
        ) {
            // A model names its symbols, so it could not tell these apart.
            self.doubt(format!("`{}` is declared more than once", new.name));
            if let Binding::Symbol(other) = other
                && let Some(other) = self
                    .terms
                    .symbol_mut(other)
                    .filter(|other| other.sort() != new.sort())
            {
                (other.overloaded, new.overloaded) = (true, true);
            }
        }
        Ok(self.terms.add_symbol(new))
    }

    fn declare(&mut self, name: Sexpr, params: Vec<Sort>, result: Sexpr) -> Result<Command> {
        let symbol = match Sort::function(params, self.sort(result)?) {
            Sort::Fun(function) => {
                self.new_symbol(name, function.params.clone(), function.result.clone())?
            }
            sort => self.new_symbol(name, Vec::new(), sort)?,
        };
        Ok(Command::Declare(symbol))
    }

    pub(super) fn definition(
        &mut self,
        params: &[(&str, Sort)],
        read_body: impl FnOnce(&mut Self) -> Result<TermId>,
    ) -> Result<Definition> {
        let mark = self.scope.terms.mark();
        let variables = self.bind_variables(params);
        let body = read_body(self);
        if !params.is_empty() {
            self.scope.terms.undo(mark);
        }
        Ok(Definition {
            params: self.terms.variables(&variables),
            body: body?,
        })
    }

    fn attach(&mut self, symbol: SymbolId, definition: Definition, recursive: bool) {
        if let Some(symbol) = self.terms.symbol_mut(symbol) {
            (symbol.definition, symbol.recursive) = (Some(definition), recursive);
        }
    }

    fn define(
        &mut self,
        name: Sexpr,
        params: &[(&str, Sort)],
        result: Sexpr,
        body: Sexpr,
    ) -> Result<Command> {
        let result = self.sort(result)?;
        let definition = self.definition(params, |reader| reader.term_of(body, &result))?;
        let symbol = self.new_symbol(
            name,
            params.iter().map(|param| param.1.clone()).collect(),
            result,
        )?;
        self.attach(symbol, definition, false);
        Ok(Command::Define(symbol))
    }

    fn define_recursive(&mut self, functions: &[([Sexpr; 3], Sexpr)]) -> Result<Command> {
        let mut symbols = Vec::new();
        for &([name, params, result], _) in functions {
            let named = self.sorted_names(params)?.into_iter();
            let params = named.map(|param| param.1).collect();
            symbols.push(self.new_symbol(name, params, self.sort(result)?)?);
        }
        let command = Command::DefineRecursive(symbols.clone());
        self.scope.declare(&command, &self.terms);
        for (symbol, &([_, params, result], body)) in symbols.into_iter().zip(functions) {
            let result = self.sort(result)?;
            let definition = self.definition(&self.sorted_names(params)?, |reader| {
                reader.term_of(body, &result)
            })?;
            self.attach(symbol, definition, true);
        }
        Ok(command)
    }
}

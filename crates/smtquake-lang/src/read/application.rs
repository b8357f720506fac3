//! Deciding what an identifier means for the arguments that it is given.

use std::sync::Arc;

use super::scope::{Binding, Member};
use super::{Reader, Result, malformed, numeral, parts, symbol};
use crate::sexpr::Sexpr;
use crate::sort::{Bindings, DatatypeSort, Sort};
use crate::term::{Args, Binder, Head, Indices, SymbolId, TermId};
use crate::theory;
use crate::value::Value;

impl Reader {
    pub(super) fn application(&mut self, sexpr: Sexpr, args: &[TermId]) -> Result<TermId> {
        match sexpr.item(0) {
            Some(function)
                if !function.is_list() || matches!(function.head(), Some("_" | "as")) =>
            {
                self.identifier(function, args)
            }
            _ => self
                .apply_value(args[0], &args[1..])
                .ok_or_else(|| self.mismatch(sexpr, &args[1..])),
        }
    }

    /// A name, `(_ name index…)` or `(as identifier sort)`, applied to the arguments.
    pub(super) fn identifier(&mut self, whole: Sexpr, args: &[TermId]) -> Result<TermId> {
        let (id, ascribed) = match whole.head() {
            Some("as") => parts(whole, "(as name sort)")
                .and_then(|[_, id, sort]| Ok((id, Some(self.sort(sort)?))))?,
            _ => (whole, None),
        };
        let ascribed = ascribed.as_ref();
        if id.head() == Some("_") {
            return self
                .indexed(id, args, ascribed)?
                .ok_or_else(|| self.mismatch(id, args));
        }
        let name = symbol(id)?;
        if let ("@", [function, given @ ..], None) = (name, args, ascribed)
            && let Some(term) = self.apply_value(*function, given)
        {
            return Ok(term);
        }
        if let Some(term) = self
            .by_name(name, args, ascribed)
            .or_else(|| self.by_table(id, &[], args, ascribed))
        {
            return Ok(term);
        }
        if let (true, Some((value, sort))) =
            (args.is_empty(), self.built_in_constant(name, ascribed))
        {
            return Ok(self.terms.constant(value, sort));
        }
        if let Some(term) = self.lenient_number(name).filter(|_| args.is_empty()) {
            return Ok(term);
        }
        let older = self.older_form(name, args);
        if let Some(term) =
            older.or_else(|| self.member(name, ascribed).filter(|_| args.is_empty()))
        {
            return Ok(term);
        }
        if let Some(sort) = self
            .expected
            .get(&whole.span().start)
            .filter(|_| ascribed.is_none())
            .cloned()
            && let Some(term) = self
                .by_name(name, args, Some(&sort))
                .or_else(|| self.member(name, Some(&sort)).filter(|_| args.is_empty()))
        {
            return Ok(term);
        }
        let is_known = !self.scope.terms.get(name).is_empty() || !theory::named(name).is_empty();
        Err(if is_known {
            self.mismatch(id, args)
        } else {
            id.error(format!("`{}` is not declared", id.brief()))
        })
    }

    fn mismatch(&self, at: Sexpr, args: &[TermId]) -> crate::error::Error {
        let sorts: Vec<String> = args
            .iter()
            .take(8)
            .map(|&arg| self.terms.sort(arg).to_string())
            .collect();
        at.error(format!(
            "`{}` does not take arguments of sorts ({})",
            at.brief(),
            sorts.join(" ")
        ))
    }

    /// What the script itself binds the name to; the newest meaning that fits wins.
    fn by_name(&mut self, name: &str, args: &[TermId], ascribed: Option<&Sort>) -> Option<TermId> {
        for position in (0..self.scope.terms.get(name).len()).rev() {
            let term = match self.scope.terms.get(name)[position].clone() {
                Binding::Term(term) if args.is_empty() => {
                    return self
                        .terms
                        .coerce(term, &ascribed.unwrap_or(self.terms.sort(term)).clone());
                }
                Binding::Term(term) => self.apply_value(term, args),
                Binding::Symbol(symbol) => self.apply_symbol(symbol, args, ascribed),
                Binding::Constructor(member) => self.construct(&member, args, ascribed),
                Binding::Tester(member) => self.test(&member, args),
                Binding::Selector(member, field) => self
                    .instance(&member, args)
                    .filter(|_| args.len() == 1)
                    .map(|datatype| {
                        self.terms.make(
                            Head::Select(member.constructor, field),
                            args,
                            datatype.field(member.constructor, field),
                        )
                    }),
            };
            if let Some(term) =
                term.filter(|&term| ascribed.is_none_or(|sort| sort == self.terms.sort(term)))
            {
                return Some(term);
            }
        }
        None
    }

    fn by_table(
        &mut self,
        name: Sexpr,
        indices: &[u32],
        args: &[TermId],
        ascribed: Option<&Sort>,
    ) -> Option<TermId> {
        let ops = theory::named(name.symbol()?);
        let mut candidates = ops.iter();
        let Some((op, term)) =
            candidates.find_map(|&op| Some((op, self.terms.apply(op, indices, args, ascribed)?)))
        else {
            let &[only] = args else { return None };
            let sort = self.terms.sort(only);
            return ops
                .iter()
                .any(|op| op.allows_single && op.check(indices, &[sort, sort], None).is_some())
                .then_some(only);
        };
        if op.names.len() + op.aliases.len() > 1 {
            self.spellings.push((name.span(), op));
        }
        Some(term)
    }

    /// `(re.loop r 1 3)`, from before the bounds were indices.
    fn older_form(&mut self, name: &str, args: &[TermId]) -> Option<TermId> {
        let (&language, bounds) = args.split_first().filter(|_| name == "re.loop")?;
        let bound = |&bound: &TermId| {
            if let Some(Value::Int(bound)) = self.terms.node(bound).constant() {
                u32::try_from(bound).ok()
            } else {
                None
            }
        };
        let indices = bounds.iter().map(bound).collect::<Option<Indices>>()?;
        theory::named(name)
            .iter()
            .find_map(|op| self.terms.apply(op, &indices, &[language], None))
    }

    fn coerce_all(&mut self, args: &[TermId], sorts: &[Sort]) -> Option<Args> {
        (args.len() == sorts.len()).then(|| {
            args.iter()
                .zip(sorts)
                .map(|(&arg, sort)| self.terms.coerce(arg, sort))
                .collect()
        })?
    }

    fn apply_value(&mut self, function: TermId, args: &[TermId]) -> Option<TermId> {
        let sort = self.terms.sort(function).clone();
        let args = self.coerce_all(args, sort.signature()?.params.get(..args.len())?)?;
        let node = self.terms.node(function);
        // `((f a) b)` is `(f a b)`, which solvers without partial application read too.
        if let ("@", [inner, first @ ..]) = (node.op_name(), &node.args[..])
            && !args.is_empty()
        {
            return self.apply_value(*inner, &[first, &args].concat());
        }
        if let (Head::Call(id), []) = (&node.head, &node.args[..])
            && self.terms.symbol(*id).params.len() == args.len()
            && self.terms.symbol(*id).sort() == sort
            && !args.is_empty()
        {
            return Some(self.terms.call(*id, &args));
        }
        self.terms.op(
            if let Sort::Fun(_) = sort {
                "@"
            } else {
                "select"
            },
            &[&[function], &args[..]].concat(),
        )
    }

    /// The sort parameters that make these declared sorts the actual ones.
    fn infer<'s>(
        &self,
        declared: impl Iterator<Item = &'s Sort>,
        args: &[TermId],
        bindings: &mut Bindings,
    ) {
        declared
            .zip(args)
            .for_each(|(sort, &arg)| sort.infer(self.terms.sort(arg), bindings));
    }

    fn apply_symbol(
        &mut self,
        id: SymbolId,
        args: &[TermId],
        ascribed: Option<&Sort>,
    ) -> Option<TermId> {
        let symbol = self.terms.symbol(id);
        if args.len() != symbol.params.len() {
            let function = self.terms.call(id, &[]);
            return if args.is_empty() {
                Some(function)
            } else {
                self.apply_value(function, args)
            };
        }
        if ascribed.is_none()
            && args.iter().zip(&symbol.params).all(|(&arg, sort)| {
                self.terms.sort(arg) == sort && !matches!(sort, Sort::Parameter(_))
            })
        {
            return Some(self.terms.call(id, args));
        }
        let mut bindings = Bindings::new();
        self.infer(symbol.params.iter(), args, &mut bindings);
        ascribed.inspect(|sort| symbol.result.infer(sort, &mut bindings));
        let params: Vec<Sort> = symbol
            .params
            .iter()
            .map(|sort| sort.instantiate(&bindings, None))
            .collect();
        let result =
            Some(symbol.result.instantiate(&bindings, None)).filter(|sort| !sort.is_too_large())?;
        let args = self.coerce_all(args, &params)?;
        Some(self.terms.make(Head::Call(id), &args, result))
    }

    fn construct(
        &mut self,
        member: &Member,
        args: &[TermId],
        ascribed: Option<&Sort>,
    ) -> Option<TermId> {
        let declared = &member.group.datatypes[member.datatype];
        let mut bindings = Bindings::new();
        self.infer(
            declared.constructors[member.constructor as usize]
                .fields
                .iter()
                .map(|field| &field.1),
            args,
            &mut bindings,
        );
        let bound = |param: &Arc<String>| {
            let binding = bindings.iter().find(|bound| bound.0 == *param);
            binding.map(|bound| bound.1.clone())
        };
        let sort_args = match ascribed {
            Some(sort) => sort
                .datatype()
                .filter(|sort| sort.args.len() == declared.params.len())?
                .args
                .clone(),
            None => declared.params.iter().map(bound).collect::<Option<_>>()?,
        };
        let datatype = DatatypeSort {
            group: member.group.clone(),
            index: member.datatype,
            args: sort_args,
        };
        let args = self.coerce_all(args, &datatype.fields(member.constructor))?;
        let sort = Some(Sort::Datatype(Arc::new(datatype))).filter(|sort| !sort.is_too_large())?;
        Some(
            self.terms
                .make(Head::Construct(member.constructor), &args, sort),
        )
    }

    /// The first argument's sort, if it is the member's datatype.
    fn instance(&self, member: &Member, args: &[TermId]) -> Option<DatatypeSort> {
        let sort = self.terms.sort(*args.first()?);
        sort.datatype()
            .filter(|datatype| {
                datatype.group == member.group
                    && datatype.index == member.datatype
                    && !sort.is_too_large()
            })
            .cloned()
    }

    fn test(&mut self, member: &Member, args: &[TermId]) -> Option<TermId> {
        self.instance(member, args).filter(|_| args.len() == 1)?;
        Some(
            self.terms
                .make(Head::Test(member.constructor), args, Sort::Bool),
        )
    }

    fn indexed(
        &mut self,
        id: Sexpr,
        args: &[TermId],
        ascribed: Option<&Sort>,
    ) -> Result<Option<TermId>> {
        let name = id.item(1).ok_or_else(|| malformed(id, "(_ name index…)"))?;
        let keyword = symbol(name)?;
        let ("is" | "update" | "update-field" | "as-array" | "map", Some(index)) =
            (keyword, id.item(2))
        else {
            if theory::named(keyword).is_empty() {
                return Err(id.error(format!("`{}` is not a known operator", id.brief())));
            }
            let numerals = id.items().skip(2).map(numeral);
            let indices = numerals.collect::<Result<Indices>>()?;
            return Ok(self.by_table(name, &indices, args, ascribed));
        };
        // z3 writes `(f (sorts) sort)`, and cvc5 `(as f sort)`.
        let function = if index.head() == Some("as") {
            index.item(1)
        } else {
            index.item(0)
        }
        .unwrap_or(index);
        if keyword == "map" {
            return self.map(function, args);
        }
        let meanings = self.scope.terms.get(symbol(function)?).to_vec();
        Ok(meanings
            .iter()
            .rev()
            .find_map(|meaning| match (keyword, meaning) {
                ("is", Binding::Constructor(member)) => self.test(member, args),
                ("as-array", Binding::Symbol(symbol)) => {
                    let function = self.terms.call(*symbol, &[]);
                    let array = self.terms.op("as-array", &[function])?;
                    if args.is_empty() {
                        Some(array)
                    } else {
                        self.apply_value(array, args)
                    }
                }
                ("update" | "update-field", Binding::Selector(member, field)) => {
                    let sort = self.terms.sort(*args.first()?).clone();
                    let datatype = self.instance(member, args)?;
                    let args = self.coerce_all(
                        args,
                        &[sort.clone(), datatype.field(member.constructor, *field)],
                    )?;
                    Some(
                        self.terms
                            .make(Head::Update(member.constructor, *field), &args, sort),
                    )
                }
                _ => None,
            }))
    }

    /// `((_ map f) a…)` becomes `map` of `(lambda (x…) (f x…))` and the arrays.
    fn map(&mut self, function: Sexpr, arrays: &[TermId]) -> Result<Option<TermId>> {
        let element = |&array: &TermId| Some(self.terms.sort(array).signature()?.result.clone());
        let Some(elements) = arrays.iter().map(element).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let variables: Vec<TermId> = elements
            .iter()
            .map(|sort| self.terms.fresh_variable("x", sort.clone()))
            .collect();
        symbol(if function.head() == Some("_") {
            let named = function.item(1).filter(|name| name.text() != "map");
            named.unwrap_or(function)
        } else {
            function
        })?;
        let body = self.identifier(function, &variables)?;
        if self.terms.node(body).args[..] != variables[..] {
            return Ok(None);
        }
        let sort = Sort::function(elements, self.terms.sort(body).clone());
        let lambda = self.terms.bind(Binder::Lambda, &variables, &[body], sort);
        Ok(self.terms.op("map", &[&[lambda], arrays].concat()))
    }
}

//! Reading datatype declarations, in the syntax of SMT-LIB 2.6 and in the one before it.

use std::sync::Arc;

use super::scope::SortBinding;
use super::{Reader, Result, list, malformed, numeral, parts, symbol};
use crate::sexpr::Sexpr;
use crate::sort::{Constructor, Datatype, Group, Sort};

struct DatatypeSyntax<'f> {
    name: &'f str,
    params: Vec<Arc<String>>,
    constructors: Vec<Sexpr<'f>>,
}

pub(super) fn parameters(sexpr: Sexpr) -> Result<Vec<Arc<String>>> {
    list(sexpr)?
        .map(|param| Ok(Arc::new(symbol(param)?.into())))
        .collect()
}

fn syntax<'f>(name: Sexpr<'f>, body: Sexpr<'f>) -> Result<DatatypeSyntax<'f>> {
    let (params, constructors) = match body.exactly() {
        Some([par, params, constructors]) if par.text() == "par" => {
            (parameters(params)?, constructors)
        }
        _ => (Vec::new(), body),
    };
    Ok(DatatypeSyntax {
        name: symbol(name)?,
        params,
        constructors: list(constructors)?.collect(),
    })
}

impl Reader {
    pub(super) fn declare_datatype(&mut self, command: Sexpr) -> Result<Arc<Group>> {
        let [_, name, body] = parts(command, "(declare-datatype name (constructor…))")?;
        self.group(command, vec![syntax(name, body)?], false)
    }

    pub(super) fn declare_datatypes(&mut self, command: Sexpr) -> Result<Arc<Group>> {
        let [_, heads, bodies] = parts(
            command,
            "(declare-datatypes ((name arity)…) (constructors…))",
        )?;
        let is_old = list(heads)?.all(|head| !head.is_list());
        if !is_old && heads.items().count() != list(bodies)?.count() {
            return Err(command.error("each datatype needs one list of constructors"));
        }
        let mut syntaxes = Vec::new();
        for (position, body) in list(bodies)?.enumerate() {
            syntaxes.push(if is_old {
                let name = body
                    .item(0)
                    .ok_or_else(|| malformed(body, "(name constructor…)"))?;
                DatatypeSyntax {
                    name: symbol(name)?,
                    params: parameters(heads)?,
                    constructors: body.items().skip(1).collect(),
                }
            } else {
                let [name, arity] = parts(heads.item(position).unwrap_or(heads), "(name arity)")?;
                let syntax = syntax(name, body)?;
                if numeral::<usize>(arity)? != syntax.params.len() {
                    return Err(arity.error(format!(
                        "`{}` has {} parameters",
                        syntax.name,
                        syntax.params.len()
                    )));
                }
                syntax
            });
        }
        self.group(command, syntaxes, is_old)
    }

    /// In the old syntax a datatype names its siblings without their parameters.
    fn group(
        &mut self,
        command: Sexpr,
        syntaxes: Vec<DatatypeSyntax>,
        is_old: bool,
    ) -> Result<Arc<Group>> {
        let mark = self.scope.sorts.mark();
        for (index, syntax) in syntaxes.iter().enumerate() {
            let own_params = syntax.params.iter().cloned().map(Sort::Parameter).collect();
            let binding = match is_old {
                true => SortBinding::Alias(vec![], Sort::Sibling(Arc::new((index, own_params)))),
                false => SortBinding::Sibling(index, syntax.params.len()),
            };
            self.scope.sorts.bind(syntax.name, binding);
        }
        let read = syntaxes.into_iter().map(|syntax| self.datatype(syntax));
        let datatypes = read.collect::<Result<Vec<_>>>()?;
        self.scope.sorts.undo(mark);
        if let Some(empty) = first_without_values(&datatypes)
            && command.head() != Some("declare-codatatypes")
        {
            return Err(command.error(format!("the datatype `{}` has no finite value", empty.name)));
        }
        self.groups += 1;
        Ok(Arc::new(Group {
            serial: self.groups,
            datatypes,
        }))
    }

    fn datatype(&mut self, syntax: DatatypeSyntax) -> Result<Datatype> {
        let constructors = self.with_parameters(&syntax.params, |reader| {
            syntax
                .constructors
                .iter()
                .map(|&constructor| reader.constructor(constructor))
                .collect()
        })?;
        Ok(Datatype {
            name: syntax.name.into(),
            params: syntax.params,
            constructors,
        })
    }

    pub(super) fn with_parameters<T>(
        &mut self,
        params: &[Arc<String>],
        read: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let mark = self.scope.sorts.mark();
        for param in params {
            self.scope.sorts.bind(
                param.as_str(),
                SortBinding::Alias(vec![], Sort::Parameter(param.clone())),
            );
        }
        let result = read(self);
        self.scope.sorts.undo(mark);
        result
    }

    fn constructor(&self, sexpr: Sexpr) -> Result<Constructor> {
        let field = |field| {
            parts(field, "(selector sort)")
                .and_then(|[name, sort]| Ok((symbol(name)?.into(), self.sort(sort)?)))
        };
        let fields = sexpr.items().skip(1).map(field).collect::<Result<_>>()?;
        Ok(Constructor {
            name: symbol(sexpr.item(0).unwrap_or(sexpr))?.into(),
            fields,
        })
    }
}

fn first_without_values(datatypes: &[Datatype]) -> Option<&Datatype> {
    let mut inhabited = vec![false; datatypes.len()];
    loop {
        let is_ready = |constructor: &Constructor| {
            constructor
                .fields
                .iter()
                .all(|field| !matches!(&field.1, Sort::Sibling(sibling) if !inhabited[sibling.0]))
        };
        let next: Vec<bool> = datatypes
            .iter()
            .map(|datatype| datatype.constructors.iter().any(is_ready))
            .collect();
        if next == inhabited {
            let empty = inhabited.iter().position(|known| !known);
            return empty.map(|index| &datatypes[index]);
        }
        inhabited = next;
    }
}

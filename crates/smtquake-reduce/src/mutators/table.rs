//! Every mutator, in ddSMT's groups and under its names. Within a stage they are tried in this order.

use super::Proposer::{Informed, Many, One};
use super::Stage::{Cosmetic, Cut, Halve, Rewrite, Tidy};
use super::{
    Group, Mutator, arithmetic, bindings, bitvectors as bv, boolean, commands, datatypes, grammars,
    literals, names, replacements, strings, structure,
};

pub(crate) const BINARY_REDUCTION: Mutator = Mutator::new(
    "binary-reduction",
    Halve,
    One(structure::erase_item),
    "erase the items of a long list in halves",
);
pub(crate) const ERASE_NODE: Mutator = Mutator::new(
    "erase-node",
    Cut,
    One(structure::erase),
    "erase a node, and the declarations that only it used",
);

pub const GROUPS: &[Group] = &[
    Group {
        name: "core",
        mutators: CORE,
    },
    Group {
        name: "smtlib",
        mutators: SMTLIB,
    },
    Group {
        name: "boolean",
        mutators: BOOLEAN,
    },
    Group {
        name: "arithmetic",
        mutators: ARITHMETIC,
    },
    Group {
        name: "bv",
        mutators: BITVECTORS,
    },
    Group {
        name: "datatypes",
        mutators: DATATYPES,
    },
    Group {
        name: "fp",
        mutators: FLOATS,
    },
    Group {
        name: "strings",
        mutators: STRINGS,
    },
    Group {
        name: "sygus",
        mutators: SYGUS,
    },
];

#[rustfmt::skip]
const CORE: &[Mutator] = &[
    BINARY_REDUCTION,
    ERASE_NODE,
    Mutator::new("replace-by-value", Cut, Informed(replacements::by_value),
        "replace a term by its value, if it is ground or there is a witness"),
    Mutator::new("constants", Cut, Many(replacements::by_constant),
        "replace a term by a simple constant of its sort"),
    Mutator::new("substitute-children", Cut, Many(structure::hoist),
        "replace a node by one below it"),
    Mutator::new("replace-by-variable", Cut, Informed(replacements::by_variable),
        "replace a term by a variable of its sort"),
    Mutator::new("replace-equal-terms", Cut, Many(replacements::of_equal_terms),
        "replace all copies of a term at once"),
    Mutator::new("merge-children", Tidy, One(structure::flatten),
        "`(and a (and b c))` to `(and a b c)`"),
    Mutator::new("isolate-subterm", Rewrite, Informed(replacements::isolate_subterm),
        "replace a formula by an equation on one of its subterms"),
    Mutator::new("sort-children", Cosmetic, One(structure::sort_arguments),
        "put the arguments of a commutative operator in order"),
];

#[rustfmt::skip]
const SMTLIB: &[Mutator] = &[
    Mutator::new("introduce-fresh-variables", Cut, Informed(replacements::by_fresh_variable),
        "replace a term by a new constant"),
    Mutator::new("free-quantified-variables", Cut, One(bindings::free_quantified),
        "drop a quantifier and declare its variables"),
    Mutator::new("forget-definitions", Cut, One(bindings::forget_definition),
        "declare a function in place of defining it"),
    Mutator::new("remove-unused-bindings", Tidy, One(bindings::remove_unused),
        "erase a bound variable that nothing uses"),
    Mutator::new("remove-annotation", Tidy, One(commands::remove_annotation),
        "`(! t :named n)` to `t`"),
    Mutator::new("let-substitution", Tidy, One(bindings::substitute_binding),
        "write out one variable of a `let`").growing(),
    Mutator::new("inline-functions", Tidy, One(bindings::inline),
        "write out a defined function").growing(),
    Mutator::new("declare-constants", Tidy, One(commands::declare_constant),
        "`(declare-fun x () S)` to `(declare-const x S)`"),
    Mutator::new("check-sat-assuming", Tidy, Many(commands::plain_check),
        "`check-sat-assuming` to `check-sat`"),
    Mutator::new("let-elimination", Rewrite, One(bindings::eliminate_let),
        "write out a whole `let`").growing(),
    Mutator::new("eliminate-variables", Tidy, Many(bindings::eliminate_variable),
        "given `(= x t)` or `(<= x t)`, put `t` for `x` everywhere").growing(),
    Mutator::new("remove-parameters", Rewrite, Many(bindings::remove_parameter),
        "erase a parameter of a function, and its argument in every call"),
    Mutator::new("remove-recursive-function", Rewrite, Many(commands::remove_recursive_function),
        "erase one function of `define-funs-rec`"),
    Mutator::new("remove-scopes", Rewrite, One(commands::remove_scope),
        "erase a `push` together with its `pop`"),
    Mutator::new("simplify-sorts", Rewrite, Many(commands::simplify_sort),
        "replace a sort everywhere by `Int` or `Bool`"),
    Mutator::new("simplify-logic", Rewrite, Many(commands::simplify_logic),
        "choose `ALL`, or a logic with fewer theories"),
    Mutator::new("sort-commands", Cosmetic, Many(commands::sort_commands),
        "put assertions in order of size, and declarations in order of use"),
    Mutator::new("merge-assertions", Cosmetic, One(commands::merge_assertions),
        "join three or more assertions in a row"),
    Mutator::new("simplify-symbol-names", Cosmetic, One(names::rename),
        "give symbols short names by sort and position"),
    Mutator::new("simplify-quoted-symbols", Cosmetic, One(names::unquote),
        "`|x|` to `x`"),
];

#[rustfmt::skip]
const BOOLEAN: &[Mutator] = &[
    Mutator::new("bool-double-negations", Tidy, One(boolean::double_negation),
        "`(not (not a))` to `a`"),
    Mutator::new("bool-false-eq", Rewrite, One(boolean::equal_to_false),
        "`(= a false)` to `(not a)`"),
    Mutator::new("bool-xor-constants", Rewrite, Many(boolean::xor_constants),
        "`(xor a true)` to `a` or `(not a)`"),
    Mutator::new("bool-xor-binary", Rewrite, One(boolean::binary_xor),
        "`(xor a b)` to `(distinct a b)`").growing(),
    Mutator::new("bool-negate-quants", Rewrite, One(boolean::negate_quantifier),
        "`(not (forall … a))` to `(exists … (not a))`, and the dual").growing(),
    Mutator::new("bool-de-morgan", Rewrite, One(boolean::de_morgan),
        "`(not (and a b))` to `(or (not a) (not b))`, and the dual").growing(),
    Mutator::new("bool-implications", Rewrite, One(boolean::implication),
        "`(=> a b)` to `(or (not a) b)`").growing(),
];

#[rustfmt::skip]
const ARITHMETIC: &[Mutator] = &[
    Mutator::new("arith-negate-relations", Rewrite, One(arithmetic::negate_relation),
        "`(not (< a b))` to `(>= a b)`"),
    Mutator::new("arith-constants", Rewrite, Many(literals::smaller_number),
        "make a number smaller or shorter"),
    Mutator::new("arith-strengthen-relations", Rewrite, Many(arithmetic::strengthen_relation),
        "`<=` to `=` or `<`, and the like"),
    Mutator::new("arith-split-nary-relations", Rewrite, One(arithmetic::split_chain),
        "`(< a b c)` to `(and (< a b) (< b c))`").growing(),
];

#[rustfmt::skip]
const BITVECTORS: &[Mutator] = &[
    Mutator::new("bv-norm-constants", Tidy, One(literals::shortest_bits),
        "write a constant in its shortest form"),
    Mutator::new("bv-double-negation", Tidy, One(bv::double_negation),
        "`(bvnot (bvnot a))` to `a`, and the same for `bvneg`"),
    Mutator::new("bv-eval-extend", Rewrite, One(bv::extend_constant),
        "evaluate the extension of a constant"),
    Mutator::new("bv-extract-constants", Rewrite, One(bv::extract_constant),
        "evaluate `extract` of a constant"),
    Mutator::new("bv-extract-zeroextend", Rewrite, One(bv::extract_extension),
        "move `extract` inside `zero_extend`"),
    Mutator::new("bv-merge-extend", Rewrite, One(bv::merge_extensions),
        "join two extensions of one kind"),
    Mutator::new("bv-merge-reduced-bw", Rewrite, One(bv::merge_narrowings),
        "join two definitions that each extend a narrower variable"),
    Mutator::new("bv-zeroextend-pred", Rewrite, One(bv::compare_unextended),
        "compare two zero extensions at their own width"),
    Mutator::new("bv-elim-bvcomp", Rewrite, One(bv::comparison_to_equality),
        "`(= (bvcomp a b) #b1)` to `(= a b)`"),
    Mutator::new("bv-ite-to-bvcomp", Rewrite, One(bv::choice_to_comparison),
        "`(ite (= a b) #b1 #b0)` to `(bvcomp a b)`"),
    Mutator::new("bv-reflexive-nand", Rewrite, One(bv::reflexive_nand),
        "`(bvnand a a)` to `(bvnot a)`"),
    Mutator::new("bv-simp-constants", Rewrite, Many(literals::smaller_bits),
        "make a constant smaller"),
    Mutator::new("bv-to-bool", Rewrite, One(bv::to_boolean),
        "`(= (bvor a b) #b1)` to `(or (= a #b1) (= b #b1))`").growing(),
    Mutator::new("bv-zero-concat", Rewrite, One(bv::concat_to_extension),
        "`(concat #b00 a)` to `((_ zero_extend 2) a)`").growing(),
    Mutator::new("bv-reduce-bitwidth", Rewrite, Many(bv::narrow),
        "narrow everything of one width, or one variable").growing(),
];

#[rustfmt::skip]
const DATATYPES: &[Mutator] = &[
    Mutator::new("dt-rm-identity", Rewrite, One(datatypes::select_from_constructor),
        "`(head (cons a b))` to `a`"),
    Mutator::new("dt-rm-datatype", Rewrite, One(datatypes::remove_datatype),
        "erase one datatype of a declaration"),
    Mutator::new("dt-rm-constructor", Rewrite, One(datatypes::remove_constructor),
        "erase a constructor"),
    Mutator::new("dt-rm-selector", Rewrite, One(datatypes::remove_selector),
        "erase a field of a constructor"),
];

#[rustfmt::skip]
const FLOATS: &[Mutator] = &[
    Mutator::new("fp-short-sort", Tidy, One(commands::short_float_sort),
        "`(_ FloatingPoint 8 24)` to `Float32`"),
];

#[rustfmt::skip]
const STRINGS: &[Mutator] = &[
    Mutator::new("seq-nth-unit", Rewrite, One(strings::element_of_unit),
        "`(seq.nth (seq.unit a) 0)` to `a`"),
    Mutator::new("str-index-not-found", Rewrite, One(strings::index_not_found),
        "`(str.indexof …)` to `(- 1)`"),
    Mutator::new("str-replace-all", Rewrite, One(strings::replace_once),
        "`str.replace_all` to `str.replace`"),
    Mutator::new("str-constants", Rewrite, Many(literals::shorter_string),
        "make a string shorter"),
    Mutator::new("str-contains-to-concat", Rewrite, One(strings::contains_to_concatenation),
        "`(str.contains s t)` to `(= s (str.++ u t v))`").growing(),
];

#[rustfmt::skip]
const SYGUS: &[Mutator] = &[
    Mutator::new("remove-grammars", Cut, One(grammars::remove_grammar),
        "erase the grammar of a function to synthesize"),
    Mutator::new("remove-nonterminals", Cut, Many(grammars::remove_nonterminal),
        "erase a nonterminal and its rules"),
];

//! Random well-sorted terms, made from the operator table.
//!
//! A [`Vocabulary`] says what terms may use, and a [`Maker`] builds them:
//!
//! ```
//! # use smtquake_lang::{Dialect, Rng, Sort, Terms, theory::Theory};
//! # use smtquake_strategy::{Context, NoSolvers, Settings, terms::{Maker, Vocabulary}};
//! # let (mut rng, settings) = (Rng::new(1), Settings::default());
//! # let context =
//! #     &mut Context { rng: &mut rng, dialect: Dialect::standard(), settings: &settings, solvers: &NoSolvers };
//! let mut terms = Terms::default();
//! let mut vocabulary = Vocabulary::new(context);
//! let declarations = vocabulary.widen(Theory::Strings, &mut terms, context);
//! let formula = Maker::new(&mut terms, &vocabulary, context).term(&Sort::Bool, 5).unwrap();
//! assert!(!declarations.is_empty() && *terms.sort(formula) == Sort::Bool);
//! ```

mod aim;
mod binder;
mod datatype;
mod leaf;
mod logic;
mod maker;
mod regex;
mod vocabulary;
mod widen;

pub use aim::Reading;
pub(crate) use leaf::has_array_literals;
pub use logic::choose_logic;
pub use maker::Maker;
pub use vocabulary::Vocabulary;

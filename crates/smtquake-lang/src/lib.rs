//! SMT-LIB as data: S-expressions, sorts, terms, theories, printing, values and evaluation.

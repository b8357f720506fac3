//! The built-in seeds are compiled in, so a new one has to rebuild this crate.

fn main() {
    println!("cargo::rerun-if-changed=seeds");
}

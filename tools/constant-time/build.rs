//! Valgrind's client requests are C macros.

fn main() {
    println!("cargo::rerun-if-changed=marks.c");
    cc::Build::new().std("c23").file("marks.c").compile("marks");
}

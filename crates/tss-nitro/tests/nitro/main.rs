//! Documents from a test CA, and a real one.

mod chain;
mod encoding;
mod mock;
mod policy;
mod signing;
mod vector;

//! Tests against a real `nats-server`, which each starts for itself on loopback.

mod forgery;
mod letters;
mod links;
mod login;
mod pipes;
mod site;

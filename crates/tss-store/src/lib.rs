//! Encrypted, durable storage for tss shares.

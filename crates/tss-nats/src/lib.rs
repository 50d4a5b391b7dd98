//! Links and sealed letters through an untrusted NATS broker, for tss.

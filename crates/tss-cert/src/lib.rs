//! X.509 certificates that a tss threshold key signs.

//! AWS Nitro Enclaves attestation for the coordinator of tss threshold ML-DSA.

//! A signing service for tss keys, with approvals and an audit record.

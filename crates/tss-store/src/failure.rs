//! Errors of the disk, in words that an operator can act on.

use std::io;

use tss_core::Error;

pub(crate) type Fallible<T> = Result<T, Failure>;

#[derive(Debug)]
pub(crate) struct Failure(pub(crate) Error);

impl Failure {
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self(Error::Storage(reason.into()))
    }

    pub(crate) fn while_trying(self, to: String) -> Self {
        match self.0 {
            Error::Storage(reason) => Self::new(format!("cannot {to}: {reason}")),
            other => Self(other),
        }
    }

    pub(crate) fn damaged(what: impl std::fmt::Display) -> Self {
        Self::new(format!("it is damaged ({what}); restore a backup into a new directory"))
    }
}

impl From<Failure> for Error {
    fn from(Failure(error): Failure) -> Self {
        error
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => {
                Self::new(format!("the disk is full: {error}"))
            }
            InvalidData | UnexpectedEof => Self::damaged(error),
            _ => Self::new(error.to_string()),
        }
    }
}

impl From<redb::Error> for Failure {
    fn from(error: redb::Error) -> Self {
        match error {
            redb::Error::Io(error) => error.into(),
            redb::Error::Corrupted(_) | redb::Error::TableDoesNotExist(_) => Self::damaged(error),
            _ => Self::new(error.to_string()),
        }
    }
}

macro_rules! by_way_of_redb_error {
    ($($error:ident),*) => {$(
        impl From<redb::$error> for Failure {
            fn from(error: redb::$error) -> Self {
                redb::Error::from(error).into()
            }
        }
    )*};
}

by_way_of_redb_error!(CommitError, DatabaseError, StorageError, TableError, TransactionError);

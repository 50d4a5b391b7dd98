//! The service's part of the command line.

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    time::Duration,
};

use clap::{Args, Subcommand, ValueEnum};
use tss::node::{self, HOLDER, Job, Name, Task};

use super::unlock::Unlock;
use crate::arguments::Context;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make this machine's identity and store, and print its entry for the roster
    Init(Init),
    /// Serve this machine's keys until stopped
    Node(Node),
    /// Show which machines are up
    Status,
    /// Make a key that no machine ever holds whole
    Keygen(NewKey),
    /// Split a private key that exists already
    Import {
        #[command(flatten)]
        new: NewKey,
        /// The private key: PKCS#8 or SEC1, as PEM or DER
        file: PathBuf,
    },
    /// List the keys that this machine holds or has used
    Keys,
    /// Print a public key: as PEM where the scheme has that, or else in hexadecimal
    PublicKey {
        /// The name of the key
        key: Name,
        /// Give the raw key
        #[arg(long)]
        raw: bool,
        /// Write it to this file, as PEM or as raw bytes
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Sign a file
    Sign(Sign),
    /// Make X.509 certificates
    #[command(subcommand)]
    Cert(Cert),
    /// Show the requests that wait for this machine's approval
    Pending,
    /// Show a request and approve it
    Approve {
        /// Its id [default: go through them all, on a terminal]
        id: Option<String>,
        /// Ask no question on a terminal
        #[arg(long, requires = "id")]
        yes: bool,
    },
    /// Deny a request, or take back an approval that is unused
    Deny {
        /// Its id
        id: String,
    },
    /// Replace every share of a key, and keep the public key
    Refresh {
        /// The name of the key
        key: Name,
        /// Also bring back a retired share; every operator must approve
        #[arg(long)]
        revive: bool,
        #[command(flatten)]
        wait: Wait,
    },
    /// Move a key to other holders or another threshold, and keep the public key
    Reshare {
        /// The name of the key
        key: Name,
        #[command(flatten)]
        shape: Shape,
        #[command(flatten)]
        wait: Wait,
    },
    /// Write this machine's identity, shares and audit record to an encrypted file
    Backup {
        /// A file that does not exist yet
        file: PathBuf,
        #[command(flatten)]
        unlock: Unlock,
    },
    /// Make a machine from its backup, in a directory with no store
    Restore {
        /// The backup
        file: PathBuf,
        #[command(flatten)]
        unlock: Unlock,
    },
    /// Print what this machine approved, denied and took part in
    Audit {
        /// The number of the first entry
        #[arg(long, value_name = "N", default_value_t = 1)]
        from: u64,
    },
    /// Destroy this machine's share of a key, for good
    Erase {
        /// The name of the key
        key: Name,
        /// Its fingerprint, as `tss keys` shows it
        #[arg(long)]
        fingerprint: String,
    },
}

#[derive(Args)]
pub(crate) struct Init {
    /// This machine's number, from 1 to 65535
    #[arg(long)]
    pub(crate) id: u64,
    /// This machine's name
    #[arg(long)]
    pub(crate) name: Name,
    /// Where the others reach it; a machine behind NAT has none
    #[arg(long, value_name = "HOST:PORT")]
    pub(crate) address: Option<String>,
    /// holder, requester, coordinator, garbler or evaluator
    #[arg(long, default_value = HOLDER)]
    pub(crate) role: Name,
    #[command(flatten)]
    pub(crate) unlock: Unlock,
}

#[derive(Args)]
pub(crate) struct Node {
    /// HOST:PORT or vsock:PORT [default: this machine's address in the roster]
    #[arg(long, value_name = "ADDRESS")]
    pub(crate) listen: Option<String>,
    /// Serve Prometheus metrics on this loopback PORT, or at IP:PORT
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "9464")]
    #[arg(value_parser = loopback_by_default)]
    pub(crate) metrics: Option<SocketAddr>,
    /// error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub(crate) log: tracing::Level,
    #[command(flatten)]
    pub(crate) unlock: Unlock,
}

fn loopback_by_default(text: &str) -> Result<SocketAddr, std::net::AddrParseError> {
    text.parse::<u16>().map_or_else(|_| text.parse(), |port| Ok((Ipv4Addr::LOCALHOST, port).into()))
}

#[derive(Args)]
pub(crate) struct NewKey {
    /// The name of the new key
    pub(crate) key: Name,
    /// The scheme, such as frost-ed25519, dkls23-p256 or ml-dsa-65-mpc
    #[arg(long, value_name = "S")]
    pub(crate) scheme: String,
    #[command(flatten)]
    pub(crate) shape: Shape,
    #[command(flatten)]
    pub(crate) wait: Wait,
}

#[derive(Args)]
pub(crate) struct Shape {
    /// Who holds a share [default: every holder in the roster; in a reshare, the present ones]
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    holders: Vec<Name>,
    /// How many must sign [default: a majority; in a reshare, as now]
    #[arg(long, value_name = "T")]
    threshold: Option<u16>,
}

impl From<Shape> for node::Shape {
    fn from(Shape { holders, threshold }: Shape) -> Self {
        Self { holders, threshold }
    }
}

#[derive(Args)]
pub(crate) struct Wait {
    /// How long to wait for the other machines and their operators
    #[arg(long, value_name = "TIME", default_value = "10m")]
    #[arg(value_parser = humantime::parse_duration)]
    wait: Duration,
}

impl Wait {
    pub(crate) fn task(&self, key: Name, job: Job) -> Task {
        Task { key, job, wait: self.wait }
    }
}

#[derive(Args)]
pub(crate) struct Sign {
    /// The file to sign, or - for standard input
    pub(crate) file: PathBuf,
    /// The name of the key
    #[arg(long, value_name = "NAME")]
    pub(crate) key: Name,
    #[command(flatten)]
    pub(crate) context: Context,
    /// Where to write the raw signature [default: FILE.sig; for a pipe, print it in hexadecimal]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) wait: Wait,
}

#[derive(Subcommand)]
pub(crate) enum Cert {
    /// Make a self-signed CA certificate
    Ca {
        /// The CA's name, such as "CN=Example Root, O=Example"
        #[arg(long)]
        subject: String,
        /// How long it is valid
        #[arg(long, default_value_t = 3650)]
        days: u32,
        #[command(flatten)]
        issue: Issue,
    },
    /// Sign a certificate request
    Sign {
        /// The PKCS#10 request, as PEM or DER
        request: PathBuf,
        /// The key's CA certificate
        #[arg(long, value_name = "FILE")]
        ca: PathBuf,
        /// What the certificate is for
        #[arg(long, value_enum, default_value_t = Profile::Tls, ignore_case = true)]
        profile: Profile,
        /// How long it is valid
        #[arg(long, default_value_t = 90)]
        days: u32,
        #[command(flatten)]
        issue: Issue,
    },
}

#[derive(Args)]
pub(crate) struct Issue {
    /// The name of the CA's key
    #[arg(long, value_name = "NAME")]
    pub(crate) key: Name,
    /// A file that does not exist yet [default: print the certificate]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) wait: Wait,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Profile {
    /// A TLS server and client
    Tls,
    /// A TLS server
    Server,
    /// A TLS client
    Client,
    /// A signer of code
    CodeSigning,
    /// An intermediate CA that can certify no further CA
    Ca,
}

impl From<Profile> for tss::cert::Profile {
    fn from(profile: Profile) -> Self {
        match profile {
            Profile::Tls => Self::Tls,
            Profile::Server => Self::Server,
            Profile::Client => Self::Client,
            Profile::CodeSigning => Self::CodeSigning,
            Profile::Ca => Self::Authority,
        }
    }
}

//! The roster file: who is who, and how to reach them.

use std::{collections::BTreeMap, fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use tss_core::{ByParty, Digest, MAX_PARTIES, Parties, PartyId, PublicIdentity, Transcript};
use tss_nitro::{NitroPolicy, Pcrs};

use crate::{
    Failure, Kind, Name, Result,
    failure::require,
    text::{fold, from_toml, list},
};

/// The role of a machine that can hold shares.
pub const HOLDER: &str = "holder";
/// The role of a machine that only asks.
pub const REQUESTER: &str = "requester";

/// All the machines of a deployment. It parses from TOML.
#[derive(Clone, Debug)]
pub struct Roster {
    machines: ByParty<Machine>,
    broker: Option<String>,
    /// What machines must agree on to work together.
    pub(crate) digest: Digest,
}

/// One entry of a [`Roster`]. It prints as its TOML table.
#[derive(Clone, Debug)]
pub struct Machine {
    /// Its number, which its shares depend on.
    pub id: PartyId,
    /// What people call it.
    pub name: Name,
    /// [`HOLDER`], [`REQUESTER`], or one of a scheme's helpers, such as `coordinator`.
    pub role: String,
    /// Its `host:port`. With none, machines with a lower id reach it through the broker.
    pub address: Option<String>,
    /// The key that it proves on every link.
    pub identity: PublicIdentity,
    /// On what grounds holders trust it, in a scheme whose helper could compute the key.
    pub trust: Trust,
}

/// See [`Machine::trust`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Trust {
    /// They do not.
    #[default]
    None,
    /// It proves that it is a Nitro enclave with any one of these measurements.
    Enclave(Vec<Pcrs>),
    /// On its identity alone.
    Unattested,
}

impl Roster {
    /// Refuses machines that could be taken for each other, or that cannot reach each other.
    pub fn new(entries: Vec<Machine>, broker: Option<String>) -> Result<Self> {
        let has_size = (1..=MAX_PARTIES).contains(&entries.len());
        require(has_size, || format!("a roster has 1 to {MAX_PARTIES} [[machine]] tables"))?;
        let mut seen = BTreeMap::new();
        for machine in &entries {
            let is_helper = ![HOLDER, REQUESTER].contains(&&*machine.role);
            let marks = [
                ("id", Some(machine.id.to_string().into_bytes())),
                ("name", Some(machine.name.folded().into_bytes())),
                ("identity", Some(machine.identity.as_bytes().into())),
                ("role", is_helper.then(|| machine.role.clone().into_bytes())),
            ];
            for (what, value) in marks.into_iter().filter(|(_, value)| value.is_some()) {
                if let Some(other) = seen.insert((what, value), &machine.name) {
                    let reason = format!("{other} and {} have the same {what}", machine.name);
                    return Err(Kind::Usage.because(reason));
                }
            }
        }
        let machines: ByParty<_> = entries.into_iter().map(|entry| (entry.id, entry)).collect();
        for Machine { name, address, .. } in machines.values().skip(1) {
            require(address.is_some() || broker.is_some(), || {
                format!(
                    "machines with a lower id dial {name}: give it an address, or add a [broker]"
                )
            })?;
        }
        // Addresses may differ from view to view, and an enclave cannot know its own measurements.
        let shared = machines.values().map(|machine| {
            let is_attested = matches!(machine.trust, Trust::Enclave(_));
            (machine.id, machine.name.folded(), &machine.role, &machine.identity, is_attested)
        });
        let digest = Transcript::new("roster").field("machines", &Vec::from_iter(shared)).digest();
        Ok(Self { machines, broker, digest })
    }

    /// The machines, by rising id.
    pub fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.machines.values()
    }

    /// The machine `id`.
    pub fn machine(&self, id: PartyId) -> Option<&Machine> {
        self.machines.get(&id)
    }

    /// The machine called `name`.
    pub fn named(&self, name: &Name) -> Result<&Machine> {
        let missing = || Kind::Usage.because(format!("the roster has no machine named {name}"));
        self.machines().find(|machine| machine.name == *name).ok_or_else(missing)
    }

    /// The URL of any NATS broker.
    pub fn broker(&self) -> Option<&str> {
        self.broker.as_deref()
    }

    /// A hash of all but the addresses, for people to compare.
    pub fn fingerprint(&self) -> Digest {
        let trust = Vec::from_iter(self.machines().map(|machine| machine.trust.to_string()));
        Transcript::new("roster fingerprint").field("roster", &(self.digest, trust)).digest()
    }

    pub(crate) fn with_role(&self, role: &str) -> Parties {
        let ids = self.machines().filter(|machine| machine.role == role).map(|machine| machine.id);
        Parties::new(ids).expect("the ids are distinct, and few enough")
    }

    /// A holder of an old key may have left the roster.
    pub(crate) fn name_of(&self, id: PartyId) -> String {
        self.machine(id).map_or_else(|| format!("party {id}"), |machine| machine.name.to_string())
    }

    pub(crate) fn names(&self, parties: &Parties) -> Vec<String> {
        parties.iter().map(|id| self.name_of(id)).collect()
    }

    pub(crate) fn list(&self, parties: &Parties) -> String {
        list(self.names(parties))
    }
}

impl Machine {
    /// A machine that nobody trusts as a helper. It tidies `role` and `address`.
    pub fn new(
        id: PartyId,
        name: Name,
        role: &str,
        address: Option<&str>,
        identity: PublicIdentity,
    ) -> Result<Self> {
        let (role, address) = (role.parse::<Name>()?.folded(), address.map(str::trim));
        if let Some(address) = address {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._:[]%".contains(c);
            let is_valid = address.rsplit_once(':').is_some_and(|(host, port)| {
                !host.is_empty() && host.chars().all(is_plain) && port.parse::<u16>().is_ok()
            });
            require(is_valid, || format!("the address {address:?} is not HOST:PORT"))?;
        }
        Ok(Self { id, name, role, address: address.map(Into::into), identity, trust: Trust::None })
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "[[machine]]\nid = {}\nname = \"{}\"", self.id, self.name)?;
        if self.role != HOLDER {
            writeln!(f, "role = \"{}\"", self.role)?;
        }
        if let Some(address) = &self.address {
            writeln!(f, "address = \"{address}\"")?;
        }
        self.trust.fmt(f)?;
        let lines = self.identity.as_bytes().chunks(72).map(|line| BASE64_STANDARD.encode(line));
        writeln!(f, "identity = \"\"\"\n{}\n\"\"\"", Vec::from_iter(lines).join("\n"))
    }
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => {}
            Self::Unattested => writeln!(f, "unattested = true")?,
            Self::Enclave(images) => {
                let image = |pcrs: &Pcrs| {
                    let pcrs = pcrs.iter().map(|(n, v)| format!("pcr{n} = \"{}\"", hex::encode(v)));
                    format!("{{ {} }}", Vec::from_iter(pcrs).join(", "))
                };
                writeln!(f, "enclave = [{}]", Vec::from_iter(images.iter().map(image)).join(", "))?;
            }
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    machine: Vec<Table>,
    broker: Option<BrokerTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BrokerTable {
    url: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    id: u64,
    name: String,
    role: Option<String>,
    address: Option<String>,
    identity: String,
    enclave: Option<Vec<BTreeMap<String, String>>>,
    #[serde(default)]
    unattested: bool,
}

impl FromStr for Roster {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        let File { machine: tables, broker } = from_toml(text)?;
        let machines = tables.iter().map(|table| {
            table.machine().map_err(|failure| failure.within(format!("machine {}", table.id)))
        });
        Self::new(machines.collect::<Result<_>>()?, broker.map(|table| table.url.trim().into()))
    }
}

impl Table {
    fn machine(&self) -> Result<Machine> {
        let identity = BASE64_STANDARD.decode(String::from_iter(self.identity.split_whitespace()));
        let identity = identity
            .map_err(|error| Kind::Usage.because(format!("its identity is not Base64: {error}")))?;
        let trust = match (&self.enclave, self.unattested) {
            (None, false) => Trust::None,
            (None, true) => Trust::Unattested,
            (Some(_), true) => return Err(Kind::Usage.because("an enclave is not unattested")),
            (Some(images), false) => {
                let images = images.iter().map(|image| image.iter().map(pcr).collect());
                let images: Vec<Pcrs> = images.collect::<Result<_>>()?;
                NitroPolicy::new(images.clone())?;
                Trust::Enclave(images)
            }
        };
        let machine = Machine::new(
            PartyId::new(self.id)?,
            self.name.parse()?,
            self.role.as_deref().unwrap_or(HOLDER),
            self.address.as_deref(),
            PublicIdentity::from_bytes(&identity)?,
        );
        Ok(Machine { trust, ..machine? })
    }
}

fn pcr((name, value): (&String, &String)) -> Result<(u8, [u8; 48])> {
    let number = fold(name).strip_prefix("pcr").and_then(|number| number.parse().ok());
    let wrong = || Kind::Usage.because(format!("{name:?} is not pcrN = \"96 hexadecimal digits\""));
    number.zip(hex::FromHex::from_hex(value.trim()).ok()).ok_or_else(wrong)
}

//! The profile at 2 of 3, and mostly at ML-DSA-44, where it is cheapest. The program's tests sign at every
//! level and up to 32 of 45, over TLS and under an outside verifier.

mod files;
mod sessions;

mod slow_conformance {
    tss_sim::conformance!(tss_mldsa_2pc::MlDsa2pc(tss_mldsa::Level::MlDsa44), 2 of 3, slow);
}

use tss_core::{
    ByParty, Committee, Identity, Parties, Party, PartyId, Result, Roster, Session, SessionId,
    seeded_rng,
};
use tss_mldsa::{
    Level, Mu, SigningKey,
    threshold::{Holders, Share, identity, split},
};
use tss_mldsa_2pc::{Computer, ComputerKey, Signer, SignerKey};
use tss_sim::Network;

const FIRST: u64 = 8;
const SECOND: u64 = 9;

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

fn ids<const N: usize>(numbers: [u64; N]) -> Parties {
    Parties::numbered(numbers).unwrap()
}

fn identity_of(id: PartyId) -> Identity {
    Identity::random(&mut seeded_rng(id.get().into()))
}

fn session(name: &str, id: PartyId) -> Session {
    Session::new(SessionId::named(name), &mut seeded_rng(id.get().into()))
}

/// Three signers and two computation parties, with their stores.
struct Site {
    key: SigningKey,
    signers: ByParty<SignerKey>,
    computers: ByParty<ComputerKey>,
    network: Network,
}

impl Site {
    /// With no pads.
    fn bare(level: Level) -> Self {
        let (key, everyone) = (SigningKey::random(level, &mut seeded_rng(1)), ids([1, 2, 3]));
        let identities =
            everyone.iter().map(|id| (id, identity::public(&identity_of(id)))).collect();
        let holders = Holders::new(
            &Committee::new(2, everyone).unwrap(),
            &Roster { identities, ..Roster::default() },
        );
        let shares = split(&key, &holders.unwrap(), &mut seeded_rng(2)).unwrap();
        let mut site = Self {
            key,
            signers: ByParty::new(),
            computers: ByParty::new(),
            network: Network::new(),
        };
        shares.into_values().for_each(|share| site.start_signer(share));
        [FIRST, SECOND].into_iter().for_each(|number| site.restart(id(number)));
        site
    }

    fn new(level: Level) -> Self {
        let mut site = Self::bare(level);
        let parties = site.making_pads("pads");
        site.network.run(parties).outputs().unwrap();
        site
    }

    fn making_pads(&self, name: &str) -> Vec<Party<()>> {
        let all = ids([1, 2, 3]);
        self.start(
            name,
            &all,
            |key, session| key.make_pads(session, &all, 4),
            |key, session| key.make_pads(session, &all, 4),
        )
    }

    fn start_signer(&mut self, share: Share) {
        let signer =
            Signer::new(share.id(), identity_of(share.id()), &ids([FIRST, SECOND])).unwrap();
        self.signers.insert(share.id(), signer.load(share).unwrap());
    }

    /// Its store survives.
    fn restart(&mut self, id: PartyId) {
        match self.signers.get(&id) {
            Some(key) => self.start_signer(Share::from_bytes(&key.share().to_bytes()).unwrap()),
            None => {
                let package = self.signers.values().next().unwrap().package().clone();
                self.computers
                    .insert(id, Computer::new(id, &ids([FIRST, SECOND])).unwrap().load(package));
            }
        }
    }

    fn mu(&self, text: &str) -> Mu {
        self.key.verifying_key().mu(b"", text.as_bytes()).unwrap()
    }

    /// The signers who are `up`, and then the two computation parties.
    fn start<T>(
        &self,
        name: &str,
        up: &Parties,
        signer: impl Fn(&SignerKey, Session) -> Result<Party<T>>,
        mut computer: impl FnMut(&ComputerKey, Session) -> Result<Party<T>>,
    ) -> Vec<Party<T>> {
        let signers = up.iter().map(|id| signer(&self.signers[&id], session(name, id)));
        signers
            .chain(self.computers.iter().map(|(&id, key)| computer(key, session(name, id))))
            .collect::<Result<_>>()
            .unwrap()
    }

    fn between_computers<T>(
        &self,
        name: &str,
        computer: impl FnMut(&ComputerKey, Session) -> Result<Party<T>>,
    ) -> Vec<Party<T>> {
        self.start(name, &Parties::default(), |_, _| unreachable!("no signer is up"), computer)
    }
}

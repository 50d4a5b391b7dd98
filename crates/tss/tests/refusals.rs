//! What the schemes refuse before they send anything.

use tss::{
    Committee, Error, Identity, Parties, PartyId, Seat, Session, SessionId, find_scheme,
    mldsa::{Level, SigningKey, pkcs8::EncodePrivateKey},
    scheme::{Handover, Scheme, Split},
    seeded_rng,
    sim::Cluster,
};

fn ids<const N: usize>(numbers: [u64; N]) -> Parties {
    Parties::numbered(numbers).unwrap()
}

fn session() -> Session {
    Session::new(SessionId::named("test"), &mut seeded_rng(1))
}

/// Holders 1 to 3, helpers from 4 on, and the newcomer 7.
struct Site {
    scheme: &'static dyn Scheme,
    cluster: Cluster<'static>,
    split: Split,
    handover: Handover,
}

impl Site {
    fn each() -> [Self; 3] {
        ["ml-dsa-44-tee", "ml-dsa-44-mpc", "ml-dsa-44-2pc"].map(|name| {
            let (scheme, rng) = (find_scheme(name).unwrap(), &mut seeded_rng(1));
            let mut cluster = Cluster::new(scheme, &ids([1, 2, 3]), 1).unwrap();
            cluster.enrol(&ids([7]));
            let file = SigningKey::random(Level::MlDsa44, rng).to_pkcs8_der().unwrap();
            let roster = cluster.seat(id(1)).roster;
            let [old, to] = [3, 7].map(|last| Committee::new(2, ids([1, 2, last])).unwrap());
            let split = scheme.split(file.as_bytes(), &roster, &old, rng).unwrap();
            Self { scheme, cluster, split, handover: Handover { from: ids([1, 2]), to } }
        })
    }

    /// What `scheme` says to a share, a key generation and a reshare, for machines changed by `change`.
    fn errors(&self, scheme: &dyn Scheme, change: fn(Seat) -> Seat) -> [Option<Error>; 3] {
        let ([first, newcomer], share) = ([1, 7].map(|it| self.cluster.seat(id(it))), self.share());
        let package = self.scheme.load(&first, share).unwrap().package();
        [
            scheme.load(&change(first.clone()), share).err(),
            scheme.keygen(session(), &change(first), &self.handover.to).err(),
            scheme.join(session(), &change(newcomer), &package, &self.handover).err(),
        ]
    }

    fn share(&self) -> &[u8] {
        &self.split.shares[&id(1)]
    }
}

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

#[test]
fn a_key_of_another_level_is_refused() {
    for site in Site::each() {
        let other = find_scheme(&site.scheme.name().replace("44", "65")).unwrap();
        let error = Some(Error::invalid("this is an ML-DSA-44 key, not ML-DSA-65"));
        assert_eq!(other.public_key(&site.split.public_key).err(), error);
        assert_eq!(site.errors(other, |seat| seat), [error.clone(), None, error]);
    }
}

#[test]
fn a_machine_with_another_identity_is_refused() {
    for site in Site::each() {
        assert_eq!(site.errors(site.scheme, |seat| seat), [None, None, None]);
        let impostor = |seat| Seat { identity: Identity([9; 32].into()), ..seat };
        let errors = site.errors(site.scheme, impostor);
        assert!(errors.iter().all(Option::is_some), "{}: {errors:?}", site.scheme.name());
    }
}

#[test]
fn too_few_holders_and_a_helper_as_holder_are_refused() {
    for site in Site::each() {
        let (seat, alone) = (site.cluster.seat(id(1)), ids([1]));
        let key = site.scheme.load(&seat, site.share()).unwrap();
        let message = key.public_key().message(b"", b"text").unwrap();
        let handover = Handover { from: alone.clone(), ..site.handover };
        let mut errors = vec![
            key.sign(session(), &alone, &message).err(),
            key.presign(session(), &alone, 1).err(),
            key.reshare(session(), &seat.roster, &handover).err(),
        ];
        for helper in site.cluster.helpers() {
            let committee = Committee::new(2, Parties::new([id(1), helper]).unwrap()).unwrap();
            errors.push(site.scheme.keygen(session(), &seat, &committee).err());
        }
        assert!(errors.iter().all(|it| matches!(it, Some(Error::Misuse(_)))), "{errors:?}");
    }
}

#[test]
fn each_scheme_states_its_limits_before_it_has_a_key() {
    for scheme in tss::SCHEMES {
        let name = scheme.name();
        let is = |families: &[&str]| families.iter().any(|family| name.starts_with(family));
        let takes = |holders| {
            scheme.check_committee(&Committee::new(2, Parties::first(holders).unwrap()).unwrap())
        };
        let is_pair = is(&["tecla", "lindell17", "dkls18"]);
        assert_eq!([3, 64].map(|holders| takes(holders).is_err()), [is_pair; 2], "{name}");
        assert_eq!(takes(257).is_ok(), is(&["frost", "dkls23"]), "{name}");

        let contexts = [0, 1, 255, 256].map(|len| scheme.check_context(&vec![1; len]).is_ok());
        assert_eq!(contexts, [true, is(&["ml-dsa"]), is(&["ml-dsa"]), false], "{name}");
        let lengths = [1 << 30, (1 << 30) + 1].map(|len| scheme.check_length(len).is_ok());
        assert_eq!(lengths, [true, !is(&["frost"])], "{name}");
    }
}

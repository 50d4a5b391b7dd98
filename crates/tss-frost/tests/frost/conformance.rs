//! The faults of other libraries, in every suite.

macro_rules! suites {
    ($($module:ident: $suite:ident),*) => {$(
        mod $module {
            tss_sim::conformance!(tss_frost::Frost(tss_frost::$suite));
        }
    )*};
}

suites!(ed25519: Ed25519, ed448: Ed448, ristretto255: Ristretto255, p256: P256, secp256k1: Secp256k1, taproot: Taproot);

/// With three signers, a cheater can tell two stories while signing.
mod three_signers {
    tss_sim::conformance!(tss_frost::Frost(tss_frost::Ristretto255), 3 of 4);
}

/// ROAST, with the first signer as its coordinator.
mod robust {
    use tss_core::{
        Committee, Parties, Party, Result, Seat, Session,
        scheme::{Key, KeyParty, Message, Operation, PublicKey, Scheme},
    };
    use tss_curve::{Share, keygen};
    use tss_frost::{Frost, Ristretto255 as S, Roast, Signer, VerifyingKey};

    tss_sim::conformance!(Robust);

    struct Robust;

    struct Holder(Signer<S>, VerifyingKey<S>);

    fn holder(share: Share<tss_curve::Ristretto255>) -> Box<dyn Key> {
        let signer = Signer::new(share);
        Box::new(Holder(signer.clone(), signer.group().verifying_key()))
    }

    impl Scheme for Robust {
        fn name(&self) -> &'static str {
            "robust"
        }

        fn supports(&self, _: Operation) -> bool {
            false
        }

        fn check_committee(&self, committee: &Committee) -> Result<()> {
            Frost(S).check_committee(committee)
        }

        fn check_context(&self, context: &[u8]) -> Result<()> {
            Frost(S).check_context(context)
        }

        fn keygen(&self, session: Session, seat: &Seat, committee: &Committee) -> Result<KeyParty> {
            Ok(keygen(session, seat.id, committee)?.map(holder))
        }

        fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>> {
            Frost(S).load(seat, stored).and(Share::from_bytes(stored).map(holder))
        }

        fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>> {
            Frost(S).public_key(file)
        }
    }

    impl Key for Holder {
        fn public_key(&self) -> &dyn PublicKey {
            &self.1
        }

        fn committee(&self) -> &Committee {
            self.0.group().package().committee()
        }

        fn epoch(&self) -> u64 {
            0
        }

        fn package(&self) -> Vec<u8> {
            self.0.group().package().to_bytes()
        }

        fn sign(&self, run: Session, who: &Parties, message: &Message) -> Result<Party<Vec<u8>>> {
            let (roast, first) = (Roast::signer(self.0.clone()), who.as_slice()[0].into());
            Ok(roast.sign(run, who, &first, message.clone())?.map(|done| done.signature.into()))
        }
    }
}

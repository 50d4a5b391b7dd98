//! Class groups and TECLA beside BICYCL. Each result of ours on forms must equal BICYCL's.

use bicycl_rs::{Context, Qfi, RandGen, TwoPartyEcdsaSession, two_party::KeygenDone};
use tss_cl::{Form, Level, Parameters, curve_order};
use tss_core::Parties;
use tss_curve::{NistP256, NistP384};
use tss_ecdsa::Hashed;
use tss_tecla::{Setup, Share, TeclaCurve, setup};

use crate::{
    Target,
    race::{Stopwatch, Times, race, race_for},
    site::{Site, id},
    targets,
};

pub const TARGETS: &[Target] = targets! {
    "classgroup/square", 0.5, forms(true);
    "classgroup/compose", 0.5, forms(false);
    "tecla-p256/setup", 0.5, set_up();
    "tecla-p256/keygen", 0.5, keygen();
    "tecla-p256/sign", 0.25, sign::<NistP256>(20);
    "tecla-p384/sign", 0.33, sign::<NistP384>(6);
    "tecla-p256/online", 0.02, online();
};

const MESSAGE: &[u8] = &[7; 32];

fn forms(squares: bool) -> Times {
    const COUNT: u32 = 1000;
    let q = curve_order::<NistP256>();
    let parameters = Parameters::derive(Level::Bits128, &q, b"forms", |_| ()).unwrap();
    let (h, context) = (parameters.generator(), &Context::new().unwrap());
    let group = context.classgroup_from_discriminant_decimal(&h.group().discriminant().to_string());
    let convert = |form: &Form| {
        let [a, b, c] = [form.a(), form.b(), form.c()].map(ToString::to_string);
        Qfi::from_abc_decimal(context, &a, &b, &c).unwrap()
    };
    let (group, peer_h) = (group.unwrap(), convert(h));
    let (mut ours, mut theirs) = (h.clone(), convert(h));
    let times = race(
        |watch| {
            watch.repeat(COUNT, || if squares { ours.square_mut() } else { ours.compose_mut(h) })
        },
        |watch| {
            let step = |form: &Qfi| match squares {
                true => group.nudupl(context, form),
                false => group.nucomp(context, form, &peer_h),
            };
            watch.repeat(COUNT, || theirs = step(&theirs).unwrap());
        },
    );
    assert!(convert(&ours).equal(context, &theirs).unwrap(), "the forms differ");
    let power = group.nupow_decimal(context, &theirs, &q.to_string()).unwrap();
    assert!(convert(&ours.pow(&q)).equal(context, &power).unwrap(), "the powers differ");
    times
}

impl Site {
    fn set_up<C: TeclaCurve>(&mut self) -> Vec<Setup<C>> {
        self.run(|index, session| setup(session, id(index), &Parties::first(2)?))
    }

    fn shares<C: TeclaCurve>(&mut self) -> Vec<Share<C>> {
        let setups = self.set_up();
        let shares = self.run(|index, session| setups[index].keygen(session, id(index)));
        shares[1].package().common().precompute();
        shares
    }
}

struct Peer {
    context: Context,
    rng: RandGen,
    level: u32,
}

impl Peer {
    fn new(level: Level) -> Self {
        let context = Context::new().unwrap();
        Self { rng: context.randgen_from_seed_decimal("1").unwrap(), context, level: level.bits() }
    }

    /// Times the key generation, and not the set-up before it.
    fn keygen(&mut self, watch: &mut Stopwatch) -> TwoPartyEcdsaSession<KeygenDone> {
        let Self { context, rng, level } = self;
        let session = context.two_party_ecdsa_session(rng, *level).unwrap();
        let rounds = || {
            let session = session.keygen_round1(context, rng)?.keygen_round2(context, rng)?;
            session.keygen_round3(context, rng)?.keygen_round4(context)
        };
        watch.once(rounds).unwrap()
    }

    /// Its interface signs once with each key.
    fn sign(&mut self, watch: &mut Stopwatch) {
        let (session, Self { context, rng, .. }) = (self.keygen(&mut Stopwatch::default()), self);
        let rounds = || {
            let session = session.sign_round1(context, rng, MESSAGE)?.sign_round2(context, rng)?;
            session.sign_round3(context)?.sign_round4(context, rng)?.sign_finalize(context)
        };
        assert!(watch.once(rounds).unwrap().1, "BICYCL's signature is not valid");
    }
}

fn set_up() -> Times {
    let (mut pair, Peer { context, mut rng, level }) = (Site::default(), Peer::new(Level::Bits128));
    let both = race_for(
        30,
        |watch| drop(watch.once(|| pair.set_up::<NistP256>())),
        |watch| drop(watch.once(|| context.two_party_ecdsa_session(&mut rng, level).unwrap())),
    );
    Times { ours_us: both.ours_us / 2.0, ..both }
}

fn keygen() -> Times {
    let (mut pair, mut peer) = (Site::default(), Peer::new(Level::Bits128));
    let ours = |watch: &mut Stopwatch| {
        let setups = pair.set_up::<NistP256>();
        watch.once(|| pair.run(|index, session| setups[index].keygen(session, id(index))));
    };
    race(ours, |watch| drop(peer.keygen(watch)))
}

fn sign<C: TeclaCurve>(laps: usize) -> Times {
    let (mut pair, mut peer) = (Site::default(), Peer::new(C::LEVEL));
    let shares = pair.shares::<C>();
    let mut sign =
        || drop(pair.run(|i, session| shares[i].signer().sign(session, &Hashed::new(MESSAGE))));
    race_for(laps, |watch| watch.repeat(3, &mut sign), |watch| peer.sign(watch))
}

fn online() -> Times {
    const COUNT: u32 = 8;
    let (mut pair, mut peer) = (Site::default(), Peer::new(Level::Bits128));
    let shares = pair.shares::<NistP256>();
    let ours = |watch: &mut Stopwatch| {
        let mut ready = pair.run(|i, session| shares[i].signer().presign(session, COUNT as usize));
        let mut sign =
            |i: usize, session| ready[i].pop().unwrap().sign(session, &Hashed::new(MESSAGE));
        watch.repeat(COUNT, || drop(pair.run(&mut sign)));
    };
    race(ours, |watch| peer.sign(watch))
}

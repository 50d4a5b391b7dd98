//! Key generation and reshare with no dealer.

use tss_core::{Effect, Error, Store, scheme::Scheme};
use tss_mldsa::{
    ring::{Packed, Vector},
    threshold::{Evaluation, Testimony, shamir},
};
use tss_mldsa_mpc::{MAX_SIGNERS, MlDsaMpc};

use super::*;

fn keygen(level: Level, to: &Holders) -> Vec<Party<SignerKey>> {
    start("keygen", to.ids(), |id, session| signer(id).keygen(session, level, to))
}

/// NTT(s1), from the last threshold of holders.
fn rebuild(keys: &ByParty<SignerKey>) -> Vector {
    let package = keys.values().next().unwrap().package();
    let last = keys.iter().rev().take(package.committee().threshold());
    shamir::reconstruct(
        &last.map(|(&id, key)| (id, key.share().secret().open(package, id).unwrap())).collect(),
    )
}

#[test]
fn a_new_key_has_fips_204_s_distribution() {
    for (level, threshold) in [(Level::MlDsa44, 3), (Level::MlDsa65, 2)] {
        let keys = Network::new()
            .run(keygen(level, &holders(threshold, ids([2, 5, 7, 9]))))
            .outputs()
            .unwrap();
        let (package, s1_hat) = (keys.values().next().unwrap().package(), rebuild(&keys));
        let mut s2_hat = Vector::from(package.t_hat());
        s2_hat -= &package.verifying_key().a_hat().times(s1_hat.clone());
        for secret in [s1_hat, s2_hat].map(|secret_hat| centred(&secret_hat.inverse_ntt())) {
            let counts = Vec::from_iter(
                (-level.eta()..=level.eta())
                    .map(|value| secret.iter().filter(|&&c| c == value).count()),
            );
            let mean = secret.len() / counts.len();
            assert_eq!(counts.iter().sum::<usize>(), secret.len());
            assert!(
                counts.iter().all(|count| count.abs_diff(mean) < 4 * mean.isqrt()),
                "{counts:?}"
            );
        }
    }
}

fn reshare(
    keys: &ByParty<SignerKey>,
    from: &Parties,
    to: &Holders,
) -> Vec<Party<Option<SignerKey>>> {
    let package = keys.values().next().unwrap().package();
    start("reshare", &from.union(to.ids()).unwrap(), |id, session| match keys.get(&id) {
        Some(key) => key.reshare(session, from, to),
        None => Ok(signer(id).join(session, package, from, to)?.map(Some)),
    })
}

#[test]
fn any_threshold_moves_the_key_to_a_higher_one() {
    let (old, to) = (keys(), holders(4, ids([1, 3, 8, 9, 10])));
    let new = Network::new().run(reshare(&old, &ids([2, 3]), &to)).outputs().unwrap();
    let new: ByParty<_> = new.into_iter().filter_map(|(id, key)| Some((id, key?))).collect();
    assert!(new.keys().copied().eq(to.ids()) && bool::from(rebuild(&new).equals(&rebuild(&old))));
    assert!(
        new.values()
            .all(|key| key.package().epoch() == 1 && key.verifying_key() == KEY.verifying_key())
    );
}

/// The second party cheats. No honest one stores or erases a share.
fn assert_refused<T: Send>(
    mut parties: Vec<Party<T>>,
    error: &Error,
    cheat: impl Fn(&mut Party<T>),
) {
    cheat(&mut parties[1]);
    let mut network = Network::new();
    let old = ByParty::from_iter(keys().iter().map(|(&id, key)| (id, key.share().to_stored())));
    for (&id, share) in &old {
        network.store(id).apply(Effect::Keep(share.clone())).unwrap();
    }
    let mut results = network.run(parties).results;
    results.retain(|id, _| id.get() != 2);
    assert!(results.keys().all(|id| network.shares(*id).iter().eq(old.get(id))));
    assert_eq!(
        Error::first_hand(results.into_values().map(|result| result.err().unwrap())).as_ref(),
        Some(error)
    );
}

fn shift(vector: &mut Vector) {
    let mut offset = vec![0; 256 * vector.len()];
    offset[3] = 1;
    *vector += &Vector::from_coefficients(&offset);
}

/// The evaluation matches its commitment, and only the degree shows it.
#[test]
fn a_dealer_cannot_raise_the_degree() {
    fn bend(dealt: &mut ByParty<Evaluation>) {
        dealt.values_mut().next().unwrap().values.0[0] ^= 1;
    }
    let (to, error) = (
        holders(2, ids([1, 2, 4])),
        Error::Unattributed("the new shares are not shares of the key"),
    );
    assert_refused(keygen(LEVEL, &to), &error, |party| party.cheat("dealing", bend));
    assert_refused(reshare(&keys(), &ids([1, 2]), &to), &error, |party| {
        party.cheat("dealing", bend)
    });
}

#[test]
fn a_dealer_cannot_deal_another_key() {
    let (keys, to) = (keys(), holders(2, ids([1, 2, 4])));
    let (another, disputed) = (
        Error::Unattributed("the new shares are not shares of the key"),
        Error::Unattributed("the dealers disagree on the key"),
    );
    // A wrong value of the right degree.
    assert_refused(keygen(LEVEL, &to), &another, |party| party.cheat("contribution", shift));
    let parties = || reshare(&keys, &ids([1, 2]), &to);
    assert_refused(parties(), &another, |party| party.cheat("contribution", shift));
    assert_refused(parties(), &another, |party| {
        party.cheat("combinations", |opened: &mut Packed| opened.0[0] ^= 1)
    });
    assert_refused(parties(), &disputed, |party| {
        party.cheat("testimony", |said: &mut Option<Testimony>| {
            said.as_mut().unwrap().combinations.0[0] ^= 1
        })
    });
    assert_refused(parties(), &Error::malformed(ids([2]).as_slice()[0]), |party| {
        party.cheat("testimony", |said: &mut Option<Testimony>| *said = None)
    });
    assert_refused(
        parties(),
        &Error::Unattributed("the shares that were put in are not those of the key"),
        |party| {
            party.cheat("input", |masked: &mut tss_mpc::Buffer<u32>| masked[0] ^= 1);
        },
    );
}

#[test]
fn a_new_holder_takes_no_other_key_even_from_all_dealers() {
    let mut parties = reshare(&keys(), &ids([1, 2]), &holders(2, ids([4, 5])));
    for dealer in &mut parties[..2] {
        dealer
            .cheat("testimony", |said: &mut Option<Testimony>| said.as_mut().unwrap().rho[0] ^= 1);
    }
    let error = Network::new().run(parties).results.pop_last().unwrap().1.err();
    assert_eq!(error, Some(Error::Unattributed("the dealers disagree on the key")));
}

#[test]
fn too_many_signers_are_refused_at_once() {
    let (many, rng) = (Parties::first(MAX_SIGNERS + 1).unwrap(), &mut seeded_rng(1));
    let (me, share) = split(&KEY, &holders(2, many.clone()), rng).unwrap().pop_first().unwrap();
    let (key, all) = (signer(me).load(share).unwrap(), holders(many.len(), many.clone()));
    let session = || Session::new(SessionId::named("s"), &mut seeded_rng(1));
    let errors = [
        key.sign(session(), &many, &mu("text")).err(),
        key.reshare(session(), &ids([1, 2]), &all).err(),
        MlDsaMpc(LEVEL).split(&[], &Roster::default(), all.committee(), rng).err(),
    ];
    let too_many = MlDsaMpc(LEVEL).check_committee(all.committee()).unwrap_err();
    assert!(errors.iter().all(|error| error.as_ref() == Some(&too_many)), "{errors:?}");
}

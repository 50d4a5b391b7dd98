//! Shares, and the protocols that need no coordinator.

use std::sync::Arc;

use tss_core::{
    Broadcast, ByParty, Bytes, Channel, Committee, Digest, Error, Identity, Parties, Party,
    PartyId, Result, Roster, Session, SessionId, codec, seeded_rng,
};
use tss_mldsa::{
    Level, SigningKey,
    ring::{Packed, Vector},
    threshold::{
        Evaluation, Holders, MAX_HOLDERS, NonceDkg, Package, Pads, Renewal, Share, ShareSecret,
        identity, refresh, reshare, shamir, split,
    },
};
use tss_sim::{Conditions, Network, Packet};

const LEVEL: Level = Level::MlDsa44;

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

fn secret_identity(id: PartyId) -> Identity {
    Identity([id.get() as u8; 32].into())
}

fn holders(threshold: usize, count: usize) -> Holders {
    let ids = Parties::first(count).unwrap();
    let identities = ids.iter().map(|id| (id, identity::public(&secret_identity(id)))).collect();
    let roster = Roster { identities, ..Roster::default() };
    Holders::new(&Committee::new(threshold, ids).unwrap(), &roster).unwrap()
}

fn shares(threshold: usize, count: usize) -> ByParty<Share> {
    let key = SigningKey::from_seed(LEVEL, &[1; 32].into());
    split(&key, &holders(threshold, count), &mut seeded_rng(1)).unwrap()
}

fn values<'a>(shares: impl IntoIterator<Item = (&'a PartyId, &'a Share)>) -> ByParty<Vector> {
    shares
        .into_iter()
        .map(|(&id, share)| (id, share.secret().open(share.package(), id).unwrap()))
        .collect()
}

fn is_short(s1_hat: Vector) -> bool {
    s1_hat.inverse_ntt().is_below(LEVEL.eta() + 1).into()
}

fn start<T, F>(
    shares: ByParty<Share>,
    seed: u64,
    protocol: impl Fn(Channel, Share, Identity) -> F,
) -> Vec<Party<T>>
where
    F: Future<Output = Result<T>> + Send + 'static,
{
    let mut rng = seeded_rng(seed);
    let start = |(me, share): (PartyId, Share)| {
        let package = share.package().clone();
        let session = package.bind(Session::new(SessionId::named("test"), &mut rng));
        session.start("p", me, package.holders().ids(), |channel| {
            protocol(channel, share, secret_identity(me))
        })
    };
    shares.into_iter().map(start).collect::<Result<_>>().unwrap()
}

fn refreshing(shares: ByParty<Share>) -> Vec<Party<Share>> {
    start(shares, 1, |channel, share, identity| async move {
        refresh(&channel, &share, &identity).await
    })
}

#[test]
fn a_threshold_of_shares_holds_the_key_and_one_fewer_does_not() {
    for (threshold, count) in [(2, 2), (3, 5), (7, 11), (128, 129)] {
        let shares = shares(threshold, count);
        let key = shamir::reconstruct(&values(shares.iter().take(threshold)));
        assert!(bool::from(
            shamir::reconstruct(&values(shares.iter().rev().take(threshold))).equals(&key)
        ));
        assert!(shamir::is_consistent(Some(&key), &values(&shares), threshold));
        assert!(is_short(key.clone()));

        // The polynomial has its full degree, in all but the odd coefficient.
        let guess = shamir::reconstruct(&values(shares.iter().take(threshold - 1)));
        let pairs = guess
            .iter()
            .zip(key.iter())
            .flat_map(|(a, b)| a.coefficients().iter().zip(b.coefficients()));
        assert!(pairs.filter(|(a, b)| a == b).count() <= 1);
        assert!(!shamir::is_consistent(Some(&key), &values(&shares), threshold - 1));
    }
}

#[test]
fn holders_need_distinct_identities_and_a_bounded_number() {
    let ids = Parties::first(2).unwrap();
    let identities =
        ids.iter().map(|member| (member, identity::public(&secret_identity(id(1))))).collect();
    let roster = Roster { identities, ..Roster::default() };
    let error = |count| {
        Holders::new(&Committee::new(2, Parties::first(count).unwrap()).unwrap(), &roster)
            .unwrap_err()
    };
    assert_eq!(error(2), Error::invalid("two holders have the same identity"));
    assert_eq!(error(3), Error::misuse("party 3 is not in the roster"));
    assert_eq!(error(MAX_HOLDERS + 1), Error::misuse("ML-DSA allows 256 parties, not 257"));

    let committee = holders(2, 3).committee().clone();
    let too_few = codec::encode(&(committee, [roster.identity(id(1)).unwrap()].as_slice()));
    assert!(codec::decode::<Holders>(&too_few).is_err());
}

#[test]
fn refresh_changes_every_share_and_keeps_the_key() {
    let (old, mut network) = (shares(3, 5), Network::new());
    let (before, package) = (values(&old), old[&id(1)].package().clone());
    let new = network.run(refreshing(old)).outputs().unwrap();
    let after = values(&new);
    assert!(shamir::is_consistent(Some(&shamir::reconstruct(&before)), &after, 3));
    for (&id, share) in &new {
        assert_eq!(
            (share.package().verifying_key(), share.package().epoch()),
            (package.verifying_key(), 1)
        );
        assert!(!bool::from(before[&id].equals(&after[&id])));
        assert_eq!(network.shares(id), [share.to_stored()]);
    }
    let mixed = before.into_iter().take(1).chain(after.into_iter().skip(3)).collect();
    assert!(!is_short(shamir::reconstruct(&mixed)), "shares of two epochs do not combine");
}

#[test]
fn a_refresh_that_would_change_the_key_stores_nothing() {
    let cheats: [fn(&mut Party<Share>); 3] = [
        |party| {
            party.cheat("contribution", |zero: &mut Vector| {
                zero[0] = Vector::uniform(&[1; 32].into(), 1)[0].clone()
            })
        },
        |party| {
            party.cheat("dealing", |dealt: &mut ByParty<Evaluation>| {
                dealt.get_mut(&id(3)).unwrap().seed = [0; 32].into()
            });
        },
        |party| party.cheat("combinations", |opened: &mut Packed| opened.0[0] ^= 1),
    ];
    for cheat in cheats {
        let (mut parties, mut network) = (refreshing(shares(3, 5)), Network::new());
        cheat(&mut parties[1]);
        for (id, result) in network.run(parties).results {
            assert_eq!(
                result.unwrap_err(),
                Error::Unattributed("the holders did not deal sharings of zero")
            );
            assert_eq!(network.shares(id), []);
        }
    }
}

/// A broadcast with no echo, which lets a cheater tell two stories.
struct Multicast(Channel);

impl Broadcast for Multicast {
    fn channel(&self) -> &Channel {
        &self.0
    }

    async fn broadcast_bytes(
        &self,
        label: &'static str,
        statement: Bytes,
    ) -> Result<ByParty<Bytes>> {
        self.0.peers().iter().try_for_each(|peer| self.0.send(label, peer, &statement))?;
        let mut heard = self.0.receive_all(label, &self.0.peers()).await?;
        heard.insert(self.0.me(), statement);
        Ok(heard)
    }
}

#[test]
fn nothing_opens_under_a_split_coin() {
    let parties = |seed| {
        start(shares(2, 3), seed, |channel, share, identity| async move {
            Renewal::run(&Multicast(channel), share.package(), Some((&share, &identity)))
                .await
                .map(drop)
        })
    };
    let mut other_run = Vec::new();
    Network::new()
        .run_under(Conditions::new().record(&mut other_run), parties(2))
        .outputs()
        .unwrap();
    assert!(other_run.iter().any(|packet| packet.route() == "p/renewed"));

    let mut routes = Vec::new();
    let split = |packet: Packet| {
        routes.push(packet.route().to_owned());
        let is_target =
            (packet.from, packet.to) == (id(3), id(1)) && packet.route().starts_with("p/coin");
        let twin =
            other_run.iter().find(|p| (p.from, p.to, p.route()) == (id(3), id(1), packet.route()));
        vec![twin.filter(|_| is_target).cloned().unwrap_or(packet)]
    };
    let outcome = Network::new().run_under(Conditions::new().tamper(split), parties(1));
    assert!(outcome.results.values().all(Result::is_err));
    assert!(routes.contains(&"p/confirmation".into()) && !routes.contains(&"p/renewed".into()));
}

#[test]
fn reshare_deals_only_the_true_key() {
    let secrets = |shares: &ByParty<Share>| {
        shares.iter().take(2).map(|(&id, share)| (id, share.secret())).collect()
    };
    let (old, to, rng) = (shares(2, 3), holders(4, 6), &mut seeded_rng(2));
    let package = old[&id(1)].package().clone();
    let new = reshare(&package, &secrets(&old), &to, rng).unwrap();
    assert!(shamir::is_consistent(Some(&shamir::reconstruct(&values(&old))), &values(&new), 4));
    assert!(!shamir::is_consistent(None, &values(&new), 3), "the threshold has risen");

    let mut altered: ByParty<ShareSecret> = secrets(&old);
    altered.get_mut(&id(2)).unwrap().s1_hat.0[0] ^= 1;
    let error = reshare(&package, &altered, &to, rng).unwrap_err();
    assert_eq!(error, Error::fault(id(2), "its key share does not match its commitment"));

    // With no enclave to audit a refresh, a holder can commit to a wrong share. This one turns the
    // secret into zero, which is short, so only t − A·s1 gives it away.
    let mut parties = refreshing(old);
    let s1 = shamir::reconstruct(&values(&new));
    parties[1].cheat("new share", move |share: &mut Vector| *share += &s1);
    let spoiled = Network::new().run(parties).outputs().unwrap();
    assert!(is_short(shamir::reconstruct(&values(spoiled.iter().take(2)))));
    let error = reshare(spoiled[&id(1)].package(), &secrets(&spoiled), &to, rng).unwrap_err();
    assert_eq!(error, Error::Unattributed("the committed shares are not shares of this key"));
}

#[test]
fn of_racing_takers_one_gets_each_pad() {
    let pads = Arc::new(Pads::new(
        Digest([0; 32]),
        LEVEL,
        Vector::uniform(&[1; 32].into(), 200 * LEVEL.l()),
    ));
    let takers: Vec<_> = (0..4)
        .map(|_| {
            let pads = pads.clone();
            std::thread::spawn(move || {
                (0..200).filter(|&pad| pads.take(pad..pad + 1).is_some()).count()
            })
        })
        .collect();
    assert_eq!(takers.into_iter().map(|taker| taker.join().unwrap()).sum::<usize>(), 200);
    assert!(
        pads.take_next(1).is_none() && pads.take(200..201).is_none() && pads.take(3..3).is_none()
    );
}

#[test]
fn masks_hide_each_share_and_cancel_in_the_sum() {
    let parties = start(shares(3, 3), 1, |channel, share, _| async move {
        let (dkg, mine) = NonceDkg::run(&channel, share.package(), channel.parties(), 2).await?;
        let mine = mine.unwrap();
        Ok((
            dkg.masked(channel.me(), &mine.values, &mine.seeds).unpack(dkg.polys()).unwrap(),
            mine.values,
        ))
    });
    let outputs = Network::new().run(parties).outputs().unwrap();
    // λ_3 is 1, so party 3 would show its share bare.
    assert!(!bool::from(outputs[&id(3)].0.equals(&outputs[&id(3)].1)));
    let mut u =
        shamir::reconstruct(&outputs.iter().map(|(&id, (_, share))| (id, share.clone())).collect());
    outputs.values().for_each(|(masked, _)| u -= masked);
    assert!(bool::from(u.is_below(1)));
}

#[test]
fn only_the_mask_seeds_that_were_agreed_open() {
    let parties = start(shares(3, 3), 1, |channel, share, _| async move {
        let (dkg, mine) = NonceDkg::run(&channel, share.package(), channel.parties(), 1).await?;
        let mut seeds = mine.unwrap().seeds;
        let agreed = dkg.seed_hashes.opens(channel.me(), &seeds);
        seeds.0[1] = [0; 32].into();
        Ok([agreed, dkg.seed_hashes.opens(channel.me(), &seeds)])
    });
    assert!(Network::new().run(parties).outputs().unwrap().values().all(|it| *it == [true, false]));
}

#[test]
fn holders_must_fit_their_package() {
    let shares = shares(2, 3);
    let (package, alone) = (shares[&id(1)].package().clone(), Parties::from(id(1)));
    assert!(Package::new(package.sharing().clone(), holders(2, 4)).is_err());

    let too_few = package.committee().check_quorum(&alone).err();
    let secrets = [(id(1), shares[&id(1)].secret())].into();
    assert_eq!(reshare(&package, &secrets, &holders(2, 3), &mut seeded_rng(1)).err(), too_few);
    let parties = start(shares, 1, |channel, share, _| async move {
        Ok(NonceDkg::run(&channel, share.package(), &id(1).into(), 1).await.err())
    });
    assert_eq!(Network::new().run(parties).outputs().unwrap()[&id(1)], too_few);
}

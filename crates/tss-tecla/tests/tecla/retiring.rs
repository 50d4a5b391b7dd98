//! A bad final ciphertext, and sessions that take turns.

use std::{
    assert_matches,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    task::{Wake, Waker},
};

use tss_cl::Form;
use tss_core::{
    Bytes, Claim, Error, Party, Result, Session, SessionId, StateMachine, Step, seeded_rng,
};
use tss_ecdsa::{Hashed, Signed};
use tss_sim::{Conditions, Network, Packet};
use tss_tecla::Share;

use crate::{C, MESSAGE, SETUP, fault, id, reload, run, run_on, shares, sign, start};

const BAD: &str = "its ciphertext holds no valid signature";

/// The second party multiplies the last half by `factor`.
fn cheat(shares: &[Share<C>; 2], factor: Form) -> [Party<Signed<C>>; 2] {
    let mut parties = sign(shares, "cheat");
    parties[1].cheat("ciphertext", move |[_, body]: &mut [Bytes; 2]| {
        *body = (&factor.group().decode(body).unwrap() * &factor).to_bytes().into();
    });
    parties
}

fn wrong_plaintext() -> Form {
    SETUP.parameters().suborder().kernel_power(&1.into())
}

fn refused() -> [Result<Signed<C>>; 2] {
    [Err(Error::Retired), Err(Error::Aborted { peer: id(0), claim: Claim::Retired })]
}

#[test]
fn a_bad_ciphertext_retires_the_share_until_a_refresh() {
    // One does not decrypt, and one holds no signature.
    for factor in [SETUP.parameters().generator().clone(), wrong_plaintext()] {
        let (shares, network) = (shares(), &mut Network::new());
        let mut ready = run(start("presign", |i, session| shares[i].signer().presign(session, 1)));
        assert_eq!(run_on(network, cheat(&shares, factor))[0], fault(1, BAD));

        let restarted = reload(&shares);
        assert_eq!(run_on(network, sign(&restarted, "after a restart")), refused());
        assert_eq!(run_on(&mut Network::new(), sign(&shares, "with another store")), refused());
        let online =
            start("online", |i, session| ready[i].remove(0).sign(session, &Hashed::new(MESSAGE)));
        assert_eq!(run_on(network, online), refused());
        let presign = start("presign", |i, session| restarted[i].signer().presign(session, 1));
        assert_matches!(run_on(network, presign)[0], Err(Error::Retired));

        let refresh = start("refresh", |index, session| restarted[index].refresh(session));
        assert_matches!(run_on(network, refresh)[0], Err(Error::Retired));
        let refresh = start("another store", |index, session| shares[index].refresh(session));
        assert_matches!(run_on(&mut Network::new(), refresh)[0], Err(Error::Retired));
        let refresh = start("revive", |i, session| restarted[i].refresh(session.reviving()));
        let revived = run_on(network, refresh).map(Result::unwrap);
        assert!(run_on(network, sign(&revived, "revived")).iter().all(Result::is_ok));
        for replaced in run_on(network, sign(&restarted, "the old epoch")) {
            assert_eq!(
                replaced,
                Err(Error::misuse("a refresh has replaced this share: use the new one"))
            );
        }
    }
}

#[test]
fn no_crash_lets_a_cheater_try_twice() {
    let mut has_decrypted = false;
    for step in 0..6 {
        let (shares, mut network, mut log) = (shares(), Network::new(), Vec::new());
        let conditions = Conditions::new().crash(id(0), step).record(&mut log);
        let outcome = network.run_under(conditions, cheat(&shares, wrong_plaintext()));
        // It checks the fuse, commits, opens, and then retires the share before it decrypts.
        has_decrypted |= outcome.report.parties[&id(0)].effects == 2;
        let later = run_on(&mut network, sign(&reload(&shares), "later"));
        assert_eq!(later == refused(), has_decrypted, "step {step}");
        assert!(has_decrypted || log.iter().all(|p| (p.from, p.route()) != (id(0), "abort")));
    }
    assert!(has_decrypted);
}

#[test]
fn a_mismatch_retires_nothing() {
    let (shares, network) = (shares(), &mut Network::new());
    let messages =
        start("message", |i, session| shares[i].signer().sign(session, &Hashed::new(&[i as u8])));
    let paths = start("path", |i, session| {
        shares[i].derive(&i.to_string().parse()?)?.sign(session, &Hashed::new(MESSAGE))
    });
    for (parties, term) in [(messages, "message"), (paths, "derivation path")] {
        assert_eq!(run_on(network, parties)[1], Err(Error::Mismatch { peer: id(0), term }));
    }
    assert!(run_on(network, sign(&shares, "agreed")).iter().all(Result::is_ok));
}

#[test]
fn a_stale_ciphertext_under_a_reused_session_id_retires_nothing() {
    let (shares, network, mut earlier) = (shares(), &mut Network::new(), Vec::new());
    network
        .run_under(Conditions::new().record(&mut earlier), sign(&shares, "request"))
        .outputs()
        .unwrap();
    let session = Session::new(SessionId::named("request"), &mut seeded_rng(1));
    let mut again = shares[0].signer().sign(session, &Hashed::new(MESSAGE)).unwrap();
    earlier.iter().for_each(|packet| again.handle(packet.from, &packet.bytes).unwrap());
    assert_matches!(network.run([again]).outputs(), Err(Error::Timeout { .. }));
    assert!(run_on(network, sign(&shares, "later")).iter().all(Result::is_ok));
}

#[test]
fn sharings_left_by_failed_refreshes_retire_together() {
    let (shares, network) = (shares(), &mut Network::new());
    let withhold =
        |packet: Packet| Vec::from_iter((packet.route() != "refresh/stored").then_some(packet));
    let refresh = start("refresh", |index, session| shares[index].refresh(session));
    network.run_under(Conditions::new().tamper(withhold), refresh).outputs().unwrap_err();
    let left = [0, 1].map(|index| Share::from_bytes(&network.shares(id(index))[0].bytes).unwrap());
    assert_eq!(run_on(network, cheat(&shares, wrong_plaintext()))[0], fault(1, BAD));
    assert_eq!(run_on(network, sign(&left, "the other sharing")), refused());
}

#[derive(Default)]
struct Alarm(AtomicUsize);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

#[test]
fn sessions_wait_for_their_turn_and_stop_after_a_cheat() {
    let (shares, network) = (shares(), &mut Network::new());
    let (mut cheating, alarm) = (cheat(&shares, wrong_plaintext()), Arc::<Alarm>::default());
    assert_matches!(cheating[0].poll(), Ok(Step::Persist(_)));

    let [mut queued, mut impatient] = ["queued", "impatient"].map(|name| sign(&shares, name));
    for first in [&mut queued[0], &mut impatient[0]] {
        first.wake_with(Waker::from(alarm.clone()));
        assert_matches!(first.poll(), Ok(Step::Wait));
    }
    assert_matches!(
        run_on(network, impatient)[1],
        Err(Error::Aborted { .. } | Error::Timeout { .. })
    );
    let without_waker = run_on(network, sign(&shares, "no waker"));
    assert_matches!(&without_waker[0], Err(Error::Misuse(why)) if why.starts_with("another session"));

    assert_eq!(alarm.0.load(Ordering::SeqCst), 0);
    assert_eq!(run_on(network, cheating)[0], fault(1, BAD));
    assert_eq!(alarm.0.load(Ordering::SeqCst), 1);
    assert_eq!(run_on(network, queued), refused());
}

#[test]
fn a_session_in_flight_in_another_process_stops_too() {
    let (shares, copies, network) = (shares(), shares(), &mut Network::new());
    let mut in_flight = sign(&copies, "in flight");
    assert_matches!(in_flight[0].poll(), Ok(Step::Persist(_)));
    in_flight[0].persisted();
    assert_eq!(run_on(network, cheat(&shares, wrong_plaintext()))[0], fault(1, BAD));
    assert_eq!(run_on(network, in_flight), refused());
}

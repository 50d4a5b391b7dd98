//! TECLA's table: each phase on each curve, on one thread and on two, as Markdown.
//!
//! The parties run one after the other, so a time is the sum of both, except for the set-up.

use std::time::Instant;

use rayon::ThreadPoolBuilder;
use tss::{
    ByParty, Parties, Party, PartyId, Result, Session, SessionId,
    curve::{NistP224, NistP256, NistP384, NistP521, Secp256k1},
    ecdsa::Hashed,
    seeded_rng,
    sim::{Conditions, Network},
    tecla::{TeclaCurve, setup},
};

/// Mean milliseconds, and the bytes of the last run's payloads.
struct Cost(f64, usize);

fn measure<T: Send>(
    runs: u64,
    mut start: impl FnMut(PartyId, Session) -> Result<Party<T>>,
) -> (Cost, ByParty<T>) {
    let (began, mut last) = (Instant::now(), (Vec::new(), ByParty::new()));
    for run in 0..runs {
        let (id, rng, mut log) =
            (SessionId::named(run.to_le_bytes()), &mut seeded_rng(run), Vec::new());
        let parties =
            Vec::from_iter(pair().iter().map(|me| start(me, Session::new(id, rng)).unwrap()));
        let outputs =
            Network::new().run_under(Conditions::new().record(&mut log), parties).outputs();
        last = (log, outputs.unwrap());
    }
    let bytes = last.0.iter().map(|packet| packet.envelope().payload.len()).sum();
    (Cost(began.elapsed().as_secs_f64() * 1e3 / runs as f64, bytes), last.1)
}

fn pair() -> Parties {
    Parties::first(2).unwrap()
}

/// Set-up, key generation, signing without tables, the tables, signing, and signing online.
fn phases<C: TeclaCurve>(setups: u64) -> [Cost; 6] {
    const RUNS: u64 = 16;
    let message = Hashed::new(b"message");
    let (Cost(both, bytes), setup) =
        measure(setups, |me, session| setup::<C>(session, me, &pair()));
    let (keygen, shares) = measure(4, |me, session| setup[&me].keygen(session, me));
    let sign = |runs| measure(runs, |me, session| shares[&me].signer().sign(session, &message)).0;
    let (one_off, began) = (sign(2), Instant::now());
    let size = shares.values().next_back().unwrap().package().common().precompute();
    let tables = Cost(began.elapsed().as_secs_f64() * 1e3, size);
    let (_, mut ready) =
        measure(1, |me, session| shares[&me].signer().presign(session, RUNS as usize));
    let (online, _) =
        measure(RUNS, |me, session| ready.get_mut(&me).unwrap().remove(0).sign(session, &message));
    [Cost(both / 2.0, bytes), keygen, one_off, tables, sign(RUNS), online]
}

fn row<C: TeclaCurve>(setups: u64) {
    let on = |threads| {
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| phases::<C>(setups))
    };
    let (one, two) = (on(1), on(2));
    let digits = |ms: f64| if ms < 20.0 { format!("{ms:.1}") } else { format!("{ms:.0}") };
    let times =
        one.iter().zip(&two).map(|(one, two)| format!("{} / {}", digits(one.0), digits(two.0)));
    let [_, keygen, _, tables, sign, _] = one.each_ref().map(|cost| cost.1);
    let times = Vec::from_iter(times).join(" | ");
    println!("| {} | {times} | {keygen} B | {sign} B | {:.1} MB |", C::NAME, tables as f64 / 1e6);
}

fn main() {
    println!(
        "| Curve | Set-up | Key | Sign, no tables | Tables | Sign | Online | Key sends | Sign sends | Tables take |"
    );
    println!("|---{}|", "|--:".repeat(9));
    row::<NistP224>(30);
    row::<NistP256>(30);
    row::<Secp256k1>(30);
    row::<NistP384>(10);
    row::<NistP521>(4);
}

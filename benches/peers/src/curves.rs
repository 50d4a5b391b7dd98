//! How long one signature takes with a machine for each party, by the simulator's clock.

use std::time::Duration;

use tss_core::{
    Committee, Parties, Result,
    scheme::{Operation, Scheme},
};
use tss_curve::{NistP256, Secp256k1};
use tss_dkls::Dkls23;
use tss_ecdsa::two_party::PairScheme;
use tss_frost::{Ed25519, Frost};
use tss_mldsa::Level::MlDsa65;
use tss_mldsa_2pc::MlDsa2pc;
use tss_mldsa_mpc::MlDsaMpc;
use tss_mldsa_tee::MlDsaTee;
use tss_pettit::Pettit;
use tss_sim::{Cluster, Conditions, Job};
use tss_tecla::Tecla;

/// The first four serve large groups quickly.
const SCHEMES: [&dyn Scheme; 7] = [
    &Frost(Ed25519),
    &MlDsaTee(MlDsa65),
    &Dkls23(Secp256k1),
    &Pettit(Secp256k1),
    &PairScheme(Tecla(NistP256)),
    &MlDsaMpc(MlDsa65),
    &MlDsa2pc(MlDsa65),
];

pub struct Plot {
    pub x_label: &'static str,
    pub xs: &'static [u32],
    pub curves: Vec<Curve>,
}

pub struct Curve {
    pub scheme: &'static str,
    /// For each x, the milliseconds with nothing prepared, and with all that can be.
    pub times: Vec<[f64; 2]>,
}

pub fn by_group_size() -> Result<Plot> {
    plot("Threshold T, of 2T − 1 holders", &[2, 4, 8, 16], &SCHEMES[..4], |scheme, threshold| {
        signing(scheme, threshold as usize, Duration::ZERO)
    })
}

pub fn by_latency() -> Result<Plot> {
    plot("One-way latency (ms), at threshold 2", &[1, 20, 100], &SCHEMES, |scheme, latency| {
        signing(scheme, 2, Duration::from_millis(latency.into()))
    })
}

fn plot(
    x_label: &'static str,
    xs: &'static [u32],
    schemes: &[&dyn Scheme],
    measure: impl Fn(&dyn Scheme, u32) -> Result<[f64; 2]>,
) -> Result<Plot> {
    let curve = |&scheme: &&dyn Scheme| {
        let times = xs.iter().map(|&x| measure(scheme, x)).collect::<Result<_>>()?;
        Ok(Curve { scheme: scheme.name(), times })
    };
    Ok(Plot { x_label, xs, curves: schemes.iter().map(curve).collect::<Result<_>>()? })
}

fn signing(scheme: &dyn Scheme, threshold: usize, latency: Duration) -> Result<[f64; 2]> {
    let is_pair = scheme.default_shape() == (2, 2);
    let holders = Parties::first(if is_pair { 2 } else { 2 * threshold - 1 })?;
    let committee = Committee::new(threshold, holders.clone())?;
    let (mut cluster, quorum) =
        (Cluster::generate(scheme, &committee, 1)?, committee.first_quorum());
    let (batch, runs) = (scheme.presign_batch(), if scheme.presign_batch() == 1 { 2 } else { 6 });
    let sign = |cluster: &mut Cluster<'_>, signers: &Parties, run: u8| -> Result<f64> {
        let job = Job::Sign(signers.clone(), cluster.public_key().message(b"", &[run])?);
        cluster.run_and_keep(Conditions::new().latency(latency), &job)?;
        Ok(cluster.report().elapsed.as_secs_f64() * 1e3 / f64::from(runs))
    };

    // With nothing prepared is the first signature after a start, so it includes any set-up.
    let alone = if scheme.signs_afresh(&committee, &quorum) { &quorum } else { &holders };
    let mut times = [0.0; 2];
    for run in 0..runs {
        times[0] += sign(&mut cluster.restarted(&cluster.stored())?, alone, run)?;
        // With two in hand, ML-DSA's retries seldom run out.
        while scheme.supports(Operation::Presign) && cluster.presigned(&quorum) < 2 {
            cluster.run(&Job::ahead(scheme, &holders, &quorum, batch))?;
        }
        times[1] += sign(&mut cluster, &quorum, run)?;
    }
    Ok(times)
}

//! Key generation: one VRSS.

use tss_core::{Committee, Effect, Error, Party, Result, Session, Transcript};
use tss_curve::{Element, Feldman, Package, Secret, Share, bip32::Lineage};
use tss_ecdsa::EcdsaCurve;

use crate::{
    Member, Report,
    board::{self, Board, Stop, Task},
    vrss::{self, Shape},
};

/// Makes a key that no party ever holds, with a BIP-32 chain code. It goes on without holders who stop or
/// lie, while 2t + 1 are left, and more than (N + t)/2. One that was absent can get its share later,
/// by [`Share::repair`].
///
/// A run that failed may leave a share of another key in the store.
pub fn keygen<C: EcdsaCurve>(
    session: Session,
    member: &Member,
    committee: &Committee,
) -> Result<Party<(Share<C>, Report)>> {
    member.check(committee, committee.holders())?;
    let (session, member) =
        (session.bind("curve", C::NAME).bind("committee", committee), member.clone());
    let task = Keygen { committee: committee.clone() };
    session.start("pettit keygen", member.id, committee.holders(), |channel| async move {
        board::run::<C, _>(&channel, &member, task.committee.threshold(), &task)
            .await
            .map(|(share, report, _)| (share, report))
    })
}

struct Keygen {
    committee: Committee,
}

impl<C: EcdsaCurve> Task<C> for Keygen {
    type Output = Share<C>;
    const ROUNDS: u64 = 3;

    async fn run(&self, board: &mut Board<C>) -> Result<Share<C>, Stop> {
        let dealt = vrss::share(board, Shape { randoms: 1, zeros: 0 }).await?;
        let sum = |index: usize| dealt.values().map(|dealt| dealt.commitments[0][index]).sum();
        let coefficients = Element::batch(&Vec::from_fn(board.threshold, sum));
        let commitment =
            Feldman::new(coefficients.ok_or(Error::Unattributed("a coefficient is zero"))?);
        // The dealers' own constant terms are never published.
        let constants =
            C::encode(&Vec::from_iter(dealt.values().map(|dealt| dealt.commitments[0][0])));
        let chain_code = constants.iter().fold(Transcript::new("chain code"), |hash, point| {
            hash.bytes("constant", point.as_ref())
        });
        let package = Package::new(
            self.committee.clone(),
            commitment,
            Some(Lineage::master(chain_code.digest().0)),
        )?;

        let secret = Secret::new(dealt.values().map(|dealt| dealt.shares[0].expose()).sum());
        let share =
            Share::new(package, board.channel().me(), secret).map_err(|_| board.failure())?;
        board.channel().persist(Effect::Keep(share.to_stored())).await;
        // The key is used only once a quorum has stored it. On a quick board the votes show that.
        if board.is_robust() {
            board.say(&()).await?;
        }
        Ok(share)
    }
}

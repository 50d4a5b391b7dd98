//! Making a key, and refreshing it.

use tss_core::{Channel, Committee, Error, Parties, Party, PartyId, Result, Session, Succession};
use tss_curve::{Element, Field, Secret, hash_to_scalar};

use super::{
    Package, Share, TwoParty,
    exchange::{Exchanged, exchange},
    package::Head,
    roles,
};

/// Makes a key that neither party ever holds, with a BIP-32 chain code. Without a `setup`, they
/// agree on one first.
///
/// After an error, keep any share that the store was given: the peer may have finished.
pub fn keygen<S: TwoParty>(
    session: Session,
    me: PartyId,
    pair: &Parties,
    setup: Option<S::Setup>,
) -> Result<Party<Share<S>>> {
    let session = session.bind("scheme", S::name()).bind("need for a set-up", &setup.is_none());
    let committee = committee::<S>(pair)?;
    session.start("keygen", me, pair, |channel| async move {
        let setup = match setup {
            Some(setup) => setup,
            None => S::set_up(&channel.child("set-up", 0), &committee).await?,
        };
        let Exchanged { secret, points, shared } = exchange(&channel, 1).await?.remove(0);
        // The second party's point is never stored or published.
        let chain_code = channel.transcript("chain code").field("points", &points).digest();
        let head = Head { epoch: 0, key: shared, first_point: points[0], chain_code };
        begin_epoch(&channel, committee, setup, head, secret).await
    })
}

/// Refuses any number of parties but two.
pub fn committee<S: TwoParty>(pair: &Parties) -> Result<Committee> {
    if pair.len() != 2 {
        return Err(Error::misuse(format!("{} is for two parties, not {}", S::FAMILY, pair.len())));
    }
    Committee::new(2, pair.clone())
}

impl<S: TwoParty> Share<S> {
    /// Replaces both shares and all that goes with them, and keeps the public key. That shuts out
    /// a thief who has one old share.
    ///
    /// After a cheat it fails with [`Error::Retired`], unless the session is
    /// [`reviving`](Session::reviving).
    ///
    /// On success this share, its signers and its presignatures refuse work: use the output. On an
    /// error the store may keep both shares.
    pub fn refresh(&self, session: Session) -> Result<Party<Self>> {
        let (old, revives) = (self.clone(), session.revives());
        let admission = if revives { None } else { S::admit(self)? };
        let party = self.package().bind(session).start(
            "refresh",
            self.id(),
            self.pair(),
            |channel| async move {
                let package = old.package();
                let epoch = package
                    .epoch()
                    .checked_add(1)
                    .ok_or(Error::invalid("the epoch is too high"))?;
                let succession = Succession::begin(&channel, package.key_id()).await;
                let _turn = match revives {
                    true => old.turn(&channel).await?,
                    false => old.working_turn(&channel).await?,
                };

                // x₁ gains a factor that only these two know, and x₂ loses it.
                let shared = exchange::<S::Curve>(&channel, 1).await?.remove(0).shared;
                let factor = channel.transcript("refresh factor").field("point", &shared);
                let factor = Secret::<S::Curve>::new(hash_to_scalar::<S::Curve>(factor));
                let inverse = Secret::new(factor.expose().invert().expect("no hash is zero"));
                let point = Element::new(package.head.first_point.point() * factor.expose());
                let head =
                    Head { epoch, first_point: point.expect("no hash is zero"), ..package.head };
                let own = if roles(&channel).1 { factor } else { inverse };
                let secret = Secret::new(*own.expose() * old.secret().expose());

                let committee = package.committee().clone();
                let share = begin_epoch(&channel, committee, package.setup(), head, secret).await?;
                succession.finish(&channel, epoch).await;
                old.step_down(&channel, revives).await.map(|()| share)
            },
        )?;
        Ok(party.after(admission))
    }
}

async fn begin_epoch<S: TwoParty>(
    channel: &Channel,
    committee: Committee,
    setup: S::Setup,
    head: Head<S::Curve>,
    secret: Secret<S::Curve>,
) -> Result<Share<S>> {
    let mut given = secret.clone();
    channel.fault_point("plaintext", &mut given);
    let (common, private) = S::begin_epoch(channel, setup, &given, &head.first_point).await?;
    let share = Share::new(Package::new(committee, head, common), secret, private);
    channel.keep_together(share.pair(), share.package().digest(), Some(share.to_stored())).await?;
    Ok(share)
}

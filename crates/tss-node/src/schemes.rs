//! The schemes that a node serves, each with its helpers and its attestation.

use std::sync::Arc;

use tss_core::{Identity, Parties, PartyId, Seat, attestation::Attestation, scheme::Scheme};
use tss_nitro::{NitroAttester, NitroPolicy};

use crate::{
    HOLDER, Kind, Machine, REQUESTER, Result, Roster, Trust, failure::require, lead::Throttle,
    request::Action, text::list,
};

pub(crate) struct Served {
    plain: &'static dyn Scheme,
    attested: Option<Box<dyn Scheme>>,
    pub(crate) seat: Seat,
    pub(crate) throttle: Throttle,
}

impl Served {
    pub(crate) fn scheme(&self) -> &dyn Scheme {
        self.attested.as_deref().unwrap_or(self.plain)
    }

    /// The helpers who take part in `action`.
    pub(crate) fn helpers(&self, action: &Action) -> Parties {
        match action {
            Action::Import(_) => Parties::default(),
            _ => self.seat.roster.helpers.clone(),
        }
    }
}

/// Each scheme by name, or why this roster cannot serve it.
pub(crate) struct Schemes(Vec<(&'static str, Result<Arc<Served>>)>);

impl Schemes {
    pub(crate) fn new(
        schemes: &[&'static dyn Scheme],
        roster: &Roster,
        seat: &Seat,
        attestation: Option<&Attestation>,
    ) -> Result<Self> {
        for Machine { name, role, .. } in roster.machines() {
            check_role(schemes, role).map_err(|failure| failure.within(name))?;
        }
        let served = |&scheme: &&'static dyn Scheme| {
            (scheme.name(), serve(scheme, roster, seat, attestation).map(Arc::new))
        };
        Ok(Self(schemes.iter().map(served).collect()))
    }

    pub(crate) fn get(&self, name: &str) -> Result<&Arc<Served>> {
        let found = self.0.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
        let (_, served) = found.ok_or_else(|| {
            let known = Vec::from_iter(self.0.iter().map(|(name, _)| *name)).join(", ");
            Kind::Usage.because(format!("there is no scheme {name:.64?}; choose from {known}"))
        })?;
        served.as_ref().map_err(Clone::clone)
    }
}

/// Refuses a role that none of `schemes` has.
pub fn check_role(schemes: &[&dyn Scheme], role: &str) -> Result<()> {
    let helpers = schemes.iter().flat_map(|scheme| scheme.helpers()).copied();
    let mut roles: Vec<_> = [HOLDER, REQUESTER].into_iter().chain(helpers).collect();
    roles.sort_unstable();
    roles.dedup();
    require(roles.contains(&role), || format!("the roles are {}, and not {role:?}", list(&roles)))
}

/// The seat of the machine `id`, in a scheme with no helpers.
pub(crate) fn seat(roster: &Roster, id: PartyId, identity: Identity) -> Seat {
    let identities = roster.machines().map(|machine| (machine.id, machine.identity.clone()));
    let roster = tss_core::Roster { identities: identities.collect(), ..Default::default() };
    Seat { id, identity, roster: roster.into() }
}

fn serve(
    plain: &'static dyn Scheme,
    roster: &Roster,
    seat: &Seat,
    attestation: Option<&Attestation>,
) -> Result<Served> {
    let (name, roles) = (plain.name(), plain.helpers());
    let helper = |role: &&str| {
        let missing = format!("{name} needs a machine with role = \"{role}\" in the roster");
        let found = roster.machines().find(|machine| machine.role == *role);
        found.ok_or_else(|| Kind::Usage.because(missing))
    };
    let helpers: Vec<_> = roles.iter().map(helper).collect::<Result<_>>()?;
    require(helpers.is_sorted_by_key(|machine| machine.id), || {
        format!("{name} needs its {} in the order of their ids", list(roles))
    })?;

    let attestation = match helpers.first().filter(|_| plain.trusts_helper()) {
        None => None,
        Some(_) if attestation.is_some() => attestation.cloned(),
        Some(Machine { trust: Trust::Unattested, .. }) => None,
        Some(Machine { trust: Trust::Enclave(images), .. }) => Some(Attestation {
            attester: Arc::new(NitroAttester),
            policy: Arc::new(NitroPolicy::new(images.clone())?),
        }),
        Some(Machine { name: helper, .. }) => {
            return Err(Kind::Usage.because(format!(
                "in {name}, {helper} could compute the key, so the roster must give the measurements \
                 of its enclave; for a key of no value, `unattested = true` will do"
            )));
        }
    };
    let unattestable = || Kind::Usage.because(format!("{name} cannot check an attestation"));
    let attested = attestation.map(|it| plain.attested(it).ok_or_else(unattestable)).transpose()?;

    let mut seat = seat.clone();
    if !helpers.is_empty() {
        let roster = Arc::make_mut(&mut seat.roster);
        roster.helpers = Parties::new(helpers.iter().map(|it| it.id))?;
        roster.trusts_unattested = matches!(helpers[0].trust, Trust::Unattested);
    }
    Ok(Served { plain, attested, seat, throttle: Throttle::new(plain.footprint()) })
}

//! One signature in the making: the card's nonces, and every signer's commitment.

use core::slice;

use crate::{
    Fault, Lagrange, MAX_PARTIES, Point, Status,
    field::{Number, to_bytes},
    group::Group,
    key::{Key, check_id},
    lagrange::Signers,
};

#[derive(Default)]
pub(crate) struct Round {
    nonces: Option<Nonces>,
    list: [Commitment; MAX_PARTIES as usize],
    listed: u8,
}

struct Nonces {
    hiding: Number,
    binding: Number,
    commitment: Commitment,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Commitment {
    id: u8,
    hiding: Point,
    binding: Point,
}

impl Commitment {
    /// The id as a scalar, in pieces.
    fn identifier(&self) -> [&[u8]; 2] {
        [&[0; 31], slice::from_ref(&self.id)]
    }

    /// Both points, compressed, in pieces.
    pub(crate) fn points(&self) -> impl Iterator<Item = &[u8]> {
        self.hiding.compressed().into_iter().chain(self.binding.compressed())
    }
}

impl Round {
    /// Wipes the nonces, and empties the list.
    pub(crate) fn clear(&mut self) {
        self.nonces = None;
        self.listed = 0;
    }

    /// Round one (RFC 9591, 5.1).
    pub(crate) fn commit(&mut self, group: Group<'_>, key: &Key) -> Result<Commitment, Fault> {
        self.clear();
        let nonce = || group.random_scalar(b"nonce", &*to_bytes(&key.share));
        let (hiding, binding) = (nonce()?, nonce()?);
        let commitment = Commitment {
            id: key.id,
            hiding: group.multiply_generator(&hiding)?,
            binding: group.multiply_generator(&binding)?,
        };
        self.nonces = Some(Nonces { hiding, binding, commitment });
        Ok(commitment)
    }

    /// Adds a signer's commitment to the list.
    pub(crate) fn list(
        &mut self,
        group: Group<'_>,
        key: &Key,
        id: u8,
        points: &[u8],
    ) -> Result<(), Status> {
        Status::WRONG_LENGTH.unless(matches!(points.len(), 66 | 130))?;
        check_id(id)?;
        Status::TOO_MANY_COMMITMENTS.unless(self.listed < key.parties)?;
        Status::IDS_NOT_RISING.unless(self.commitments().last().is_none_or(|last| last.id < id))?;
        let (hiding, binding) = points.split_at(points.len() / 2);
        let commitment =
            Commitment { id, hiding: group.decode(hiding)?, binding: group.decode(binding)? };
        let is_ours = self.nonces.as_ref().is_some_and(|nonces| nonces.commitment == commitment);
        Status::OWN_COMMITMENT_DIFFERS.unless(id != key.id || is_ours)?;
        self.list[usize::from(self.listed)] = commitment;
        self.listed += 1;
        Ok(())
    }

    /// Round two (RFC 9591, 5.2). The nonces are gone before the share is computed.
    pub(crate) fn sign(
        &mut self,
        group: Group<'_>,
        key: &mut Key,
        lagrange: Lagrange,
        message: &[u8],
    ) -> Result<Number, Status> {
        let signers = Signers::new(self.commitments().iter().map(|commitment| commitment.id));
        Status::TOO_FEW_COMMITMENTS.unless(self.listed >= key.threshold)?;
        Status::OWN_ID_ABSENT.unless(signers.contains(key.id))?;
        let (group_commitment, binding_factor) = self.bind(group, key, message)?;

        let field = group.scalars();
        let nonces = self.nonces.as_ref().ok_or(Status::OWN_COMMITMENT_DIFFERS)?;
        let bound = field.multiply(&nonces.binding, &binding_factor)?;
        let nonce = field.add(&nonces.hiding, &bound);
        self.clear();

        let ([r_sign, r_x], [key_sign, key_x]) =
            (group_commitment.compressed(), key.group_key.compressed());
        let challenge = group.hash_to_scalar(b"chal", &[r_sign, r_x, key_sign, key_x, message]);
        let weighted = key.weighted_share(field, lagrange, signers)?;
        let response = field.multiply(&weighted, &challenge)?;
        Ok(field.add(&nonce, &response))
    }

    /// The group commitment, and the card's own binding factor (RFC 9591, 4.4 and 4.5).
    fn bind(&self, group: Group<'_>, key: &Key, message: &[u8]) -> Result<(Point, Number), Fault> {
        let list = self.commitments();
        let encoded = list.iter().flat_map(|one| one.identifier().into_iter().chain(one.points()));
        let (message, encoded) = (group.hash(b"msg", [message]), group.hash(b"com", encoded));
        let [key_sign, key_x] = key.group_key.compressed();

        let (mut sum, mut own_factor) = (None, None);
        for commitment in list {
            let [zeros, id] = commitment.identifier();
            let factor =
                group.hash_to_scalar(b"rho", &[key_sign, key_x, &*message, &*encoded, zeros, id]);
            let term = group.multiply_add(&factor, &commitment.binding, &commitment.hiding)?;
            sum = Some(sum.map_or(Ok(term), |sum| group.add(&sum, &term))?);
            if commitment.id == key.id {
                own_factor = Some(factor);
            }
        }
        sum.zip(own_factor).ok_or(Fault)
    }

    fn commitments(&self) -> &[Commitment] {
        &self.list[..self.listed.into()]
    }
}

//! Each check on the certificates, at each place where it applies.

use std::time::{Duration, SystemTime};

use rcgen::{BasicConstraints, CustomExtension, DnType, IsCa, KeyUsagePurpose};
use tss_core::attestation::Policy;
use tss_nitro::NitroPolicy;

use crate::mock::{BINDING, Enclave, LEAF, assert_refused, image, now};

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn only_the_trusted_root_passes() {
    let enclave = Enclave::new();
    assert_eq!(enclave.verdict(), Ok(()));
    for policy in [Enclave::new().policy(vec![image()]), NitroPolicy::new(vec![image()]).unwrap()] {
        assert_refused(policy.verify(&BINDING, &enclave.evidence(&BINDING)), "trusted root");
    }
}

#[test]
fn each_link_needs_its_issuers_signature_and_name() {
    for place in 1..=LEAF {
        // The names are the same in both chains, so only this one signature is wrong.
        let mut spliced = Enclave::new();
        spliced.chain[..place].clone_from_slice(&Enclave::new().chain[..place]);
        assert_refused(spliced.verdict(), "not from the one before");

        let renamed =
            Enclave::with(place - 1, |it| it.distinguished_name.push(DnType::CommonName, "x"));
        assert_refused(renamed.verdict(), "not from the one before");
    }
}

#[test]
fn only_a_ca_may_issue() {
    for place in 0..LEAF {
        for is_ca in [IsCa::ExplicitNoCa, IsCa::NoCa] {
            assert_refused(Enclave::with(place, |it| it.is_ca = is_ca).verdict(), "not a CA");
        }
        for usages in [vec![], vec![KeyUsagePurpose::DigitalSignature]] {
            let enclave = Enclave::with(place, |it| it.key_usages = usages.clone());
            assert_refused(enclave.verdict(), "not a CA");
        }
    }
}

#[test]
fn a_path_length_binds_where_there_is_one() {
    let with = |place, limit: BasicConstraints| {
        Enclave::with(place, |it| it.is_ca = IsCa::Ca(limit)).verdict()
    };
    assert_refused(with(0, BasicConstraints::Constrained(1)), "longer than a CA allows");
    assert_refused(with(1, BasicConstraints::Constrained(0)), "longer than a CA allows");
    assert_eq!(with(0, BasicConstraints::Unconstrained), Ok(()));
}

#[test]
fn the_leaf_must_be_an_end_that_signs() {
    let ca = Enclave::with(LEAF, |it| it.is_ca = IsCa::Ca(BasicConstraints::Unconstrained));
    let for_agreement =
        Enclave::with(LEAF, |it| it.key_usages = vec![KeyUsagePurpose::KeyAgreement]);
    let with_path_length = Enclave::with(LEAF, |it| {
        it.is_ca = IsCa::NoCa;
        let constraints = vec![0x30, 3, 0x02, 1, 0];
        it.custom_extensions.push(CustomExtension::from_oid_content(&[2, 5, 29, 19], constraints));
    });
    for enclave in [ca, for_agreement, with_path_length] {
        assert_refused(enclave.verdict(), "not for signing");
    }
}

#[test]
fn every_certificate_must_be_valid_now() {
    for place in 0..=LEAF {
        let between = |from: SystemTime, to: SystemTime| {
            Enclave::with(place, |it| (it.not_before, it.not_after) = (from.into(), to.into()))
                .verdict()
        };
        assert_eq!(between(now(), now()), Ok(()));
        assert_refused(between(now() - 9 * SECOND, now() - SECOND), "expired");
        assert_refused(between(now() + SECOND, now() + 9 * SECOND), "not yet valid");
    }
}

#[test]
fn an_unknown_extension_passes_unless_it_is_critical() {
    let with = |place, critical| {
        let mut extension = CustomExtension::from_oid_content(&[2, 999, 1], vec![0x05, 0]);
        extension.set_criticality(critical);
        Enclave::with(place, |it| it.custom_extensions.push(extension.clone())).verdict()
    };
    for place in 0..=LEAF {
        assert_eq!(with(place, false), Ok(()));
        assert_refused(with(place, true), "unknown critical extension");
    }
}

#[test]
fn a_certificate_must_parse_whole() {
    let (mut longer, mut shorter) = (Enclave::new(), Enclave::new());
    longer.chain[1].push(0);
    shorter.chain[LEAF].pop();
    assert_refused(longer.verdict(), "chain is malformed");
    assert_refused(shorter.verdict(), "chain is malformed");
}

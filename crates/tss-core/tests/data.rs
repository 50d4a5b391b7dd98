//! Ids, the codec, transcripts and the memory store.

use std::assert_matches;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use tss_core::{
    Bytes, Committee, Digest, Effect, Envelope, Error, MAX_PARTIES, MemoryStore, Parties, PartyId,
    Seed, Store, StoredShare, Transcript,
    codec::{self, Format, List},
};

const Q: u64 = 8_380_417;

#[test]
fn ids_that_are_zero_or_equal_mod_q_are_refused() {
    for number in [0, 65_536, Q, Q + 1, u64::MAX] {
        assert_matches!(PartyId::new(number), Err(Error::Misuse(_)), "{number}");
    }
    assert_eq!(Parties::numbered([4, 2, 4]), Err(Error::misuse("party 4 is listed twice")));
    assert!(Parties::first(MAX_PARTIES).is_ok());
    assert!(Parties::first(usize::MAX).is_err());

    assert!(codec::decode::<PartyId>(&[0, 0]).is_err());
    assert_eq!(codec::decode::<Parties>(&[2, 1, 0, 2, 0]), Parties::first(2));
    for repeated_or_unsorted in [[2, 1, 0, 1, 0], [2, 2, 0, 1, 0], [2, 0, 0, 1, 0]] {
        assert!(codec::decode::<Parties>(&repeated_or_unsorted).is_err());
    }
}

#[test]
fn thresholds_are_from_two_to_the_number_of_holders() {
    let holders = Parties::first(3).unwrap();
    for threshold in 0..6u16 {
        let is_valid = (2..=3).contains(&threshold);
        assert_eq!(Committee::new(threshold.into(), holders.clone()).is_ok(), is_valid);
        assert_eq!(
            codec::decode::<Committee>(&codec::encode(&(threshold, &holders))).is_ok(),
            is_valid
        );
    }
    let committee = Committee::new(2, holders).unwrap();
    let check =
        |numbers: &[u64]| committee.check_quorum(&Parties::numbered(numbers.to_vec()).unwrap());
    assert_eq!(check(&[1, 3]), Ok(()));
    assert_eq!(check(&[3]), Err(Error::misuse("this key needs 2 holders, not 1")));
    assert_eq!(check(&[1, 4]), Err(Error::misuse("party 4 holds no share of this key")));
}

#[test]
fn lengths_are_checked_before_allocation() {
    let two_billion = [0xff, 0xff, 0xff, 0xff, 0x07];
    assert!(codec::decode::<Bytes>(&two_billion).is_err());
    // Allocating first would ask for 64 GB.
    assert!(codec::decode::<List<Digest, 2>>(&two_billion).is_err());
    assert!(codec::decode::<List<u8, 2>>(&[2, 7, 7]).is_ok());
    assert!(codec::decode::<List<u8, 2>>(&[3, 7, 7, 7]).is_err());
}

#[test]
fn a_value_has_one_encoding() {
    assert!(codec::decode::<Bytes>(&[1, 7]).is_ok());
    assert!(codec::decode::<Bytes>(&[0x81, 0, 7]).is_err(), "a padded length");
    assert!(codec::decode::<Bytes>(&[1, 7, 0]).is_err(), "a trailing byte");
    assert!(codec::decode::<Option<u8>>(&[2, 7]).is_err());
}

#[test]
fn stored_data_names_what_is_wrong_with_it() {
    let format = Format { name: "note", version: 1 };
    let stored = format.encode(&7u32);
    assert_eq!(format.decode(&stored), Ok(7u32));
    let error = |format: Format, bytes: &[u8]| format.decode::<u32>(bytes).unwrap_err().to_string();
    assert_eq!(error(Format { name: "no", ..format }, &stored), "this is not a no");
    let older = Format { version: 0, ..format };
    assert_eq!(error(older, &stored), "this note has format version 1, and this release reads 0");
    assert_eq!(error(format, &stored[..20]), "this note is damaged: its checksum is wrong");
}

#[test]
fn secrets_print_as_redacted() {
    let printed = format!("{:?} {:?}", Seed::from([0xAB; 32]), Bytes::from(vec![0xAB; 3]));
    assert_eq!(printed, "Seed(redacted) Bytes(3 redacted)");
}

#[test]
fn the_store_spends_an_item_once() {
    let (store, pool) = (MemoryStore::default(), Digest([1; 32]));
    let spend = |pool, items| store.apply(Effect::Spend { pool, items }).is_ok();
    assert!(spend(pool, 4..8) && spend(pool, 8..9) && spend(pool, 0..2));
    assert!(!spend(pool, 1..3) && !spend(pool, 3..5) && !spend(pool, 8..9));
    assert!(spend(pool, 2..4), "a refused effect spends nothing");
    store.apply(Effect::Retire { pool }).unwrap();
    assert!(!spend(pool, 20..21) && spend(Digest([2; 32]), 4..8));
}

#[test]
fn the_store_erases_only_older_shares_of_that_key() {
    let share = |key, epoch, sharing| StoredShare {
        key: Digest([key; 32]),
        epoch,
        sharing: Digest([sharing; 32]),
        bytes: Bytes::default(),
    };
    let (store, key, run) = (MemoryStore::default(), Digest([1; 32]), Digest([9; 32]));
    let keep = |share: &StoredShare| store.apply(Effect::Keep(share.clone())).unwrap();
    let (old, of_failed_run) = (share(1, 0, 0), share(1, 1, 1));
    let kept @ [new, of_racing_run, later, of_other_key] =
        &[share(1, 1, 2), share(1, 1, 3), share(1, 2, 4), share(2, 0, 5)];
    [&old, &of_failed_run, later, of_other_key].into_iter().for_each(keep);
    store.apply(Effect::Begin { key, run }).unwrap();
    [new, of_racing_run].into_iter().for_each(keep);
    store.apply(Effect::Finish { key, run, epoch: 1 }).unwrap();
    assert_eq!(store.shares(), kept);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn moving_a_byte_between_fields_changes_the_hash(bytes in vec(any::<u8>(), 1..300), at: prop::sample::Index) {
        let hash = |domain, label, at: usize| {
            Transcript::new(domain).bytes(label, &bytes[..at]).bytes("b", &bytes[at..]).digest()
        };
        let at = at.index(bytes.len());
        prop_assert_ne!(hash("test", "a", at), hash("test", "a", at + 1));
        prop_assert_ne!(hash("test", "a", at), hash("tes", "ta", at));
    }

    #[test]
    fn whatever_decodes_encodes_to_the_same_bytes(bytes in vec(0..4u8, 0..10)) {
        codec::check_round_trip::<Committee>(&bytes);
        codec::check_round_trip::<(Option<Bytes>, List<PartyId, 2>)>(&bytes);
    }

    #[test]
    fn envelopes_parse_to_what_encodes_them(tail in vec(0..4u8, 0..16)) {
        let bytes = [&[Envelope::VERSION; 33], &tail[..]].concat();
        prop_assert!(Envelope::parse(&bytes).is_none_or(|envelope| envelope.to_bytes() == bytes));
    }
}

#[test]
fn a_list_is_bounded_in_formats_that_announce_no_length() {
    use serde::{Deserialize, de::value};
    let read = |len: u8| {
        let items = value::SeqDeserializer::<_, value::Error>::new((0..len).filter(|_| true));
        List::<u8, 3>::deserialize(items).is_ok()
    };
    assert_eq!([read(3), read(4)], [true, false]);
}

#[test]
fn an_error_quotes_no_pem_label_that_runs_on_into_the_body() {
    let file = format!("-----BEGIN KEY {}-----END KEY-----", "SECRET".repeat(8));
    let error = tss_core::pem::blocks(file.as_bytes(), &["KEY"]).unwrap_err().to_string();
    assert!(!error.contains("SECRET"), "{error}");
}

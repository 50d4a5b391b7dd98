//! Paths, extended keys, and derived shares.

use sha2::{Digest, Sha256};
use tss_core::seeded_rng;
use tss_curve::{bip32::*, *};
use tss_sim::Network;

use crate::{committee, dealt, id, json, life_cycle::generate, parties, rebuild};

#[test]
fn shares_package_and_xpub_derive_the_same_child() {
    let shares = generate::<Secp256k1>(&mut Network::new(), &committee(2, [1, 2, 3]));
    let (package, path) = (shares[&id(1)].package(), "m/0/2147483647".parse().unwrap());
    let xpub: Xpub = format!(" {}\r\n", package.xpub().unwrap()).parse().unwrap();
    let children = shares.iter().map(|(&id, share)| (id, share.derive(&path).unwrap())).collect();
    let child = xpub.derive(&path).unwrap();
    assert_eq!(Secp256k1::mul_base(&rebuild(&children, &parties([2, 3]))), child.key.point());
    assert_eq!(package.derive(&path).unwrap().xpub(), Ok(child));
    assert_eq!(children[&id(3)].package(), &package.derive(&path).unwrap());
    assert_ne!(children[&id(3)].package().key_id(), package.key_id());

    let testnet = Xpub { is_testnet: true, ..xpub };
    assert!(testnet.to_string().starts_with("tpub"));
    assert_eq!(testnet.to_string().parse(), Ok(testnet));
    let deepest = xpub.derive(&Path::new(&[0; 255]).unwrap()).unwrap();
    assert!(deepest.derive(&path).is_err());
}

#[test]
fn paths_are_read_as_people_type_them() {
    for text in ["m/1/2", "M/1/2", "1/2", " m / 1 / 2\r\n"] {
        assert_eq!(text.parse(), Path::new(&[1, 2]));
    }
    assert!(Path::new(&[0; 256]).is_err());
    assert_eq!("m".parse(), Ok(Path::default()));
    for (text, cause) in [
        ("m/44'/0", "no hardened children"),
        ("m/44h", "no hardened children"),
        ("m/2147483648", "no hardened children"),
        ("m/1//2", r#"the step "" of"#),
        ("m/-1", r#"the step "-1" of"#),
    ] {
        let error = text.parse::<Path>().unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_damaged_xprv_is_refused_with_its_cause() {
    let read = |change: fn(&mut Vec<u8>), slip: u8| {
        let mut body = [&[4, 0x88, 0xad, 0xe4][..], &[0; 73], &[1]].concat();
        change(&mut body);
        let sum = Sha256::digest(Sha256::digest(&body));
        body.extend([sum[0] ^ slip, sum[1], sum[2], sum[3]]);
        parse_xprv(&bs58::encode(body).into_string()).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(read(|_| (), 0), Ok(()));
    for (result, cause) in [
        (read(|_| (), 1), "its checksum is wrong"),
        (read(|body| body.truncate(77), 0), "it has the wrong length"),
        (read(|body| body[12] = 1, 0), "a master key has no parent and no index"),
        (read(|body| body[77] = 0, 0), "it holds no private key"),
    ] {
        assert_eq!(result, Err(format!("not an xprv: {cause}")));
    }
}

#[test]
fn a_key_with_no_chain_code_has_no_children() {
    let (_, shares) = dealt::<Secp256k1>(&committee(2, [1, 2]));
    let error = shares[&id(1)].derive(&Path::default()).unwrap_err();
    assert_eq!(error.to_string(), "this key has no chain code");
}

#[test]
#[ignore = "reads public vectors"]
fn bip32_vectors() {
    let (vectors, mut derived) = (json("bip32/bip32-vectors.json"), 0);
    for vector in vectors["valid"].as_array().unwrap() {
        let mut parent: Option<Share<Secp256k1>> = None;
        for link in vector["chains"].as_array().unwrap() {
            let [path, xpub, xprv] =
                ["path", "xpub", "xprv"].map(|name| link[name].as_str().unwrap());
            let (key, lineage) = parse_xprv(xprv).unwrap();
            let shares =
                split(&key, Some(lineage), &committee(2, [1, 2]), &mut seeded_rng(1)).unwrap();
            let share = shares[&id(1)].clone();
            assert_eq!(share.package().xpub(), xpub.parse());
            if let (Some(parent), Ok(step)) = (&parent, path.rsplit('/').next().unwrap().parse()) {
                let child = parent.derive(&step).unwrap();
                assert_eq!(child.package().xpub().unwrap().to_string(), xpub);
                Share::new(child.package().clone(), id(1), child.secret().clone()).unwrap();
                derived += 1;
            }
            parent = Some(share);
        }
    }
    assert_eq!(derived, 6);

    let invalid = vectors["invalid"].as_array().unwrap();
    assert_eq!(invalid.len(), 16);
    for key in invalid.iter().map(|case| case["key"].as_str().unwrap()) {
        assert!(key.parse::<Xpub>().is_err() && parse_xprv(key).is_err(), "{key}");
    }
}

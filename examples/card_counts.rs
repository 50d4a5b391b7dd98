//! Counts a card's coprocessor calls in round two of FROST, beside the times that Dufka and Švenda
//! measured ("Enabling Efficient Threshold Signature Computation via Java Card API", ARES 2023).

use anyhow::Result;
use tss::{
    Committee, Parties,
    curve::{Secret, split},
    frost::{Cosigner, Secp256k1, Signer},
    frost_card::{
        Access, Curve, Features, Lagrange, MAX_PARTIES, Settings,
        host::{Calls, Card, Connection, Emulator, Software},
    },
    seeded_rng,
};

/// A card, and the paper's milliseconds from t = 2 on.
struct Class {
    name: &'static str,
    features: Features,
    table_1: &'static [u32],
    table_2: &'static [u32],
}

const CLASSES: [Class; 3] = [
    Class {
        name: "J3R200",
        features: Features::J3R200,
        table_1: &[1290, 1649, 1940, 2297, 2597, 2956, 3257, 3544, 3902, 4196, 4556],
        table_2: &[3174, 4676, 6193, 7662, 9141, 10652, 12206, 13620, 15099, 16711, 18122],
    },
    Class {
        name: "J3H145",
        features: Features::J3H145,
        table_1: &[2481, 3219, 4137, 4933, 5682, 6481, 7276, 8023, 8798, 9610, 10352],
        table_2: &[5041, 7383, 9739, 12115, 14450, 16760, 19072, 21474, 23816, 26152, 28467],
    },
    Class {
        name: "J2E145",
        features: Features::J2E145,
        table_1: &[25724, 38435, 51180, 63934, 76597, 89523],
        table_2: &[
            41624, 63184, 84323, 106090, 127663, 148783, 170448, 191292, 213168, 233887, 254293,
        ],
    },
];

/// The calls for COMMITMENT and SIGN, in the second of two signatures by the same `t` signers.
/// With [`Lagrange::Modular`] the card also decompresses the points: that is neither optimisation.
fn count(features: Features, lagrange: Lagrange, t: usize) -> Result<Calls> {
    let rng = &mut seeded_rng(1);
    let shares = split(&Secret::random(rng), None, &Committee::new(t, Parties::first(t)?)?, rng)?;
    let signers: Vec<_> = shares.into_values().map(Signer::<Secp256k1>::new).collect();

    // In the clear, as in the paper.
    let settings = Settings { curve: Curve::Secp256k1, access: Access::Open, lagrange };
    let emulator = Emulator::install(Software::new(features, seeded_rng(2)), settings, b"0000")?;
    let mut connection = Connection::plain(emulator.clone(), rng)?;
    if lagrange == Lagrange::Modular {
        connection = connection.with_compressed_points();
    }
    let card = Card::load(connection, &signers[0])?;

    let mut sign = || {
        emulator.take_calls();
        let pledge = card.pledge(rng)?;
        let commit = emulator.take_calls();
        let others = signers[1..].iter().map(|other| (other.id(), *other.commit(rng).commitment()));
        let list = others.chain([(card.id(), *pledge.commitment())]).collect();
        pledge.respond(&card.group().round(list, b"Frost")?)?;
        // In the clear, the driver ends round two with one more COMMIT.
        anyhow::Ok(emulator.take_calls() - commit)
    };
    sign().and_then(|_| sign())
}

fn main() -> Result<()> {
    println!("sq: RSA squarings, pow: other RSA powerings, dh: ECDH, map: PACE mappings");
    println!("ms: the paper's time on that card, in its table 1 (optimised) and 2 (unoptimised)");
    let heading = "  sq pow dh map sha     ms";
    let cells = |Calls { squarings, powerings, ecdh, mappings, hashes }, time: Option<&u32>| {
        let time = time.map_or("-".into(), u32::to_string);
        format!("{squarings:4} {powerings:3} {ecdh:2} {mappings:3} {hashes:3} {time:>6}")
    };
    for Class { name, features, table_1, table_2 } in CLASSES {
        println!("\n{name}\n   | {:26} | {:26} | cached λ", "optimised", "unoptimised");
        println!(" t | {heading} | {heading} |   sq pow");
        for (row, t) in (2..=MAX_PARTIES.into()).enumerate() {
            let fast = cells(count(features, Lagrange::Words, t)?, table_1.get(row));
            let slow = cells(count(features, Lagrange::Modular, t)?, table_2.get(row));
            let cached = count(features, Lagrange::Cached, t)?;
            println!("{t:2} | {fast} | {slow} | {:4} {:3}", cached.squarings, cached.powerings);
        }
    }
    Ok(())
}

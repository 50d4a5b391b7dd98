//! Rosters, policies and names as people write them.

use proptest::{
    prelude::*,
    test_runner::{Config as Settings, RngSeed},
};
use tss_core::PublicIdentity;

use super::*;

fn machine(n: usize, text: &str) -> Machine {
    let identity = PublicIdentity::from_bytes(&[n as u8; PublicIdentity::LEN]).unwrap();
    Machine::new(id(n), name(text), HOLDER, Some("example.com:7000"), identity).unwrap()
}

fn clean() -> String {
    let mut enclave = Machine { role: "coordinator".into(), ..machine(3, "vault") };
    enclave.trust = Trust::Enclave(vec![[(0, [0xab; 48]), (8, [1; 48])].into()]);
    format!("{}{}{enclave}", machine(1, "Zoë's laptop"), machine(2, "bob"))
}

#[test]
fn an_untidy_roster_reads_as_a_clean_one() {
    let expected: Roster = clean().parse().unwrap();
    assert_eq!(String::from_iter(expected.machines().map(Machine::to_string)), clean());
    for untidy in [
        clean().replace('\n', "\r\n"),
        clean().replace('\n', "  \n\n\t"),
        format!("\u{feff}{}", clean().trim_end()),
        clean().replace('ë', "e\u{308}").replace("\"bob\"", "' BOB '"),
        clean()
            .replace("coordinator", "Coordinator ")
            .replace("pcr", "PCR")
            .replace("abab", "ABAB"),
        clean().replace("\"example.com:7000\"", "\" example.com:7000 \" # moved"),
        Vec::from_iter(clean().split("[[machine]]").skip(1))
            .iter()
            .rev()
            .fold(String::new(), |all, it| all + "[[machine]]" + it),
    ] {
        let roster: Roster = untidy.parse().unwrap();
        assert_eq!(roster.fingerprint(), expected.fingerprint());
        let views = |roster: &Roster| {
            Vec::from_iter(roster.machines().map(|it| (it.address.clone(), it.trust.clone())))
        };
        assert_eq!(views(&roster), views(&expected));
    }
}

#[test]
fn a_roster_s_fingerprint_covers_whom_it_trusts() {
    let [ours, theirs] =
        [clean(), clean().replace("abab", "cdcd")].map(|it| it.parse::<Roster>().unwrap());
    assert!(ours.digest == theirs.digest && ours.fingerprint() != theirs.fingerprint());
}

#[test]
fn a_bad_roster_s_error_names_the_cause() {
    for (from, to, words) in [
        ("id = 2", "id = 1", "Zoë's laptop and bob have the same id"),
        ("id = 2", "id = 0", "party id 0"),
        ("id = 1", "ID = 1", "line 2: unknown field `ID`"),
        ("\"bob\"", "\"ZOE\u{308}'S LAPTOP\"", "the same name"),
        ("\"bob\"", "\"b\\u001bob\"", r"cannot have '\u{1b}'"),
        ("\"bob\"", "“bob”", "line 37"),
        ("AgIC", "Ag!C", "machine 2: its identity is not"),
        ("AgICAgIC\n", "\n", "machine 2: an identity has 1952 bytes"),
        (":7000", "", "is not HOST:PORT"),
        (":7000", ":70000", "is not HOST:PORT"),
        ("example.com", "", "is not HOST:PORT"),
        ("example.com", "example com", "is not HOST:PORT"),
        ("address = \"example.com:7000\"\n", "", "dial bob: give it an address"),
        ("abab", "0000", "debug"),
        ("pcr8", "pcr", "\"pcr\" is not pcrN"),
        ("enclave =", "unattested = true\nenclave =", "not unattested"),
    ] {
        assert_fails(clean().replace(from, to).parse::<Roster>(), Kind::Usage, words);
    }
    let twin = Machine { identity: machine(1, "a").identity, ..machine(2, "b") };
    assert_fails(Roster::new(vec![machine(1, "a"), twin], None), Kind::Usage, "same identity");
    assert_fails("".parse::<Roster>(), Kind::Usage, "[[machine]]");
}

#[test]
fn a_policy_with_a_slip_in_it_is_refused() {
    let roster = clean().parse().unwrap();
    for (rule, words) in [
        ("keys = ['k']", "missing field `requesters`"),
        ("requesters = ['bob']", "missing field `keys`"),
        ("requesters = ['bob']\nkey = ['k']", "unknown field `key`"),
        ("requesters = ['bobb']\nkeys = ['k']", "no machine named bobb"),
        ("requesters = ['bob']\nkeys = ['k']\nactions = ['revive']", "and not \"revive\""),
        ("requesters = ['bob']\nkeys = ['*-test']", "cannot have '*'"),
        ("requesters = ['bob']\nkeys = ['k']\ncommand = []", "a command is empty"),
    ] {
        let policy = format!("[[allow]]\r\n{rule}").parse::<Policy>();
        assert_fails(policy.and_then(|policy| policy.check(&roster)), Kind::Usage, words);
    }
}

#[test]
fn an_operator_sees_all_of_a_message_or_is_told_that_there_is_more() {
    let lines = |bytes: &[u8]| {
        let (context, len, head) = (Default::default(), bytes.len() as u64, bytes.into());
        Message { context, len, sha256: [0; 32], head }.lines().split_off(2)
    };
    let text = |text: &str| ("text", text.to_owned());
    assert_eq!(
        lines("pay Zoë\r\n\x1b[1A\\n".as_bytes()),
        [text("pay Zoë\\r"), text(r"\u{1b}[1A\\n")]
    );
    assert!(lines(&[b'\n'; 100])[30].1.starts_with("70 more bytes"));
    let long = Message {
        context: Default::default(),
        len: 9,
        sha256: [0; 32],
        head: vec![0x30, 0x83].into(),
    };
    assert!(long.lines()[2].1.contains("may be a certificate"));
    assert_eq!(lines(b"a\xff"), [("hex", "61ff".into())]);
    assert!(lines("é".repeat(1500).as_bytes())[1].1.starts_with("952 more bytes are not shown"));
}

proptest! {
    #![proptest_config(Settings { rng_seed: RngSeed::Fixed(1), ..Settings::default() })]

    #[test]
    fn no_parser_panics(noise: Vec<u8>, place: prop::sample::Index, text in "\\PC{0,8}") {
        let mut roster = clean().into_bytes();
        let place = place.index(roster.len());
        roster.splice(place..place, text.bytes());
        parsers::PARSERS.iter().for_each(|parse| [&noise, &roster].into_iter().for_each(|it| parse(it)));
    }

    #[test]
    fn a_name_is_safe_to_print_and_survives_a_roster(text in "[a-zA-Z '\u{300}\u{e9}\u{202e}\u{3164}\"\\\\,]{1,5}") {
        if let Ok(name) = text.parse::<Name>() {
            prop_assert_eq!(printable(name.as_str()), name.as_str());
            let roster: Roster = machine(1, &text).to_string().parse().unwrap();
            prop_assert_eq!(roster.name_of(id(1)), name.as_str());
        }
    }
}

//! What the operator sees, when the requester is honest and when not.

use std::assert_matches;

use der::{Any, Decode, Encode, Tag};
use tss_cert::{Profile, describe};

use crate::ca::Ca;

fn values(message: &[u8], label: &str) -> Vec<String> {
    let lines = describe(message).unwrap().into_iter();
    lines.filter(|line| line.0 == label).map(|line| line.1).collect()
}

/// The signed part of a certificate that OpenSSL makes.
fn body(ca: &Ca, subject: &str, options: &str) -> Vec<u8> {
    ca.openssl.generate("ED25519");
    let command = format!("req -x509 -utf8 -key key -outform DER {options} -subj");
    let certificate = ca.openssl.attempt(&command, &[subject]).unwrap();
    Vec::<Any>::from_der(&certificate).unwrap()[0].to_der().unwrap()
}

#[test]
fn everything_in_a_draft_is_shown() {
    let mut ca = Ca::ed25519();
    let names = "-addext subjectAltName=DNS:a.example,IP:192.0.2.1,URI:spiffe://a/b,\
                 email:z@a.example,RID:1.2.3,otherName:1.2.4;UTF8:admin";
    let draft = ca.draft(ca.request("RSA:2048", "/CN=Zoë", names), Profile::Server).unwrap();
    let lines = describe(draft.to_be_signed()).unwrap();
    let leaf = ca.sign(draft);
    ca.openssl.write("leaf", leaf);
    ca.openssl.bytes("pkey -in key -pubout -outform DER -out spki");
    let field = |option| {
        let line = ca.openssl.text(&format!("x509 -in leaf -noout -dateopt iso_8601 {option}"));
        line.trim().split_once('=').unwrap().1.replace(' ', "T")
    };
    let expected = [
        ("subject", "CN=Zoë"),
        ("issuer", "CN=Zoë's CA, O=Example"),
        ("valid from", &field("-startdate")),
        ("valid until", &field("-enddate")),
        ("CA", "no"),
        ("alternative name", "DNS:a.example"),
        ("alternative name", "IP:192.0.2.1"),
        ("alternative name", "URI:spiffe://a/b"),
        ("alternative name", "email:z@a.example"),
        ("alternative name", "registered:1.2.3"),
        ("alternative name", "other:1.2.4=admin"),
        ("key usage", "digital signature, key encipherment"),
        ("purposes", "TLS server"),
        ("key", "RSA, 2048 bits"),
        ("key SHA-256", &ca.openssl.text("dgst -sha256 -r spki")[..64]),
        ("serial", &field("-serial").to_lowercase()),
    ];
    assert_eq!(lines, expected.map(|(label, text)| (label, text.to_owned())));
    assert!(values(ca.root("Root", 1).unwrap().to_be_signed(), "CA")[0].starts_with("YES"));
}

#[test]
fn other_messages_are_not_certificates() {
    for message in [
        &b""[..],
        b"pay 5 coins",
        b"0123456789",
        &[0x30, 3, 2, 1, 0],
        &[0; 32],
        &[0x31, 5, 0xa0, 3, 2, 1, 2],
    ] {
        assert_eq!(describe(message), None);
    }
}

#[test]
fn hostile_text_is_escaped_and_accents_stay() {
    let ca = Ca::ed25519();
    for (name, shown) in [
        ("a\nCA: no\u{1b}[2J\u{9b}", r"a\u{a}CA: no\u{1b}[2J\u{9b}"),
        ("a\u{202e}b\u{2066}c\u{200b}d\u{3164}", r"a\u{202e}b\u{2066}c\u{200b}d\u{3164}"),
        ("a, O=Bank", r"a\, O=Bank"),
        ("a   CA: no", r"a \ \ CA: no"),
        (r"\\u{a}", r"\\u{a}"),
        ("Zoë Zoe\u{308} Иван 日本", "Zoë Zoe\u{308} Иван 日本"),
    ] {
        let message = body(&ca, &format!("/CN={name}"), "");
        assert_eq!(values(&message, "subject"), [format!("CN={shown}")]);
        assert_eq!(values(&message, "issuer"), [format!("CN={shown}")]);
        assert!(values(&message, "warning").is_empty());
    }
    assert!(values(&body(&ca, "/CN=b\u{430}nk", ""), "warning")[0].contains("mixes alphabets"));
    let message = body(&ca, "/CN=a", "-addext subjectAltName=DER:30058203610062");
    assert_eq!(values(&message, "alternative name"), [r"DNS:a\u{0}b"]);
}

#[test]
fn no_right_can_hide() {
    let ca = Ca::ed25519();
    let message = body(&ca, "/CN=a", "-addext 1.2.3.4=critical,ASN1:NULL");
    assert!(values(&message, "CA")[0].starts_with("not stated"));
    assert_eq!(values(&message, "purposes"), ["any"]);
    assert_eq!(values(&message, "other extension"), ["1.2.3.4 (critical) #0500"]);

    // BER's TRUE, which OpenSSL honours.
    let message = body(&ca, "/CN=a", "-addext basicConstraints=DER:3003010101");
    assert_eq!(values(&message, "CA"), ["unclear, so assume YES"]);

    let mut twice =
        body(&ca, "/CN=a", "-addext basicConstraints=CA:FALSE -addext 2.5.29.99=DER:30030101ff");
    let last_arc = twice.windows(5).position(|bytes| bytes == [6, 3, 0x55, 29, 99]).unwrap() + 4;
    twice[last_arc] = 19;
    assert_eq!(values(&twice, "CA"), ["unclear, so assume YES"]);
    assert_eq!(values(&twice, "other extension").len(), 2);

    let names = format!("-addext subjectAltName={}", ["DNS:a.example"; 50].join(","));
    let message = body(&ca, "/CN=a", &format!("{names} -addext basicConstraints=CA:TRUE"));
    assert_eq!(values(&message, "alternative name").len(), 50);
    assert!(describe(&message).unwrap().pop().unwrap().1.contains("CA: YES"));
}

#[test]
fn a_certificate_in_disguise_gets_a_warning() {
    let draft = Ca::ed25519().root("Root", 1).unwrap();
    let whole = Any::from_der(draft.to_be_signed()).unwrap();
    let (fields, length) = (whole.value(), (whole.value().len() as u32).to_be_bytes());
    // DER leaves out an extension's `critical` where it is false.
    let mut explicit = draft.to_be_signed().to_vec();
    let flag = explicit.windows(4).position(|bytes| bytes == [1, 1, 0xff, 4]).unwrap();
    explicit[flag + 2] = 0;
    for message in [
        explicit,
        [&[0x30, 0x80], fields, &[0, 0]].concat(),
        [&[0x30, 0x84], &length[..], fields].concat(),
        [&[0x3f, 0x80, 0x10, 0x84], &length[..], fields].concat(),
        [&[0x30, 0x80], &fields[5..], &[0, 0]].concat(),
        Any::new(Tag::Sequence, [fields, &[0xa4, 0]].concat()).unwrap().to_der().unwrap(),
    ] {
        let lines = describe(&message).unwrap();
        assert_matches!(&lines[..], [("warning", text)] if text.contains("could create a CA"));
    }
}

//! Subjects and alternative names reach the certificate as they were meant.

use tss_cert::{Profile, describe};

use crate::{ca::Ca, refused};

#[test]
fn a_typed_subject_is_what_openssl_reads() {
    let mut ca = Ca::ed25519();
    for (typed, expected) in [
        ("CN=Zoë's CA, O=Example", "CN=Zoë's CA,O=Example"),
        ("  cn = Zoë ,o=Société Générale,  c=FR ", "CN=Zoë,O=Société Générale,C=FR"),
        (" Example, Inc. + 日本 ", r"CN=Example\, Inc. \+ 日本"),
        (r"O=Example\, Inc.,CN=a\\,OU=\ b\ ", r"O=Example\, Inc.,CN=a\\,OU=\ b\ "),
        (r"CN=Zo\c3\AB, 2.5.4.10=#0c0141, OU=\#1", r"CN=Zoë,O=A,OU=\#1"),
        ("OU=b + CN=a", "OU=b+CN=a"),
        ("EMAILADDRESS=a@b.example, dc=example", "emailAddress=a@b.example,DC=example"),
        ("CN=$(id) `id` %s a=b", "CN=$(id) `id` %s a=b"),
    ] {
        let draft = ca.root(typed, 1).unwrap();
        let shown = describe(draft.to_be_signed()).unwrap().remove(0).1;
        let again = describe(ca.root(&shown, 1).unwrap().to_be_signed()).unwrap().remove(0).1;
        assert_eq!(again, shown);

        let root = ca.sign(draft);
        ca.openssl.write("root", root);
        let subject = ca.openssl.text("x509 -in root -noout -subject -nameopt RFC2253,-esc_msb");
        assert_eq!(subject, format!("subject={expected}\n"));
        assert_eq!(ca.verify("root"), Ok(()));
    }
}

#[test]
fn a_bad_subject_is_refused_with_its_cause() {
    let ca = Ca::ed25519();
    for (subject, cause) in [
        (" ", "the subject is empty"),
        ("CN=a\n", "U+000A"),
        ("2.5.4.010=a", "unknown attribute"),
        ("2.5.4.99999999999=a", "unknown attribute"),
        ("CN=a, O= ", "O that is empty"),
        ("CN=a\nO=b", "U+000A"),
        ("a\u{1b}[2J", "U+001B"),
        ("CN=a\u{202e}b", "U+202E"),
        (r"CN=a\00b", "U+0000"),
        ("CN=#0c011b", "U+001B"),
        ("CN=#1", r"write \#"),
        (r"CN=\ff", "not UTF-8"),
        (r"CN=a\", r"stray \"),
        ("CN=a; O=b", "bare ;"),
        ("O=Example, Inc.", r#""Inc.", that is not NAME=value"#),
        ("CN=a,", "not NAME=value"),
        ("/CN=a/O=b", r#"unknown attribute, "/CN""#),
        ("C=France", "two capital letters"),
        ("DC=é", "not ASCII"),
        ("serialNumber=a_b", "more than ASCII letters"),
        (&"é".repeat(65), "longer than 64"),
    ] {
        refused(ca.root(subject, 1), cause);
    }
    assert!(ca.root(&"é".repeat(64), 1).is_ok());
}

#[test]
fn a_request_keeps_its_names() {
    let mut ca = Ca::ed25519();
    for string_types in ["utf8only", "pkix", "nombstr"] {
        let config = format!("[req]\nstring_mask={string_types}\ndistinguished_name=name\n[name]");
        ca.openssl.write("config", config);
        let request = ca.request("ED25519", "/O=Société/CN=Émile", "");
        assert!(ca.issue(&request, Profile::Client).contains("Subject: CN=Émile,O=Société\n"));
        let lines = describe(ca.draft(&request, Profile::Client).unwrap().to_be_signed()).unwrap();
        assert_eq!(lines[0].1, "CN=Émile, O=Société");
    }
    let names = "-addext subjectAltName=DNS:*.a.example,IP:2001:db8::1,email:z@a.example";
    let text = ca.issue(ca.request("ED25519", "/", names), Profile::Tls);
    assert!(text.contains("Subject Alternative Name: critical"), "{text}");
    for name in ["hostname www.a.example", "ip 2001:db8::1", "email z@a.example"] {
        assert_eq!(ca.verify(&format!("-verify_{name} leaf")), Ok(()));
    }
    assert!(ca.verify("-verify_hostname b.example leaf").is_err());
}
